// The form for control.toml. It follows the file, except in the fields that the person has edited.

import { request } from "./daemon.js";
import { byId, setText } from "./dom.js";

const LOOK_AGAIN_MS = 1000;
const form = byId("settings-form");
// For each key, the file's value that its field began from, and how the field showed that.
const bases = new Map();
let timer;
let turn = 0; // an answer that a later request has overtaken is dropped
let isSaving = false;

export function followSettings(isOpen) {
  clearInterval(timer);
  if (!isOpen) return;
  timer = setInterval(() => document.hidden || isSaving || load(), LOOK_AGAIN_MS);
  load();
}

const contentOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const editedKeys = () => [...bases.keys()].filter((key) => contentOf(form.elements[key]) !== bases.get(key).shown);
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function valueOf(key) {
  const field = form.elements[key];
  if (field.type === "number") return field.valueAsNumber;
  return Array.isArray(bases.get(key).value) ? field.value.split(/[\s,]+/).filter(Boolean) : contentOf(field);
}

function put(key, value) {
  const field = form.elements[key];
  if (field.type === "checkbox") field.checked = value;
  else field.value = Array.isArray(value) ? value.join(", ") : value;
}

function rebase(key, value) {
  put(key, value);
  bases.set(key, { value, shown: contentOf(form.elements[key]) });
}

/** The file's values, or nothing if it cannot be read. */
async function load() {
  const mine = ++turn;
  const { path, values, message } = await request("GET", "/api/settings").catch((error) => error);
  if (mine !== turn) return;
  setText(byId("settings-problem"), values ? "" : `The settings cannot be read. They will appear here once this is fixed: ${message}`);
  form.hidden = !values;
  if (!values) return;
  setText(byId("settings-path"), path);
  const edited = editedKeys();
  for (const [key, value] of Object.entries(values)) {
    if (edited.includes(key) || same(value, bases.get(key)?.value)) continue;
    const isNews = bases.has(key);
    rebase(key, value);
    if (isNews) say("The file has changed, so the form was updated.");
  }
  return values;
}

/** Put the person's edits on top of someone else's. A list gets both sides' additions and removals. */
function merge(values) {
  const stale = editedKeys().filter((key) => !same(values[key], bases.get(key).value));
  for (const key of stale) {
    const [base, mine, theirs] = [bases.get(key).value, valueOf(key), values[key]];
    rebase(key, theirs);
    const isRemoved = (entry) => base.includes(entry) && !(mine.includes(entry) && theirs.includes(entry));
    put(key, Array.isArray(mine) ? [...new Set([...theirs, ...mine])].filter((entry) => !isRemoved(entry)) : mine);
  }
  return stale.length > 0;
}

function say(text, style = "muted") {
  setText(byId("saved"), text);
  byId("saved").className = style;
  // Not `disabled`, which would drop the keyboard's focus.
  byId("save").ariaDisabled = !editedKeys().length;
}

// Only edited keys are sent, so that the file gains none at their defaults.
async function save(keys) {
  const table = (of) => Object.fromEntries(keys.map((key) => [key, of(key)]));
  const sent = table((key) => contentOf(form.elements[key]));
  turn++;
  try {
    const { values } = await request("PATCH", "/api/settings", { values: table(valueOf), was: table((key) => bases.get(key).value) });
    for (const key of keys) {
      const typedSince = contentOf(form.elements[key]) !== sent[key] && [valueOf(key)];
      rebase(key, values[key]);
      if (typedSince) put(key, ...typedSince);
    }
    say(editedKeys().length ? "" : "Saved. The file’s comments are kept.");
  } catch (error) {
    const values = error.status === 409 && (await load());
    const advice = values && merge(values) ? " The form now has your changes on top of theirs. Check it, and save again." : "";
    say(error.message + advice, "failed");
  }
}

form.oninput = () => say("");
form.onsubmit = async (event) => {
  event.preventDefault();
  if (isSaving || !editedKeys().length) return;
  isSaving = true;
  await save(editedKeys());
  isSaving = false;
};
