"""How each kind of tool comes by the desktop, and what a person is shown of it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from harness.calls import intent
from harness.calls.intent import Call, Client, Intent, Subject
from harness.calls.outcome import Evidence
from harness.calls.tool import Arguments, Scope
from harness.common.errors import HarnessError
from pmcp_desktop.accessibility.outline import Control
from pmcp_desktop.apps.running import approved_entry
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.session import DesktopSession
from pmcp_desktop.tools.arguments import (
    Action,
    Aim,
    ControlRef,
    Implied,
    OnDisplay,
    OpenApp,
    WindowlessApps,
    WindowNumber,
)
from pmcp_desktop.tools.picturing import picture_areas
from pmcp_desktop.x11.geometry import Point, Rect
from pmcp_desktop.x11.windows import Window


@dataclass(frozen=True)
class InSession:
    session: DesktopSession
    client: Client

    def on(self, desktop: Desktop) -> "OnDesktop":
        return OnDesktop(self.session, self.client, desktop)


@dataclass(frozen=True)
class OnDesktop(InSession):
    """`confirmed` is what a person has allowed the call to act on."""

    desktop: Desktop
    confirmed: Subject | None = None


class _SessionScope(Scope[DesktopSession, InSession]):
    """For tools that have something to do before the desktop starts."""

    @asynccontextmanager
    async def enter(
        self, session: DesktopSession, client: Client, args: Arguments, confirmed: Subject | None
    ) -> AsyncIterator[InSession]:
        yield InSession(session, client)


class _LaunchScope(_SessionScope):
    async def preview(self, session: DesktopSession, call: Call, args: OpenApp) -> Intent:
        approved_entry(await session.follow_approval(), args.name)
        return Intent(call)


class _LookScope(Scope[DesktopSession, OnDesktop]):
    @asynccontextmanager
    async def enter(
        self, session: DesktopSession, client: Client, args: Arguments, confirmed: Subject | None
    ) -> AsyncIterator[OnDesktop]:
        async with session.looking() as desktop:
            yield OnDesktop(session, client, desktop)


@dataclass(frozen=True)
class _InputScope(Scope[DesktopSession, OnDesktop]):
    """`needs` is as for `DesktopSession.acting`."""

    needs: Literal["screen", "focus"] | None = None
    needs_look: bool = True

    @asynccontextmanager
    async def enter(
        self, session: DesktopSession, client: Client, args: Arguments, confirmed: Subject | None
    ) -> AsyncIterator[OnDesktop]:
        async with session.acting(needs=self.needs) as desktop:
            if self.needs_look and session.unseen:
                session.unseen.require_seen(client, "computer_screenshot or computer_snapshot")
            yield OnDesktop(session, client, desktop, confirmed)

    async def inspect(self, scene: OnDesktop, args: Arguments, *, closely: bool) -> Subject:
        if not (closely and isinstance(args, Action)):
            return Subject()
        desktop, display = scene.desktop, args.display if isinstance(args, OnDisplay) else None
        await desktop.keyboard.rest()  # now, and not between this look and the input
        found = []
        for aim in args.aims():
            if isinstance(aim, WindowlessApps):
                apps = await desktop.apps.windowless_named(aim.name)
                return Subject(controls=tuple(intent.Control(app.ref, "app", app.entry.name) for app in apps))
            found.append((aim, *await _find(scene, aim, display)))
        # Last, as a tree takes time to read, and a window may have come meanwhile.
        for aim, window, _ in found:
            if not isinstance(aim, ControlRef) and window != (await _window_of(scene, aim, display))[0]:
                raise HarnessError(
                    "The windows changed while this call was being checked. "
                    "Check the screen, then call again."
                )
        menu_open = await desktop.windows.menu_open()
        windows = (
            intent.Window(window.number, window.title, window.area if _is_point(aim) else None, menu_open)
            for aim, window, _ in found
            if window
        )
        controls = (
            intent.Control(desktop.accessibility.ref_of(control), control.role, control.name, index)
            for index, (_, _, control) in enumerate(found)
            if control
        )
        return Subject(windows=tuple(dict.fromkeys(windows)), controls=tuple(controls))

    async def picture(self, scene: OnDesktop, args: Arguments) -> Evidence | None:
        display = args.display if isinstance(args, OnDisplay) else None
        aims = args.aims() if isinstance(args, Action) else []
        areas = [
            area
            for aim in aims
            if not isinstance(aim, WindowlessApps)
            for area in await _areas_of(scene, aim, display)
        ]
        return await picture_areas(scene.desktop, areas) if areas else None


def _is_point(aim: Aim) -> bool:
    return isinstance(aim, Point) or aim is Implied.POINTER


async def _find(
    scene: OnDesktop, aim: Point | ControlRef | WindowNumber | Implied, display: int | None
) -> tuple[Window | None, Control | None]:
    desktop = scene.desktop
    if isinstance(aim, ControlRef):
        control = await desktop.accessibility.control(aim.ref)
        number = control.location.window
        return await (desktop.windows.numbered(number) if number else desktop.windows.focused()), control
    window, point = await _window_of(scene, aim, display)
    if window and not isinstance(aim, WindowNumber):
        with suppress(HarnessError):  # without a tree, the window is all that a person can be shown
            return window, await desktop.accessibility.control_at(
                window, await desktop.windows.latest(), point
            )
    return window, None


async def _areas_of(
    scene: OnDesktop, aim: Point | ControlRef | WindowNumber | Implied, display: int | None
) -> list[tuple[int, Rect]]:
    """Each with its X screen: the control, or else the window, and the point if the aim is one."""
    desktop = scene.desktop
    window, control = await _find(scene, aim, display)
    areas = [(window.screen, window.area)] if window and window.visible else []
    if window and control:
        with suppress(HarnessError):  # it is disabled, or out of view
            located = await desktop.accessibility.locate(desktop.accessibility.ref_of(control))
            areas = [(window.screen, located.area)]
    if isinstance(aim, Point) or aim is Implied.POINTER:
        screen, point = await _point_of(scene, aim, display)
        areas.append((screen, Rect(*point, 0, 0)))
    return areas


async def _point_of(scene: OnDesktop, aim: Point | Implied, display: int | None) -> tuple[int, Point]:
    if isinstance(aim, Point):
        view = await scene.session.aimed_view(scene.desktop, display)
        return view.screen, view.to_screen(aim)
    return await scene.desktop.pointer.position()


async def _window_of(
    scene: OnDesktop, aim: Point | WindowNumber | Implied, display: int | None
) -> tuple[Window | None, Point | None]:
    """The window that would get the input, and the point of the screen if the aim is one."""
    windows = scene.desktop.windows
    if isinstance(aim, WindowNumber):
        return await windows.numbered(aim.number), None
    if aim is Implied.FOCUS:
        return await windows.focused(), None
    screen, point = await _point_of(scene, aim, display)
    frame, listed = await windows.top_at(screen, point), await windows.listed()
    # A menu is no window of its own, and belongs to the one with the focus.
    is_menu = await windows.menu_open()
    return next((each for each in listed if (each.focused if is_menu else each.frame == frame)), None), point


SESSION = _SessionScope()
LAUNCH = _LaunchScope()
LOOK = _LookScope()
INPUT = _InputScope(needs_look=False)
WINDOW = _InputScope()
MOUSE = _InputScope("screen")
KEYBOARD = _InputScope("focus")
