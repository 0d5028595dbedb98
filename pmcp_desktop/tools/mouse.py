"""Tools that use the mouse."""

import json
from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from harness.calls.keys import Modifiers
from harness.calls.outcome import Outcome
from harness.calls.tool import tool
from harness.calls.trace import current_trace
from harness.common.errors import HarnessError
from harness.common.models import Model
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.input.pointer import Button
from pmcp_desktop.reach import doubt_at, reach, window_at_pointer
from pmcp_desktop.tools.arguments import (
    Aim,
    AimedAction,
    ControlRef,
    Implied,
    Pixel,
    Ref,
    Whole,
    both_or_neither,
)
from pmcp_desktop.tools.report import report_when_settled
from pmcp_desktop.tools.scopes import INPUT, MOUSE, OnDesktop
from pmcp_desktop.x11.geometry import Point
from pmcp_desktop.x11.settle import CLICK_SECONDS, wait_for_dialog

MAX_NOTCHES = 100
DEFAULT_NOTCHES = 3


class MaybeAtPoint(AimedAction):
    x: Pixel | None = None
    y: Pixel | None = None

    @model_validator(mode="after")
    def _whole_point(self) -> Self:
        both_or_neither(self.x, self.y)
        return self

    def aims(self) -> list[Aim]:
        return [Implied.POINTER if self.x is None or self.y is None else Point(self.x, self.y)]


async def _go(scene: OnDesktop, args: MaybeAtPoint) -> str:
    """Move to the point of `args`, if it has one. Returns where the pointer is, for a reply."""
    view = await scene.session.aimed_view(scene.desktop, args.display)
    if args.x is None or args.y is None:
        return "at the pointer"
    await scene.desktop.pointer.move(view.screen, view.to_screen(Point(args.x, args.y)))
    return f"at x={args.x} y={args.y}"


def _require_free(desktop: Desktop, button: Button) -> None:
    if button in desktop.pointer.held:
        raise HarnessError(f"The {button} button was still down from computer_mouse, so this was not done.")


class Click(MaybeAtPoint):
    ref: Ref | None = None
    button: Button = "left"
    count: Whole = Field(default=1, ge=1, le=3, description="1-3")
    modifiers: Modifiers = Field(default_factory=list)

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.x is None) == (self.ref is None):
            raise ValueError("give either x and y, or a ref")
        return self

    def aims(self) -> list[Aim]:
        return super().aims() if self.ref is None else [ControlRef(self.ref)]


@tool(MOUSE, read_only=False, title="Click on desktop")
async def computer_click(scene: OnDesktop, args: Click) -> Outcome:
    """Click at x and y, or on a ref from computer_snapshot."""
    desktop = scene.desktop
    _require_free(desktop, args.button)
    await desktop.keyboard.rest()
    window = await desktop.windows.focused()
    target = await (_go(scene, args) if args.ref is None else reach(desktop, args.ref))
    under = await window_at_pointer(desktop)
    doubt = await doubt_at(desktop, under)
    if hit := under or window:  # a menu is no window, and belongs to the one with the focus
        await current_trace().aim_in(hit.title)
    async with desktop.keyboard.holding(args.modifiers):
        await desktop.pointer.click(args.button, args.count)
    await wait_for_dialog(desktop.windows, window, CLICK_SECONDS * min(args.count, 2))
    verb = ("Clicked", "Double-clicked", "Triple-clicked")[args.count - 1]
    how = [*args.modifiers, *([] if args.button == "left" else [f"the {args.button} button"])]
    return await report_when_settled(
        scene, args, f"{verb} {target}{' with ' if how else ''}{' and '.join(how)}.{doubt}"
    )


class Move(MaybeAtPoint):
    x: Pixel
    y: Pixel


@tool(INPUT, read_only=False, title="Move pointer", destructive=False, idempotent=True)
async def computer_move(scene: OnDesktop, args: Move) -> Outcome:
    """Move the pointer."""
    return await report_when_settled(scene, args, f"The pointer is {await _go(scene, args)}.")


class Coordinates(Model):
    x: Pixel
    y: Pixel

    @model_validator(mode="before")
    @classmethod
    def _from_a_pair_or_json(cls, data: object) -> object:
        if isinstance(data, str):
            with suppress(ValueError, RecursionError):
                data = json.loads(data)
        return {"x": data[0], "y": data[1]} if isinstance(data, list) and len(data) == 2 else data


class Drag(AimedAction):
    start: Coordinates = Field(alias="from")
    to: Coordinates
    modifiers: Modifiers = Field(default_factory=list)

    def aims(self) -> list[Aim]:
        return [Point(each.x, each.y) for each in (self.start, self.to)]


@tool(MOUSE, read_only=False, title="Drag on desktop")
async def computer_drag(scene: OnDesktop, args: Drag) -> Outcome:
    """Drag with the left button."""
    desktop = scene.desktop
    _require_free(desktop, "left")
    view = await scene.session.aimed_view(desktop, args.display)
    start, end = (view.to_screen(Point(point.x, point.y)) for point in (args.start, args.to))
    async with desktop.keyboard.holding(args.modifiers):
        await desktop.pointer.drag(view.screen, start, end)
    done = f"Dragged from x={args.start.x} y={args.start.y} to x={args.to.x} y={args.to.y}."
    return await report_when_settled(scene, args, done)


class Scroll(MaybeAtPoint):
    dx: Whole | None = Field(default=None, ge=-MAX_NOTCHES, le=MAX_NOTCHES)
    dy: Whole | None = Field(default=None, ge=-MAX_NOTCHES, le=MAX_NOTCHES)
    modifiers: Modifiers = Field(default_factory=list)


@tool(MOUSE, read_only=False, title="Scroll on desktop", destructive=False)
async def computer_scroll(scene: OnDesktop, args: Scroll) -> Outcome:
    """Turn the wheel at x and y, or at the pointer. dx and dy are notches, -100 to 100; positive is right
    and down. By default 3 down."""
    dx, dy = (0, DEFAULT_NOTCHES) if args.dx is None and args.dy is None else (args.dx or 0, args.dy or 0)
    where = await _go(scene, args)
    async with scene.desktop.keyboard.holding(args.modifiers):
        await scene.desktop.pointer.scroll(dx, dy)
    return await report_when_settled(scene, args, f"Turned the wheel by dx={dx} dy={dy} {where}.")


class Mouse(MaybeAtPoint):
    action: Literal["press", "release"]
    button: Button = "left"


@tool(MOUSE, read_only=False, title="Hold or release mouse button")
async def computer_mouse(scene: OnDesktop, args: Mouse) -> Outcome:
    """Press or release a button, at x and y or at the pointer. A failed action releases it."""
    desktop = scene.desktop
    if args.action == "press":
        _require_free(desktop, args.button)
    elif args.button not in desktop.pointer.held:
        raise HarnessError(f"The {args.button} button is not down, so nothing was done.")
    where = await _go(scene, args)
    await (desktop.pointer.press if args.action == "press" else desktop.pointer.release)(args.button)
    verb = "Pressed" if args.action == "press" else "Released"
    return await report_when_settled(scene, args, f"{verb} the {args.button} button {where}.")
