// What is copied in the live view goes onto this machine's clipboard, from which it is pasted.

import { on } from "./daemon.js";
import { toast } from "./dom.js";

const NONE = { id: "", text: null };
// The last copy that this machine's clipboard has been given, and one that it has yet to take.
let written = NONE;
let unwritten = null;

/** A paste gesture's keys. With an `after` that is out of date, the daemon pastes the view's last copy. */
export function pasteOf(text) {
  const lines = (each) => each?.replaceAll("\r\n", "\n");
  return lines(text) === lines(written.text) ? { text: "", after: "" } : { text: lines(text), after: written.id };
}

export function forgetCopies() {
  [written, unwritten] = [NONE, null];
}

// `navigator.clipboard` is missing where the console is served over plain HTTP.
function write() {
  if (!unwritten) return;
  const fill = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", unwritten.text);
    [written, unwritten] = [unwritten, null];
  };
  addEventListener("copy", fill);
  document.execCommand("copy");
  removeEventListener("copy", fill);
}

on("copied", ({ id, text }) => {
  if (text === null) toast("Nothing was copied: copying is off here, since the page may hold a secret.");
  if (text === "") toast("That is not text, or is too long for your own clipboard. You can paste it in the view.");
  unwritten = { id, text: text || " " }; // given nothing, a browser may keep what it has
  write();
});

// A browser allows it only soon after a key or a click.
for (const type of ["keydown", "mousedown"]) addEventListener(type, write, true);

// Elsewhere the person may copy something newer.
addEventListener("blur", () => {
  if (!unwritten) return;
  [written, unwritten] = [{ ...unwritten, text: null }, null];
  toast("What you copied last did not reach your own clipboard. Copy it again.");
});
