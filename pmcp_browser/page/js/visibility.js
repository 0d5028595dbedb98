// Whether a person could see something. A "view" is what an element's ancestors leave of it.

const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const TRANSPARENT = "rgba(0, 0, 0, 0)";
const CLIPPING = new Set(["hidden", "clip"]);
const SCROLLING = new Set(["auto", "scroll"]);

// No scrolling reaches what lies before the start of a page or of a scrolling box.
function scrollableArea(rect, scrollLeft, scrollTop, style) {
  const backwards = style.direction === "rtl" || style.writingMode === "vertical-rl";
  const reversed = style.flexDirection.endsWith("reverse");
  const left = backwards || reversed ? -Infinity : rect.left - scrollLeft;
  return { ...EVERYWHERE, left, top: reversed ? -Infinity : rect.top - scrollTop };
}

function pageView() {
  const style = getComputedStyle(document.body ?? document.documentElement);
  const area = scrollableArea({ left: 0, top: 0 }, scrollX, scrollY, style);
  const plain = window === top && getComputedStyle(document.documentElement).colorScheme === "normal";
  return { area, positionedArea: area, backdrop: plain ? "rgb(255, 255, 255)" : null };
}

const overlaps = (rect, area) =>
  rect.right > area.left && rect.left < area.right && rect.bottom > area.top && rect.top < area.bottom;

function isCutAway(style) {
  const [top, right, bottom, left] = style.clip.match(/-?[\d.]+/g)?.map(Number) ?? [];
  return bottom - top <= 1 || right - left <= 1;
}

// The view that `element` gives its content, or null if nothing in it can be seen.
// `outside` marks a box that lies out of sight, whose content may still be placed in sight.
function viewInside(element, style, display, view) {
  if (display === "contents") return view;
  if (style.opacity < 0.02) return null;
  const position = style.position;
  const fixed = position === "fixed";
  const lifted = fixed || position === "absolute";
  if (lifted && isCutAway(style)) return null;
  const clipPath = style.clipPath;
  if (clipPath !== "none" && /^(inset\((50|100)%|circle\(0)/.test(clipPath)) return null;

  const rect = rectOf(element);
  let area = lifted ? view.positionedArea : view.area;
  if (fixed) area = element.offsetParent ? view.positionedArea : { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const isPage = element === document.body || element === document.documentElement;
  const outside = !isPage && !overlaps(rect, area);
  const overflow = isPage || display === "inline" ? "visible" : style.overflow;
  let scrolls = false;
  if (overflow !== "visible") {
    const [across, down = across] = overflow.split(" ");
    if (outside || (across !== "visible" && rect.width <= 1) || (down !== "visible" && rect.height <= 1)) {
      return null;
    }
    const reach = scrollableArea(rect, element.scrollLeft, element.scrollTop, style);
    const limits = (mode, start, end) => {
      if (!CLIPPING.has(mode)) return SCROLLING.has(mode) ? [reach[start], reach[end]] : [area[start], area[end]];
      return [Math.max(rect[start], area[start]), Math.min(rect[end], area[end])];
    };
    const [left, right] = limits(across, "left", "right");
    const [top, bottom] = limits(down, "top", "bottom");
    area = { left, top, right, bottom };
    scrolls = SCROLLING.has(down) && element.scrollHeight > element.clientHeight + 4;
  }
  if (rect.width === 0 && rect.height === 0 && /^matrix\(0, 0/.test(style.transform)) return null;

  // Where boxes may lie over one another, what is behind the text is not known.
  let backdrop = position !== "static" || display.endsWith("grid") ? null : view.backdrop;
  const colour = style.backgroundColor;
  if (colour !== TRANSPARENT) backdrop = colour;
  const anchors = position !== "static" || (area !== view.area && style.transform !== "none");
  return { area, positionedArea: anchors ? area : view.positionedArea, backdrop, outside, scrolls };
}

// Whether an element's own text can be made out.
function showsText(element, style, view) {
  if (view.outside || style.visibility !== "visible" || parseFloat(style.fontSize) < 2) return false;
  if (parseFloat(style.textIndent) < -500) return false;
  const colour = style.color;
  const clear = colour.startsWith("rgba") && colour.endsWith(", 0)");
  if ((!clear && colour !== view.backdrop) || element instanceof SVGElement) return true;
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  return Boolean(
    closest(element, (each) => {
      const behind = getComputedStyle(each);
      return clear ? behind.backgroundClip === "text" : behind.backgroundImage !== "none";
    }),
  );
}

// The view that an element's ancestors give it, or null.
function viewAround(element) {
  if (matches(element, ":modal, :popover-open")) return pageView();
  const parent = parentOf(element);
  return parent ? viewOf(parent) : pageView();
}

function viewOf(element) {
  const around = viewAround(element);
  const style = getComputedStyle(element);
  return around && style.display !== "none" ? viewInside(element, style, style.display, around) : null;
}

function isSeen(element) {
  const view = viewOf(element);
  if (!view || view.outside) return false;
  if (getComputedStyle(element).display === "contents") return true;
  return isRendered(element, { visibilityProperty: true });
}
