"""A running desktop: an X server, ours or another's, and the drivers on it."""

import itertools
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import anyio
from Xlib import Xatom

from harness.common.tasks import task_group
from harness.policy.settings import Settings
from harness.process.display import BUS_ADDRESS, SCRATCH_KIND, XDisplay, announce
from harness.process.scratch import scratch_folder
from harness.process.spawn import Child
from pmcp_desktop.accessibility.bus import bus_socket, run_bus
from pmcp_desktop.accessibility.reader import Reader
from pmcp_desktop.accessibility.snapshot import Accessibility
from pmcp_desktop.apps.folders import AppFolders
from pmcp_desktop.apps.running import Apps
from pmcp_desktop.input.keyboard import Keyboard
from pmcp_desktop.input.pointer import Pointer
from pmcp_desktop.x11.clipboard import Clipboard, serve_clipboard
from pmcp_desktop.x11.connection import Connection, connect
from pmcp_desktop.x11.geometry import Geometry
from pmcp_desktop.x11.helpers import Helper, helper
from pmcp_desktop.x11.screen import Screen
from pmcp_desktop.x11.window_manager import run_window_manager
from pmcp_desktop.x11.windows import ROOT_EVENTS, Windows
from pmcp_desktop.x11.xvfb import run_xvfb


@dataclass(frozen=True)
class Numbers:
    """They outlast a desktop, so that one from before a crash never means something else after it."""

    windows: Iterator[int] = field(default_factory=partial(itertools.count, 1))
    refs: Iterator[int] = field(default_factory=partial(itertools.count, 1))


@dataclass(frozen=True)
class Desktop:
    """An attached display has neither `xvfb` nor `window_manager`."""

    display: XDisplay
    xvfb: Child | None
    window_manager: Helper | None
    x: Connection
    screen: Screen
    windows: Windows
    keyboard: Keyboard
    pointer: Pointer
    clipboard: Clipboard
    accessibility: Accessibility
    apps: Apps

    @property
    def alive(self) -> bool:
        return not self.x.lost and (self.xvfb is None or self.xvfb.running)


@asynccontextmanager
async def open_desktop(
    source: Geometry | XDisplay,
    settings: Settings,
    tell: Callable[[str], None],
    numbers: Numbers,
) -> AsyncIterator[Desktop]:
    """Start an X server of the given geometry, or attach to the given one. `tell` takes notices."""
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(scratch_folder(settings.state, SCRATCH_KIND))
        if isinstance(source, Geometry):
            display, xvfb = await stack.enter_async_context(run_xvfb(source, folder, settings.state))
        else:
            display, xvfb = source, None
        x = await stack.enter_async_context(connect(display, folder))
        await x.run(_prepare, x, xvfb is not None)
        windows = Windows(x, numbers.windows)
        stack.enter_context(x.listening(windows.notice))
        clipboard = await stack.enter_async_context(serve_clipboard(x))
        tasks = await stack.enter_async_context(task_group())
        display = replace(display, accessibility_bus=bus_socket(folder))
        bus = helper(
            tasks,
            partial(run_bus, display),
            tell,
            "computer_snapshot cannot read the open apps until they are reopened.",
        )
        accessibility = Accessibility(bus, Reader(tasks, bus_socket(folder)), x, numbers.refs)
        window_manager = helper(tasks, partial(run_window_manager, display, x), tell, "A new one is started.")
        async with anyio.create_task_group() as starting:
            starting.start_soon(accessibility.start_if_possible)
            if xvfb:
                starting.start_soon(window_manager.ensure)
        pointer = Pointer(x)
        stack.push_async_callback(pointer.release_all)
        announce(folder, display)
        yield Desktop(
            display=display,
            xvfb=xvfb,
            window_manager=window_manager if xvfb else None,
            x=x,
            screen=Screen(x, settings.config.computer.max_screenshot_width),
            windows=windows,
            keyboard=Keyboard(x, windows),
            pointer=pointer,
            clipboard=clipboard,
            accessibility=accessibility,
            apps=Apps(tasks, display, windows, AppFolders(settings.downloads), numbers.refs, tell),
        )


def _prepare(x: Connection, ours: bool) -> None:
    # An extension refuses requests until its version has been agreed.
    for extension in ("DAMAGE", "XFIXES"):
        if x.display.has_extension(extension):
            getattr(x.display, f"{extension.lower()}_query_version")()
    for root in x.roots:
        root.change_attributes(event_mask=ROOT_EVENTS)
    if ours:  # Qt 5 looks for the accessibility bus only here. Another's display has a bus of its own.
        x.roots[0].change_property(x.atom("AT_SPI_BUS"), Xatom.STRING, 8, BUS_ADDRESS.encode())
    x.display.sync()
