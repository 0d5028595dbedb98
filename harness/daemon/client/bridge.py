"""`harness stdio`: MCP on standard input and output, served by a daemon or else by two servers of our own."""

import logging
import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

import anyio
import mcp_types as types
from anyio.abc import TaskGroup
from mcp.shared.exceptions import MCPError

from harness.calls.intent import Client
from harness.calls.outcome import Outcome, Status
from harness.calls.shipped_tools import shipped_tools
from harness.calls.tool import ToolListing
from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost
from harness.common.stdio import StandardStreams
from harness.common.tasks import task_group
from harness.daemon.activity import Activity
from harness.daemon.address import Address, Unreachable, local_address, remote_address
from harness.daemon.announcement import daemon_runs, is_on_demand, read_announcement
from harness.daemon.backends.interface import KINDS
from harness.daemon.client.connection import LOST, connected
from harness.daemon.control import find
from harness.daemon.failures import explain
from harness.daemon.gateway import INSTRUCTIONS, Gateway
from harness.daemon.options import Options
from harness.daemon.workspaces.registry import Workspaces, open_workspaces
from harness.mcp.client import McpClient
from harness.mcp.server import UNNAMED_CLIENT, client_name, serve_messages, tool_server
from harness.policy.config import RemoteConfig
from harness.policy.control_file import ControlFile
from harness.policy.permissions import Permissions
from harness.process.restart import Restartable

log = logging.getLogger(__name__)

_CLIENT_ID = secrets.token_hex(8)
RECONNECT_SECONDS = 10
_NOT_IN_FORCE = (
    "A daemon serves this connection, under its own permissions and approval. Those given to `harness stdio` "
    "are not in force."
)


class Bridge:
    """It keeps to the service that it finds first: another has other tabs, and maybe wider permissions."""

    def __init__(
        self,
        name: str | None,
        has_flags: bool,
        control: ControlFile,
        own: Workspaces,
        gateway: Gateway,
        tasks: TaskGroup,
    ) -> None:
        self._name = name
        self._has_flags = has_flags
        self._control = control
        self._own = own
        self._gateway = gateway
        self._client_name = UNNAMED_CLIENT
        self._notices: tuple[str, ...] = ()
        self._warned: set[str] = set()
        self._choosing = anyio.Lock(fast_acquire=True)
        self._remote: RemoteConfig | None = None
        self._serves_itself = self._was_connected = False
        self._daemon = Restartable(tasks, self._connect, lambda client: client.connected)

    async def list_tools(self, client: str) -> list[ToolListing]:
        self._client_name = client
        try:
            if daemon := await self._daemon_client():
                return _with_hints(await daemon.list_tools())
        except (HarnessError, ConnectionLost) as error:
            # Our own list, then, so that the agent has calls to make, which tell it the cause.
            log.error("%s", error)
        try:
            caller = Client(_CLIENT_ID, client)
            return await self._gateway.list_tools(self._own.pick_for(caller, self._name))
        except (HarnessError, OSError) as error:
            raise MCPError(types.INTERNAL_ERROR, explain(error)) from None

    async def call(self, client: str, tool: str, arguments: Mapping[str, Any]) -> Outcome:
        self._client_name = client
        try:
            if daemon := await self._daemon_client():
                outcome = await daemon.call(tool, arguments)
                notices, self._notices = self._notices, ()
                return replace(outcome, notices=notices)
            caller = Client(_CLIENT_ID, client)
            return await self._gateway.call(self._own.pick_for(caller, self._name), caller, tool, arguments)
        except (HarnessError, OSError) as error:
            return Outcome(explain(error), status=Status.REFUSED)
        except ConnectionLost:
            return Outcome(LOST, status=Status.FAILED)

    async def _daemon_client(self) -> McpClient | None:
        """None where our own servers are the service."""
        deadline = anyio.current_time() + RECONNECT_SECONDS * self._was_connected
        async with self._choosing:
            remote = self._remote = self._remote or await self._choose_service()
            while not self._serves_itself:
                try:
                    return await self._ensure_connection()
                except Unreachable as error:
                    starting = not remote.url and daemon_runs()
                    if anyio.current_time() >= deadline + starting * RECONNECT_SECONDS:
                        advice = (
                            "Check control.url in control.toml"
                            if remote.url
                            else "Run `harness daemon start`"
                        )
                        raise HarnessError(
                            f"{error} This call was not run. {advice}, then call again."
                        ) from None
                    await anyio.sleep(0.1)
        return None

    async def _choose_service(self) -> RemoteConfig:
        config = self._control.current()
        if not config.control.url:
            # An agent must not lose its --approved because some shell command happened to start a daemon.
            daemon = await anyio.to_thread.run_sync(find)
            self._serves_itself = not daemon or (self._has_flags and is_on_demand())
        restricts = config.control.url and config.permissions != Permissions()
        if not self._serves_itself and (restricts or self._has_flags):
            self._warn_once(_NOT_IN_FORCE)
        return config.control

    async def _ensure_connection(self) -> McpClient:
        with anyio.move_on_after(RECONNECT_SECONDS):
            client = await self._daemon.ensure()
            self._was_connected = True
            return client
        raise Unreachable(f"The daemon at {self._address().shown} does not answer.")

    def _connect(self) -> AbstractAsyncContextManager[McpClient]:
        return connected(self._address(), self._client_name)

    def _address(self) -> Address:
        if self._remote and self._remote.url:
            address, warning = remote_address(self._remote, self._control.path, self._name, _CLIENT_ID)
            if warning:
                self._warn_once(warning)
            return address
        if daemon := read_announcement():
            return local_address(daemon, self._name, _CLIENT_ID)
        raise Unreachable("The daemon has stopped.")

    def _warn_once(self, warning: str) -> None:
        """A person seldom sees our standard error, so the agent is told too."""
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("%s", warning)
            self._notices += (warning,)


def _with_hints(tools: list[ToolListing]) -> list[ToolListing]:
    """A daemon of an earlier release says only which tools are read-only. Our own list has the rest."""
    if any(tool.hints.title for tool in tools):
        return tools
    hints = {tool.name: tool.hints for kind in KINDS for tool in shipped_tools(kind.tool_set)}
    return [replace(tool, hints=hints.get(tool.name, tool.hints)) for tool in tools]


def run_bridge(workspace: str | None, options: Options) -> None:
    logging.basicConfig(level=logging.WARNING, format="harness: %(message)s")
    streams = StandardStreams()
    anyio.run(streams.until_signal, _serve, workspace, options, streams)


async def _serve(workspace: str | None, options: Options, streams: StandardStreams) -> None:
    control = ControlFile(options.config_file)
    activity = Activity(control)
    for warning in control.last_good().permissions.warnings():
        log.warning("%s", warning)
    async with open_workspaces(activity, control, None, options.server_flags()) as own, task_group() as tasks:
        bridge = Bridge(workspace, bool(options.given()), control, own, Gateway(activity), tasks)
        server = tool_server(
            "harness",
            INSTRUCTIONS,
            lambda context: bridge.list_tools(client_name(context)),
            lambda context, *call: bridge.call(client_name(context), *call),
        )
        await serve_messages(server, streams.messages(), streams.write)
