"""Scrolling, and saying how far it really went."""

from dataclasses import dataclass
from functools import partial

import anyio

from pmcp_browser.actions.pointer import mouse
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.geometry import Point
from pmcp_browser.elements.target import RETRY_SECONDS, Target, element_at, locate, reach, when_ready
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World

SHARE_OF_VIEWPORT = 0.85
# The compositor scrolls first, and the page learns of it some frames later.
WHEEL_SECONDS = 0.6


@dataclass(frozen=True)
class _Box:
    """Something that scrolls, and where it stood."""

    world: World
    before: Json


async def scroll(tab: Tab, target: Target | None, delta: Point | None, report: ActionReport) -> None:
    if target is not None and not isinstance(target, tuple) and delta is None:
        await when_ready(partial(_into_view, tab, target, report))
        return
    main = await tab.frames.main.world()
    size = await main.call("viewport")
    delta = delta or (0, round(size["height"] * SHARE_OF_VIEWPORT))
    if target is None:
        found = await main.call("mainScroller", *delta)
        box, target = found and _Box(main, found), (size["width"] // 2, size["height"] // 2)
    else:
        box = None if isinstance(target, tuple) else await _own_box(tab, target, delta)
    if box:
        report.aim(box.world)
        report.did(await _describe(tab, box, await box.world.call("scrollBy", box.before["id"], *delta)))
    else:
        await _wheel(tab, target, delta, report)


async def _into_view(tab: Tab, target: Target, report: ActionReport) -> None:
    element = await locate(tab, target)
    report.aim(element.world)
    await element.call("scrollIntoView")
    report.did(f"Scrolled {element} into view.")


async def _own_box(tab: Tab, target: Target, delta: Point) -> _Box | None:
    """The target if it scrolls, or the box that it is listed in. A wheel might meet a box within that."""
    element = await when_ready(lambda: locate(tab, target))
    box = await element.call("listingBox", *delta)
    return _Box(element.world, box) if box else None


async def _wheel(tab: Tab, target: Target, delta: Point, report: ActionReport) -> None:
    """A real wheel, as maps and grids that scroll by themselves need."""
    reached = await when_ready(lambda: reach(tab, target, enabled=False))
    under = await element_at(tab, reached.point)
    report.aim(under.world)
    boxes = [_Box(under.world, each) for each in await under.call("scrollBoxes", *delta)]
    for inner in under.frame.lineage():
        if inner.parent and (owner := (world := await inner.parent.world()).owners.get(inner.id)):
            boxes += [_Box(world, each) for each in await world.call("scrollBoxes", owner[0], *delta)]
    report.did(turned := f"Turned the wheel over {reached.element}.")
    await mouse(tab, "mouseMoved", reached.point)
    await mouse(tab, "mouseWheel", reached.point, deltaX=delta[0], deltaY=delta[1])
    can_move = any(box.before["hasRoom"] for box in boxes)
    deadline = anyio.current_time() + (WHEEL_SECONDS if can_move else 0)
    while True:
        for box in boxes:
            after = await box.world.call("scrollPosition", box.before["id"])
            if _has_moved(box, after):
                report.did(await _describe(tab, box, after))
                return
        if anyio.current_time() > deadline:
            break
        await anyio.sleep(RETRY_SECONDS)
    report.expect_change = True
    report.did(f"{turned} Nothing scrolled: it is at its end, or the page uses the wheel in its own way.")


def _has_moved(box: _Box, after: Json) -> bool:
    return (box.before["x"], box.before["y"]) != (after["x"], after["y"])


async def _describe(tab: Tab, box: _Box, after: Json) -> str:
    if after["isPage"]:
        name = "the page" if box.world.frame_id == tab.frames.main.id else "the frame"
    else:
        name = str(Element(tab, box.world, await box.world.call("describe", after["id"])))
    axes = [axis for axis in "yx" if after[f"max{axis.upper()}"] > 0]
    place = ", ".join(f"{axis}={after[axis]} of {after[f'max{axis.upper()}']}" for axis in axes)
    if _has_moved(box, after):
        return f"Scrolled {name} to {place}."
    return f"Nothing scrolled: {name} cannot scroll further in that direction ({place})."
