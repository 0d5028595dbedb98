// Finding a point at which the mouse really meets an element.

// Ways to scroll it into view, down and across. A sticky bar may lie over any one of them.
const ALIGNMENTS = [["center", "nearest"], ["end", "end"], ["start", "start"], ["center", "center"]];
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];
const EMBEDDING = "iframe, frame, object, embed";

const isPage = (element) => element === document.body || element === document.documentElement;
const isDropDown = (element) => element instanceof HTMLSelectElement && !element.multiple && element.size <= 1;

// The box that is drawn for a text field which is itself a speck or clear, as in editors and custom selects.
function surfaceOf(element) {
  if (!/^(textbox|combobox)$/.test(roleOf(element) ?? "") || !isRendered(element)) return null;
  const isRoomy = (each) => rectOf(each).width > 8 && rectOf(each).height > 8;
  const standsIn = !isRoomy(element) || element.editContext || (isStandIn(element) && !isSeen(element));
  const drawn = standsIn && closest(parentOf(element), isRoomy);
  return drawn && !isPage(drawn) ? drawn : null;
}

// The elements on which a person would click to get at `element`.
const facesOf = (element) =>
  [element, widgetOf(element), ...labelsOf(element).filter(isSeen), surfaceOf(element), ...placeholdersOver(element)].filter(Boolean);

function boxesOf(element) {
  const withSize = (rects) => [...rects].filter((rect) => rect.width >= 0.5 && rect.height >= 0.5);
  const boxes = withSize(rectsOf(element));
  if (boxes.length) return boxes;
  // A box of no size still draws what floats in it.
  const range = document.createRange();
  range.selectNodeContents(element);
  return withSize(range.getClientRects());
}

function* pointsOn(element) {
  const inView = boxesOf(element).filter((box) => overlaps(box, { left: 0, top: 0, right: innerWidth, bottom: innerHeight }));
  for (const box of inView.slice(0, 6)) {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    for (const down of SPOTS) for (const across of SPOTS) yield { x: left + width * across, y: top + height * down };
  }
}

// "direct" where the mouse meets `face` itself; "listened" or "nested" where it meets something inside it
// that takes clicks of its own.
function meeting(element, face, hit) {
  if (!hit || !isWithin(hit, face)) return null;
  const first = closest(hit, (each) => each === face || roleOf(each) || listenedTo.has(each) || matches(each, EMBEDDING));
  if (first === face || first === element) return "direct";
  // What takes clicks on all of its words, as the label of a column's header does, is what a person aims at.
  const words = squeeze(textContentOf(face));
  if (!roleOf(first)) return words && squeeze(textContentOf(first)) === words ? "direct" : "listened";
  return face === element || face === widgetOf(element) ? "nested" : null;
}

function bestPoint(element, faces) {
  const found = {};
  for (const face of faces) {
    for (const point of pointsOn(face)) {
      const hit = elementAt(point.x, point.y);
      const how = meeting(element, face, hit);
      if (how === "direct") return { point };
      if (how) found[how] ??= point;
      else if (hit && !isWithin(face, hit)) found.cover ??= hit;
      else if (hit) found.ancestor ??= hit;
    }
    // A label does not open a widget's list.
    if (face === widgetOf(element) && (found.listened || found.nested)) break;
  }
  return { ...found, point: found.listened ?? found.nested };
}

const openModal = () => openModals().find(isSeen);

// Named as a whole: the banner, and not the one word of it that lies at the point.
function coveredBy(cover) {
  const dialog = closest(cover, (each) => matches(each, "dialog, [role$=dialog]"));
  const floating = closest(cover, (each) => /fixed|sticky/.test(getComputedStyle(each).position));
  const whole = dialog ?? floating ?? closest(cover, (each) => roleOf(each)) ?? cover;
  return new Obstacle("covered", { by: describe(textContentOf(whole).trim() ? whole : (openModal() ?? whole)) });
}

function whyUnreachable(face, { cover, ancestor }) {
  const modal = openModal();
  if (modal && !isWithin(face, modal) && isSeen(face)) return coveredBy(modal);
  const ignoresMouse = getComputedStyle(face).pointerEvents === "none" || closest(face, (each) => attr(each, "inert") !== null);
  if (!(isSeen(face) || isStandIn(face)) || !(cover || ancestor)) return new Obstacle("hidden");
  return ignoresMouse ? new Obstacle("unclickable") : coveredBy(cover ?? ancestor);
}

function bringIntoView(element, [block, inline] = ALIGNMENTS[0]) {
  // One with no box of its own lies where its content does.
  const boxed = rectsOf(element).length ? element : (findIn(element, "*") ?? parentOf(element));
  Element.prototype.scrollIntoView.call(boxed, { block, inline, behavior: "instant" });
}

function visibleFaces(element) {
  const faces = facesOf(element).filter((face) => {
    if (!boxesOf(face).length || getComputedStyle(face).visibility !== "visible") return false;
    // What a box clips can still be scrolled to, and what is clear may show itself under the mouse.
    return getComputedStyle(face).display === "contents" || isRendered(face);
  });
  if (!faces.length) throw new Obstacle("hidden");
  return faces;
}

// A control's text or icon that lets the mouse through stands for that control.
function clickTargetOf(element) {
  if (roleOf(element) || getComputedStyle(element).pointerEvents !== "none") return element;
  return closest(element, (each) => roleOf(each)) ?? element;
}

const isOff = (element) => isDisabled(element instanceof HTMLLabelElement ? (element.control ?? element) : element);

// `attempt` above 0 means that a frame around this one needs it scrolled another way.
api.reach = (id, { enabled, attempt }) => {
  const element = clickTargetOf(elementOf(id));
  const faces = visibleFaces(element);
  if (enabled && isOff(element)) throw new Obstacle("disabled");
  const face = faces.find(isSeen) ?? faces[0];
  const start = { left: scrollX, top: scrollY, behavior: "instant" };
  if (attempt) bringIntoView(face, ALIGNMENTS[attempt - 1]);
  let best = bestPoint(element, faces);
  const scrolled = attempt > 0 || !best.point;
  let first;
  for (const alignment of ALIGNMENTS) {
    if (best.point) break;
    bringIntoView(face, alignment);
    best = bestPoint(element, faces);
    first ??= best.point ? null : whyUnreachable(face, best);
  }
  if (!best.point) {
    window.scrollTo(start);
    throw first;
  }
  if (enabled && !faces.some((each) => isSeen(each) || isStandIn(each))) throw new Obstacle("hidden", best.point);
  const embedded = matches(elementAt(best.point.x, best.point.y), EMBEDDING);
  return { ...best.point, scrolled, embedded, hasPicker: (isDropDown(element) && !widgetOf(element)) || matches(element, "input[type=color]") };
};

// For the frame around the target: is its frame element what lies at this point?
api.passesThrough = (ownerId, x, y) => {
  const [owner, hit] = [elementOf(ownerId), elementAt(x, y)];
  if (!hit || !isSeen(owner)) throw new Obstacle("hidden");
  if (hit !== owner) throw coveredBy(hit);
};

api.viewport = () => ({ width: innerWidth, height: innerHeight });

api.elementAt = (x, y) => {
  const hit = elementAt(x, y);
  if (!hit) return null;
  const element = closest(hit, (each) => roleOf(each)) ?? hit;
  const frame = frameIds.get(hit);
  return { ...describe(element), frame, disabled: isDisabled(element), embedded: matches(hit, EMBEDDING) };
};

api.describe = (id) => describe(elementOf(id));

// Whether a box around it has scrolled or cut its middle away, so that something else is drawn in its place.
api.isClipped = (id) => {
  const face = visibleFaces(elementOf(id))[0];
  const { left, top, right, bottom } = rectOf(face);
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const hit = elementAt(x, y);
  if (hit && isWithin(hit, face)) return false;
  if (window !== window.top && !hit) return true;
  const clips = (each) => !isPage(each) && getComputedStyle(each).overflow !== "visible";
  const middle = { left: x - 1, top: y - 1, right: x + 1, bottom: y + 1 };
  return Boolean(closest(parentOf(face), (each) => clips(each) && !overlaps(rectOf(each), middle)));
};

// The element's box in this frame's viewport.
api.boxAsItLies = (id) => {
  const { left, top, right, bottom } = rectOf(visibleFaces(elementOf(id))[0]);
  return { left, top, right, bottom };
};

// Its box once it is in view.
api.box = (id) => {
  bringIntoView(visibleFaces(elementOf(id))[0], ["nearest", "nearest"]);
  return { ...api.boxAsItLies(id), width: innerWidth, height: innerHeight };
};
