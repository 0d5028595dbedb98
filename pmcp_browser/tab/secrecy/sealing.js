// A field that holds a secret is sealed: it shows dots whatever its type, gives nothing to the clipboard or to a
// drag, and can only be replaced as a whole. One character less, and its value would no longer be masked.

// By field, whether it was a password field before.
const sealed = new WeakMap();
const DOTS = "-webkit-text-security";
const REPLACES = /^(insertText|insertFromPaste|deleteContent|deleteWord)/;
let copyingIsOff = false;
// Undo goes through all of a document's fields, and would bring back what was replaced.
let undoIsOff = false;
// The field in which an edit that we allow is under way.
let beingEdited = null;

function seal(field) {
  if (!sealed.has(field)) {
    sealed.set(field, isPassword(field));
    // Or Chromium would keep it, and offer it on other sites.
    if (field.type !== "password") field.autocomplete = "off";
  }
  undoIsOff = true;
  passwords.add(field);
  if (field.style.getPropertyValue(DOTS) !== "disc") field.style.setProperty(DOTS, "disc", "important");
}

function unseal(field) {
  if (!sealed.get(field)) passwords.delete(field);
  sealed.delete(field);
  field.style.removeProperty(DOTS);
}

function cancel(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function refuseCopy(event) {
  cancel(event);
  setCopied(false);
}

// An event does not say where in a closed shadow root it is.
const sealedAt = (event) => [event.composedPath()[0], focusedElement()].find((each) => sealed.has(each));

const SEAL_GUARDS = {
  keydown: (event, field) => field?.select(),
  beforeinput(event, field) {
    if (undoIsOff && event.inputType.startsWith("history")) return cancel(event);
    if (!field || (event.inputType === "insertLineBreak" && field instanceof HTMLInputElement)) return;
    if (!REPLACES.test(event.inputType)) return cancel(event);
    field.select();
    beingEdited = { field, replaces: true };
  },
  input(event) {
    const field = focusedElement();
    if (!sealed.has(field) || !isWithin(field, event.target)) return;
    if (beingEdited?.field !== field) field.value = "";
    else if (beingEdited.replaces && !holdsSecret(field.value)) unseal(field);
    beingEdited = null;
  },
  copy: (event, field) => (copyingIsOff || field) && refuseCopy(event),
  cut: (event, field) => SEAL_GUARDS.copy(event, field),
  dragstart(event, field) {
    const { dataTransfer } = event;
    if (field || dataTransfer.types.some((type) => holdsSecret(dataTransfer.getData(type)))) cancel(event);
  },
  // Chromium's bubble quotes the value.
  invalid: (event) => sealed.has(event.target) && event.preventDefault(),
};

const onSealedEvent = (event) => event.isTrusted && SEAL_GUARDS[event.type](event, sealedAt(event));
const onPageCopying = (event) => (copyingIsOff || holdsSecret(event.detail)) && refuseCopy(event);

function guardSealedFields() {
  addEventListener(`${CHANNEL}-copying`, onPageCopying);
  for (const type of Object.keys(SEAL_GUARDS)) addEventListener(type, onSealedEvent, true);
}

// After a take-over. Gives their values.
api.sealPasswords = () => {
  const fields = selectAll("input, textarea").filter((each) => !sealed.has(each) && isPassword(each) && each.value);
  fields.forEach(seal);
  if (fields.length) beginConcealing();
  return fields.map((each) => each.value.slice(0, 1000));
};
