"""The picture on a card: a call's targets, outlined where they lie. Nobody has said yes, so nothing moves."""

from collections.abc import Mapping
from contextlib import suppress

from harness.calls.outcome import Evidence, Outline
from harness.common.errors import HarnessError
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import Implied, Target
from pmcp_browser.reading.screenshot import screenshot_beside
from pmcp_browser.recording.witness import outline_of
from pmcp_browser.tab.tab import Tab

_ELSEWHERE = (
    "The target is out of view. This shows the part of the page around it. The page was not scrolled."
)


async def picture_targets(tab: Tab, elements: Mapping[Target | Implied, Element]) -> Evidence:
    layout = await (await tab.frames.main.world()).call("layout")
    width, height = layout["width"], layout["height"]
    aimed = [each for each in elements.values() if not each.about.get("isPage")]
    boxes = []
    for element in aimed:
        with suppress(HarnessError):  # it is hidden
            if not await element.call("isClipped"):
                boxes.append(await outline_of(element, width, height))
    points = [
        (100 * each[0] / width, 100 * each[1] / height, 0, 0) for each in elements if isinstance(each, tuple)
    ]
    across = down = 0.0
    if boxes and not points and not any(map(_is_in_picture, boxes)):
        left, top, box_width, box_height = boxes[0]
        across = _way_to(left + box_width / 2, width, layout["x"], layout["pageWidth"])
        down = _way_to(top + box_height / 2, height, layout["y"], layout["pageHeight"])
    moved = ((x - 100 * across / width, y - 100 * down / height, *size) for x, y, *size in boxes)
    outlines = [(x, y, w, h) for x, y, w, h in moved if _is_in_picture((x, y, w, h))]
    try:
        picture = await screenshot_beside(tab, across, down)
    finally:
        tab.restore_touch()
    caption = _ELSEWHERE if across or down else ""
    if missing := len(aimed) - len(outlines):
        which = "The target is" if len(aimed) == 1 else f"{missing} of the {len(aimed)} targets are"
        caption = f"{which} hidden or out of view, and not outlined."
    return Evidence(before=picture, outlines=(*outlines, *points), caption=caption)


def _is_in_picture(outline: Outline) -> bool:
    left, top, width, height = outline
    return left < 100 and top < 100 and left + width > 0 and top + height > 0


def _way_to(middle: float, side: float, scrolled: float, page: float) -> float:
    """The pixels along one axis that bring `middle`, in hundredths of the viewport, into it."""
    if 0 <= middle <= 100:
        return 0
    return round(max(-scrolled, min((middle - 50) * side / 100, page - side - scrolled)))
