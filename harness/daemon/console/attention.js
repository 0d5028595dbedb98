// Making a card noticed: when it is scrolled out of sight, when this tab is hidden, and by a screen reader.

import { byId, setText } from "./dom.js";

const TITLE = document.title;
const icon = document.querySelector("link[rel=icon]");
const ICONS = [icon.href, icon.href.replace("icon.svg", "icon-waiting.svg")];
// By the element of each card that waits: whether it is in sight, and its notification.
const cards = new Map();
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (cards.has(target)) cards.get(target).inSight = isIntersecting;
  }
  showPointer();
}, { rootMargin: "-40px 0px" }); // a mere edge does not count

const outOfSight = () => [...cards].filter(([, { inSight }]) => !inSight).map(([card]) => card);
const waitForYou = (number) => (number === 1 ? "1 call is waiting for you" : `${number} calls are waiting for you`);

/** `waiting` are the elements of all cards that need a person. */
export function drawAttention(waiting) {
  for (const [card, { notification }] of cards) {
    if (waiting.includes(card)) continue;
    notification?.close();
    sight.unobserve(card);
    cards.delete(card);
  }
  const fresh = waiting.filter((card) => !cards.has(card));
  for (const card of fresh) {
    cards.set(card, { inSight: true, notification: notify(card) });
    sight.observe(card);
  }
  if (fresh.length || !waiting.length) {
    setText(byId("new-cards"), fresh.map((card) => card.querySelector("header").textContent).join(" "));
  }
  document.title = waiting.length ? `(${waiting.length}) Waiting for you · ${TITLE}` : TITLE;
  const wanted = ICONS[Number(waiting.length > 0)];
  if (icon.href !== wanted) icon.href = wanted;
  showPointer();
}

function showPointer() {
  byId("to-card").hidden = !outOfSight().length;
  setText(byId("to-card"), `${waitForYou(cards.size)}: show`);
}

function show(card) {
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "start" });
}

/** It says who asks, and not what: a desktop keeps its notifications, and shows them on a locked screen. */
function notify(card) {
  if (window.Notification?.permission !== "granted" || (!document.hidden && document.hasFocus())) return null;
  try {
    const options = { body: card.querySelector(".who").textContent, tag: card.dataset.key, requireInteraction: true };
    const notification = new Notification("An agent is waiting for you", options);
    notification.onclick = () => {
      window.focus();
      show(card);
    };
    return notification;
  } catch {
    return null; // on Android only a service worker may make one
  }
}

function offerNotifications() {
  byId("notify").hidden = window.Notification?.permission !== "default";
}

byId("to-card").onclick = () => show(outOfSight().at(-1));
byId("notify").onclick = () => Notification.requestPermission().then(offerNotifications);
offerNotifications();
