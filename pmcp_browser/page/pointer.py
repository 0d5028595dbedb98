"""The mouse: clicks that land where they are meant to or not at all, hovering and dragging."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import anyio

from harness.runtime.errors import BadInput
from harness.runtime.keys import Modifier
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.page.changes import Account
from pmcp_browser.page.element import Element
from pmcp_browser.page.errors import Covered, Hidden, Stale
from pmcp_browser.page.geometry import Point
from pmcp_browser.page.keyboard import modifier_bits
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import Reached, Target, locate, placement, reach, when_ready

DRAG_STEPS = 10
DRAG_STEP_SECONDS = 0.016
# Sortable lists look where the pointer is on a timer, and not at each move.
DRAG_REST_SECONDS = 0.06
_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}


@dataclass(frozen=True)
class Press:
    button: str = "left"
    count: int = 1
    modifiers: Sequence[Modifier] = ()

    def verb(self) -> str:
        kind = {"left": "", "right": "right-", "middle": "middle-"}[self.button]
        return f"{('', 'double-', 'triple-')[self.count - 1]}{kind}clicked".capitalize()


def mouse(tab: Tab, kind: str, point: Point, **more: object) -> asyncio.Future[Json]:
    return tab.session.send("Input.dispatchMouseEvent", type=kind, x=point[0], y=point[1], **more)


async def _reach_or_reveal(tab: Tab, target: Target | Element) -> Reached:
    element = target if isinstance(target, Element | tuple) else await locate(tab, target)
    try:
        return await reach(tab, element)
    except Hidden as hidden:
        # Many controls are transparent until the mouse is over them.
        if hidden.point and isinstance(element, Element):
            await mouse(tab, "mouseMoved", (await placement(tab, element.frame)).outward(hidden.point))
        raise


async def click(tab: Tab, target: Target | Element, press: Press, account: Account) -> Element:
    summary = account.summary

    async def attempt() -> Element:
        reached = await _reach_or_reveal(tab, target)
        element, point, held = reached.element, reached.point, modifier_bits(press.modifiers)
        guarded = not isinstance(target, tuple)
        if guarded:
            await element.call("guardPress")
        account.aim(element.world)
        moved = mouse(tab, "mouseMoved", point, modifiers=held)
        if guarded and (element.frame.parent or (reached.scrolled and len(tab.frames.by_id) > 1)):
            # The browser picks the frame from what was last drawn, which may be from before a scroll.
            await moved
            if not await element.world.call("wasHovered"):
                await element.world.call("endPress")
                raise Covered(f"The mouse does not get through to {element}, so nothing was clicked.")
        account.did(f"{summary} {press.verb()} {element}.".strip())
        events = [
            mouse(tab, kind, point, button=press.button, buttons=buttons, clickCount=count, modifiers=held)
            for count in range(1, press.count + 1)
            for kind, buttons in (("mousePressed", _BUTTON_BITS[press.button]), ("mouseReleased", 0))
        ]
        await asyncio.gather(*events)
        if guarded and await _missed(element):
            account.did(summary)
            raise Covered(f"{element} moves away, or is covered, as the mouse comes. Nothing was clicked.")
        return element

    return await when_ready(attempt)


async def _missed(element: Element) -> bool:
    """A click that takes the page away has landed; the answer would wait for the next page."""
    tab, outcome = element.tab, element.world.start("endPress")
    outcome.add_done_callback(lambda _: tab.signal.notify())
    await tab.signal.until(lambda: outcome.done() or tab.loading.pending)
    try:
        return outcome.done() and await element.world.finish(outcome) == "missed"
    except Stale:
        return False


async def hover(tab: Tab, target: Target, account: Account) -> None:
    reached = await when_ready(lambda: reach(tab, target, enabled=False))
    account.aim(reached.element.world)
    account.did(f"The mouse is over {reached.element}.")
    await mouse(tab, "mouseMoved", reached.point)


async def drag(tab: Tab, source: Target, destination: Target | None, offset: Point, account: Account) -> None:
    if destination is not None:
        await when_ready(lambda: reach(tab, destination, enabled=False))
    start = await when_ready(lambda: reach(tab, source))
    account.aim(start.element.world)
    async with _Drag(tab, start.point) as held:
        # Just far enough for a drag to begin, before the destination is scrolled to.
        end = start if destination is None else await held.begin_toward(destination)
        goal = (end.point[0] + offset[0], end.point[1] + offset[1])
        size = await (await tab.frames.main.world()).call("viewport")
        if not (0 <= goal[0] < size["width"] and 0 <= goal[1] < size["height"]):
            raise BadInput(f"The drag would end outside the viewport, at x={goal[0]:.0f} y={goal[1]:.0f}.")
        await held.glide(goal)
        where = f"to {end.element}" if destination is not None else ""
        by = f"by dx={offset[0]:g} dy={offset[1]:g}" if any(offset) else ""
        account.did(f"Dragged {start.element} {' '.join(filter(None, (where, by)))}.")
        await held.drop()


class _Drag:
    """A held button. Once the page starts an HTML5 drag, Chromium hands it to us to carry on."""

    def __init__(self, tab: Tab, point: Point) -> None:
        self._tab = tab
        self._point = point
        self._data: Json | None = None
        self._entered = self._dropped = False

    async def __aenter__(self) -> "_Drag":
        self._tab.session.on("Input.dragIntercepted", self._intercepted)
        self._tab.session.send("Input.setInterceptDrags", enabled=True)
        mouse(self._tab, "mouseMoved", self._point)
        mouse(self._tab, "mousePressed", self._point, button="left", buttons=1, clickCount=1)
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self._dropped:
            self._release("dragCancel")
        self._tab.session.off("Input.dragIntercepted", self._intercepted)
        self._tab.session.send("Input.setInterceptDrags", enabled=False)

    async def begin_toward(self, destination: Target) -> Reached:
        await self._move(self._point)
        return await reach(self._tab, destination, enabled=False)

    async def glide(self, goal: Point) -> None:
        (x, y), (to_x, to_y) = self._point, goal
        for step in range(1, DRAG_STEPS + 1):
            await self._move((x + (to_x - x) * step / DRAG_STEPS, y + (to_y - y) * step / DRAG_STEPS))
            await anyio.sleep(DRAG_STEP_SECONDS)
        for _ in range(2):
            await anyio.sleep(DRAG_REST_SECONDS)
            await self._move(goal)

    async def drop(self) -> None:
        self._dropped = True
        await self._release("drop")

    def _intercepted(self, event: Json) -> None:
        self._data = event["data"]

    def _drag_event(self, kind: str) -> asyncio.Future[Json]:
        x, y = self._point
        return self._tab.session.send("Input.dispatchDragEvent", type=kind, x=x, y=y, data=self._data)

    async def _move(self, point: Point) -> None:
        self._point = point
        if self._data is None:
            await mouse(self._tab, "mouseMoved", point, button="left", buttons=1)
            return
        if not self._entered:
            self._entered = True
            await self._drag_event("dragEnter")
        await self._drag_event("dragOver")

    def _release(self, ending: str) -> asyncio.Future[Json]:
        if self._data is not None:
            return self._drag_event(ending)
        return mouse(self._tab, "mouseReleased", self._point, button="left", clickCount=1)
