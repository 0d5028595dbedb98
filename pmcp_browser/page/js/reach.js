// Finding a point at which the mouse really meets an element, and checking that it did.

const ALIGNMENTS = ["center", "end", "start"];
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];

// The elements on which a person would click to get at `element`.
function facesOf(element) {
  const faces = [element, ...labelsOf(element).filter(isSeen)];
  const { width, height } = rectOf(element);
  const tiny = width <= 4 || height <= 4;
  const takesText = /^(textbox|combobox)$/.test(roleOf(element) ?? "");
  if (takesText && isRendered(element) && (tiny || isStandIn(element) && !isSeen(element) || element.editContext)) {
    const drawn = closest(parentOf(element), (each) => rectOf(each).width > 8 && rectOf(each).height > 8);
    if (drawn && drawn !== document.body && drawn !== document.documentElement) faces.push(drawn);
  }
  return faces;
}

function boxesOf(element) {
  const boxes = [...rectsOf(element)].filter((rect) => rect.width >= 0.5 && rect.height >= 0.5);
  if (boxes.length) return boxes;
  // A box of no size still draws what floats in it.
  const range = document.createRange();
  range.selectNodeContents(element);
  return [...range.getClientRects()].filter((rect) => rect.width >= 0.5 && rect.height >= 0.5);
}

function* pointsOn(element) {
  for (const box of boxesOf(element).slice(0, 6)) {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    if (width <= 0 || height <= 0) continue;
    for (const down of SPOTS) for (const across of SPOTS) yield { x: left + width * across, y: top + height * down };
  }
}

// "direct" where the mouse meets `face` itself, "nested" where it meets another control inside it.
function meeting(element, face, hit) {
  if (!hit || !isWithin(hit, face)) return null;
  const first = closest(hit, (each) => each === face || roleOf(each) || listenedTo.has(each) || frameIds.has(each));
  if (first === face || first === element) return "direct";
  if (!roleOf(first)) return "listened";
  return face === element ? "nested" : null;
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
  }
  return { point: found.listened ?? found.nested, cover: found.cover, ancestor: found.ancestor };
}

function coveredBy(cover) {
  const named = closest(cover, (each) => roleOf(each) || matches(each, "dialog, [role$=dialog]"));
  const floating = closest(cover, (each) => /fixed|sticky/.test(getComputedStyle(each).position));
  const modal = document.querySelector(":modal");
  return new Obstacle("covered", { by: describe(named ?? floating ?? modal ?? cover) });
}

function scrollTo(element, block) {
  Element.prototype.scrollIntoView.call(element, { block, inline: "center", behavior: "instant" });
}

function isInViewport(element) {
  const { top, bottom, left, right } = rectOf(element);
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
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

// `attempt` above 0 means that a frame around this one needs it scrolled another way.
api.reach = (id, { enabled, attempt }) => {
  const element = elementOf(id);
  const faces = visibleFaces(element);
  if (enabled && isDisabled(element)) throw new Obstacle("disabled");
  const face = faces.find(isSeen) ?? faces[0];
  if (attempt) scrollTo(face, ALIGNMENTS[(attempt - 1) % ALIGNMENTS.length]);
  let best = isInViewport(face) ? bestPoint(element, faces) : {};
  const scrolled = !best.point;
  const start = [scrollX, scrollY];
  for (const block of ALIGNMENTS) {
    if (best.point) break;
    scrollTo(face, block);
    best = bestPoint(element, faces);
  }
  if (!best.point) {
    window.scrollTo({ left: start[0], top: start[1], behavior: "instant" });
    if (best.cover || document.querySelector(":modal")) throw coveredBy(best.cover ?? best.ancestor ?? element);
    throw new Obstacle(best.ancestor && isSeen(face) ? "unclickable" : "hidden");
  }
  if (enabled && !faces.some((each) => isSeen(each) || isStandIn(each))) throw new Obstacle("hidden", best.point);
  return { ...best.point, scrolled, width: innerWidth, height: innerHeight };
};

// For the frame around the target: is its frame element what lies at this point?
api.passesThrough = (ownerId, x, y) => {
  const hit = elementAt(x, y);
  if (!hit) throw new Obstacle("hidden");
  if (hit !== elementOf(ownerId)) throw coveredBy(hit);
};

api.viewport = () => ({ width: innerWidth, height: innerHeight });

api.elementAt = (x, y) => {
  const hit = elementAt(x, y);
  if (!hit) return null;
  const element = closest(hit, (each) => roleOf(each)) ?? hit;
  return { ...describe(element), frame: frameIds.get(hit), disabled: isDisabled(element) };
};

api.describe = (id) => describe(elementOf(id));

api.select = (selector) => {
  let found;
  try {
    found = selectAll(selector);
  } catch {
    throw new Obstacle("selector");
  }
  const seen = found.slice(0, 500).filter((each) => facesOf(each).some(isSeen));
  const first = seen[0] ?? found[0];
  return first ? { ...describe(first), seen: seen.length } : null;
};

// The page can move between our look and the press. A press that would land elsewhere is swallowed.
const PRESS_EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ");
let guarded = null;

function guardPress(event) {
  if (!guarded || !event.isTrusted || performance.now() > guarded.until) return;
  if (event.type === "pointermove") return void (guarded.hovered = true);
  if (!guarded.outcome) {
    const hit = elementAt(event.clientX, event.clientY);
    guarded.outcome = guarded.faces.some((face) => isWithin(hit, face)) ? "hit" : "missed";
  }
  if (guarded.outcome === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

api.guardPress = (id) => {
  guarded = { faces: facesOf(elementOf(id)), until: performance.now() + 5000 };
  for (const type of [...PRESS_EVENTS, "pointermove"]) addEventListener(type, guardPress, true);
};

api.wasHovered = () => Boolean(guarded?.hovered);

api.endPress = () => {
  const outcome = guarded?.outcome ?? "lost";
  guarded = null;
  for (const type of [...PRESS_EVENTS, "pointermove"]) removeEventListener(type, guardPress, true);
  return outcome;
};

// The element's box in this frame's viewport.
api.box = (id) => {
  const element = visibleFaces(elementOf(id))[0];
  Element.prototype.scrollIntoView.call(element, { block: "nearest", inline: "nearest", behavior: "instant" });
  const { left, top, right, bottom } = rectOf(element);
  return { left, top, right, bottom, width: innerWidth, height: innerHeight };
};
