"""A server's end of its connection to the daemon."""

from collections.abc import AsyncIterable, Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import anyio
from anyio.abc import TaskGroup

from harness.calls.deadline import call_deadline, deadline_paused
from harness.calls.intent import Intent
from harness.calls.outcome import Decision
from harness.calls.path import CallPath, Session
from harness.calls.redaction import Aim, CallRecord
from harness.calls.supervisor import Refusals, Supervisor
from harness.calls.tool import DEFAULT_DEADLINE_SECONDS, Tool
from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost, Send
from harness.protocol import messages
from harness.protocol.connection import Connection

# A page that changes its title all the time must not keep the daemon busy.
_REST_SECONDS = 0.05


class Remote(Protocol):
    """What the daemon and its console do with a session, apart from calls. `messages` describes each."""

    def state(self) -> messages.ServerState: ...
    async def wait_for_change(self, known: messages.ServerState) -> None: ...
    async def wake(self, request: messages.Wake) -> None: ...
    async def next_frame(self, request: messages.NextFrame) -> messages.Frame: ...
    async def begin_take_over(self) -> None: ...
    async def take_input(self, request: messages.PersonsInput) -> None: ...
    async def end_take_over(self) -> list[str]: ...
    def mark_unseen(self, request: messages.MarkUnseen) -> None: ...
    async def has_unsaved_work(self) -> bool: ...


class DaemonLink[S: Session](Supervisor):
    def __init__(
        self, send: Send, tools: Sequence[Tool[S]], make_remote: Callable[[S], Remote], tasks: TaskGroup
    ) -> None:
        super().__init__()
        self._connection = Connection(lambda line: send(f"{line}\n"), self._handle)
        self._tools = tools
        self._make_remote = make_remote
        self._tasks = tasks
        self._remote: Remote | None = None
        self._published: messages.ServerState | None = None

    async def serve(self, path: CallPath[S], lines: AsyncIterable[str]) -> None:
        self._path = path
        await self._connection.peer.run(lines)

    async def confirm(self, intent: Intent) -> Decision:
        return await self._connection.ask(messages.Confirm(intent))

    async def record(self, record: CallRecord) -> None:
        await self._connection.tell(messages.Record(record))

    async def record_aim(self, aim: Aim) -> None:
        await self._connection.tell(messages.RecordAim(aim))

    async def record_refusals(self, refusals: Refusals) -> None:
        with suppress(ConnectionLost):
            await self._connection.tell(messages.RecordRefusals(refusals))

    async def free_browser_slot(self, seconds: float) -> bool:
        with deadline_paused():
            return await self._connection.ask(messages.FreeBrowserSlot(seconds))

    async def take_desktop_slot(self) -> None:
        await self._connection.ask(messages.TakeDesktopSlot())

    async def start_desktop(self, *, restoring: bool) -> None:
        await self._connection.ask(messages.StartDesktop(restoring))

    async def _handle(self, message: messages.Message[Any]) -> object:
        match message:
            case messages.Hello():
                await self._greet(message)
            case messages.ListTools():
                return [tool.listing for tool in self._tools]
            case messages.RunCall():
                with suppress(HarnessError):  # the call's reply gives the cause
                    await self._open_remote()
                outcome = await self._path.call(message.call)
                await self._publish()  # the daemon knows whatever the agent is told of
                return outcome
            case messages.CheckCall():
                return self._path.check(message.call)
            case messages.NextFrame():
                return await (await self._open_remote()).next_frame(message)
            case messages.Wake() | messages.PersonsInput():
                await self._serve_person(message)
            case messages.BeginTakeOver() if self._remote:
                await self._remote.begin_take_over()
            case messages.EndTakeOver():
                changes = await self._remote.end_take_over() if self._remote else []
                await self._publish()
                return changes
            case messages.MarkUnseen() if self._remote:
                self._remote.mark_unseen(message)
            case messages.HasUnsavedWork():
                return bool(self._remote and await self._remote.has_unsaved_work())
        return None

    async def _greet(self, hello: messages.Hello) -> None:
        if hello.version != messages.VERSION:
            raise HarnessError("The installed version has changed. Run `harness daemon restart`.")
        self.can_ask, self.keeps_tabs = hello.can_ask, hello.keeps_tabs
        self.stopped_because, self.replaces_one_in_use = hello.stopped_because, hello.replaces_one_in_use
        if hello.keeps_secrets:
            self.ask_for_secret = lambda name: self._connection.ask(messages.LookUpSecret(name))

    async def _serve_person(self, message: messages.Wake | messages.PersonsInput) -> None:
        remote = await self._open_remote()
        seconds = DEFAULT_DEADLINE_SECONDS if isinstance(message, messages.Wake) else messages.INPUT_SECONDS
        with call_deadline(seconds):
            await (remote.wake(message) if isinstance(message, messages.Wake) else remote.take_input(message))
            await self._publish()
            return
        raise HarnessError(f"That did not finish within {seconds:g} s.")

    async def _open_remote(self) -> Remote:
        session = await self._path.open_session()
        if not self._remote:
            self._remote = self._make_remote(session)
            self._tasks.start_soon(self._publish_changes, self._remote)
        return self._remote

    async def _publish_changes(self, remote: Remote) -> None:
        with suppress(ConnectionLost):
            while True:
                await self._publish()
                await anyio.sleep(_REST_SECONDS)
                await remote.wait_for_change(self._published or remote.state())

    async def _publish(self) -> None:
        if self._remote and (state := self._remote.state()) != self._published:
            self._published = state
            with anyio.CancelScope(shield=True):
                await self._connection.tell(state)
