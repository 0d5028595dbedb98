// The tree as it is drawn: through slots and shadow roots, closed ones too.
// These files run in an isolated world, where a page cannot patch what they call. A form's fields still
// shadow the form's own properties by name, so what must work on any element comes from the prototypes.

const uncurry = (method) => Function.prototype.call.bind(method);
const getter = (type, name) => uncurry(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const typeOf = getter(Node, "nodeType");
const firstChildOf = getter(Node, "firstChild");
const nextSiblingOf = getter(Node, "nextSibling");
const parentNodeOf = getter(Node, "parentNode");
const isConnected = getter(Node, "isConnected");
const ownerOf = getter(Node, "ownerDocument");
const textContentOf = getter(Node, "textContent");
const tagOf = getter(Element, "localName");
const scrollLeftOf = getter(Element, "scrollLeft");
const scrollTopOf = getter(Element, "scrollTop");
const scrollHeightOf = getter(Element, "scrollHeight");
const clientHeightOf = getter(Element, "clientHeight");
const attributesOf = uncurry(Element.prototype.getAttributeNames);
const openRootOf = getter(Element, "shadowRoot");
const attr = uncurry(Element.prototype.getAttribute);
const hasAttributes = uncurry(Element.prototype.hasAttributes);
const matches = uncurry(Element.prototype.matches);
const findIn = uncurry(Element.prototype.querySelector);
const findAllIn = (root, selector) => [...(root instanceof Element ? Element.prototype : root).querySelectorAll.call(root, selector)];
const rectOf = uncurry(Element.prototype.getBoundingClientRect);
const rectsOf = uncurry(Element.prototype.getClientRects);
const isRendered = uncurry(Element.prototype.checkVisibility);
const rootOf = uncurry(Node.prototype.getRootNode);

const isElement = (node) => typeOf(node) === Node.ELEMENT_NODE;
const scrollRoomOf = (element) => scrollHeightOf(element) - clientHeightOf(element);

// The page stands still during one call of ours, so what is costly to find out is kept for that long.
const memos = [];
const forgetMemos = () => memos.forEach((kept) => kept.clear());

function oncePerCall(find) {
  const kept = new Map();
  memos.push(kept);
  return (key) => kept.get(key) ?? kept.set(key, find(key)).get(key);
}

// What only the browser can know, told to us through the protocol.
const closedRoots = new WeakMap();
const closedRootList = new Set();
const listenedTo = new WeakSet();
const frameIds = new WeakMap();
const frameOwners = new Map();

const shadowOf = (element) => openRootOf(element) ?? closedRoots.get(element);

function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  const shadow = shadowOf(element);
  if (shadow) watchShadowRoot(shadow);
  for (let child = firstChildOf(shadow ?? element); child; child = nextSiblingOf(child)) {
    children.push(child);
  }
  return children;
}

function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const shadow = shadowOf(parent);
  return (shadow && slotsIn(shadow).get(node)) ?? parent;
}

// By what each draws. A node's own `assignedSlot` says nothing of a closed root.
const slotsIn = oncePerCall(
  (root) => new Map([...root.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes().map((node) => [node, slot]))),
);

function closest(node, test) {
  while (node && !test(node)) node = parentOf(node);
  return node;
}

const isWithin = (node, ancestor) => Boolean(closest(node, (each) => each === ancestor));

function focusedElement() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element;
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = shadowOf(element)); ) {
    // Slotted text is hit as its host, though it is drawn inside the shadow tree.
    const inner = root.elementsFromPoint(x, y).find((each) => each !== element);
    if (!inner || !isWithin(inner, element)) break;
    element = inner;
  }
  return element;
}

function selectAll(selector, root = document, found = []) {
  for (const element of findAllIn(root, selector)) found.push(element);
  for (const element of findAllIn(root, "*")) {
    const shadow = shadowOf(element);
    if (shadow) selectAll(selector, shadow, found);
  }
  return found;
}

const ids = new WeakMap();
const elements = new Map();
// Told to the server with the next reading, so that it can forget their refs.
const collectedIds = [];
const collected = new FinalizationRegistry((id) => elements.delete(id) && collectedIds.push(id));
let lastId = 0;

function idOf(element) {
  let id = ids.get(element);
  if (!id) {
    ids.set(element, (id = ++lastId));
    elements.set(id, new WeakRef(element));
    collected.register(element, id);
  }
  return id;
}

// Thrown for what the agent must be told; `element.py` has the words for each kind.
class Obstacle {
  constructor(kind, details = {}) {
    Object.assign(this, { obstacle: kind }, details);
  }
}

function elementOf(id) {
  const element = elements.get(id)?.deref();
  if (!element || !isConnected(element) || ownerOf(element) !== document) throw new Obstacle("stale");
  return element;
}

// Set in a document that may hold a secret.
let beforeEachCall = null;

const api = {
  addListenedTo: (...nodes) => nodes.forEach((node) => listenedTo.add(node)),
  dropListenedTo: (...nodes) => nodes.forEach((node) => listenedTo.delete(node)),
  addClosedRoots(...roots) {
    for (const root of roots) {
      closedRoots.set(root.host, root);
      closedRootList.add(new WeakRef(root));
    }
  },
  countClosedRoots() {
    for (const root of closedRootList) if (!root.deref()) closedRootList.delete(root);
    return [...closedRootList].filter((root) => root.deref()?.isConnected).length;
  },
  addFrames(frames, ...owners) {
    for (const [id, owner] of frameOwners) if (!owner.deref()) frameOwners.delete(id);
    owners.forEach((owner, index) => {
      frameIds.set(owner, frames[index]);
      frameOwners.set(frames[index], new WeakRef(owner));
    });
    return owners.map(idOf);
  },
  // Also one that is in no document, such as the input behind a file chooser.
  element: (id) => elements.get(id)?.deref(),
  // As JSON text, which crosses the protocol several times faster than an object does.
  run(name, ...values) {
    forgetMemos();
    try {
      beforeEachCall?.();
      return JSON.stringify({ value: api[name](...values) });
    } catch (error) {
      if (error instanceof Obstacle) return JSON.stringify(error);
      throw error;
    } finally {
      forgetMemos();
    }
  },
};
