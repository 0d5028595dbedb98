"""One flow's servers, with a state folder that no other has used."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.activity.log import ActivityLog
from harness.calls.intent import Call, Client, Replay
from harness.calls.outcome import Outcome, Status
from harness.calls.path import Complaint
from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.daemon.backends.interface import DESKTOP, KINDS, kind_of
from harness.daemon.backends.local import LocalBackend
from harness.daemon.failures import explain
from harness.daemon.workspaces.server import Listener, WorkspaceServer
from harness.paths import state_folder
from harness.policy.control_file import ControlFile
from harness.process.scratch import scratch_folder
from harness.protocol import messages

CLIENT = Client("replay", "harness replay")


@dataclass(frozen=True)
class Setup:
    """`flags` go to each server."""

    control: ControlFile
    flags: list[str]
    log: ActivityLog


class Servers:
    """Each starts at its first use."""

    def __init__(self, setup: Setup, folder: Path, tasks: TaskGroup) -> None:
        self.downloads = folder / "downloads"
        self._log = setup.log
        backend = LocalBackend(folder, [*setup.flags, f"--audit-folder={state_folder()}"], setup.control)
        listener = Listener(self._handle, lambda: None, lambda _: None)
        self._servers = {kind: WorkspaceServer(kind, backend, tasks, listener, False) for kind in KINDS}

    async def check(self, tool: str, arguments: Mapping[str, Any]) -> Complaint | None:
        return await self._server_of(tool).ask(messages.CheckCall(Call(CLIENT, tool, arguments)))

    async def call(self, tool: str, arguments: Mapping[str, Any], replay: Replay | None = None) -> Outcome:
        with self._log.call(Call(CLIENT, tool, arguments, replay=replay)) as logged:
            try:
                return await self._server_of(tool).ask(messages.RunCall(logged.call))
            except (HarnessError, OSError) as error:
                outcome = Outcome(explain(error), status=Status.FAILED)
                logged.complete_without_server(outcome)
                return outcome

    async def stop(self) -> None:
        for server in self._servers.values():  # the browser first, as a headed one dies with its desktop
            await server.stop("its flow has ended")

    def _server_of(self, tool: str) -> WorkspaceServer:
        return self._servers[kind_of(tool.partition("_")[0])]

    async def _handle(self, message: messages.Message[Any]) -> object:
        match message:
            case messages.Record(record=record) if logged := self._log.calls.get(record.call_id):
                logged.complete(record)
            case messages.RecordAim(aim=aim) if logged := self._log.calls.get(aim.call_id):
                logged.aim(aim)
            case messages.RecordRefusals(refusals=refusals):
                self._log.refused(refusals)
            case messages.FreeBrowserSlot():
                return False
            case messages.StartDesktop():
                await self._servers[DESKTOP].ask(messages.Wake())
        return None


@asynccontextmanager
async def fresh_servers(setup: Setup) -> AsyncIterator[Servers]:
    with scratch_folder(state_folder(), "replay") as folder:
        async with task_group() as tasks:
            servers = Servers(setup, folder, tasks)
            try:
                yield servers
            finally:
                with anyio.CancelScope(shield=True):
                    await servers.stop()
