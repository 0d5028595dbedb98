"""A browser server that has done its imports, and waits to be told which workspace it serves."""

import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from harness.common.tasks import Held, Signal, hold
from harness.daemon.backends.interface import ServerProcess
from harness.policy.control_file import ControlFile

log = logging.getLogger(__name__)

# The browser that is starting has the processors first.
REST_SECONDS = 2


@dataclass(frozen=True)
class Command:
    """All that a server is started with but its folder. A spare one is given only for an equal command.

    So it has had the same team, approval and environment all its life.
    """

    program: str
    flags: tuple[str, ...]
    environment: dict[str, str] = field(repr=False)


type Run = Callable[[Command, str], AbstractAsyncContextManager[ServerProcess]]


class Spare:
    """There is one at most, like the newest server in use, and none while no server is in use."""

    def __init__(self, control: ControlFile, run: Run, tasks: TaskGroup) -> None:
        self._control = control
        self._run = run
        self._tasks = tasks
        self._in_use: list[Command] = []
        self._waiting: tuple[Command, Held[ServerProcess]] | None = None
        self._changed = Signal()

    @asynccontextmanager
    async def server(self, command: Command, folder: Path) -> AsyncIterator[ServerProcess]:
        """The spare one if it fits, or else a new one."""
        async with AsyncExitStack() as stack:
            process = await self._take(command, folder, stack) or await stack.enter_async_context(
                self._run(command, f"--workspace-folder={folder}")
            )
            self._in_use.append(command)
            self._changed.notify()
            try:
                yield process
            finally:
                self._in_use.remove(command)
                self._changed.notify()

    async def _take(self, command: Command, folder: Path, stack: AsyncExitStack) -> ServerProcess | None:
        if not self._waiting or self._waiting[0] != command:
            return None
        held, self._waiting = self._waiting[1], None
        self._changed.notify()
        stack.push_async_callback(_close, held)
        try:
            await held.value.send(json.dumps(str(folder)))
        except OSError:
            return None
        return held.value if held.value.running else None

    async def keep(self) -> None:
        while True:
            await self._changed.until(lambda: self._in_use and self._control.last_good().daemon.spare_server)
            await anyio.sleep(REST_SECONDS)
            if self._in_use:
                await self._keep_one(self._in_use[-1])

    async def _keep_one(self, command: Command) -> None:
        try:
            held = await hold(self._tasks, self._run(command, "--spare"))
        except OSError as error:
            log.warning("A spare %s could not be started: %s", command.program, error)
            await self._changed.next()
            return
        self._waiting = (command, held)
        await self._changed.until(lambda: not self._waiting or self._in_use[-1:] != [command])
        if self._waiting:
            self._waiting = None
            await held.close()


async def _close(held: Held[ServerProcess]) -> None:
    with anyio.CancelScope(shield=True):
        await held.close()
