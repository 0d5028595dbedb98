// Putting a secret into a field. Real keys go to whichever frame has the focus by then, so none are used:
// the last check and the edit are one step in this document, and no script of the page runs between them.

const actionOf = getter(HTMLFormElement, "action");

api.destination = (id) => {
  const field = elementOf(id);
  return { origin, is_password: field.type === "password", action: field.form ? actionOf(field.form) : "" };
};

api.roomIn = (id) => elementOf(id).maxLength;

// Where the page has spread a code over a row of boxes.
function boxesWith(text, first) {
  const inputs = selectAll("input").filter((each) => each.type !== "hidden");
  const boxes = inputs.slice(inputs.indexOf(first)).slice(0, text.length);
  return boxes.map((each) => each.value).join("") === text ? boxes : [];
}

// `judged` is the destination that was allowed. Gives "kept", "changed", or "stopped" if nothing went in.
api.putSecret = (id, text, judged) => {
  const field = elementOf(id);
  if (!api.focus(id, "all")) return "stopped";
  // Some pages enable their button only at a key.
  const tellOfKey = (type) => field.dispatchEvent(new KeyboardEvent(type, { key: "Unidentified", bubbles: true, composed: true }));
  tellOfKey("keydown");
  field.select();
  const now = api.destination(id);
  if (!hasFocus(field) || Object.keys(now).some((key) => now[key] !== judged[key])) return "stopped";
  seal(field);
  beingEdited = { field };
  document.execCommand("insertText", false, text);
  beingEdited = null;
  const holders = field.value === text ? [field] : boxesWith(text, field);
  holders.forEach(seal);
  if (!holders.length) {
    field.value = ""; // what is left of it would not be known for a secret
    announceChange(field);
  }
  tellOfKey("keyup");
  return holders.length ? "kept" : "changed";
};

// The field to which the page has passed the focus from a full box.
api.nextBox = (id) => {
  const next = focusedElement();
  return next instanceof HTMLInputElement && idOf(next) !== id ? api.field(idOf(next)) : null;
};
