"""Tools for the mouse."""

from typing import Literal

from pydantic import Field

from harness.calls.keys import Modifiers
from harness.calls.outcome import Outcome
from harness.calls.tool import tool
from harness.common.errors import BadInput
from pmcp_browser.actions.dragging import drag
from pmcp_browser.actions.pointer import Press, click, hover
from pmcp_browser.actions.reporting.report import watch
from pmcp_browser.actions.scrolling import scroll
from pmcp_browser.elements.geometry import Point
from pmcp_browser.elements.target import Implied, Target
from pmcp_browser.tools.arguments import InTab, Locator, MaybeTargeted, Pixels, Targeted
from pmcp_browser.tools.scopes import ACTION, OnTab


class Click(Targeted):
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(default=1, ge=1, le=3, description="1-3")
    modifiers: Modifiers = Field(default_factory=list)


class Scroll(MaybeTargeted):
    dx: Pixels | None = None
    dy: Pixels | None = None

    @property
    def delta(self) -> Point | None:
        return None if self.dx is None and self.dy is None else (self.dx or 0, self.dy or 0)

    def check(self) -> None:
        if self.delta == (0, 0):
            raise BadInput("Say how far to scroll: dx and dy are both 0.")


class Drag(InTab):
    source: Locator = Field(alias="from")
    to: Locator | None = None
    dx: Pixels = 0
    dy: Pixels = 0

    def targets(self) -> list[Target | Implied]:
        return [each.required_target for each in (self.source, self.to) if each]

    @property
    def may_stray(self) -> bool:
        return bool(self.dx or self.dy)

    def check(self) -> None:
        if len(self.targets()) < 2 and not (self.dx or self.dy):
            raise BadInput("Say where to drag: give to, or dx and dy.")


@tool(ACTION, read_only=False, title="Click")
async def browser_click(scene: OnTab, args: Click) -> Outcome:
    """Click. A target, in any tool, is one of: ref; selector (CSS,
    text=Send, button "Send", row "Bolt" >> button "Edit"); x and y in the viewport. Every action
    returns what changed (+ new, - gone), with refs."""
    async with watch(scene.browser, scene.tab) as report:
        report.expect_change = True
        await click(scene.tab, args.required_target, Press(args.button, args.count, args.modifiers), report)
    return report.outcome()


@tool(ACTION, read_only=False, title="Hover", destructive=False, idempotent=True)
async def browser_hover(scene: OnTab, args: Targeted) -> Outcome:
    """Move the mouse over a target."""
    async with watch(scene.browser, scene.tab) as report:
        report.expect_change = True
        await hover(scene.tab, args.required_target, report)
    return report.outcome()


@tool(ACTION, read_only=False, title="Drag")
async def browser_drag(scene: OnTab, args: Drag) -> Outcome:
    """Drag from one target to another. dx and dy are pixels beyond `to`, or without it beyond `from`."""
    source, destination = args.source.required_target, args.to.required_target if args.to else None
    async with watch(scene.browser, scene.tab) as report:
        report.expect_change = True
        await drag(scene.tab, source, destination, (args.dx, args.dy), report)
    return report.outcome()


@tool(ACTION, read_only=False, title="Scroll", destructive=False)
async def browser_scroll(scene: OnTab, args: Scroll) -> Outcome:
    """Scroll the page, or the box at a target, by dx and dy pixels (default: a page down).
    With only a ref or selector, scroll that into view."""
    async with watch(scene.browser, scene.tab) as report:
        await scroll(scene.tab, args.target, args.delta, report)
    return report.outcome()
