// Which box a scroll moves, and where it stands.

const page = () => document.scrollingElement ?? document.documentElement;

function hasRoom(element, dx, dy) {
  const style = getComputedStyle(element);
  const across = element.scrollWidth > element.clientWidth + 1;
  const down = element.scrollHeight > element.clientHeight + 1;
  if (element === page()) return Boolean((dx && across) || (dy && down));
  return Boolean((dx && across && SCROLLING.has(style.overflowX)) || (dy && down && SCROLLING.has(style.overflowY)));
}

// The boxes that a wheel over this element could move, from the inside out.
api.scrollPositions = (id, dx, dy) => {
  const boxes = new Set();
  for (let each = elements.get(id)?.deref(); each; each = parentOf(each)) if (hasRoom(each, dx, dy)) boxes.add(each);
  if (hasRoom(page(), dx, dy)) boxes.add(page());
  return [...boxes].map(scrollPosition);
};

const scrollPosition = (box) => ({
  id: idOf(box),
  isPage: box === page(),
  x: Math.round(box.scrollLeft),
  y: Math.round(box.scrollTop),
  maxX: box.scrollWidth - box.clientWidth,
  maxY: box.scrollHeight - box.clientHeight,
});

api.scrollPositionsOf = (boxIds) => boxIds.map((id) => scrollPosition(elementOf(id)));

// What a scroll with no target moves: the page, or in an app whose page stands still, its largest box.
api.mainScroller = (dx, dy) => {
  const modal = [...document.querySelectorAll(MODAL)].findLast(isSeen);
  if (!modal && hasRoom(page(), dx, dy)) return scrollPosition(page());
  const area = (each) => each.clientWidth * each.clientHeight;
  const boxes = selectAll("*").filter((each) => hasRoom(each, dx, dy) && each !== page() && isSeen(each));
  const inModal = boxes.filter((each) => modal && isWithin(each, modal));
  const largest = (inModal.length ? inModal : boxes).sort((a, b) => area(b) - area(a))[0];
  return scrollPosition(largest ?? page());
};

api.scrollBy = (id, left, top) => {
  const box = elementOf(id);
  box.scrollBy({ left, top, behavior: "instant" });
  return scrollPosition(box);
};

api.scrollIntoView = (id) => scrollTo(visibleFaces(elementOf(id))[0], "center");

api.layout = () => ({
  x: scrollX,
  y: scrollY,
  width: innerWidth,
  height: innerHeight,
  pageWidth: Math.max(innerWidth, page()?.scrollWidth ?? 0),
  pageHeight: Math.max(innerHeight, page()?.scrollHeight ?? 0),
  pixelRatio: devicePixelRatio,
});
