"""The mouse: presses that land where they are meant to or not at all, clicks and hovering."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio

from harness.calls.keys import Modifier
from harness.common.errors import BadInput, HarnessError
from pmcp_browser.actions.keyboard import modifier_bits
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.geometry import Point
from pmcp_browser.elements.target import Reached, Target, in_viewport, locate, reach, when_ready
from pmcp_browser.reading.small_screen import DRAW_SECONDS
from pmcp_browser.tab.errors import Covered, Hidden, Stale
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
# How long the click of a tap may take to follow it.
TAP_SECONDS = 1.0
TAP_POLL_SECONDS = 0.01
_PICKER_HINT = " The browser's built-in picker is not shown. Set the value with browser_type."


@dataclass(frozen=True)
class Press:
    button: str = "left"
    count: int = 1
    modifiers: Sequence[Modifier] = ()

    def verb(self) -> str:
        kind = {"left": "", "right": "right-", "middle": "middle-"}[self.button]
        return f"{('', 'double-', 'triple-')[self.count - 1]}{kind}clicked".capitalize()

    def down(self, tab: Tab, point: Point, count: int = 1) -> asyncio.Future[Json]:
        return self._send(tab, "mousePressed", point, count, _BUTTON_BITS[self.button])

    def up(self, tab: Tab, point: Point, count: int = 1) -> asyncio.Future[Json]:
        return self._send(tab, "mouseReleased", point, count, 0)

    def _send(self, tab: Tab, kind: str, point: Point, count: int, buttons: int) -> asyncio.Future[Json]:
        held = modifier_bits(self.modifiers)
        return mouse(tab, kind, point, button=self.button, buttons=buttons, clickCount=count, modifiers=held)


PLAIN = Press()


def mouse(tab: Tab, kind: str, point: Point, **more: object) -> asyncio.Future[Json]:
    return tab.session.send("Input.dispatchMouseEvent", type=kind, x=point[0], y=point[1], **more)


async def ask_unless_leaving(tab: Tab, world: World, name: str, *values: object) -> Any:
    """None if our input is taking the page away, as the answer would then wait for the next page."""
    answer = world.start(name, *values)
    answer.add_done_callback(lambda _: tab.signal.notify())
    await tab.signal.until(lambda: answer.done() or tab.loading.pending)
    with suppress(Stale):
        return await world.finish(answer) if answer.done() else None
    return None


async def reach_or_reveal(tab: Tab, target: Target | Element) -> Reached:
    if isinstance(target, tuple):
        return await reach(tab, target)
    element = target if isinstance(target, Element) else await locate(tab, target)
    try:
        return await reach(tab, element)
    except Hidden as hidden:
        if select := await element.call("selectAround"):
            drop_down = Element(tab, element.world, select)
            raise BadInput(
                f"{element} is an option of {drop_down}. To pick it, use browser_type on that drop-down."
            ) from None
        if hidden.point:
            # Many controls are transparent until the mouse is over them.
            point = await in_viewport(element, {"x": hidden.point[0], "y": hidden.point[1]})
            await mouse(tab, "mouseMoved", point)
        raise


async def press_on(reached: Reached, report: ActionReport, press: Press, *, anywhere: bool) -> Point | None:
    """Put the button down on the target, or raise with the button up. The caller ends the guard.

    Gives the point at which the target now lies, or None if the press took it from under the mouse.
    With `anywhere`, whatever lies at the point will do, unless a person was shown this element.
    """
    element, point, earlier = reached.element, reached.point, report.summary
    tab, world = element.tab, element.world
    report.aim(world)
    guard = partial(element.call, "guardPress", anywhere and (reached.embedded or not tab.confirmed))
    if rests_at := await guard():
        # A list that opened under the mouse takes its next move, wherever to, as a choice of that item.
        await mouse(tab, "mouseMoved", await in_viewport(element, rests_at))
        await guard()
    moved = mouse(tab, "mouseMoved", point, modifiers=modifier_bits(press.modifiers))
    if not reached.embedded and (element.frame.parent or (reached.scrolled and len(tab.frames.by_id) > 1)):
        # The browser picks the frame from what was last drawn, which may be from before a scroll.
        await moved
        if not await world.call("wasHovered"):
            world.start("endGuard")
            raise Covered(f"The mouse cannot reach {element}, so nothing was done. Look again.")
    report.did(f"{earlier} Pressed the mouse on {element}.".strip())
    try:
        await press.down(tab, point)
        seen = await ask_unless_leaving(tab, world, "afterPress") or {"outcome": "hit"}
        moved_to = await in_viewport(element, seen["moved"]) if "moved" in seen else None
    except BaseException:
        press.up(tab, point)
        raise
    if seen["outcome"] == "hit" or (seen["outcome"] == "lost" and reached.embedded):
        return moved_to or (None if "slipped" in seen else point)
    await press.up(tab, point)
    world.start("endGuard")
    if seen["outcome"] == "missed":
        report.did(earlier)
        raise Covered(
            f"{element} moved or was covered as the mouse reached it, so nothing was done. Look again."
        )
    # Not tried again: it may have landed where we cannot see.
    raise HarnessError(
        "Could not confirm that the mouse press reached it. Look at the page before you try again."
    )


def _touch(tab: Tab, kind: str, *points: Point) -> asyncio.Future[Json]:
    fingers = [{"x": x, "y": y} for x, y in points]
    return tab.session.send("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)


async def _tap(reached: Reached, report: ActionReport, *, anywhere: bool) -> None:
    """As a press, a touch that would land on something else is swallowed. So is the click that follows it."""
    element, earlier = reached.element, report.summary
    tab, world = element.tab, element.world
    report.aim(world)
    await element.call("guardTap", anywhere and (reached.embedded or not tab.confirmed))
    try:
        if reached.scrolled or element.frame.parent:
            await anyio.sleep(DRAW_SECONDS)  # the browser picks the frame from what was last drawn
        report.did(f"{earlier} Touched {element}.".strip())
        try:
            await _touch(tab, "touchStart", reached.point)
            outcome = await ask_unless_leaving(tab, world, "afterTouch") or "hit"
            if outcome == "missed":
                report.did(earlier)
                raise Covered(f"{element} moved or was covered, so nothing was done. Look again.")
            if outcome == "lost" and not reached.embedded:
                raise HarnessError(
                    "Could not confirm that the touch reached it. Look at the page before you try again."
                )
        except BaseException:
            _touch(tab, "touchCancel")
            raise
        touched = report.summary
        hint = _PICKER_HINT if reached.has_picker else ""
        report.did(f"{earlier} Tapped {element}.{hint}".strip())
        await _touch(tab, "touchEnd")
        if outcome == "hit" and await _ending_of_tap(tab, world) in ("slipped", "waiting"):
            report.did(
                f"{touched} It received the touch, but no click happened. It may have disappeared or moved."
            )
    finally:
        world.start("endGuard")


async def _ending_of_tap(tab: Tab, world: World) -> str | None:
    deadline = anyio.current_time() + TAP_SECONDS
    while True:
        ending: str | None = await ask_unless_leaving(tab, world, "afterTap")
        if ending != "waiting" or anyio.current_time() > deadline:
            return ending
        await anyio.sleep(TAP_POLL_SECONDS)


async def click(tab: Tab, target: Target | Element, press: Press, report: ActionReport) -> Element:
    earlier = report.summary

    async def attempt() -> Element:
        reached, anywhere = await reach_or_reveal(tab, target), isinstance(target, tuple)
        element = reached.element
        if reached.embedded and not anywhere:
            reached, anywhere = await reach(tab, reached.point), True
        if tab.shared.emulator.device and (press.button, press.count) == ("left", 1) and not press.modifiers:
            await _tap(reached, report, anywhere=anywhere)
            return element
        now_at = await press_on(reached, report, press, anywhere=anywhere)
        if now_at or press.button != "left":
            hint = _PICKER_HINT if reached.has_picker else ""
            report.did(f"{earlier} {press.verb()} {element}.{hint}".strip())
        else:
            report.did(
                f"{report.summary} It disappeared or was covered before mouse up, so no click happened."
            )
        point = now_at or reached.point
        events = [press.up(tab, point)]
        for count in range(2, press.count + 1):
            events += [press.down(tab, point, count), press.up(tab, point, count)]
        reached.element.world.start("endGuard")
        await asyncio.gather(*events)
        return element

    return await when_ready(attempt)


async def hover(tab: Tab, target: Target, report: ActionReport) -> None:
    async def attempt() -> None:
        reached = await reach(tab, target, enabled=False)
        element = reached.element
        report.aim(element.world)
        if await element.call("liesUnderIdleMouse"):
            await mouse(tab, "mouseMoved", (-1, -1))
        await element.call("guardPress", True)
        report.did(f"The mouse is over {element}.")
        await mouse(tab, "mouseMoved", reached.point)
        arrived = await ask_unless_leaving(tab, element.world, "wasHovered")
        element.world.start("endGuard")
        if arrived is False and not reached.embedded:
            report.did("")
            raise Covered(f"The mouse cannot reach {element}. Look again.")

    await when_ready(attempt)
