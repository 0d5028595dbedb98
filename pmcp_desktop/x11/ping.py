"""Whether an app has read all the input that was sent to it."""

import itertools
from contextlib import suppress
from enum import Enum, auto

import anyio
import psutil
from Xlib import X

from pmcp_desktop.x11.connection import Connection, Event
from pmcp_desktop.x11.windows import Window, send_message

_LOOK_SECONDS = 0.004
_BUSY_LOOK_SECONDS = 0.012
_CALM_LOOKS = 4
# A process that never rests, such as a terminal with running output, has likely read its input after this
# much work.
AMPLE_CPU_SECONDS = 0.15
# For a window that takes no ping and whose process is out of sight.
_BLIND_SECONDS = 0.2
_serials = itertools.count(1)


class Progress(Enum):
    SHOWN = auto()
    PRESUMED = auto()
    STALLED = auto()


async def progress_of(x: Connection, window: Window, seconds: float, cpu_seconds: float) -> Progress:
    """A window that has closed has nothing left to read."""
    with anyio.move_on_after(seconds):
        if window.takes_ping:
            await _ping(x, window, seconds)
            return Progress.SHOWN
        return Progress.SHOWN if await wait_for_rest(x, window.pid, cpu_seconds) else Progress.PRESUMED
    return Progress.STALLED


async def caught_up(x: Connection, window: Window, seconds: float) -> bool:
    """False if it has not within `seconds`."""
    return await progress_of(x, window, seconds, AMPLE_CPU_SECONDS) is not Progress.STALLED


async def work_done(window: Window, seconds: float) -> bool:
    """Wait until the app's processes rest. A browser reads keys at once; its page takes them later."""
    if not window.pid:
        return True
    with anyio.move_on_after(seconds):
        with suppress(psutil.Error):
            main = psutil.Process(window.pid)
            family = [main, *main.children(recursive=True)]
            calm = 0
            while calm < _CALM_LOOKS:
                busy = next(filter(_at_work, family), None)
                calm = 0 if busy else calm + 1
                await anyio.sleep(_LOOK_SECONDS)
                # Looking at all of them so often would take a good part of a core from the app.
                while busy and _at_work(busy):
                    await anyio.sleep(_BUSY_LOOK_SECONDS)
        return True
    return False


def _at_work(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() == psutil.STATUS_RUNNING
    return False


async def _ping(x: Connection, window: Window, seconds: float) -> None:
    """Events arrive in order, so the answer to _NET_WM_PING comes after all earlier ones were read."""
    serial = next(_serials)
    over = False

    def notice(event: Event) -> None:
        nonlocal over
        if event.type == X.ClientMessage:
            over |= list(event.data[1][1:3]) == [serial, window.xid]
        elif event.type in (X.DestroyNotify, X.UnmapNotify):
            over |= event.window.id == window.xid

    def send() -> bool:
        target = x.window(window.xid)
        send_message(x, target, window.xid, "WM_PROTOCOLS", [x.atom("_NET_WM_PING"), serial, window.xid])
        return window.exists(x)

    with x.listening(notice):
        if await x.run(send):
            await x.until(lambda: over, seconds + 1)


async def wait_for_rest(x: Connection, pid: int | None, cpu_seconds: float = AMPLE_CPU_SECONDS) -> bool:
    """Input wakes a process. One that sleeps on through a round trip to the server has none waiting.

    False if it is out of sight, or has worked for `cpu_seconds` without a rest.
    """
    if not pid or not psutil.pid_exists(pid):
        await anyio.sleep(_BLIND_SECONDS)
        return False
    try:
        process = psutil.Process(pid)
        enough = sum(process.cpu_times()[:2]) + cpu_seconds
        before = None
        while sum(process.cpu_times()[:2]) < enough:
            await x.sync()
            resting = process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
            now = process.num_ctx_switches() if resting else None
            if now and now == before:
                return True
            before = now
            await anyio.sleep(_LOOK_SECONDS)
    except psutil.Error:
        return True
    return False
