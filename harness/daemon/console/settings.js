import { request } from "./daemon.js";
import { byId, setText } from "./dom.js";

const form = byId("settings-form");
let loaded = {};

export async function loadSettings() {
  if (Object.keys(changes()).length) return;
  await exchange("GET", undefined, "");
}

async function exchange(method, body, success) {
  try {
    const { path, values } = await request(method, "/api/settings", body);
    loaded = values;
    setText(byId("settings-path"), path);
    for (const [key, value] of Object.entries(values)) {
      const field = form.elements[key];
      if (field.type === "checkbox") field.checked = value;
      else field.value = Array.isArray(value) ? value.join(", ") : value;
    }
    byId("save").disabled = true;
    say(success, "muted");
  } catch (error) {
    say(error.message, "failed");
  }
}

function say(text, style) {
  setText(byId("saved"), text);
  byId("saved").className = style;
}

function valueOf(key) {
  const field = form.elements[key];
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.valueAsNumber;
  return Array.isArray(loaded[key]) ? field.value.split(/[\s,]+/).filter(Boolean) : field.value;
}

/** Only these are sent, so that the file gains no keys at their defaults and loses no edit made meanwhile. */
function changes() {
  const changed = Object.keys(loaded).filter((key) => JSON.stringify(valueOf(key)) !== JSON.stringify(loaded[key]));
  return Object.fromEntries(changed.map((key) => [key, valueOf(key)]));
}

form.oninput = () => {
  byId("save").disabled = !Object.keys(changes()).length;
  say("", "muted");
};

form.onsubmit = (event) => {
  event.preventDefault();
  exchange("PATCH", { values: changes() }, "Saved. The file’s comments are kept.");
};
