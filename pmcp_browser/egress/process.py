"""Starting the guard's process: when a browser needs it, or ahead of that in the daemon's spare server."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

import anyio

from harness.process.spawn import Child, python_module, spawn


@dataclass(frozen=True)
class GuardProcess:
    """It has no rules and no listener until it is sent them, as `proxy` describes."""

    child: Child
    channel: socket.socket
    handover: socket.socket


type StartGuard = Callable[[], AbstractAsyncContextManager[GuardProcess]]


@asynccontextmanager
async def start_guard() -> AsyncIterator[GuardProcess]:
    channel, their_channel = socket.socketpair()
    handover, their_handover = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with channel, their_channel, handover, their_handover:
        fds = {3: their_channel.fileno(), 4: their_handover.fileno()}
        async with spawn("The network guard", python_module("pmcp_browser.egress"), fds=fds) as child:
            for theirs, ours in ((their_channel, channel), (their_handover, handover)):
                theirs.close()
                ours.setblocking(False)
            yield GuardProcess(child, channel, handover)


class EarlyGuard:
    """If `keep` runs, the first browser gets a guard that has done its imports."""

    def __init__(self) -> None:
        self._waiting: GuardProcess | None = None
        self._scope = anyio.CancelScope()
        self._ended = anyio.Event()

    async def keep(self) -> None:
        try:
            with self._scope:
                async with start_guard() as self._waiting:
                    await anyio.sleep_forever()
        finally:
            self._waiting = None
            self._ended.set()

    @asynccontextmanager
    async def take_or_start(self) -> AsyncIterator[GuardProcess]:
        process, self._waiting = self._waiting, None
        if process:  # it now ends with this block, after its browser, even when the whole server is cancelled
            self._scope.shield = True
        try:
            if process and process.child.running:
                yield process
            else:
                async with start_guard() as new:
                    yield new
        finally:
            if process:
                self._scope.cancel()
                with anyio.CancelScope(shield=True):
                    await self._ended.wait()
