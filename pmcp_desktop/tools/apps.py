"""Tools that open apps and manage their windows."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from harness.calls.outcome import Outcome, Status
from harness.calls.tool import Arguments, tool
from harness.calls.trace import current_trace
from harness.common.errors import BadInput, HarnessError
from pmcp_desktop.apps.running import approved_entry, how_to_end, tally
from pmcp_desktop.tools.arguments import (
    Aim,
    AimedAction,
    Length,
    OpenApp,
    Pixel,
    Ref,
    WindowlessApps,
    WindowNumber,
    both_or_neither,
)
from pmcp_desktop.tools.report import NO_WINDOWS, report
from pmcp_desktop.tools.scopes import LAUNCH, LOOK, WINDOW, InSession, OnDesktop
from pmcp_desktop.x11.geometry import Point, Rect, View
from pmcp_desktop.x11.modality import blocker_of
from pmcp_desktop.x11.ping import caught_up
from pmcp_desktop.x11.settle import settle
from pmcp_desktop.x11.windows import Window

_CLOSE_SECONDS = 3


@tool(LAUNCH, read_only=False, title="Open app", destructive=False)
async def computer_open_app(scene: InSession, args: OpenApp) -> Outcome:
    """Start an app that a person has approved, and wait for its window. A refusal lists the names."""
    entry = approved_entry(await scene.session.follow_approval(), args.name)
    async with scene.session.acting() as desktop:
        await desktop.accessibility.start_if_possible()
        app = await desktop.apps.open(entry)
        unrest = await settle(desktop.x, desktop.windows)
        await desktop.apps.require_running(app)
        if (unseen := scene.session.unseen) and not unseen.by_person:
            scene.session.note_seen(scene.client)  # its own new window is in front
        write, read = (", ".join(map(desktop.apps.folders.path, each)) for each in (entry.write, entry.read))
        grants = [
            f"can save in {write}" if write else "cannot save files permanently",
            *([f"can read {read}"] if read else []),
            "has unrestricted access to the host's network" if entry.network else "has no network",
        ]
        if not desktop.xvfb:
            grants.append(f"can see and operate every other window on {desktop.display.name}")
        done = f"Started {entry.name}. It {'; it '.join(grants)}."
        return await report(scene.on(desktop), args, done, unrest)


async def describe_window(scene: OnDesktop, window: Window) -> str:
    """One line, with its content's place in screenshot pixels."""
    desktop = scene.desktop
    latest = await scene.session.view(desktop, None)
    views = [view for view in (latest, *await desktop.screen.views()) if view.screen == window.screen]
    view = next((view for view in views if view.bounds.holds(window.area.centre)), views[0])
    app = desktop.apps.owner_of(window)
    dialog = blocker_of(window, await desktop.windows.latest())
    states = {
        f"of {app and app.entry.name}": app,
        str(view.rect_from_screen(window.area)): True,
        f"on display {view.index}": view != latest,
        "focused": window.focused,
        "modal": window.modal,
        f"blocked by window {dialog and dialog.number}": dialog,
        "maximized": window.maximized,
        "hidden": not window.visible,
    }
    return " ".join([str(window), *(state for state, holds in states.items() if holds)])


@tool(LOOK, read_only=True, title="List windows")
async def computer_windows(scene: OnDesktop, args: Arguments) -> Outcome:
    """List the windows, topmost first, with their numbers and places, and apps that have none."""
    windows = await scene.desktop.windows.listed()
    lines = [await describe_window(scene, window) for window in windows] or [NO_WINDOWS]
    if windowless := scene.desktop.apps.windowless(windows):
        example = how_to_end(windowless[0].entry.name)
        lines.append(f"Apps that run without a window: {tally(windowless)}. End them by name: {example}.")
    return Outcome("\n".join(lines))


class ChangeWindow(AimedAction):
    window: Ref | None = Field(default=None, description="Its number")
    app: str | None = Field(default=None, description="To kill an app with no window: its name")
    action: Literal["focus", "move", "resize", "maximize", "restore", "close", "kill"]
    x: Pixel | None = None
    y: Pixel | None = None
    width: Length | None = Field(default=None, ge=1)
    height: Length | None = Field(default=None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, data: object) -> object:
        return (
            {**data, "action": "maximize"}
            if isinstance(data, dict) and data.get("action") == "maximise"
            else data
        )

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        if self.app is not None and (self.action != "kill" or self.window is not None):
            raise ValueError('app goes with action="kill", in place of window')
        if self.app is None and self.window is None:
            raise ValueError("kill needs window or app" if self.action == "kill" else "window is required")
        both_or_neither(self.x, self.y)
        sized = self.width is not None or self.height is not None
        if self.action == "move" and self.x is None:
            raise ValueError("move needs x and y")
        if self.action == "resize" and not sized:
            raise ValueError("resize needs width or height")
        if self.action not in ("move", "resize") and (sized or self.x is not None):
            raise ValueError(f"{self.action} takes no x, y, width or height")
        return self

    def aims(self) -> list[Aim]:
        return [WindowlessApps(self.app or "") if self.window is None else WindowNumber(self.window)]

    @property
    def is_harmless(self) -> bool:
        return self.action in ("close", "kill")

    def wanted_area(self, now: Rect, view: View) -> Rect:
        corner = now[:2] if self.x is None or self.y is None else view.to_screen(Point(self.x, self.y))
        if (self.width or 0) > view.width or (self.height or 0) > view.height:
            raise BadInput(f"A window cannot be made larger than the screenshot, {view.width}x{view.height}.")
        width, height = view.size_to_screen(self.width or 0, self.height or 0)
        return Rect(*corner, width or now.width, height or now.height)


@tool(WINDOW, read_only=False, title="Change or close window")
async def computer_window(scene: OnDesktop, args: ChangeWindow) -> Outcome:
    """Focus, move (x, y), resize (width, height), maximize, restore or close a window, or kill its app."""
    if args.window is None:
        return await _kill_windowless(scene, args)
    desktop = scene.desktop
    windows = desktop.windows
    before = await windows.numbered(args.window)
    await current_trace().aim_in(before.title)
    wanted = before.area
    if args.action == "focus":
        await windows.focus(before)
    elif args.action == "close":
        await windows.close(before)
        await caught_up(desktop.x, before, _CLOSE_SECONDS)  # settling asks only the focused window
    elif args.action == "kill":
        await desktop.apps.kill(before)
    elif args.action in ("maximize", "restore"):
        await windows.maximize(before, args.action == "maximize")
    else:
        view = await scene.session.aimed_view(desktop, args.display)
        if view.screen != before.screen:
            raise HarnessError(
                f"{before} is on a different X screen from display {view.index}, and cannot move between "
                "screens."
            )
        wanted = args.wanted_area(before.area, view)
        await windows.place(before, wanted)
    unrest = await settle(desktop.x, windows)
    after = next((window for window in await windows.listed() if window.number == before.number), None)
    if after is None:
        return await report(scene, args, f"Window {before.number} is gone.", unrest)
    obeyed = {
        "focus": after.focused,
        "close": False,
        "kill": False,
        "maximize": after.maximized,
        "restore": not after.maximized,
    }.get(args.action, after.area == wanted or after.area != before.area)
    line = await describe_window(scene, after)
    done = (
        f"Now: {line}"
        if obeyed
        else f"It did not {args.action}; the app may have refused, or may be asking first: {line}"
    )
    return replace(await report(scene, args, done, unrest), status=Status.DONE if obeyed else Status.FAILED)


async def _kill_windowless(scene: OnDesktop, args: ChangeWindow) -> Outcome:
    apps = await scene.desktop.apps.windowless_named(args.app or "")
    await scene.desktop.apps.kill_windowless(apps)
    return await report(scene, args, f"Killed {tally(apps)}, which had no window.", None)
