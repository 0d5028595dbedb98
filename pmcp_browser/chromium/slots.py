"""How many browsers run at one time on this host, across users and servers.

A slot is a listening socket with an abstract name. The kernel frees it at any kind of death, and
`SO_PEERCRED` says who holds it. Abstract names belong to a network namespace, so a container has its own.
"""

import errno
import pwd
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import anyio

from harness.calls.progress import waiting_for
from harness.common.errors import HarnessError
from harness.common.tasks import Signal, task_group
from harness.common.text import one_line
from harness.process.identity import peer_of

NAME = "pmcp-browser-slot-"
WAIT_SECONDS = 3.0
# With the call's own 30 s, under the 60 s after which many clients give a call up.
DAEMON_WAIT_SECONDS = 25.0
MAX_NAMED_HOLDERS = 8
_MAX_LABEL_BYTES = 200


class Slots:
    """One server's slots. `free_one` asks the daemon to have a slot given up, within so many seconds.

    `signal` tells of each change of `held`. A team's server is `discreet`: it neither says what it holds a
    slot for, nor passes on what others say.
    """

    def __init__(
        self, limit: int, free_one: Callable[[float], Awaitable[bool]], signal: Signal, discreet: bool = False
    ) -> None:
        self._discreet = discreet
        self.held = 0
        self._limit = limit
        self._free_one = free_one
        self._signal = signal

    @asynccontextmanager
    async def take(self, holder: str) -> AsyncIterator[None]:
        """Hold a slot for the length of the block. Those who are refused are told `holder`."""
        slot = _bind_free_slot(self._limit) or await self._wait_and_say_so()
        self.held += 1
        self._signal.notify()
        try:
            with slot:
                async with task_group() as tasks:
                    tasks.start_soon(_tell_callers, slot, "a team" if self._discreet else holder)
                    yield
        finally:
            self.held -= 1
            self._signal.notify()

    async def _wait_and_say_so(self) -> socket.socket:
        # The call may be cancelled while the end of its wait is told.
        with ExitStack() as unless_returned:
            async with waiting_for("a free browser slot"):
                slot = unless_returned.enter_context(await self._wait_for_slot())
            unless_returned.pop_all()
        return slot

    async def _wait_for_slot(self) -> socket.socket:
        began = anyio.current_time()
        give_up = began + WAIT_SECONDS
        while not (slot := _bind_free_slot(self._limit)):
            left = began + DAEMON_WAIT_SECONDS - anyio.current_time()
            if left > 0 and await self._free_one(left):
                give_up = anyio.current_time() + WAIT_SECONDS  # another may get there first
            elif anyio.current_time() < give_up:
                await anyio.sleep(0.1)
            else:
                holders = "this or other workspaces" if self._discreet else await describe_holders()
                raise HarnessError(
                    f"No browser slot is free: this host runs at most {self._limit} at a time. Held by "
                    f"{holders}. Close one with browser_close and try again, or have a "
                    "person raise browser.max_running in control.toml and restart this server."
                )
        return slot


def taken_slots() -> list[int]:
    sockets = Path("/proc/net/unix").read_bytes()
    return sorted({int(number) for number in re.findall(rf" @{NAME}(\d{{1,4}})\n".encode(), sockets)})


async def describe_holders() -> str:
    taken = taken_slots()
    named = [await _describe_holder(number) for number in taken[:MAX_NAMED_HOLDERS]]
    if len(taken) > len(named):
        named.append(f"{len(taken) - len(named)} more")
    return "; ".join(named) or "nobody now"


def _new_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)


def _bind_free_slot(limit: int) -> socket.socket | None:
    # A server with a higher limit may hold slots past ours, and those count too.
    if len(taken_slots()) >= limit:
        return None
    for number in range(limit):
        slot = _new_socket()
        try:
            slot.bind(f"\0{NAME}{number}")
        except OSError as error:
            slot.close()
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            slot.listen()
            return slot
    return None


async def _tell_callers(slot: socket.socket, holder: str) -> None:
    while True:
        await anyio.wait_readable(slot)
        with suppress(OSError), slot.accept()[0] as caller:
            caller.send(holder.encode(errors="replace")[:_MAX_LABEL_BYTES], socket.MSG_DONTWAIT)


async def _describe_holder(number: int) -> str:
    label = b""
    with _new_socket() as line:
        try:
            line.connect(f"\0{NAME}{number}")
        except OSError:
            return "a process that does not answer"
        pid, uid = peer_of(line)
        with anyio.move_on_after(0.5), suppress(OSError):
            await anyio.wait_readable(line)
            label = line.recv(_MAX_LABEL_BYTES)
    process = f"pid {pid}" if pid else "a process in another container"
    detail = f" ({one_line(label.decode(errors='replace'))})" if label else ""
    return f"{process} of user {_user_name(uid)}{detail}"


def _user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
