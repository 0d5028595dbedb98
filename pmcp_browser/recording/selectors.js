// Selectors that fit one element alone, the most lasting first: by role and name, then by what it lies in.

const MAX_SELECTOR_NAME = 80;
const MAX_TRIED = 40;
const LANDMARKS = "main, nav, header, footer, aside, [role=main], [role=menu], [role=toolbar], [role=tabpanel]";
const LASTING_ATTRIBUTES = ["data-testid", "name", "placeholder", "title", "href", "src", "type", "id"];

const cssString = (text) => `"${text.replace(/["\\]/g, "\\$&").replace(/\s/g, (space) => (space === " " ? space : `\\${space.charCodeAt(0).toString(16)} `))}"`;
const cutName = (name) => ([...name].length > MAX_SELECTOR_NAME ? `${[...name].slice(0, MAX_SELECTOR_NAME - 1).join("")}…` : name);
const structureOf = (element) => Object.keys(STRUCTURE).find((role) => matches(element, STRUCTURE[role]));

// The texts that could tell it from its like. Those with no letter come last: ids differ on each run.
function textsIn(container) {
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (texts.length < 12 && walker.nextNode()) {
    const [text, holder] = [comparable(walker.currentNode.data), walker.currentNode.parentElement];
    if (text.length > 1 && isSeen(holder) && !holder.closest("button, [role=button], select")) texts.push(text.slice(0, MAX_SELECTOR_NAME));
  }
  const values = findAllIn(container, "input:is([type=text], :not([type]))").filter((field) => !isPassword(field)).map((field) => comparable(field.value).slice(0, MAX_SELECTOR_NAME));
  const all = [...texts, ...values.filter(Boolean)];
  return [...all.filter((text) => /\p{L}/u.test(text)), ...all.filter((text) => !/\p{L}/u.test(text))];
}

function* scopesAround(element) {
  for (let around = parentOf(element); around && isElement(around); around = parentOf(around)) {
    const role = structureOf(around);
    if (role && (NAMED_BY_PART.has(role) || statedName(around))) {
      const whole = role === "row" ? [comparable(wordsIn(around).replaceAll(" | ", " ")).slice(0, MAX_SELECTOR_NAME).trim()] : [];
      const texts = ["table", "list"].includes(role) ? [] : textsIn(around).slice(0, role === "row" ? 4 : 1);
      for (const name of [statedName(around), ...texts, ...whole]) if (name) yield { role, name };
    }
    if (matches(around, LANDMARKS)) yield { css: attr(around, "role") ? `[role=${cssString(attr(around, "role"))}]` : tagOf(around) };
  }
}

function namesOf(element, control) {
  if (control) return [{ role: control.role, name: cutName(comparable(control.name)) }];
  const [role, text] = [structureOf(element), comparable(visibleText(element, 2 * MAX_SELECTOR_NAME))];
  const name = statedName(element) || attr(element, "alt") || text;
  const byRole = role && name ? [{ role, name: NAMED_BY_PART.has(role) ? name.slice(0, MAX_SELECTOR_NAME).trim() : cutName(name) }] : [];
  return [...byRole, ...(text && text.length <= MAX_SELECTOR_NAME ? [{ text }] : [])];
}

function* candidatesFor(element, control) {
  const names = namesOf(element, control);
  const attributes = LASTING_ATTRIBUTES.filter((name) => attr(element, name)?.length < 200 && !holdsSecret(attr(element, name)));
  const byAttribute = attributes.map((name) => ({ css: `${CSS.escape(tagOf(element))}[${name}=${cssString(attr(element, name))}]` }));
  // The only "Delete" of a list today belongs to its row, and must not hit another row's tomorrow.
  const item = closest(parentOf(element), (each) => matches(each, `${STRUCTURE.row}, ${STRUCTURE.listitem}`));
  const [key, said] = [item && textsIn(item)[0], folded(names[0]?.name ?? names[0]?.text ?? "")];
  const namesItself = key && said && (said.includes(folded(key)) || folded(key).includes(said));
  const inItem = key && !namesItself && names.length && control?.role !== "columnheader";
  if (inItem) yield [{ role: structureOf(item), name: key }, names[0]];
  const spoken = names.filter((step) => step.name !== "");
  for (const group of [spoken, [...byAttribute, ...names.filter((step) => step.name === "")]]) {
    if (!inItem || group !== spoken) for (const step of group) yield [step];
    for (const scope of scopesAround(element)) for (const step of group.slice(0, 2)) yield [scope, step];
    if (inItem && group === spoken) for (const step of group) yield [step];
  }
}

// The last resort, which says nothing of what it is.
function positionOf(element) {
  const steps = [[]];
  for (let each = element; each && isElement(each); each = parentOf(each)) {
    const siblings = [...(each.parentNode?.children ?? [each])].filter((other) => tagOf(other) === tagOf(each));
    steps[0].unshift(CSS.escape(tagOf(each)) + (siblings.length > 1 ? `:nth-of-type(${siblings.indexOf(each) + 1})` : ""));
    if (each.parentNode instanceof ShadowRoot) steps.unshift([]);
  }
  return steps.map((path) => ({ css: path.join(" > ") }));
}

function fitsOnly(steps, element) {
  const { matched, rivals } = api.select(steps, false);
  return matched[0]?.id === idOf(element) && (rivals === 1 || matched[0].matches === 1);
}

// A part of a control stands for the control. `isControl` says whether any point of it is as good as another.
api.selectorsFor = (id) => {
  const controls = new Map(controlsShown().map((control) => [elementOf(control.id), control]));
  const isWhole = (each) => WIDGET_ROLES.has(controls.get(each)?.role) && NAMED_BY_CONTENT.has(controls.get(each).role);
  const given = elementOf(id);
  const element = controls.has(given) ? given : (closest(given, isWhole) ?? given);
  const lasting = candidatesFor(element, controls.get(element)).take(MAX_TRIED);
  const fitting = lasting.filter((steps) => fitsOnly(steps, element)).take(frameOwners.size || window.parent !== window ? 3 : 1);
  const isControl = WIDGET_ROLES.has(controls.get(element)?.role) && !/slider|listbox/.test(controls.get(element).role);
  return { id: idOf(element), lasting: [...fitting], position: positionOf(element), isControl };
};
