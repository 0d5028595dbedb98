"""Drags: those that a page follows by the pointer's moves, and HTML5 ones."""

import asyncio
from contextlib import suppress
from typing import Self

import anyio

from harness.common.errors import BadInput
from pmcp_browser.actions.pointer import PLAIN, mouse, press_on, reach_or_reveal
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.geometry import Point
from pmcp_browser.elements.target import Reached, Target, element_at, locate, reach, when_ready
from pmcp_browser.tab.errors import Stale
from pmcp_browser.tab.tab import Tab

STEPS = 10
STEP_SECONDS = 0.016
# Sortable lists look where the pointer is on a timer, and not at each move.
REST_SECONDS = 0.06
# Further than any page waits before it takes a press for a drag.
START_PIXELS = 12


async def drag(
    tab: Tab, source: Target, destination: Target | None, offset: Point, report: ActionReport
) -> None:
    async def take_hold() -> tuple[Reached, Reached | None]:
        end = None if destination is None else await reach(tab, destination, enabled=False)
        start = await reach_or_reveal(tab, source)
        if start.scrolled and end and not isinstance(destination, tuple):
            end = None  # it has moved, perhaps out of view
        else:
            await _goal(tab, end or start, offset)
        await press_on(start, report, PLAIN, anywhere=isinstance(source, tuple))
        start.element.world.start("endGuard")
        return start, end

    async with _Drag(tab) as held:
        start, end = await when_ready(take_hold)
        held.point = start.point
        report.did(f"Pressed the mouse on {start.element}, then released it.")
        if destination is not None and not end:
            await held.begin()
            end = await reach(tab, await locate(tab, destination), enabled=False)
        goal = await _goal(tab, end or start, offset)
        await held.glide(goal)
        to = f" to {end.element}" if end else ""
        by = f" by dx={offset[0]:g} dy={offset[1]:g}" if any(offset) else ""
        summary = f"Dragged {start.element}{to}{by}."
        landing = (await element_at(tab, goal)).world
        await landing.call("watchDrop")
        report.did(summary)
        await held.drop()
    if held.is_html5:
        await report.settle()
        with suppress(Stale):
            if not tab.loading.pending and not await landing.call("wasDropped"):
                report.did(f"{summary} Nothing there accepted the drop.", failed=True)


async def _goal(tab: Tab, base: Reached, offset: Point) -> Point:
    x, y = base.point[0] + offset[0], base.point[1] + offset[1]
    size = await (await tab.frames.main.world()).call("viewport")
    if not (0 <= x < size["width"] and 0 <= y < size["height"]):
        raise BadInput(
            f"The drag would end at x={x:.0f} y={y:.0f}, outside the viewport of "
            f"{size['width']}x{size['height']}. Drag in shorter steps."
        )
    return x, y


class _Drag:
    """The button is down once `point` is set. Chromium hands an HTML5 drag to us, to carry on."""

    def __init__(self, tab: Tab) -> None:
        self.point: Point | None = None
        self._tab = tab
        self._data: Json | None = None
        self._entered = False

    @property
    def is_html5(self) -> bool:
        return self._data is not None

    async def __aenter__(self) -> Self:
        self._tab.session.on("Input.dragIntercepted", self._intercepted)
        self._tab.session.send("Input.setInterceptDrags", enabled=True)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self.point:
            self._release("dragCancel")
        self._tab.session.off("Input.dragIntercepted", self._intercepted)
        self._tab.session.send("Input.setInterceptDrags", enabled=False)

    async def begin(self) -> None:
        """Move just enough for the drag to start, before the page is scrolled under it."""
        assert self.point
        x, y = self.point
        await self._travel((x, y - START_PIXELS if y > START_PIXELS else y + START_PIXELS), steps=3)

    async def glide(self, goal: Point) -> None:
        await self._travel(goal, STEPS)
        for _ in range(2):
            await anyio.sleep(REST_SECONDS)
            await self._move(goal)

    async def drop(self) -> None:
        await self._release("drop")

    def _intercepted(self, event: Json) -> None:
        self._data = event["data"]

    async def _travel(self, goal: Point, steps: int) -> None:
        assert self.point
        (x, y), (to_x, to_y) = self.point, goal
        for step in range(1, steps + 1):
            await self._move((x + (to_x - x) * step / steps, y + (to_y - y) * step / steps))
            await anyio.sleep(STEP_SECONDS)

    async def _move(self, point: Point) -> None:
        self.point = point
        if not self.is_html5:
            await mouse(self._tab, "mouseMoved", point, button="left", buttons=1)
            return
        if not self._entered:
            self._entered = True
            await self._drag_event("dragEnter", point)
        await self._drag_event("dragOver", point)

    def _drag_event(self, kind: str, point: Point) -> asyncio.Future[Json]:
        x, y = point
        return self._tab.session.send("Input.dispatchDragEvent", type=kind, x=x, y=y, data=self._data)

    def _release(self, ending: str) -> asyncio.Future[Json]:
        assert self.point
        point, self.point = self.point, None
        if self.is_html5:
            return self._drag_event(ending, point)
        return mouse(self._tab, "mouseReleased", point, button="left", clickCount=1)
