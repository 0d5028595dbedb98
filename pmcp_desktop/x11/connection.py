"""One connection to an X server. python-xlib blocks, so it runs in a thread, and under a deadline."""

import logging
import os
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from Xlib import error
from Xlib.display import Display

from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.paths import write_atomically
from harness.process.display import XDisplay, authority_entry

log = logging.getLogger(__name__)

ANSWER_SECONDS = 8

type Event = Any
type Listener = Callable[[Event], None]


class DisplayLost(HarnessError):
    """The X server has gone, or has stopped answering."""


class Connection:
    """Requests on `display` are made only by functions given to `run`."""

    def __init__(self, name: str, display: Display) -> None:
        self.name = name
        self.display: Any = display
        self.roots: list[Any] = [display.screen(index).root for index in range(display.screen_count())]
        self.lost: DisplayLost | None = None
        # Our own descriptor, as python-xlib closes its one on an error, maybe while we wait on it.
        self._socket = socket.socket(fileno=os.dup(display.fileno()))
        self._turn = anyio.Lock()
        self._listeners: list[Listener] = []
        self._activity = anyio.Event()
        display.set_error_handler(lambda failure, _request: log.debug("X error: %s", failure))

    def atom(self, name: str) -> int:
        return int(self.display.get_atom(name))

    def window(self, xid: int) -> Any:
        return self.display.create_resource_object("window", xid)

    def require(self, extension: str, purpose: str) -> None:
        if not self.display.has_extension(extension):
            raise HarnessError(
                f"The X server on {self.name} lacks the {extension} extension, which {purpose} needs. "
                f"Start it with `+extension {extension}`."
            )

    async def run[T, *Args](self, requests: Callable[[*Args], T], *args: *Args) -> T:
        """Call `requests`, send what it asked, and hand the events that have come to the listeners.

        Once begun it is not cancelled, so that a press is never sent without its release.
        """
        events: list[Event] = []

        def in_thread() -> T:
            try:
                return requests(*args)
            finally:
                for _ in range(self.display.pending_events()):
                    events.append(self.display.next_event())

        async with self._turn:
            if self.lost:
                raise self.lost
            try:
                with anyio.move_on_after(ANSWER_SECONDS, shield=True):
                    return await anyio.to_thread.run_sync(in_thread, abandon_on_cancel=True)
                raise self._lose(f"did not answer within {ANSWER_SECONDS} s")
            except error.ConnectionClosedError:
                raise self._lose("has gone") from None
            except error.XError as refusal:
                raise HarnessError(
                    f"The X server refused a request ({type(refusal).__name__}), as it does when a window "
                    "or the screen changes meanwhile. Check the screen, then try again."
                ) from None
            finally:
                self._deliver(events)

    async def sync(self) -> None:
        """Wait until the server has done all that was asked."""
        await self.run(self.display.sync)

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Wait for events to make `condition` true. False if they have not within `seconds`."""
        with anyio.move_on_after(seconds):
            while not condition():
                if self.lost:
                    raise self.lost
                await self._activity.wait()
            return True
        return False

    def _deliver(self, events: list[Event]) -> None:
        for event in events:
            for listener in self._listeners:
                listener(event)
        if events or self.lost:
            self._activity.set()
            self._activity = anyio.Event()

    def _lose(self, how: str) -> DisplayLost:
        self.lost = self.lost or DisplayLost(f"The X server on {self.name} {how}.")
        # This also frees a thread that still waits for an answer.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        return self.lost

    async def _receive(self) -> None:
        with suppress(DisplayLost):
            while True:
                await anyio.wait_readable(self._socket)
                await self.run(lambda: None)

    def _close(self) -> None:
        self._lose("was closed")
        self._deliver([])
        self._socket.close()
        self.display.display.socket.close()


@asynccontextmanager
async def connect(target: XDisplay, folder: Path) -> AsyncIterator[Connection]:
    """Connect to `target`. `folder` is a private one, for the cookie."""
    # python-xlib reads a cookie only from XAUTHORITY, and only under this host's name.
    authority = folder / "client-cookie"
    write_atomically(authority, authority_entry(target.number, target.cookie() or b"", socket.gethostname()))
    os.environ["XAUTHORITY"] = str(authority)
    display = None
    try:
        with anyio.move_on_after(ANSWER_SECONDS):
            # Without `unix/`, it would go on to try TCP.
            display = await anyio.to_thread.run_sync(
                Display, f"unix/:{target.number}", abandon_on_cancel=True
            )
    except (error.DisplayError, error.ConnectionClosedError) as failure:
        cause = getattr(failure, "msg", failure)
        words = one_line(cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause))
        raise HarnessError(
            f"The X server on {target.name} cannot be reached ({words}). Check that it runs, and that "
            "--xauthority names the file with its cookie."
        ) from None
    if display is None:
        raise HarnessError(f"The X server on {target.name} did not answer within {ANSWER_SECONDS} s.")
    connection = Connection(target.name, display)
    try:
        async with task_group() as tasks:
            tasks.start_soon(connection._receive)
            yield connection
    finally:
        connection._close()
