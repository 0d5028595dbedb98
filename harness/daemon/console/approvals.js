// What waits for a person: calls that need a yes, and requests for help. Below them, the permits in force.

import { drawAttention } from "./attention.js";
import { now, request } from "./daemon.js";
import { byId, count, labelOf, setText, showRows, toast } from "./dom.js";
import { onceClick } from "./once.js";

// A card that comes or moves under the pointer must not be answered by a click meant for something else.
const SETTLE_MS = 500;
const MAX_ZOOM = 3;
const LONG_CHARS = 200;
const cards = byId("cards");
let layout = "";
let settling;

/** Without a state, as when the daemon has gone, nothing waits. */
export function showApprovals({ approvals = [], help_requests: wanted = [], permits = [], yours = [] } = {}) {
  const focused = cards.contains(document.activeElement) && document.activeElement;
  showRows(byId("help-requests"), "help-row", wanted, idOf, (...row) => fillHelp(...row, yours));
  showRows(byId("approvals"), "approval-row", approvals, idOf, fillApproval);
  showRows(byId("permit-list"), "permit-row", permits, idOf, fillPermit);
  byId("permits").hidden = !permits.length;
  setText(byId("permit-count"), `${count(permits.length, "permit")} in force`);
  // Never to another button, which the next Enter would press. From here, Tab leads to the next card.
  if (focused && !focused.isConnected) cards.focus({ preventScroll: true });

  const newLayout = [...wanted, ...approvals, ...permits].map((each) => [each.id, each.reason, each.taken_over]).join();
  if (newLayout !== layout) holdStill();
  layout = newLayout;
  drawAttention([...cards.querySelectorAll("article:not(.attended)")]);
  tick();
}

const idOf = (each) => each.id;

function fillHeader(row, item, text, sentence) {
  text(".sentence", sentence);
  row.querySelector(".sentence").id = `sentence-${item.id}`;
  // Many cards have buttons of the same names.
  row.setAttribute("aria-labelledby", `sentence-${item.id}`);
  for (const button of row.querySelectorAll("footer button")) button.setAttribute("aria-describedby", `sentence-${item.id}`);
}

function fillApproval(row, approval, text) {
  text(".who", `${approval.tool} in ${labelOf(approval)}, from ${approval.client}`);
  if (row.dataset.expires) return; // the rest never changes
  row.dataset.expires = approval.expires;
  fillHeader(row, approval, text, approval.sentence);
  showRows(row.querySelector("dl"), "fact-row", approval.details, (_, index) => index, (_, detail, part) => {
    part("dt", detail.name);
    part("dd", detail.text);
  });
  row.classList.toggle("long", approval.details.some((each) => each.text.length > LONG_CHARS));
  text("figcaption", approval.caption);
  row.querySelector("figure").hidden = !(approval.has_picture || approval.caption);
  row.querySelector(".shot").hidden = !approval.has_picture;
  if (approval.has_picture) showPicture(row, approval);
  text(".hour", `Allow ${approval.tool} on ${approval.site} for an hour`);
  row.querySelector(".hour").hidden = !approval.site;
  onceClick(row.querySelector(".deny"), () => answer(row, { allow: false }));
  onceClick(row.querySelector(".hour"), () => answer(row, { allow: true, hour: true }));
  onceClick(row.querySelector(".allow"), () => answer(row, { allow: true }));
}

async function showPicture(row, approval) {
  const shot = row.querySelector(".shot");
  try {
    const { jpeg, outlines } = await request("GET", `/api/approvals/${approval.id}/picture`);
    const image = shot.querySelector("img");
    image.src = `data:image/jpeg;base64,${jpeg}`;
    await image.decode();
    shot.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
    closeIn(shot, outlines);
    showRows(shot.querySelector(".outlines"), "outline-row", outlines, (_, index) => index, (mark, outline) => {
      ["left", "top", "width", "height"].forEach((side, index) => (mark.style[side] = `${outline[index]}%`));
      mark.classList.toggle("point", !outline[2] && !outline[3]);
    });
  } catch (error) {
    setText(row.querySelector("figcaption"), `The picture could not be loaded. ${error.message}`);
  }
  shot.onclick = () => {
    shot.ariaPressed = row.classList.toggle("enlarged");
    holdStill();
  };
}

/** A whole page would be too small to read, so the card begins with the part around the targets. */
function closeIn(shot, outlines) {
  if (!outlines.length) return;
  const spans = [0, 1].map((axis) => [
    Math.min(...outlines.map((each) => each[axis])),
    Math.max(...outlines.map((each) => each[axis] + each[axis + 2])),
  ]);
  const zoom = Math.max(1, Math.min(MAX_ZOOM, ...spans.map(([start, end]) => 75 / (end - start))));
  const [x, y] = spans.map(([start, end]) => Math.min(100 - 50 / zoom, Math.max(50 / zoom, (start + end) / 2)));
  shot.style.setProperty("--zoom", zoom);
  shot.style.setProperty("--shift", `${-x}% ${-y}%`);
}

function fillHelp(row, wanted, text, yours) {
  const isMine = yours.includes(wanted.workspace_id);
  text(".who", `${wanted.client} in ${labelOf(wanted)} asks you to take over`);
  fillHeader(row, wanted, text, wanted.reason);
  text(".help", isMine ? "Done: hand back" : "Take over and help");
  text(".state", wanted.taken_over && !isMine ? "Another console has taken over." : "");
  row.classList.toggle("attended", wanted.taken_over);
  row.querySelector(".help").hidden = wanted.taken_over && !isMine;
  onceClick(row.querySelector(".deny"), () => answer(row, { allow: false }));
  onceClick(row.querySelector(".help"), () => takeOrHandBack(wanted.workspace_id));
}

/** Through the view's own button, once that workspace is open. */
function takeOrHandBack(id) {
  const take = () => {
    byId("take").click();
    byId("window").scrollIntoView({ block: "nearest" });
  };
  if (location.hash === `#${id}`) return take();
  addEventListener("hashchange", take, { once: true });
  location.hash = id;
}

function fillPermit(row, permit, text) {
  const what = `${permit.tool} on ${permit.site}, in ${labelOf(permit)}`;
  text(".what", what);
  row.dataset.expires = permit.expires;
  row.querySelector("button").ariaLabel = `Withdraw ${what}`;
  onceClick(row.querySelector("button"), () =>
    request("DELETE", `/api/permits/${permit.id}`).catch((error) => toast(error.message)),
  );
}

function holdStill() {
  cards.classList.add("moving");
  clearTimeout(settling);
  settling = setTimeout(() => cards.classList.remove("moving"), SETTLE_MS);
}

function tick() {
  for (const row of cards.querySelectorAll("[data-expires]")) {
    const seconds = Math.max(0, Math.round(row.dataset.expires - now()));
    setText(row.querySelector(".left"), `${seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`);
  }
}

async function answer(row, body) {
  if (row.classList.contains("answered")) return;
  row.classList.add("answered");
  try {
    await request("POST", `/api/approvals/${row.dataset.key}`, body);
  } catch (error) {
    row.classList.remove("answered");
    toast(error.status === 409 ? "Your answer came too late: that call was already settled." : error.message);
  }
}

setInterval(tick, 1000);
