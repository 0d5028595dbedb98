// Putting values into fields, and reading back what they hold.

const FORMATS = {
  date: "2026-03-31",
  time: "14:30",
  "datetime-local": "2026-03-31T14:30",
  month: "2026-03",
  week: "2026-W14",
  color: "#ff8800",
  range: "a number",
};
const INNER_FIELDS = "input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false]), [role=textbox]";

function kindOf(element) {
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLInputElement) {
    if (SET_DIRECTLY.has(element.type)) return "direct";
    if (element.type === "file") return "file";
    if (INPUT_ROLES.get(element.type) === "button") return "button";
    return /^(checkbox|radio)$/.test(element.type) ? "toggle" : "input";
  }
  if (element instanceof HTMLTextAreaElement) {
    const { width, height } = rectOf(element);
    return isSeen(element) && width > 4 && height > 4 ? "input" : "editor";
  }
  if (element.isContentEditable === true || element.editContext) return "editor";
  const role = roleOf(element) ?? "";
  if (/checkbox|radio|switch/.test(role)) return "toggle";
  return matches(element, "button, a[href], summary") && /button|link/.test(role) ? "button" : "other";
}

// The field that typing "into" a label or a wrapper means.
function fieldFor(element) {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  if (element.isContentEditable === true) return closest(element, isEditor) ?? element;
  if (kindOf(element) !== "other" || element === document.body) return element;
  const inner = [element, shadowOf(element)].filter(Boolean).flatMap((root) => selectAll(INNER_FIELDS, root));
  const usable = inner.filter((each) => isRendered(each) && attr(each, "aria-hidden") !== "true");
  return usable.length === 1 ? usable[0] : element;
}

api.field = (id) => {
  const element = fieldFor(elementOf(id));
  const kind = kindOf(element);
  const frozenEditor = kind === "other" && attr(element, "contenteditable") === "false";
  return {
    ...describe(element),
    kind,
    secret: isPassword(element),
    disabled: isDisabled(element),
    readOnly: isReadOnly(element) || frozenEditor,
    checked: checkedState(element) === "true",
    isPage: element === document.body || element === document.documentElement,
  };
};

api.focused = () => {
  const element = focusedElement() ?? document.documentElement;
  return { ...describe(element), frame: frameIds.get(element), isPage: element === document.body };
};

const hasFocus = (element) => isWithin(focusedElement(), element);

// Says whether it has the focus now, and whether it had it already.
api.focus = (id) => {
  const element = elementOf(id);
  const had = hasFocus(element);
  if (!had) HTMLElement.prototype.focus.call(element, { preventScroll: true });
  return { had, has: hasFocus(element) };
};

api.selectText = (id) => elementOf(id).select();

// A paste is the one way in that editors take word for word, without indenting or closing brackets.
api.paste = (id, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  return !elementOf(id).dispatchEvent(event);
};

// What the editor says is selected. It draws only part of a long text, but copies all of it.
api.copy = (id) => {
  const clipboardData = new DataTransfer();
  const event = new ClipboardEvent("copy", { clipboardData, bubbles: true, cancelable: true, composed: true });
  const element = elementOf(id);
  if (!element.dispatchEvent(event)) return clipboardData.getData("text/plain");
  return element instanceof HTMLTextAreaElement ? element.value : null;
};

api.contents = (id) => {
  const element = elementOf(id);
  const text = isField(element) ? element.value : element.isContentEditable ? editorText(element) : null;
  return {
    text: kindOf(element) === "editor" && isField(element) ? null : text,
    focused: hasFocus(element),
    maxLength: element.maxLength > 0 ? element.maxLength : null,
    complaint: isField(element) && !isPassword(element) ? element.validationMessage : "",
  };
};

function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

api.setDirectly = (id, text) => {
  const element = elementOf(id);
  // Tried on a twin first, so that a wrong value does not wipe the field.
  const twin = Object.assign(document.createElement("input"), { type: element.type });
  twin.value = text;
  const pattern = { range: /^-?(\d+\.?\d*|\.\d+)$/, color: /^#[\da-f]{6}$/i }[element.type];
  if (pattern ? !pattern.test(text) : text && !twin.value) throw new Obstacle("format", { example: FORMATS[element.type] });
  element.value = text;
  announceChange(element);
  return element.type === "range" ? String(Number(text)) : twin.value;
};

function optionFor(select, wanted) {
  const options = [...select.options].filter((each) => !each.hidden);
  const folded = squeeze(wanted).toLowerCase();
  return (
    options.find((each) => squeeze(each.label) === squeeze(wanted)) ??
    options.find((each) => each.value === wanted) ??
    options.find((each) => squeeze(each.label).toLowerCase() === folded)
  );
}

const chosenIn = (select) => [...select.selectedOptions].map((each) => each.label);

api.choose = (id, text, clear) => {
  const select = elementOf(id);
  const several = select.multiple && !optionFor(select, text);
  const names = several ? text.split(text.includes("\n") ? "\n" : ",").filter((each) => each.trim()) : [text];
  const wanted = names.map((name) => {
    const option = optionFor(select, name.trim());
    if (!option) throw new Obstacle("option", { wanted: name, offered: [...select.options].slice(0, 500).map((each) => each.label) });
    if (matches(option, ":disabled")) throw new Obstacle("disabled-option", { wanted: name });
    return option;
  });
  if (clear && select.multiple) select.selectedIndex = -1;
  for (const option of wanted) option.selected = true;
  const chosen = chosenIn(select);
  announceChange(select);
  return chosen;
};

api.chosen = (id) => chosenIn(elementOf(id));

api.fileInput = (id) => {
  const element = elementOf(id);
  const input = [element, element.control, findIn(element, "input[type=file]")].find((each) => each?.type === "file");
  return input ? api.describeFileInput(input) : null;
};

api.describeFileInput = (input) => ({ ...describe(input), multiple: input.multiple, disabled: isDisabled(input) });

// Editors keep their own idea of the selection, and bring it up to date on this event, which comes late.
api.syncSelection = () => void document.dispatchEvent(new Event("selectionchange"));

// A long text in a code editor: only the lines near the viewport exist, with a gap that stands for the rest.
api.drawsInPart = (id) => {
  const element = elementOf(id);
  const blocks = [...element.children];
  const isGap = (block) => !block.textContent && !block.firstElementChild && rectOf(block).height > 40;
  return blocks.some(isGap);
};
