"""Putting the pointer on a control, only where a click would really reach it."""

import anyio

from harness.calls.intent import Control
from harness.calls.trace import current_trace
from harness.common.errors import HarnessError
from pmcp_desktop.accessibility.snapshot import Located
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.x11.geometry import Point, Rect
from pmcp_desktop.x11.modality import blocker_of, possible_blocker_of
from pmcp_desktop.x11.windows import Window

# A tooltip over the control goes once the pointer has left its owner.
_TOOLTIP_SECONDS = 0.4
_LOOK_SECONDS = 0.05


async def reach(desktop: Desktop, ref: int) -> Located:
    """Move the pointer to the control. Raises if anything else would take the click."""
    target = await desktop.accessibility.locate(ref)
    await current_trace().aim_at(ref, Control(ref, target.control.role, target.control.name))
    location = target.control.location
    windows = await desktop.windows.listed()
    window = next((each for each in windows if each.number == location.window), None)
    in_menu = location.in_menu or target.control.role.startswith("menuitem")
    if location.window and not (window and window.visible):
        raise HarnessError(f"The window of {target} is closed or hidden. See computer_windows.")
    if window and not in_menu and await desktop.windows.menu_open():
        raise HarnessError(f"A menu is open, and would take the click for {target}. Press Escape first.")
    if window and (dialog := blocker_of(window, windows)):
        raise HarnessError(f"{target} is blocked by the dialog in {dialog}. Answer that first.")
    screen = window.screen if window else (await desktop.pointer.position())[0]
    points = [
        point
        for view in await desktop.screen.views()
        if view.screen == screen and (shown := target.area.overlap(view.bounds))
        for point in _points(shown)
        if in_menu or not window or window.area.holds(point)
    ]
    if not points:
        raise HarnessError(f"{target} is off the screen. Move its window with computer_window, or scroll.")
    frames = {each.frame: each for each in windows}
    cover: Window | None = None
    give_up = anyio.current_time() + _TOOLTIP_SECONDS
    while True:
        for point in points:
            cover = frames.get(await desktop.windows.top_at(screen, point))
            if cover == window or (in_menu and not cover):
                await desktop.pointer.move(screen, point)
                return target
        if cover:
            raise HarnessError(
                f"{target} is covered by {cover}. Bring its window to the front with computer_window focus."
            )
        if anyio.current_time() > give_up:
            raise HarnessError(f"{target} is covered by a pop-up. Press Escape, or use computer_screenshot.")
        await desktop.pointer.move(screen, points[0])
        await anyio.sleep(_LOOK_SECONDS)


async def window_at_pointer(desktop: Desktop) -> Window | None:
    frame = await desktop.windows.top_at(*await desktop.pointer.position())
    return next((each for each in await desktop.windows.latest() if each.frame == frame), None)


async def doubt_at(desktop: Desktop, window: Window | None) -> str:
    """A sentence for the reply if a modal dialog may keep a click from this window."""
    windows = await desktop.windows.latest()
    if window and (dialog := blocker_of(window, windows)):
        return f" That is in {window}, which is blocked by the dialog in {dialog}. Answer that first."
    if window and (dialog := possible_blocker_of(window, windows)):
        return f" Its app has a modal dialog in {dialog}, and may have ignored the click."
    return ""


def _points(area: Rect) -> list[Point]:
    """Its middle, then four points nearer to its corners."""
    corners = [
        Point(area.x + area.width * a // 8, area.y + area.height * b // 8) for a in (1, 7) for b in (1, 7)
    ]
    return [area.centre, *corners]
