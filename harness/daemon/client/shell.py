"""A shell command, for the daemon at `control.url`."""

import hashlib
import socket
import sys
from dataclasses import replace
from pathlib import Path

import anyio

from harness.calls.outcome import Outcome, Status
from harness.calls.progress import progress_to
from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost
from harness.daemon.address import Address, Unreachable, remote_address
from harness.daemon.client.connection import LOST, connected
from harness.daemon.workspaces.store import checked_name
from harness.paths import state_folder
from harness.policy.config import Config, config_path
from harness.policy.permissions import Permissions
from harness.shell.command import CLIENT_NAME, Command
from harness.shell.reply import Reply, progress_line

LISTING_SECONDS = 60
_NOT_IN_FORCE = (
    "The daemon at control.url has its own permissions. Those in this control.toml are not in force."
)


def run_remotely(command: Command, folder: Path, config: Config) -> int:
    """The exit status."""
    try:
        reply = Reply.of(anyio.run(_call, command, folder, config), command.as_json)
    except HarnessError as error:
        reply = Reply.of_error(error, command.as_json)
    sys.stdout.write(reply.stdout)
    sys.stderr.write(reply.stderr)
    return reply.status


async def _call(command: Command, folder: Path, config: Config) -> Outcome:
    # The same for each of this user's commands, and another on every other machine.
    client_id = hashlib.sha256(repr((socket.gethostname(), state_folder())).encode()).hexdigest()[:16]
    workspace = None if command.workspace is None else checked_name(command.workspace)
    address, warning = remote_address(config.control, config_path(), workspace, client_id)
    try:
        outcome = await _call_at(address, command, folder)
    except Unreachable as error:
        raise HarnessError(f"{error} This was not run. Check control.url in control.toml.") from None
    warnings = (warning, _NOT_IN_FORCE * (config.permissions != Permissions()))
    return replace(outcome, notices=tuple(filter(None, warnings)))


async def _call_at(address: Address, command: Command, folder: Path) -> Outcome:
    with anyio.move_on_after(LISTING_SECONDS) as patience:
        async with connected(address, CLIENT_NAME) as daemon:
            tools = (tool for tool in await daemon.list_tools() if tool.name.startswith(command.tool_set))
            # From here on the server keeps the deadline, and the WebSocket's pings notice a dead link.
            patience.deadline = float("inf")
            call = command.call(tools, folder)
            try:
                with progress_to(_tell):
                    return await daemon.call(*call)
            except ConnectionLost:
                return Outcome(LOST, status=Status.FAILED)
    raise Unreachable(f"The daemon at {address.shown} does not answer.")


async def _tell(sentence: str) -> None:
    sys.stderr.write(progress_line(sentence))
