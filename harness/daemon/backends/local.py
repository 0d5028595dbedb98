"""A workspace whose servers are child processes of the daemon, with a folder of its state folder."""

import asyncio
import logging
import os
import shutil
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from harness.calls.saving import new_download, require_quota
from harness.common.errors import BadFile
from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.daemon.announcement import TOKEN_VARIABLE
from harness.daemon.backends import downloads
from harness.daemon.backends.interface import BROWSER, FileContent, Kind, ServerProcess, Stored, StoredFile
from harness.paths import installed_program
from harness.policy.control_file import ControlFile
from harness.policy.settings import DOWNLOADS_FOLDER, Settings
from harness.process.scratch import in_use
from harness.process.spawn import Child, spawn
from harness.protocol.tabs_file import read_tabs, tabs_set_aside

log = logging.getLogger(__name__)

GRACE_SECONDS = 10
MAX_ANSWER_BYTES = 64 * 1024 * 1024
_PASSED_ON = ("HOME", "PATH", "TMPDIR", "TZ", "LANG", "DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_FILE")


class LocalBackend:
    """`flags` go to each server. `control` has the settings of the workspace's team, if it has one."""

    def __init__(self, folder: Path, flags: Sequence[str] = (), control: ControlFile | None = None) -> None:
        self._control = control or ControlFile(None)
        self._arriving: list[int] = []
        self._folder = folder
        self._flags = flags

    async def prepare(self, kind: Kind) -> None:
        pass

    @asynccontextmanager
    async def start(self, kind: Kind) -> AsyncIterator[ServerProcess]:
        program = str(installed_program(kind.program))
        argv = [program, "serve", f"--workspace-folder={self._folder}", "--supervised", *self._flags]
        environment = server_environment(self._control if kind is BROWSER else None)
        withheld = self._control.withheld_variables()
        async with (
            _socket_pair() as (reader, writer, wire),
            _socket_pair() as (messages, _, stderr),
            spawn(
                kind.program,
                argv,
                env={name: value for name, value in environment.items() if name not in withheld},
                fds={0: wire.fileno(), 1: wire.fileno(), 2: stderr.fileno()},
                grace=GRACE_SECONDS,
            ) as child,
            task_group() as tasks,
        ):
            wire.close()
            stderr.close()
            process = _LocalServer(child, reader, writer)
            tasks.start_soon(process.log_messages, messages)
            yield process

    def stored(self) -> Stored:
        problems = [
            f"A damaged file was set aside as {path}. Delete it to clear this message."
            for path in tabs_set_aside(self._folder)
        ]
        try:
            profiles = read_tabs(self._folder).profiles
        except BadFile as error:
            return Stored({}, [*problems, f"{error} The next browser call will set this damaged file aside."])
        return Stored(profiles, problems)

    def runs_something(self) -> bool:
        return any(map(in_use, self._folder.glob("run/*")))

    async def list_files(self) -> list[StoredFile]:
        return await anyio.to_thread.run_sync(downloads.list_files, self._folder / DOWNLOADS_FOLDER)

    @asynccontextmanager
    async def open_file(self, name: str) -> AsyncIterator[FileContent]:
        with downloads.open_file(self._folder / DOWNLOADS_FOLDER, name) as content:
            yield content

    async def add_file(self, name: str, content: FileContent) -> str:
        settings = Settings(self._control.current(), self._control.path, None, self._folder)
        self._arriving.append(content.size)
        try:
            # Those on their way have no names yet, so the folder does not show them.
            require_quota(settings, name, self._arriving)
            async with new_download(settings, name, content.size) as draft:
                async for chunk in content.chunks:
                    await anyio.to_thread.run_sync(draft.write, chunk)
        finally:
            self._arriving.remove(content.size)
        return str(settings.downloads / name)

    async def delete(self) -> None:
        await anyio.to_thread.run_sync(shutil.rmtree, self._folder)


class _LocalServer:
    def __init__(self, child: Child, lines: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.lines = lines
        self._child = child
        self._writer = writer
        self._last_message = ""

    @property
    def running(self) -> bool:
        return self._child.running

    async def send(self, line: str) -> None:
        self._writer.write(f"{line}\n".encode())
        await self._writer.drain()

    async def ending(self) -> str:
        with anyio.move_on_after(1):  # its socket closes a moment before the process has ended
            await self._child.wait()
        return self._child.ending()

    def last_message(self) -> str:
        return self._last_message

    def kill(self, reason: str) -> None:
        self._child.kill(reason)

    async def log_messages(self, messages: asyncio.StreamReader) -> None:
        async for line in messages:
            self._last_message = one_line(line.decode(errors="replace"), 1000)
            log.warning("[%d] %s", self._child.pid, self._last_message)


def server_environment(control: ControlFile | None = None) -> dict[str, str]:
    """A secret's command gets all of ours: only its password manager knows which variables it needs."""
    secrets = control.last_good().secrets.values() if control else ()
    wanted = os.environ if any(each.command for each in secrets) else {*_PASSED_ON, *(s.env for s in secrets)}
    return {
        name: value
        for name, value in os.environ.items()
        if (name in wanted or name.startswith(("XDG_", "PMCP_"))) and name != TOKEN_VARIABLE
    }


@asynccontextmanager
async def _socket_pair() -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter, socket.socket]]:
    """Our end, and the child's."""
    ours, theirs = socket.socketpair()
    with theirs:
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=MAX_ANSWER_BYTES)
        try:
            yield reader, writer, theirs
        finally:
            writer.transport.abort()
