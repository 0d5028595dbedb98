// What an action did that a snapshot does not show: a new look, an icon, a scroll, a copy.

const MAX_RECORDS = 3000;
const MAX_ICONS = 100;
const ICON = "svg, img, i, [role=img], span:empty";
const STATES = "input, [aria-checked], [aria-expanded], [aria-pressed], [aria-sort], [aria-selected=true], [contenteditable]";
const MAX_ICON_SIZE = 48;

// What has happened since the first press or key after `beginEffects`.
let effects = null;
const recorder = new MutationObserver(noteRecords);

function noteRecords(records) {
  for (const record of effects ? records : []) {
    if (effects.records.push(record) > MAX_RECORDS) return recorder.disconnect();
  }
}

function stopRecording() {
  noteRecords(recorder.takeRecords());
  recorder.disconnect();
}

function beginEffects() {
  recorder.disconnect();
  effects = { records: [], icons: null, text: null, copied: null, focus: focusedElement(), selection: String(getSelection()) };
  for (const root of watchedRoots()) recorder.observe(root, { ...ALL_CHANGES, attributeOldValue: true });
}

// The line or the item that an element is part of.
const neighbourhoodOf = (element) => ancestorsOf(element, 3).findLast((each) => rectOf(each).height <= Math.max(rectOf(element).height + 24, 56)) ?? element;

const wordsAround = (element) => (isPage(element) ? "" : visibleText(neighbourhoodOf(element), 300));

function iconsAround(element) {
  const isIcon = (each) => rectOf(each).width <= MAX_ICON_SIZE && rectOf(each).height <= MAX_ICON_SIZE && isSeen(each);
  return new Map(selectAll(ICON, neighbourhoodOf(element)).slice(0, MAX_ICONS).filter(isIcon).map((icon) => [icon, hintFor(icon)]));
}

// What the mouse changes by coming over an element is not what its click did.
function onFirstInput(event) {
  if (!effects || effects.icons || !event.isTrusted) return;
  recorder.takeRecords();
  const [hit] = event.composedPath();
  const target = guard?.element ?? (hit instanceof Element ? hit : document.documentElement);
  Object.assign(effects, { records: [], scrolled: null, target, text: holds(target, STATES) || isField(target) || roleOf(target) === "button" ? null : wordsAround(target), icons: isPage(target) ? new Map() : iconsAround(target) });
  forgetMemos();
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, onFirstInput, true);
addEventListener("scroll", (event) => effects?.icons && (effects.scrolled = event.target), { capture: true, passive: true });
addEventListener("change", (event) => effects && isToggle(event.target) && (effects.toggled = true), true);

// The text; true for something else; false where copying is off; null where nothing was copied.
function setCopied(copied) {
  if (effects) effects.copied = copied;
  tellCopy(copied);
}

function noteCopy(event) {
  if (!event.isTrusted) return;
  const field = focusedElement();
  const isTextField = isField(field) && typeof field.selectionStart === "number";
  const selected = isTextField ? field.value.slice(field.selectionStart, field.selectionEnd) : String(getSelection());
  // The page's own handlers may put other text in its place. These run after them, wherever it stops the event.
  const done = new AbortController();
  const note = () => {
    const text = event.defaultPrevented ? event.clipboardData.getData("text/plain") : selected;
    setCopied(isPassword(field) ? null : text);
  };
  for (const each of event.composedPath()) for (const capture of [true, false]) each.addEventListener(event.type, note, { capture, signal: done.signal });
  setTimeout(() => done.abort());
}

for (const type of ["copy", "cut"]) addEventListener(type, noteCopy, true);
// From `clipboard.js`, in the page's own world.
addEventListener(`${CHANNEL}-copied`, ({ detail }) => setCopied(typeof detail === "string" ? detail : true));

// The elements that are not as they were. One that was changed and changed back is not among them.
function changedElements() {
  const [changed, firstValues, added] = [new Set(), new Map(), new Set()];
  for (const { type, target, attributeName, oldValue, addedNodes, removedNodes } of effects.records) {
    if (type === "attributes") {
      const values = firstValues.get(target) ?? firstValues.set(target, new Map()).get(target);
      if (!values.has(attributeName)) values.set(attributeName, oldValue);
    } else if (type === "characterData") {
      changed.add(parentOf(target));
    }
    for (const node of removedNodes) if (!added.delete(node)) changed.add(target.host ?? target);
    for (const node of addedNodes) added.add(node);
  }
  for (const [element, values] of firstValues) {
    // A class that was put on and taken off leaves an empty attribute behind.
    const isAsBefore = ([name, value]) => attr(element, name) === (value ?? (/^(class|style)$/.test(name) && attr(element, name) === "" ? "" : null));
    if (![...values].every(isAsBefore)) changed.add(element);
  }
  for (const node of added) changed.add(isElement(node) ? node : parentOf(node));
  return [...changed].filter((each) => each instanceof Element && isConnected(each));
}

function iconChange() {
  const { target, icons } = effects;
  if (!target || isPage(target) || !isConnected(target)) return null;
  const [before, now] = [icons, iconsAround(target)].map((each) => [...each.values()]);
  const [came, went] = [now.filter((hint) => !before.includes(hint)), before.filter((hint) => !now.includes(hint))];
  if (now.length > before.length) return { came: came[0] ?? "" };
  if (now.length < before.length) return { went: went[0] ?? "" };
  return came.length ? { came: came[0], went: went[0] ?? "" } : null;
}

// What is told even where the snapshot has changed too. The icon of a control that states it all is no news.
api.sideEffects = () => {
  if (!effects) return {};
  const { copied, target, text } = effects;
  const isStated = text === null || !isConnected(target) || wordsAround(target) !== text;
  return { copied: typeof copied === "string" ? concealed(copied).slice(0, 1000) : copied, icon: isStated ? null : iconChange() };
};

api.effects = () => {
  if (!effects) return {};
  const { target, scrolled } = effects;
  const changed = changedElements();
  const isTarget = (each) => target && !isPage(target) && (isWithin(each, target) || (isWithin(target, each) && isWithin(each, neighbourhoodOf(target))));
  const shown = changed.slice(0, 200).filter((each) => isSeen(each) || /^(style|link)$/.test(tagOf(each)));
  const elsewhere = shown.find((each) => !isTarget(each));
  const [focus, selection] = [focusedElement(), String(getSelection())];
  return {
    icon: iconChange(),
    look: Boolean(effects.toggled) || shown.some(isTarget),
    elsewhere: elsewhere && (isPage(elsewhere) || !isSeen(elsewhere) ? true : describe(elsewhere)),
    markup: changed.length > 0,
    scrolled: Boolean(scrolled),
    focused: focus && focus !== effects.focus && /input|editor/.test(kindOf(focus)) ? describe(focus) : null,
    selected: selection !== effects.selection ? selection.length : 0,
    drawing: selectAll("canvas, video").slice(0, 20).some(isSeen),
  };
};

