"""From a ref, a selector or a point to an element, and to where the mouse meets it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto

import anyio

from harness.calls.trace import current_trace
from harness.common.errors import BadInput, HarnessError
from pmcp_browser.chromium.cdp import CdpError, Json
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.geometry import Placement, Point
from pmcp_browser.elements.search import select_one
from pmcp_browser.tab.errors import Hidden, NotAsConfirmed, NotReady, Obstacle, Stale
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab

READY_SECONDS = 2.0
RETRY_SECONDS = 0.04
# As it lies, then scrolled to the middle, the end and the start.
FRAME_ATTEMPTS = 4

# A ref, a selector, or a point of the viewport.
type Target = int | str | Point


class Implied(Enum):
    """What a call with no target acts on."""

    FOCUS = auto()
    FILE_INPUT = auto()


@dataclass(frozen=True)
class Reached:
    """`point` is in the tab's viewport. With `embedded`, what lies there is a document of its own."""

    element: Element
    point: Point
    scrolled: bool = False
    embedded: bool = False
    has_picker: bool = False


async def when_ready[T](attempt: Callable[[], Awaitable[T]]) -> T:
    """A target that is about to be ready is waited for briefly."""
    deadline = anyio.current_time() + max(READY_SECONDS, current_trace().patience)
    while True:
        try:
            return await attempt()
        except NotReady:
            if anyio.current_time() > deadline:
                raise
        await anyio.sleep(RETRY_SECONDS)


async def aim_at(target: Target | Implied, element: Element) -> Element:
    """`element` is what the call's target has come to mean. It must be the one that a person was shown."""
    shown = element.tab.confirmed.controls if element.tab.confirmed else {}
    if target in shown and shown[target] != element.control:
        raise NotAsConfirmed(
            f"A person allowed this on {shown[target] or 'the page'}, but it would now act on {element}, so "
            "nothing was done there. Check the page, then call again."
        )
    if control := element.control:
        await current_trace().aim_at(target, control)
    if element.tab.on_aim:
        await element.tab.on_aim(target, element)
    return element


async def locate(tab: Tab, target: Target) -> Element:
    return await aim_at(target, await _look_up(tab, target))


async def _look_up(tab: Tab, target: Target) -> Element:
    if isinstance(target, str):
        return await select_one(tab, target)
    if isinstance(target, tuple):
        return await element_at(tab, target)
    world, element_id = tab.refs.element(target)
    try:
        return Element(tab, world, await world.call("describe", element_id))
    except (Obstacle, Stale):
        raise Stale(
            f"Ref {target} is stale: its element has gone from the page. Take a new browser_snapshot."
        ) from None


async def focused(tab: Tab) -> Element:
    frame = tab.frames.main
    while True:
        world = await frame.world()
        about = await world.call("focused")
        inner = tab.frames.by_id.get(about.get("frame", ""))
        if not inner or inner.failed or not await tab.frames.answers(inner):
            return Element(tab, world, about)
        frame = inner


async def element_at(tab: Tab, point: Point) -> Element:
    frame, found = tab.frames.main, None
    while True:
        world = await frame.world()
        about = await world.call("elementAt", *(await placement(tab, frame)).inward(point))
        if not about:
            break
        found = Element(tab, world, about, f" at x={point[0]:g} y={point[1]:g}")
        inner = tab.frames.by_id.get(about.get("frame", ""))
        if not inner or inner.failed or not await tab.frames.answers(inner):
            break
        frame = inner
    if not found:
        raise await outside_viewport(tab, point)
    return found


async def outside_viewport(tab: Tab, point: Point) -> BadInput:
    size = await (await tab.frames.main.world()).call("viewport")
    return BadInput(
        f"x={point[0]:g} y={point[1]:g} is outside the viewport, which is {size['width']}x{size['height']}. "
        "Scroll first, or use a ref."
    )


async def _owner(tab: Tab, frame: Frame, parent: Frame) -> tuple[int, int]:
    world = await parent.world()
    if frame.id not in world.owners:
        await world.discover([frame.id])
    if frame.id not in world.owners:
        raise Stale("The target's frame has gone from the page. Take a new browser_snapshot.")
    return world.owners[frame.id]


async def placement(tab: Tab, frame: Frame) -> Placement:
    """Where a frame's viewport lies in the tab's."""
    if not (parent := frame.parent):
        return Placement()
    _, backend_id = await _owner(tab, frame, parent)
    try:
        quad = (await parent.session.send("DOM.getBoxModel", backendNodeId=backend_id))["model"]["content"]
    except CdpError:
        raise Hidden(
            "The target's frame is hidden, so nothing was done. Open the menu or section that contains it."
        ) from None
    # The protocol measures from the topmost frame of the same process.
    top_of_process = next(
        each for each in parent.lineage() if not each.parent or each.parent.session is not each.session
    )
    outer = await placement(tab, top_of_process)
    size = await (await frame.world()).call("viewport")
    corners = [outer.outward((quad[index], quad[index + 1])) for index in range(0, 8, 2)]
    return Placement.of(corners, size["width"], size["height"])


async def reach(tab: Tab, target: Target | Element, *, enabled: bool = True) -> Reached:
    """Scroll the target into view, and find a point at which nothing lies over it."""
    element = target if isinstance(target, Element) else await locate(tab, target)
    if isinstance(target, tuple):
        if enabled and element.about["disabled"]:
            raise element.explain(Obstacle({"obstacle": "disabled"}), element.world)
        return Reached(element, target, embedded=element.about["embedded"])
    causes = []
    for attempt in range(FRAME_ATTEMPTS):
        found = await element.call("reach", {"enabled": enabled, "attempt": attempt})
        if tab.confirmed:
            await _require_same_name(element)
        if attempt:
            await anyio.sleep(RETRY_SECONDS)  # a scroll reaches the frames of other processes a moment later
        point = await in_viewport(element, found)
        if not (blocked := await _blocked_around(element, point)):
            return Reached(element, point, found["scrolled"], found["embedded"], found["hasPicker"])
        causes.append(blocked)
    raise causes[1]  # with the target in the middle of the viewport


async def _require_same_name(element: Element) -> None:
    """It may have become ready by turning into something else. The next attempt then finds that out."""
    if (await element.call("describe"))["name"] != element.about["name"]:
        raise NotReady(
            f"{element} has changed its name, so nothing was done. Check the page, then call again."
        )


async def in_viewport(element: Element, point: Json) -> Point:
    """A point of the element's frame, in the tab's viewport."""
    return (await placement(element.tab, element.frame)).outward((point["x"], point["y"]))


async def _blocked_around(element: Element, point: Point) -> HarnessError | None:
    """What keeps the mouse from this point in the frames around the element's own."""
    tab = element.tab
    for inner in element.frame.lineage():
        if parent := inner.parent:
            world, (owner_id, _) = await parent.world(), await _owner(tab, inner, parent)
            try:
                await world.call("passesThrough", owner_id, *(await placement(tab, parent)).inward(point))
            except Obstacle as obstacle:
                return element.explain(obstacle, world)
    return None
