// For a person at the console, whose picture shows none of the browser's own lists, and whose clipboard is elsewhere.

const MAX_PICKER_OPTIONS = 5000;
const MAX_COPY = 100001;
// In a list, so that a Chromium without `:open` finds nothing and does not throw.
const OPEN_PICKER = ":is(select:open, input:not([list]):open)";

let lastCopy;

// `copied` is as for `setCopied`. With nothing selected, the clipboard stays as it is.
function tellCopy(copied) {
  if (copied === null || copied === lastCopy || (copied === "" && getSelection().type !== "Range")) return;
  lastCopy = copied;
  setTimeout(() => (lastCopy = undefined));
  const text = typeof copied === "string" ? copied.slice(0, MAX_COPY).toWellFormed() : copied ? "" : null;
  window.tellPerson(JSON.stringify({ copied: text }));
}

function tellPicker() {
  const field = [focusedElement(), findIn(document.documentElement, OPEN_PICKER)].find((each) => each && matches(each, OPEN_PICKER));
  if (!field || getComputedStyle(field, "::picker(select)").appearance === "base-select") return; // the page draws that one
  const isSelect = field instanceof HTMLSelectElement;
  const short = (text) => squeeze(text).slice(0, 200).toWellFormed();
  const options = (isSelect ? offeredBy(field) : []).slice(0, MAX_PICKER_OPTIONS).map((each) => ({
    index: each.index,
    label: short(each.label),
    group: short(each.closest("optgroup")?.label ?? ""),
    disabled: matches(each, ":disabled"),
  }));
  const [kind, value] = isSelect ? ["select", String(field.selectedIndex)] : [field.type, field.value];
  const name = short(nameOf(field, roleOf(field)));
  forgetMemos();
  window.tellPerson(JSON.stringify({ picker: { id: idOf(field), kind, name, value, options } }));
}

for (const type of ["mousedown", "click", "keydown"]) {
  addEventListener(type, (event) => event.isTrusted && !/^\S$/.test(event.key) && setTimeout(tellPicker), true);
}

api.isPickerOpen = (id) => matches(elementOf(id), OPEN_PICKER);

// False if the list has changed since the person saw it.
api.pickOption = (id, index, label) => {
  const select = elementOf(id);
  const option = select.options[index];
  if (!option || matches(option, ":disabled") || squeeze(option.label).slice(0, 200).toWellFormed() !== label) return false;
  if (!option.selected) api.choose(id, [index], false);
  return true;
};

api.cancelChooser = (id) => void api.element(id).dispatchEvent(new Event("cancel", { bubbles: true }));

// True if the page leaves it to the browser. The text never lies on a clipboard, where an agent could get it.
api.offerPaste = (text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  return (focusedElement() ?? document.documentElement).dispatchEvent(event);
};
