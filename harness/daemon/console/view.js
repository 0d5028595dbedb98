// The live view of one workspace: its tabs and desktop, the frames, and taking over.

import { forgetCopies } from "./clipboard.js";
import { on, send, sendSurely } from "./daemon.js";
import { byId, setText, showRows } from "./dom.js";
import { captureGestures } from "./gestures.js";
import { onceClick } from "./once.js";
import { focusPageDialog, showPageDialog } from "./page-dialog.js";

const [screen, keys, address] = ["screen", "keys", "address"].map(byId);
const DESKTOP = { key: "desktop", title: "Desktop", profile: null, id: null };

let state, workspace;
let chosen = null; // the key of the source that the person picked; null follows the agent
let source = DESKTOP;
let watching = "null";
let frame = null;
let mine = false;
let isLost = false;
let isKeptWaiting = false;
let seenKeys = new Set();

const viewOf = (each) => ({ workspace: workspace.id, profile: each.profile, tab: each.id });
const isLive = (each) => (each === DESKTOP ? workspace.desktop : Boolean(each.awake));
const perform = (gesture) => inControl() && sendSurely({ type: "input", view: viewOf(source), gesture });
const inControl = () => mine && !isLost && Boolean(workspace);
const focusView = () => focusPageDialog() || keys.focus();

/** `shown` is null while another page is open. */
export function showView(newState, shown) {
  if (shown?.id !== workspace?.id) {
    chosen = null;
    setText(byId("control-notice"), "");
  }
  [state, workspace] = [newState, shown];
  if (workspace) render();
  watch();
}

function sources() {
  const tabs = workspace.tabs.map((tab) => ({ ...tab, key: `${tab.profile}/${tab.id}` }));
  const unstarted = { key: "browser", title: "Browser", profile: "default", id: null };
  return [...(tabs.length ? tabs : [unstarted]), DESKTOP];
}

function agentsSource(all) {
  const call = state.timeline.find((entry) => entry.kind === "call" && entry.tool !== "ask_person" && entry.workspace_id === workspace.id);
  if (workspace.desktop && (call?.tool.startsWith("computer_") || !workspace.tabs.length)) return DESKTOP;
  const current = all.filter((each) => each.current);
  return current.find((each) => each.profile === call?.profile) ?? current[0] ?? all[0];
}

function render() {
  const all = sources();
  const wasMine = mine;
  mine = state.yours.includes(workspace.id);
  if (wasMine !== mine) forgetCopies();
  // A pop-up that a person opens is shown at once, as many sign-ins use one.
  const opened = all.find((each) => each.awake && !seenKeys.has(each.key));
  if (mine && wasMine && opened) chosen = opened.key;
  if (wasMine && !mine) chosen = null;
  seenKeys = new Set(all.map((each) => each.key));
  source = all.find((each) => each.key === chosen) ?? agentsSource(all);
  // Under a person's hands the view must not jump to another tab.
  if (mine && isLive(source)) chosen = source.key;
  const several = new Set(workspace.tabs.map((tab) => tab.profile)).size > 1;
  showRows(byId("tabs"), "tab-row", all, (each) => each.key, (row, each, text) => {
    text(".name", (several && each.profile ? `${each.profile}: ` : "") + (each.title || each.url));
    row.title = each.url ?? "";
    row.ariaSelected = each === source;
    row.tabIndex = each === source ? 0 : -1;
    row.dataset.state = isLive(each) && (each.current || each === DESKTOP) ? "idle" : "";
    row.onclick = () => choose(each.key);
  });
  if (document.activeElement !== address || !mine) address.value = source.url ?? "";
  address.placeholder = source === DESKTOP ? "This workspace’s own desktop" : "";
  address.readOnly = byId("back").disabled = !(inControl() && source.awake);
  byId("follow").hidden = mine || chosen === null;

  const theirs = workspace.state === "taken over" && !mine;
  setText(byId("take"), mine ? "Hand back" : "Take over");
  byId("take").disabled = theirs || isLost;
  byId("window").classList.toggle("mine", inControl());
  const gainsControl = inControl() && keys.disabled;
  keys.disabled = !inControl();
  if (gainsControl) {
    setText(byId("control-notice"), "");
    focusView();
  }
  setText(byId("hint"), hint(theirs));
}

function hint(theirs) {
  if (isLost) return "Not connected. The picture is old.";
  if (mine) return "You are in control, and the agent is told to wait. What you type is not logged. Shift+Esc leaves the view.";
  return theirs ? "Another console has taken over." : "You are watching. Take over to use the mouse and keyboard.";
}

function choose(key) {
  chosen = key;
  render();
  watch();
}

/** Frames are asked for only while they can be seen. */
function watch() {
  const view = workspace && !document.hidden && isLive(source) ? viewOf(source) : null;
  if (JSON.stringify(view) !== watching) {
    watching = JSON.stringify(view);
    frame = null;
    send({ type: "watch", view });
  }
  if (workspace) showFrame();
}

function showFrame() {
  const live = isLive(source);
  screen.hidden = !frame?.pictured || Boolean(frame.failure);
  byId("blank").hidden = !screen.hidden;
  const [text, action] = live ? [frame?.error || frame?.failure || frame?.notice || (frame?.dialog ? "" : "Waiting for a picture…"), ""] : restingText();
  setText(byId("blank-text"), text);
  setText(byId("wake"), action);
  byId("wake").hidden = live;
  const busy = inControl() && isKeptWaiting && "The page is busy. Your input is kept until it responds. To leave it, use the address bar.";
  setText(byId("view-notice"), busy || (frame?.notice !== text && frame?.notice) || "");
  showPageDialog(frame?.dialog, inControl() && perform);
}

function restingText() {
  if (source === DESKTOP) return ["The desktop starts when an agent first uses it.", "Start it now"];
  if (source.url) return ["These tabs are asleep. They come back at the agent’s next call.", "Wake them now"];
  return ["The browser starts when an agent first opens a page.", "Start it now"];
}

on("frame", async (message) => {
  if (JSON.stringify(message.view) !== watching) return;
  if (message.jpeg) {
    screen.src = `data:image/jpeg;base64,${message.jpeg}`;
    await screen.decode().catch(() => {}); // a newer frame took its place
    if (JSON.stringify(message.view) !== watching) return;
  }
  frame = { ...message, pictured: !message.error && Boolean(message.jpeg || frame?.pictured) };
  showFrame();
  send({ type: "shown" });
});

on("beat", ({ waiting }) => {
  isKeptWaiting = waiting;
  if (workspace) showFrame();
});

on("lost", () => {
  watching = undefined; // whatever is wanted next must be asked for anew
  isLost = true;
  if (!workspace) return;
  setText(byId("state"), "not connected");
  byId("state").dataset.state = "failed";
  const held = `The connection is lost, so you are not in control. Unless it is back within about ${state.reconnect_seconds} s of being lost, the agent continues without you.`;
  if (mine) setText(byId("control-notice"), held);
  render();
  showFrame();
});

// This comes before the listener of main.js, which then renders.
on("state", ({ yours }) => {
  if (isLost && mine && !yours.length) {
    const text = "Your take-over ended while the connection was lost: the agent is in control again, and your last input may not have arrived.";
    setText(byId("control-notice"), text);
  }
  isLost = false;
});

document.addEventListener("visibilitychange", watch);
onceClick(byId("take"), () => send(mine ? { type: "release" } : { type: "take", view: viewOf(source) }));
byId("follow").onclick = () => choose(null);
byId("back").onclick = () => perform({ kind: "back" });
byId("wake").onclick = () => {
  send({ type: "wake", view: viewOf(source) });
  setText(byId("blank-text"), "Starting…");
};
byId("bar").onsubmit = (event) => {
  event.preventDefault();
  perform({ kind: "navigate", text: address.value });
  keys.focus();
};
byId("actual-size").onclick = ({ target }) => {
  const isOn = byId("pan").classList.toggle("actual");
  target.ariaPressed = isOn;
  if (isOn) byId("pan").tabIndex = 0; // to scroll it by keys
  else byId("pan").removeAttribute("tabindex");
};
byId("full-screen").hidden = !document.fullscreenEnabled;
// The whole page, so that cards and messages are still seen.
byId("full-screen").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
document.addEventListener("fullscreenchange", () => (byId("full-screen").ariaPressed = Boolean(document.fullscreenElement)));
byId("tabs").onkeydown = ({ key, target }) => {
  const next = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[key];
  next?.click();
  next?.focus();
};
captureGestures({ screen, keys, perform, leave: () => byId("take").focus() });
