"""The daemon's end of the shell client's Unix socket, which only its own user can open."""

import logging
import os
import socket
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import SocketAttribute, SocketListener, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from harness.calls.intent import Client
from harness.calls.progress import UNDER_WAY, progress_to
from harness.calls.shipped_tools import shipped_tools
from harness.common.errors import BadFile, BadInput, HarnessError
from harness.common.stdio import MAX_MESSAGE_BYTES
from harness.common.tasks import task_group
from harness.daemon.activity import ConnectedClient
from harness.daemon.failures import explain
from harness.daemon.state import Daemon
from harness.daemon.workspaces import store, ties
from harness.daemon.workspaces.workspace import Workspace
from harness.paths import daemon_folder
from harness.policy.approval import nearest_project
from harness.process.identity import peer_of
from harness.shell import client as wire
from harness.shell.command import CLIENT_NAME, Command
from harness.shell.reply import Reply, progress_line

log = logging.getLogger(__name__)

# One for all commands, so that each goes on where the last one was.
SHELL = Client("shell", CLIENT_NAME)
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream, anyio.IncompleteRead)


def shell_socket() -> socket.socket:
    """The caller holds the daemon's lock. The file stays behind, and so tells that a daemon is stopping."""
    path = daemon_folder() / wire.SOCKET_NAME
    path.unlink(missing_ok=True)
    listener, folder = socket.socket(socket.AF_UNIX), os.open(path.parent, os.O_PATH)
    try:
        listener.bind(wire.socket_address(folder))
    finally:
        os.close(folder)
    path.chmod(0o600)
    listener.listen(socket.SOMAXCONN)
    return listener


class ShellService:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    async def serve(self, listener: socket.socket) -> None:
        async with await SocketListener.from_socket(listener) as accepting:
            await accepting.serve(self._serve_one)

    async def _serve_one(self, stream: SocketStream) -> None:
        try:
            async with stream:
                _, uid = peer_of(stream.extra(SocketAttribute.raw_socket))
                if uid == os.geteuid():
                    await self._converse(stream)
        except (*_GONE, TimeoutError):
            pass
        except Exception:  # the other clients are still to be served
            log.exception("A shell command failed")

    async def _converse(self, stream: SocketStream) -> None:
        incoming = BufferedByteReceiveStream(stream)
        with anyio.fail_after(wire.SILENCE_SECONDS):
            head = await incoming.receive_exactly(wire.HEAD_BYTES)
            if head[:1] != wire.COMMAND or (size := int.from_bytes(head[1:])) > MAX_MESSAGE_BYTES:
                raise anyio.EndOfStream
            folder, *line = map(os.fsdecode, (await incoming.receive_exactly(size)).split(b"\0"))
        answer, sending = b"", anyio.Lock(fast_acquire=True)

        async def tell(sentence: str = UNDER_WAY) -> None:
            """With nothing to say, it still shows that we live."""
            async with sending:
                with suppress(*_GONE):
                    await stream.send(wire.frame(wire.STDERR, progress_line(sentence).encode()))

        async def pulse() -> None:
            while True:
                await anyio.sleep(wire.PULSE_SECONDS)
                await tell()

        async with task_group() as tasks:
            tasks.start_soon(_cancel_at_hang_up, stream, tasks.cancel_scope)
            tasks.start_soon(pulse)
            with progress_to(tell):
                answer = await self._answer(Path(folder), line)
        with anyio.fail_after(wire.SILENCE_SECONDS, shield=True):
            await stream.send(answer)

    async def _answer(self, folder: Path, line: list[str]) -> bytes:
        with suppress(BadFile):  # the server refuses the call, with the cause
            if self._daemon.control.current().control.url:
                return wire.frame(wire.ELSEWHERE)
        command = None
        try:
            command = Command.read(line)
            reply = await self._run(command, folder)
        except (HarnessError, OSError) as error:
            cause = error if isinstance(error, BadInput) else HarnessError(explain(error))
            reply = Reply.of_error(cause, bool(command and command.as_json))
        parts = {wire.STDOUT: reply.stdout, wire.STDERR: reply.stderr, wire.EXIT: str(reply.status)}
        return b"".join(
            wire.frame(kind, text.encode(errors="replace")) for kind, text in parts.items() if text
        )

    async def _run(self, command: Command, folder: Path) -> Reply:
        daemon, workspace = self._daemon, self._workspace(command.workspace, folder)
        id = workspace.record.id
        daemon.activity.saw((SHELL.id, id), ConnectedClient(SHELL.name, "socket", "this user", id))
        with daemon.activity.connection(id):
            tools = shipped_tools(command.tool_set)
            outcome = await daemon.gateway.call(workspace, SHELL, *command.call(tools, folder))
        return await anyio.to_thread.run_sync(Reply.of, outcome, command.as_json)

    def _workspace(self, name: str | None, folder: Path) -> Workspace:
        project = None if self._daemon.options.approved else nearest_project(folder)
        name = None if name is None else store.checked_name(name)
        return self._daemon.workspaces.pick_for(SHELL, name, ties.SHELL_SECONDS, project)


async def _cancel_at_hang_up(stream: SocketStream, call: anyio.CancelScope) -> None:
    """Ctrl+C stops the call, and takes back its question to a person."""
    with suppress(*_GONE):
        await stream.receive()
    call.cancel()
