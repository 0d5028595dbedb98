"""Tools that look at the screen."""

import anyio
from pydantic import Field

from harness.runtime.imaging import ImageFormat
from harness.runtime.reply import Reply
from harness.runtime.tool import DEFAULT_DEADLINE_SECONDS, Arguments, tool
from pmcp_desktop.session import DesktopSession
from pmcp_desktop.tools.arguments import Action, OnDisplay, Seconds
from pmcp_desktop.tools.outcome import report, screenshot


class Screenshot(OnDisplay):
    format: ImageFormat = "jpeg"


@tool(read_only=True)
async def computer_screenshot(session: DesktopSession, args: Screenshot) -> Reply:
    """See the desktop. Every x and y is a pixel of the latest screenshot, whose display is the default."""
    async with session.looking() as desktop:
        return await screenshot(session, desktop, await session.view(desktop, args.display), args.format)


@tool(read_only=True)
async def computer_displays(session: DesktopSession, args: Arguments) -> Reply:
    """List the displays: index, bounds and scale factor."""
    async with session.looking() as desktop:
        lines = [
            f"display {view.index}: {view.bounds.width}x{view.bounds.height} at x={view.bounds.x} "
            f"y={view.bounds.y} of X screen {desktop.display.name.partition('.')[0]}.{view.screen}, "
            f"screenshots {view.width}x{view.height}, scale factor {round(view.scale, 4):g}"
            for view in await desktop.screen.views()
        ]
        return Reply("\n".join(lines))


@tool(read_only=True)
async def computer_cursor_position(session: DesktopSession, args: Arguments) -> Reply:
    """Where the pointer is, in screenshot pixels."""
    async with session.looking() as desktop:
        screen, point = await desktop.pointer.position()
        latest = await session.view(desktop, None)
        for view in (latest, *await desktop.screen.views()):
            if view.screen == screen and view.bounds.holds(point):
                x, y = view.from_screen(point)
                return Reply(f"x={x} y={y}" + ("" if view == latest else f" on display {view.index}"))
        return Reply("The pointer is outside every display. computer_move brings it back.")


class Wait(Action):
    seconds: Seconds = Field(description="0-30")

    def deadline(self) -> float:
        return DEFAULT_DEADLINE_SECONDS + self.seconds


@tool(read_only=True)
async def computer_wait(session: DesktopSession, args: Wait) -> Reply:
    """Wait for slow work. Actions already wait for the screen to settle."""
    done = f"Waited {args.seconds:g} s."
    await session.follow_approval()
    await anyio.sleep(args.seconds)
    async with session.looking() as desktop:
        return await report(session, desktop, args, done, None)
