// Finding elements by a selector. `selectors.py` has cut it into steps, each of which looks inside the last.

const MAX_MATCHES = 500;
const MAX_LISTED = 10;
const MAX_SEARCHED_TEXT = 5000;
// What is no control, by the role that a selector may give it.
const STRUCTURE = {
  row: "tr, [role=row], :not(tr *, [role=row] *):has(> [role=gridcell])",
  listitem: "li, [role=listitem]",
  cell: "td, th, [role=cell], [role=gridcell]",
  heading: "h1, h2, h3, h4, h5, h6, [role=heading]",
  dialog: "dialog, [role=dialog], [role=alertdialog]",
  group: "fieldset, details, [role=group], [role=radiogroup]",
  form: "form, [role=form]",
  table: "table, [role=table]",
  list: "ul, ol, [role=list]",
  article: "article, [role=article]",
  navigation: "nav, [role=navigation]",
  region: "section, [role=region]",
  img: "img, [role=img]",
};
const NAMED_BY_PART = words("row listitem dialog group form table list article region");

const comparable = (text) => squeeze(withoutMarks(text).replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g, ""));

// 0 for the very name, 1 for it in another letter case, 2 for a part of it, and else Infinity.
function rankOf(wanted, names, byPart) {
  const ranks = names.map(comparable).map((name) => {
    const isCutShort = wanted.endsWith("…") && name.startsWith(wanted.slice(0, -1));
    if (name === wanted || isCutShort) return 0;
    if (folded(name) === folded(wanted)) return 1;
    return byPart && wanted && folded(name).includes(folded(wanted)) ? 2 : Infinity;
  });
  return Math.min(...ranks);
}

const innermost = (matches) => matches.filter((one) => !matches.some((other) => other.element !== one.element && isWithin(other.element, one.element)));
const isInside = (element, scopes) => !scopes || Boolean(closest(parentOf(element), (each) => scopes.has(each)));

const controlsShown = oncePerCall(() => {
  const walk = new Snapshot(Infinity, null);
  for (const modal of openModals()) walk.modal(modal);
  walk.linesOf(document.documentElement);
  return walk.controls;
});

function controlsNamed({ role, name }, scopes) {
  return controlsShown()
    .filter((control) => control.role === role)
    .map((control) => {
      const element = elementOf(control.id);
      return { element, rank: rankOf(name, [control.name, roleOf(element) ? nameOf(element, role) : control.name]) };
    })
    .filter(({ element, rank }) => rank < Infinity && isInside(widgetOf(element) ?? element, scopes));
}

// With the values of its fields, as a row of a form has little other text.
function wordsIn(element) {
  const pieces = matches(element, STRUCTURE.row) ? piecesOf(element) : [element];
  const values = pieces.flatMap((piece) => findAllIn(piece, "input, select, textarea")).filter(isSeen);
  return [...pieces.map((piece) => visibleText(piece, MAX_SEARCHED_TEXT)), ...values.map((field) => valueOf(field, roleOf(field)))].join(" ");
}

function structureNamed({ role, name }, scopes) {
  const byPart = NAMED_BY_PART.has(role);
  const found = [];
  for (const element of selectAll(STRUCTURE[role] ?? `[role=${role}]`)) {
    const isLaterPiece = role === "row" && piecesOf(element)[0] !== element;
    if (isLaterPiece || !isInside(element, scopes) || roleOf(element)) continue;
    const rank = rankOf(name, [statedName(element), attr(element, "alt") ?? "", wordsIn(element).replaceAll(" | ", " ")], byPart);
    // A row that says just this is no better a match than one that says more.
    if (rank < Infinity && isSeen(element)) found.push({ element, rank: byPart ? 0 : rank });
  }
  return innermost(found.slice(0, MAX_MATCHES));
}

function elementsWithText({ text }, scopes) {
  const [firstWord] = folded(text).split(" ");
  const found = [];
  const visit = (element) => {
    if (NO_CONTENT.has(tagOf(element)) || found.length >= MAX_MATCHES) return;
    const mayHold = folded(textContentOf(element)).includes(firstWord);
    const before = found.length;
    if (mayHold || shadowRootsSeen.size) childrenOf(element).filter(isElement).forEach(visit);
    if (found.length > before || !(mayHold || element instanceof HTMLSlotElement) || !(scopes?.has(element) || isInside(element, scopes))) return;
    const rank = rankOf(text, [visibleText(element, MAX_SEARCHED_TEXT)], true);
    if (rank < Infinity) found.push({ element, rank });
  };
  controlsShown(); // so that shadow roots are known, and clickable things have their role
  visit(document.documentElement);
  const buttons = selectAll("input:is([type=submit], [type=button], [type=reset])").filter((each) => isSeen(each) && isInside(each, scopes));
  const labelled = buttons.map((element) => ({ element, rank: rankOf(text, [element.value], true) }));
  // The words of a button stand for the button.
  const whole = (element) => closest(element, (each) => NAMED_BY_CONTENT.has(roleOf(each))) ?? element;
  return [...found.map(({ element, rank }) => ({ element: whole(element), rank })), ...labelled.filter(({ rank }) => rank < Infinity)];
}

function elementsMatching({ css }, scopes) {
  if (wouldGuess(css)) throw new Obstacle("guess");
  try {
    return selectAll(css).filter((each) => isInside(each, scopes)).map((element) => ({ element, rank: 0 }));
  } catch {
    throw new Obstacle("selector", { css });
  }
}

function takeStep(step, scopes) {
  let found;
  if ("css" in step) found = elementsMatching(step, scopes);
  else if ("text" in step) found = elementsWithText(step, scopes);
  else found = controlsNamed(step, scopes);
  if ("role" in step && !found.length && !WIDGET_ROLES.has(step.role)) found = structureNamed(step, scopes);
  const rank = found.reduce((best, each) => Math.min(best, each.rank), Infinity);
  return { rank, elements: [...new Set(found.filter((each) => each.rank === rank).map((each) => each.element))] };
}

// Where it lies, to tell it from others of its name.
function placeOf(element) {
  const around = closest(parentOf(element), (each) => matches(each, `${STRUCTURE.row}, ${STRUCTURE.listitem}, ${STRUCTURE.dialog}, fieldset, form, section, article`));
  return around ? squeeze(wordsIn(around)).slice(0, 100) : "";
}

// `frames` are those that a step has found, with the number of steps that are left to take inside them.
api.select = (steps, listed) => {
  const frames = [];
  let [scopes, last] = [null, null];
  for (const [index, step] of steps.entries()) {
    last = takeStep(step, scopes);
    scopes = new Set(last.elements.flatMap((each) => (matches(each, STRUCTURE.row) ? piecesOf(each) : [each])));
    const left = steps.length - index - 1;
    for (const [id, reference] of left && scopes.size ? frameOwners : []) {
      if (reference.deref() && (scopes.has(reference.deref()) || isInside(reference.deref(), scopes))) frames.push([id, left]);
    }
  }
  let seen = last.elements.slice(0, MAX_MATCHES).filter((each) => isSeen(each) || facesOf(each).some(isSeen) || isStandIn(each));
  const count = seen.length;
  const modal = seen.length > 1 && openModal();
  if (modal && seen.some((each) => isWithin(each, modal))) seen = seen.filter((each) => isWithin(each, modal));
  const shown = (seen.length ? seen : last.elements).slice(0, listed ? MAX_LISTED : 1);
  const matched = shown.map((each) => ({ ...describe(each), seen: count, matches: last.elements.length, place: shown.length > 1 ? placeOf(each) : "" }));
  return { matched, rank: matched.length ? last.rank : 0, rivals: seen.length, frames };
};

// For a message about a name that nothing has.
api.controlNames = () => controlsShown().slice(0, 2000).map(({ role, name }) => [role, name]);
