"""One `pmcp-browser` or `pmcp-desktop` of a workspace: started at first use, and again after it dies."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost
from harness.common.tasks import Signal, task_group
from harness.daemon.backends.interface import Backend, Kind, ServerProcess
from harness.process.restart import Restartable
from harness.protocol.connection import Connection
from harness.protocol.messages import VERSION, Hello, Message, Ping, ServerState

START_SECONDS = 30
PULSE_SECONDS = 5
SILENCE_SECONDS = 20


@dataclass
class _Started:
    """`waiting` counts the requests that wait for it, and `asked` tells of a new one."""

    process: ServerProcess
    connection: Connection
    waiting: int = 0
    asked: Signal = field(default_factory=Signal)

    @property
    def alive(self) -> bool:
        return self.process.running and not self.connection.peer.lost.is_set()


@dataclass(frozen=True)
class Listener:
    """`handle` answers a server's messages. `on_change` follows each change of its state."""

    handle: Callable[[Message[Any]], Awaitable[object]]
    on_change: Callable[[], None]
    on_death: Callable[[str], None]


class WorkspaceServer:
    """`state` is None until a running server has sent one. Once it is `retired`, no new server is started.

    Without `in_daemon`, it serves `harness stdio` alone, and so can neither ask a person nor keep its tabs.
    One that is `in_pod` asks us for each secret's value.
    """

    def __init__(
        self,
        kind: Kind,
        backend: Backend,
        tasks: TaskGroup,
        listener: Listener,
        in_daemon: bool,
        in_pod: bool = False,
    ) -> None:
        self.kind = kind
        self.state: ServerState | None = None
        self.retired = False
        self._backend = backend
        self._listener = listener
        self._in_daemon = in_daemon
        self._in_pod = in_pod
        self._stopped_because = "the daemon was restarted"
        self._was_in_use = False
        self._server = Restartable(
            tasks,
            self._run,
            lambda started: started.alive,
            explain=lambda started: started.process.ending(),
            on_loss=self._note_death,
            wait_for_end=lambda started: started.connection.peer.lost.wait(),
        )

    @property
    def running(self) -> bool:
        return self._server.running is not None

    async def ask[Answer](self, message: Message[Answer]) -> Answer:
        """The server is started if it does not run."""
        with anyio.move_on_after(START_SECONDS + SILENCE_SECONDS) as patience:
            started = await self._server.ensure()
        if patience.cancelled_caught:
            raise HarnessError(f"{self.kind.program} did not start in time. Try again.")
        return await self._ask(started, message)

    async def ask_if_running[Answer](self, message: Message[Answer]) -> Answer:
        if not self._server.running:
            raise HarnessError("Nothing runs here.")
        return await self._ask(self._server.running, message)

    async def tell_if_running(self, message: Message[None]) -> None:
        if started := self._server.running:
            with suppress(ConnectionLost):
                await started.connection.tell(message)

    async def stop(self, because: str) -> None:
        """`because` is a clause, which the next server passes on to the agent."""
        self._stopped_because = because if self._server.current else self._stopped_because
        await self._server.stop()

    async def _ask[Answer](self, started: _Started, message: Message[Answer]) -> Answer:
        started.waiting += 1
        started.asked.notify()
        try:
            return await started.connection.ask(message)
        except ConnectionLost:
            await self._server.notice_loss()
            raise HarnessError(
                f"{self.kind.program} ended during this call, which may have taken effect in part. "
                "The next call starts it again."
            ) from None
        finally:
            started.waiting -= 1

    @asynccontextmanager
    async def _run(self) -> AsyncIterator[_Started]:
        if self.retired:
            raise HarnessError("This workspace is being closed.")
        try:
            async with self._backend.start(self.kind) as process, task_group() as tasks:
                started = _Started(process, Connection(process.send, self._handle))
                tasks.start_soon(started.connection.peer.run, process.lines)
                await self._greet(started)
                tasks.start_soon(_end_if_frozen, started)
                yield started
        finally:
            self._set_state(None)

    async def _greet(self, started: _Started) -> None:
        try:
            with anyio.fail_after(START_SECONDS):
                await started.connection.ask(
                    Hello(
                        VERSION,
                        self._in_daemon,
                        self._in_daemon,
                        self._stopped_because,
                        self._was_in_use,
                        self._in_pod,
                    )
                )
        except (ConnectionLost, TimeoutError):
            ending = await started.process.ending()
            raise HarnessError(
                f"{ending} at its start. {started.process.last_message()} `harness doctor` checks this host."
            ) from None

    async def _handle(self, message: Message[Any]) -> object:
        if isinstance(message, ServerState):
            self._set_state(message)
            return None
        return await self._listener.handle(message)

    def _set_state(self, state: ServerState | None) -> None:
        self.state = state
        self._was_in_use |= bool(state and state.running)
        self._listener.on_change()

    def _note_death(self, _started: _Started, ending: str) -> None:
        self._stopped_because = "its server ended"
        self._listener.on_death(ending)


async def _end_if_frozen(started: _Started) -> None:
    """A server keeps the deadlines of its own calls, unless it is frozen."""
    with suppress(ConnectionLost):
        while True:
            await started.asked.until(lambda: started.waiting)
            await anyio.sleep(PULSE_SECONDS)
            with anyio.move_on_after(SILENCE_SECONDS) as silence:
                await started.connection.ask(Ping())
            if silence.cancelled_caught:
                started.process.kill(f"it did not answer for {SILENCE_SECONDS} s")
