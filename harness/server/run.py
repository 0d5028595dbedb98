"""A `serve` command from start to end, the same for both servers."""

import importlib
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.calls.intent import Call, Client
from harness.calls.outcome import Outcome
from harness.calls.path import CallPath, Session
from harness.calls.supervisor import Supervisor
from harness.calls.tool import Tool, ToolListing
from harness.common.concealment import ConcealingFormatter
from harness.common.errors import BadInput, HarnessError
from harness.common.imports import lasting_imports
from harness.common.stdio import StandardStreams
from harness.common.tasks import task_group
from harness.paths import state_folder
from harness.policy.control_file import ControlFile
from harness.policy.settings import Settings
from harness.process.memory.enforce import memory_cap
from harness.process.restart import Restartable
from harness.process.scratch import clear_abandoned

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServeFlags:
    """The flags that both `serve` commands take.

    `workspace`, `supervised` and `team` are the daemon's: a state folder, its protocol in place of MCP, and
    the team whose settings and approval hold. `audit_folder` is a replay's, whose state folder does not last.
    """

    approved: Path | None
    config: Path | None
    memory_max: str
    no_scope: bool
    workspace: Path | None
    supervised: bool
    team: str | None = None
    audit_folder: Path | None = None


@dataclass(frozen=True)
class ServerSpec[S: Session]:
    """`open_session` must start nothing heavy. `remote_module` has its `Remote`, for the daemon."""

    name: str
    instructions: str
    tools: Sequence[Tool[S]]
    remote_module: str
    open_session: Callable[[Settings, Supervisor], AbstractAsyncContextManager[S]]


def run_server[S: Session](spec: ServerSpec[S], flags: ServeFlags) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(ConcealingFormatter(f"{spec.name}: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    with memory_cap(spec.name, flags.memory_max, flags.no_scope):
        streams = StandardStreams()
        anyio.run(
            streams.until_signal, _serve_daemon if flags.supervised else _serve_mcp, spec, flags, streams
        )


async def _serve_mcp[S: Session](spec: ServerSpec[S], flags: ServeFlags, streams: StandardStreams) -> None:
    # Only now: memory is charged to the cgroup in which it was first touched.
    with lasting_imports():
        from harness.activity.alone import OwnLog
        from harness.activity.log import ActivityLog
        from harness.mcp.server import Context, client_name, serve_messages, tool_server

    control = ControlFile(flags.config).of_team(flags.team)
    with closing(ActivityLog(control)) as activity:
        async with task_group() as tasks:
            path = _call_path(spec, flags, control, OwnLog(activity), tasks)
            await _warn_of_problems(path)

            async def list_tools(_context: object) -> list[ToolListing]:
                return [tool.listing for tool in path.offered()]

            async def call(context: Context, tool: str, arguments: Mapping[str, Any]) -> Outcome:
                with activity.call(Call(Client("stdio", client_name(context)), tool, arguments)) as logged:
                    return await path.call(logged.call)

            server = tool_server(spec.name, spec.instructions, list_tools, call)
            await serve_messages(server, streams.messages(), streams.write)


async def _serve_daemon[S: Session](spec: ServerSpec[S], flags: ServeFlags, streams: StandardStreams) -> None:
    with lasting_imports():
        from harness.server.supervised import DaemonLink

        remote = importlib.import_module(spec.remote_module).Remote

    async with task_group() as tasks:
        link = DaemonLink(streams.write, spec.tools, remote, tasks)
        await link.serve(
            _call_path(spec, flags, ControlFile(flags.config).of_team(flags.team), link, tasks),
            streams.messages(),
        )


def _call_path[S: Session](
    spec: ServerSpec[S], flags: ServeFlags, control: ControlFile, supervisor: Supervisor, tasks: TaskGroup
) -> CallPath[S]:
    state = flags.workspace or state_folder()
    tasks.start_soon(supervisor.keep_flushing_refusals)

    def start() -> AbstractAsyncContextManager[S]:
        config = control.current()
        approved = control.team_approval(config.teams[flags.team]) if flags.team else flags.approved
        settings = Settings(
            config, control.path, approved, state, flags.team, flags.audit_folder, supervisor.ask_for_secret
        )
        clear_abandoned(state)
        return spec.open_session(settings, supervisor)

    session = Restartable(tasks, start, alive=lambda _: True)

    async def open_session() -> S:
        try:
            return await session.ensure()
        except (HarnessError, OSError) as error:
            step = "restart the server" if type(error) is BadInput else "call again"
            raise HarnessError(f"{spec.name} cannot work: {error}\nFix that, then {step}.") from None

    return CallPath(spec.tools, control, open_session, supervisor)


async def _warn_of_problems[S: Session](path: CallPath[S]) -> None:
    try:
        await path.open_session()
    except HarnessError as error:
        log.error("%s", error)
    for warning in path.warnings():
        log.warning("%s", warning)
