"""A `serve` command from start to end, the same for both servers."""

import importlib
import json
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.calls.intent import Call, Client
from harness.calls.outcome import Outcome
from harness.calls.path import CallPath, Session
from harness.calls.shipped_tools import shipped_tools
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

# By then a client has had the list of tools, which it may not wait long for.
LOAD_AFTER_SECONDS = 0.5


@dataclass(frozen=True)
class ServeFlags:
    """The flags that both `serve` commands take.

    `workspace`, `supervised` and `team` are the daemon's: a state folder, its protocol in place of MCP, and
    the team whose settings and approval hold. `audit_folder` is a replay's, whose state folder does not last.
    A `spare` server of the daemon's is given its `workspace` later, as its first line of input.
    """

    approved: Path | None
    config: Path | None
    memory_max: str
    no_scope: bool
    workspace: Path | None
    supervised: bool
    team: str | None = None
    audit_folder: Path | None = None
    spare: bool = False


@dataclass(frozen=True)
class Implementation[S: Session]:
    """`open_session` must start nothing heavy. `get_ready` runs as a task in a spare server."""

    tools: Sequence[Tool[S]]
    open_session: Callable[[Settings, Supervisor], AbstractAsyncContextManager[S]]
    get_ready: Callable[[], Coroutine[Any, Any, None]] | None = None


@dataclass(frozen=True)
class ServerSpec[S: Session]:
    """`load` does the imports that `tools/list` can do without. `remote_module` has the daemon's `Remote`."""

    name: str
    tool_set: str
    instructions: str
    remote_module: str
    load: Callable[[], Implementation[S]]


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
        from harness.mcp.sdk import load_sdk

        load_sdk()
        from harness.activity.alone import OwnLog
        from harness.activity.log import ActivityLog
        from harness.mcp.server import Context, client_name, serve_messages, tool_server

    control = ControlFile(flags.config).of_team(flags.team)
    with closing(ActivityLog(control)) as activity:
        async with task_group() as tasks:

            @cache
            def path() -> CallPath[S]:
                return _call_path(spec.name, _load(spec), flags, control, OwnLog(activity), tasks)

            async def list_tools(_context: object) -> list[ToolListing]:
                config = control.last_good()
                return [tool for tool in shipped_tools(spec.tool_set) if config.offers(tool.name)]

            async def call(context: Context, tool: str, arguments: Mapping[str, Any]) -> Outcome:
                with activity.call(Call(Client("stdio", client_name(context)), tool, arguments)) as logged:
                    return await path().call(logged.call)

            server = tool_server(spec.name, spec.instructions, list_tools, call)
            client_left = anyio.Event()
            async with anyio.create_task_group() as preparing:
                preparing.start_soon(_prepare, path, client_left)
                await serve_messages(server, streams.messages(), streams.write)
                client_left.set()


async def _serve_daemon[S: Session](spec: ServerSpec[S], flags: ServeFlags, streams: StandardStreams) -> None:
    with lasting_imports():
        from harness.server.supervised import DaemonLink

        remote = importlib.import_module(spec.remote_module).Remote

    loaded, lines = _load(spec), streams.messages()
    control = ControlFile(flags.config).of_team(flags.team)
    async with task_group() as tasks:
        if flags.spare:
            if loaded.get_ready:
                tasks.start_soon(loaded.get_ready)
            control.last_good()  # which builds its validators
            if not (line := await anext(lines, None)):
                return
            flags = replace(flags, workspace=Path(json.loads(line)))
        link = DaemonLink(streams.write, loaded.tools, remote, tasks)
        await link.serve(_call_path(spec.name, loaded, flags, control, link, tasks), lines)


def _load[S: Session](spec: ServerSpec[S]) -> Implementation[S]:
    with lasting_imports():
        return spec.load()


def _call_path[S: Session](
    name: str,
    loaded: Implementation[S],
    flags: ServeFlags,
    control: ControlFile,
    supervisor: Supervisor,
    tasks: TaskGroup,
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
        return loaded.open_session(settings, supervisor)

    session = Restartable(tasks, start, alive=lambda _: True)

    async def open_session() -> S:
        try:
            return await session.ensure()
        except (HarnessError, OSError) as error:
            step = "restart the server" if type(error) is BadInput else "call again"
            raise HarnessError(f"{name} cannot work: {error}\nFix that, then {step}.") from None

    return CallPath(loaded.tools, control, open_session, supervisor)


async def _prepare[S: Session](path: Callable[[], CallPath[S]], client_left: anyio.Event) -> None:
    """While the model thinks. Even a short run clears what a killed server left, and warns of problems."""
    with anyio.move_on_after(LOAD_AFTER_SECONDS):
        await client_left.wait()
    try:
        await path().open_session()
    except HarnessError as error:
        log.error("%s", error)
    for warning in path().warnings():
        log.warning("%s", warning)
