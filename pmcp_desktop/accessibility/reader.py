"""The process that reads AT-SPI for us. It starts when it is needed, and ends when it has been idle."""

import importlib.util
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from anyio.abc import TaskGroup, UNIXSocketStream
from anyio.streams.buffered import BufferedByteStream
from pydantic import ValidationError

from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.process.display import BUS_ADDRESS, BUS_INSIDE
from harness.process.restart import Restartable
from harness.process.sandbox import Mount, Sandbox, confine
from harness.process.spawn import Child
from pmcp_desktop.accessibility.nodes import Answer

SYSTEM_PYTHON = "/usr/bin/python3"
ANSWER_SECONDS = 16
IDLE_SECONDS = 60
MAX_ANSWER_BYTES = 32 * 1024 * 1024
_INSIDE = "/run/reader"


class Reader:
    def __init__(self, tasks: TaskGroup, bus: Path) -> None:
        self._bus = bus
        self._turn = anyio.Lock()
        self._process = Restartable(tasks, self._run, lambda started: started[0].running)
        self._used = 0.0

    async def read(self, what: str, **arguments: object) -> Answer:
        """One request to `atspi.py`."""
        async with self._turn:
            self._used = anyio.current_time()
            child, stream = await self._process.ensure()
            try:
                return await _exchange(child, stream, {"read": what, **arguments})
            except BaseException:
                await self.stop()  # its answer could otherwise be taken for the next one's
                raise

    async def stop(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._process.stop()

    @asynccontextmanager
    async def _run(self) -> AsyncIterator[tuple[Child, BufferedByteStream]]:
        pydbus = importlib.util.find_spec("pydbus")
        assert pydbus and pydbus.origin
        # As copies, since the sandbox's user may not be able to read where we are installed.
        files = {f"{_INSIDE}/pydbus/{path.name}": path for path in Path(pydbus.origin).parent.glob("*.py")}
        files[f"{_INSIDE}/atspi.py"] = Path(__file__).with_name("atspi.py")
        sandbox = Sandbox(
            mounts=[Mount(self._bus, BUS_INSIDE)],
            files={inside: path.read_bytes() for inside, path in files.items()},
            env={"AT_SPI_BUS_ADDRESS": BUS_ADDRESS},
        )
        ours, theirs = socket.socketpair()
        argv, fds = [SYSTEM_PYTHON, f"{_INSIDE}/atspi.py"], {0: theirs.fileno(), 1: theirs.fileno()}
        with ours, theirs:
            async with (
                await UNIXSocketStream.from_socket(ours) as stream,
                confine("The accessibility reader", argv, sandbox, fds=fds) as confined,
                task_group() as tasks,
            ):
                theirs.close()
                tasks.start_soon(self._end_when_idle, confined.child)
                yield confined.child, BufferedByteStream(stream)

    async def _end_when_idle(self, child: Child) -> None:
        while anyio.current_time() < self._used + IDLE_SECONDS:
            await anyio.sleep_until(self._used + IDLE_SECONDS)
        async with self._turn:
            child.kill()
            await child.wait()


async def _exchange(child: Child, stream: BufferedByteStream, request: dict[str, object]) -> Answer:
    with anyio.move_on_after(ANSWER_SECONDS):
        try:
            await stream.send(json.dumps(request).encode() + b"\n")
            return Answer.model_validate(json.loads(await stream.receive_until(b"\n", MAX_ANSWER_BYTES)))
        except (anyio.DelimiterNotFound, ValidationError):
            raise HarnessError(
                "An app gave a malformed or oversized accessibility tree. Use computer_screenshot."
            ) from None
        except (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError):
            await child.wait()
    if "No module named 'gi'" in child.output() or "bwrap: execvp" in child.output():
        raise HarnessError(
            f"{SYSTEM_PYTHON} with PyGObject (python3-gi) is not installed. `pmcp-desktop setup --plan` "
            "prints the step. Screenshots work without it."
        )
    raise HarnessError(f"{child.ending()}.{child.quote_output(300)} Try again, or use computer_screenshot.")
