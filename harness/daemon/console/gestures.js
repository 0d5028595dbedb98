// A person's mouse and keyboard over the live view, as the gestures of harness/protocol/messages.py.

import { pasteOf } from "./clipboard.js";
import { toast } from "./dom.js";

const BUTTONS = ["left", "middle", "right"];
const MAX_TEXT = 10000;
const LINE_PIXELS = 40;
const NAMED_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|ContextMenu|F\d+)$/;
const US_KEYS = {
  Space: " ", Backquote: "`", Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\",
  Semicolon: ";", Quote: "'", Comma: ",", Period: ".", Slash: "/",
};
const IS_MAC = navigator.platform.startsWith("Mac");

/** `keys` is a hidden text area: through it, dead keys and input methods arrive as text. */
export function captureGestures({ screen, keys, perform, leave }) {
  const held = new Set();
  let pasteKeys = {};
  const active = () => !keys.disabled;

  function pointer(kind, event, rest) {
    const box = screen.getBoundingClientRect();
    const within = (fraction) => Math.min(1, Math.max(0, fraction));
    const x = within((event.clientX - box.left) / box.width);
    const y = within((event.clientY - box.top) / box.height);
    if (box.width) perform({ kind, x, y, modifiers: modifiersOf(event), ...rest });
  }

  const press = (event) => ({ button: BUTTONS[event.button], count: Math.min(3, event.detail || 1) });

  screen.addEventListener("mousedown", (event) => {
    if (!active() || !BUTTONS[event.button]) return;
    event.preventDefault();
    keys.focus();
    held.add(event.button);
    pointer("down", event, press(event));
  });
  // On the window, so that a drag may leave the picture.
  addEventListener("mouseup", (event) => {
    if (!held.delete(event.button)) return;
    event.preventDefault(); // on Linux, the middle button would paste this machine's selection
    pointer("up", event, press(event));
  });
  addEventListener("mousemove", (event) => {
    if (active() && (held.size || event.target === screen)) pointer("move", event, { button: BUTTONS[[...held][0]] });
  });
  screen.addEventListener("contextmenu", (event) => active() && event.preventDefault());
  screen.addEventListener("wheel", (event) => {
    if (!active()) return;
    event.preventDefault();
    const pixels = (delta) => Math.max(-5000, Math.min(5000, event.deltaMode ? delta * LINE_PIXELS : delta));
    pointer("wheel", event, { dx: pixels(event.deltaX), dy: pixels(event.deltaY) });
  }, { passive: false });

  keys.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const modifiers = modifiersOf(event);
    const character = [...event.key].length === 1;
    // AltGr, and Option on a Mac, type characters.
    const typing = event.getModifierState("AltGraph") || (IS_MAC && !event.metaKey && !event.ctrlKey);
    const shortcut = character && !typing && modifiers.some((modifier) => modifier !== "shift");
    if (!shortcut && !NAMED_KEY.test(event.key)) return;
    const key = shortcut ? latinKey(event) : event.key;
    const pastes = key === "Insert" ? String(modifiers) === "shift" : /^v$/i.test(key) && /^ctrl(,shift)?$/.test(modifiers);
    if (pastes) return void (pasteKeys = { key, modifiers }); // only the browser's own paste brings the clipboard
    event.preventDefault();
    if (key === "Escape" && event.shiftKey) leave();
    else perform({ kind: "key", key, modifiers });
  });

  keys.addEventListener("paste", (event) => {
    event.preventDefault();
    sendWithin({ kind: "paste", ...pasteKeys, ...pasteOf(event.clipboardData.getData("text/plain")) });
    pasteKeys = {};
  });

  function sendWithin(gesture) {
    if (gesture.text.length > MAX_TEXT) toast("Nothing was entered: the limit is 10,000 characters.");
    else perform(gesture);
  }

  function sendText(event) {
    if (event.isComposing || !keys.value) return;
    sendWithin({ kind: "text", text: keys.value });
    keys.value = "";
  }
  keys.addEventListener("input", sendText);
  keys.addEventListener("compositionend", sendText);
}

/** Under a layout of another script, a shortcut goes by the key's place. */
function latinKey({ key, code }) {
  if (/^[ -~]$/.test(key)) return key;
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? US_KEYS[code] ?? key;
}

/** The other end is Linux, where Control does what Command does on a Mac. */
function modifiersOf(event) {
  const held = {
    ctrl: event.ctrlKey || (IS_MAC && event.metaKey),
    alt: event.altKey,
    shift: event.shiftKey,
    meta: event.metaKey && !IS_MAC,
  };
  return Object.keys(held).filter((name) => held[name]);
}
