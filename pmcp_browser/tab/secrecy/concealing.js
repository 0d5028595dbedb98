// Keeping secrets out of what a document shows. Where the page repeats one, its own text is changed, before it is
// next drawn. So no reading, search, selection or picture has to know of secrets.

const MASK = "•••";
const SHOWN_ATTRIBUTES = "title alt placeholder label aria-label aria-description aria-placeholder aria-valuetext".split(" ");
const MAY_SHOW = `input, textarea, ${SHOWN_ATTRIBUTES.map((name) => `[${name}]`)}`;
const NOT_DRAWN = /^(script|style|textarea)$/;
const setAttr = uncurry(Element.prototype.setAttribute);

let secrets = null;
// How often something readable was concealed.
let concealments = 0;
let concealedRoots = new Set();
const holdsSecret = (text) => Boolean(secrets && text) && text.search(secrets) >= 0;
const concealed = (text) => (secrets ? text.replace(secrets, MASK) : text);

// Only around what has changed, as a large page may change all the time. A field's value changes unheard.
const concealer = new MutationObserver((records) => {
  const [texts, known] = [new Set(), concealedRoots.size];
  const around = (node, levels) => (levels && parentNodeOf(node) ? around(parentNodeOf(node), levels - 1) : node);
  for (const { type, target, addedNodes } of records) {
    if (type === "attributes") concealElement(target);
    else texts.add(around(target, type === "characterData" ? 2 : 1));
    for (const added of [...addedNodes].filter(isElement)) {
      watchRootsIn(added);
      [added, ...findAllIn(added, MAY_SHOW)].forEach(concealElement);
    }
  }
  [...concealedRoots].slice(known).forEach(concealRoot);
  for (const each of texts) if (holdsSecret(textContentOf(each === document ? (document.documentElement ?? each) : each))) concealText(each);
  for (const root of concealedRoots) findAllIn(root, "input, textarea").forEach(concealField);
  concealer.takeRecords();
});

function watchRoot(root) {
  if (!concealedRoots.has(root)) concealer.observe(root, ALL_CHANGES);
  concealedRoots.add(root);
}

function watchRootsIn(node) {
  for (const element of [...(isElement(node) ? [node] : []), ...findAllIn(node, "*")]) {
    const shadow = shadowOf(element);
    if (!shadow) continue;
    watchRoot(shadow);
    watchRootsIn(shadow);
  }
}

// A secret may be spread over many nodes, one for each character.
function concealText(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_CDATA_SECTION);
  const pieces = [];
  let text = "";
  for (let node; (node = walker.nextNode()); ) {
    const parent = parentNodeOf(node);
    if ((isElement(parent) && NOT_DRAWN.test(tagOf(parent))) || /^\s*\n\s*$/.test(node.data)) continue;
    // Alone first: a short secret is known by what stands beside it.
    if (holdsSecret(node.data)) {
      node.data = concealed(node.data);
      concealments++;
    }
    pieces.push([node, text.length]);
    text += node.data;
  }
  for (const { 0: found, index } of [...text.matchAll(secrets)].reverse()) {
    concealments++;
    for (const [node, start] of pieces) {
      const [from, to] = [Math.max(index - start, 0), Math.min(index + found.length - start, node.length)];
      if (from < to) node.replaceData(from, to - from, start <= index ? MASK : "");
    }
  }
}

function concealElement(element) {
  const isButton = element instanceof HTMLInputElement && kindOf(element) === "button";
  for (const name of isButton ? [...SHOWN_ATTRIBUTES, "value"] : SHOWN_ATTRIBUTES) {
    if (!holdsSecret(attr(element, name))) continue;
    setAttr(element, name, concealed(attr(element, name)));
    concealments++;
  }
  concealField(element);
}

function concealField(element) {
  const takesText = isField(element) && !/^(hidden|checkbox|radio|file|select.*)$/.test(element.type);
  if (!takesText || !(sealed.has(element) || holdsSecret(element.value))) return;
  if (!sealed.has(element) && element.type !== "password") concealments++;
  seal(element);
}

function concealRoot(root) {
  if (secrets) concealText(root);
  findAllIn(root, MAY_SHOW).forEach(concealElement);
}

// Also before each call of ours: no observer hears of a field's new value, or of a new shadow root.
function concealAll() {
  const before = concealments;
  guardSealedFields(); // `document.open()` removes all listeners
  concealedRoots = new Set([...concealedRoots].filter(isConnected));
  watchRoot(document);
  watchRootsIn(document);
  concealedRoots.forEach(concealRoot);
  concealer.takeRecords();
  if (concealments > before) tellOfExposure();
}

const isCurtain = (sheet) => Boolean(sheet.cssRules[0]?.style?.getPropertyValue("--pmcp-curtain"));

// It may have been drawn, which spoils a video.
function tellOfExposure() {
  if (!document.adoptedStyleSheets.some(isCurtain)) window.tellExposure("");
}

api.liftCurtain = () => {
  if (document.adoptedStyleSheets.some(isCurtain)) document.adoptedStyleSheets = document.adoptedStyleSheets.filter((each) => !isCurtain(each));
};

function beginConcealing() {
  beforeEachCall = concealAll;
  concealAll();
}

// The page needs these as they are: a link's address, or a field's `value`.
const withSecretAttribute = () => (secrets ? selectAll("*").filter((each) => attributesOf(each).some((name) => holdsSecret(attr(each, name)))) : []);

// `[value^="a"]` would tell a secret's first character.
const wouldGuess = (css) => /[~|^$*](\s|\/\*.*?\*\/)*=/s.test(css) && withSecretAttribute().length > 0;

api.origin = () => origin;

api.conceal = (pattern, forbidsCopying) => {
  secrets = pattern ? new RegExp(pattern, "g") : null;
  copyingIsOff = forbidsCopying;
  beginConcealing();
};

// By `content: attr()`, which we cannot change.
api.drawsSecret = () => {
  const draws = withSecretAttribute().some((each) => ["::before", "::after"].some((part) => holdsSecret(getComputedStyle(each, part).content)));
  if (draws) tellOfExposure();
  return draws;
};
