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
  if (isCustomDropDown(element)) return "dropdown";
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLInputElement) {
    if (element.type in FORMATS) return "direct";
    if (element.type === "file") return "file";
    if (/^(button|submit|reset|image)$/.test(element.type)) return "button";
    return /^(checkbox|radio)$/.test(element.type) ? "toggle" : "input";
  }
  if (element instanceof HTMLTextAreaElement) return surfaceOf(element) ? "editor" : "input";
  if (element.isContentEditable === true || element.editContext) return "editor";
  const role = roleOf(element) ?? "";
  if (/checkbox|radio|switch/.test(role)) return "toggle";
  if (/slider|spinbutton/.test(role) && aria(element, "aria-valuenow") !== null) return "slider";
  if (shownAs.get(element) === "gridcell") return "cell";
  return /^(button|link)$/.test(role) ? "button" : "other";
}

const fieldsIn = (element) =>
  [element, shadowOf(element)]
    .filter(Boolean)
    .flatMap((root) => selectAll(INNER_FIELDS, root))
    .filter((each) => isRendered(each) && attr(each, "aria-hidden") !== "true");

// The field that typing "into" a label or a wrapper means.
function fieldFor(element) {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  if (element.isContentEditable === true) return closest(element, isEditor) ?? element;
  const widget = closest(element, fieldBehind);
  if (widget && (widget === element || !(isField(element) || roleOf(element) === "button") || roleOf(element) === "combobox")) return fieldBehind(widget);
  if (!/other|cell/.test(kindOf(element)) || isPage(element)) return element;
  const inner = fieldsIn(element);
  return inner.length === 1 ? inner[0] : element;
}

api.field = (id) => {
  const element = fieldFor(elementOf(id));
  const kind = kindOf(element);
  const role = roleOf(element) ?? "";
  return {
    ...describe(element),
    kind,
    frame: frameIds.get(element),
    secret: isPassword(element),
    disabled: isDisabled(element),
    readOnly: (kind !== "dropdown" && isReadOnly(element)) || (kind === "other" && attr(element, "contenteditable") === "false"),
    checked: checkedState(element) === "true",
    isPage: isPage(element),
    oneLine: element instanceof HTMLInputElement,
    searches: kind === "input" && matches(element, "[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both]"),
    // Its label would pass for a face, but nothing that a person can click leads to its list.
    outOfReach: kind === "select" && !hasOwnBox(element),
    rich: element.isContentEditable === true && !getComputedStyle(element).fontFamily.includes("monospace"),
    // Whether a click on it is likely to hand the focus to a field, and to do nothing else.
    invites: kind === "other" && (/box$/.test(role) || getComputedStyle(element).cursor === "text"),
  };
};

// Many editors are the body of a frame.
api.bodyEditor = () => (document.body && isEditor(document.body) ? describe(document.body) : null);

// A fill takes the focus from its last field, so that the page takes the value up. Keys are still meant for it.
let fieldLeft = null;
for (const type of ["focusin", "pointerdown"]) addEventListener(type, () => (fieldLeft = null), true);

api.focused = () => {
  // After `document.open()` there may be no element at all.
  const holder = focusedElement() ?? document.documentElement ?? document.createElement("html");
  const element = isPage(holder) && fieldLeft?.isConnected && isSeen(fieldLeft) ? fieldLeft : holder;
  return { ...describe(element), wasLeft: element !== holder, frame: frameIds.get(element), isPage: isPage(element) || !isConnected(element), selected: selectedLength(element) };
};

const hasFocus = (element) => isWithin(focusedElement(), element) && document.hasFocus();
function textIn(element) {
  if (sealed.has(element)) return element.value && MASK;
  return kindOf(element) === "editor" ? drawnText(element) : isField(element) ? element.value : null;
}

function selectedLength(element) {
  if (sealed.has(element)) return 0;
  const { selectionStart: start, selectionEnd: end } = element.editContext ?? element;
  return typeof start === "number" ? Math.abs(end - start) : String(getSelection() ?? "").length;
}

function placeCaret(element, caret) {
  if (kindOf(element) !== "input") return;
  if (caret === "all") element.select();
  if (caret === "end") getSelection().modify("move", "forward", "documentboundary");
}

// `caret` is "all", "end" or "kept". Gives null if it does not take the focus; else its text, and where the
// caret is to be. An editor's caret must still be put there with keys.
api.focus = (id, caret = "kept") => {
  const element = elementOf(id);
  const [had, wasEmpty] = [hasFocus(element), textIn(element) === ""];
  if (isPage(element) && !element.isContentEditable) focusedElement()?.blur();
  if (!had) (element instanceof SVGElement ? SVGElement : HTMLElement).prototype.focus.call(element, { preventScroll: true });
  if (!hasFocus(element)) return null;
  // A mask fills an empty field with its pattern at the focus, and puts the caret where it wants it.
  if (caret === "end" && (wasEmpty || (had && selectedLength(element)))) caret = "kept";
  if (sealed.has(element)) caret = "all";
  placeCaret(element, caret);
  const text = caret === "all" || wasEmpty ? "" : textIn(element);
  return { text, caret, hadFocus: had, maxLength: element.maxLength > 0 ? element.maxLength : null };
};

api.blur = (id) => {
  if (!hasFocus(elementOf(id))) return;
  focusedElement().blur();
  fieldLeft = elementOf(id);
};

api.contents = (id) => {
  const element = elementOf(id);
  return {
    text: textIn(element),
    focused: hasFocus(element),
    selected: hasFocus(element) ? selectedLength(element) : 0,
    complaint: isField(element) && !isPassword(element) ? element.validationMessage : "",
  };
};

const asMarkup = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

// Chromium inserts text a line at a time, in time that grows with the square of their number. This is one
// edit, with the same events and the same maxlength.
api.insertLines = (id, text) => {
  const element = elementOf(id);
  const about = { inputType: "insertFromPaste", data: text, bubbles: true, composed: true };
  if (!element.dispatchEvent(new InputEvent("beforeinput", { ...about, cancelable: true }))) return;
  let markup = asMarkup(text);
  if (!isField(element) && getComputedStyle(element).whiteSpaceCollapse === "collapse") {
    markup = markup.replace(/^ | $| (?= )/gm, "&nbsp;").replaceAll("\n", "<br>");
  }
  if (hasFocus(element)) document.execCommand("insertHTML", false, markup);
};

function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

// The value as the field would hold it. Tried on a twin, so that a wrong one does not wipe the field.
api.normalValue = (id, text) => {
  const { type } = elementOf(id);
  const twin = Object.assign(document.createElement("input"), { type, value: text });
  const pattern = { range: /^-?(\d+\.?\d*|\.\d+)$/, color: /^#([\da-f]{3}){1,2}$/i }[type];
  if (pattern ? !pattern.test(text) : text && !twin.value) throw new Obstacle("format", { example: FORMATS[type] });
  if (type === "color") return text.toLowerCase().replace(/^#(.)(.)(.)$/, "#$1$1$2$2$3$3");
  return type === "range" ? String(Number(text)) : twin.value;
};

api.setDirectly = (id, value) => {
  elementOf(id).value = value;
  announceChange(elementOf(id));
};

api.sliderValue = (id) => parseFloat(aria(elementOf(id), "aria-valuenow"));

const offeredBy = (select) => [...select.options].filter((each) => !each.hidden && each.style.display !== "none");

function optionFor(select, wanted) {
  const options = offeredBy(select);
  const folded = squeeze(wanted).toLowerCase();
  return (
    options.find((each) => squeeze(each.label) === squeeze(wanted)) ??
    options.find((each) => each.value === wanted) ??
    options.find((each) => squeeze(each.label).toLowerCase() === folded)
  );
}

// The options that `text` names, by their index.
api.options = (id, text) => {
  const select = elementOf(id);
  const several = select.multiple && !optionFor(select, text);
  const names = several ? text.split(text.includes("\n") ? "\n" : ",").filter((each) => each.trim()) : [text];
  return names.map((name) => {
    const wanted = name.trim();
    const option = optionFor(select, wanted);
    if (!option) throw new Obstacle("option", { wanted, offered: offeredBy(select).slice(0, 500).map((each) => each.label) });
    if (matches(option, ":disabled")) throw new Obstacle("disabled-option", { wanted });
    return { index: option.index, label: option.label };
  });
};

api.chosen = (id) => [...elementOf(id).selectedOptions].map((each) => each.label);

api.choose = (id, indexes, clear) => {
  const select = elementOf(id);
  if (clear && select.multiple) select.selectedIndex = -1;
  for (const index of indexes) select.options[index].selected = true;
  const chosen = api.chosen(id);
  announceChange(select);
  return chosen;
};

// For an option of a closed select, which has no box to click.
api.selectAround = (id) => {
  const select = closest(parentOf(elementOf(id)), isDropDown);
  return select ? describe(select) : null;
};

api.fileInput = (id) => {
  const element = elementOf(id);
  const inner = [element, shadowOf(element)].filter(Boolean).flatMap((root) => selectAll("input[type=file]", root));
  const candidates = [element, element.control, inner.length === 1 && inner[0]];
  const input = candidates.find((each) => each instanceof HTMLInputElement && each.type === "file");
  return input ? api.describeFileInput(input) : null;
};

// The input behind a file chooser may be in no document, where nothing else would keep it alive.
let lastFileInput = null;

api.describeFileInput = (input) => {
  lastFileInput = input;
  return { ...describe(input), multiple: input.multiple, folder: input.webkitdirectory, disabled: isDisabled(input) };
};
