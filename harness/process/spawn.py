"""Child processes that never outlive the block that started them, nor a killed server."""

import marshal
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil

from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.process.launcher import syscall
from harness.process.memory.cap import Allowance, new_allowance

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
KEPT_OUTPUT_BYTES = 8192
LAUNCHER = Path(__file__).with_name("launcher.py")
# Files in a tmpfs count toward no process, so by size alone the kernel would kill Xvfb for an app's.
EXPENDABLE_OOM_SCORE = 900
_SYS_PIDFD_OPEN = 434


def open_pidfd(pid: int) -> int:
    """A descriptor that turns readable when `pid` ends. Portable builds of Python lack `os.pidfd_open`."""
    return syscall(f"process {pid}", _SYS_PIDFD_OPEN, pid, 0)


@dataclass(frozen=True)
class Demotion:
    """How a child of root becomes `uid`, and which paths it must still reach: see `launcher.stage`."""

    uid: int
    stage: Sequence[tuple[str, bool, bool]] = ()


class Child:
    """A running process."""

    def __init__(self, name: str, process: subprocess.Popen[bytes], allowance: Allowance) -> None:
        self.name = name
        self.pid = process.pid
        self._kill_reason: str | None = None
        self._allowance = allowance
        self._process = process
        self._pidfd = open_pidfd(process.pid)
        self._ended = anyio.Event()
        self._output = b""

    @property
    def kill_reason(self) -> str | None:
        """Why the memory cap or a caller of `kill` ended it, for the agent to hear."""
        return self._allowance.verdict() or self._kill_reason

    @property
    def status(self) -> int | None:
        """None while it runs; then the exit status, or minus the signal's number."""
        if self._process.returncode is not None:
            return self._process.returncode
        # Not reaped here: until the block ends, its pid and process group must stay ours to signal.
        result = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if result is None:
            return None
        return result.si_status if result.si_code == os.CLD_EXITED else -result.si_status

    @property
    def running(self) -> bool:
        return self.status is None

    def family(self) -> Iterator[psutil.Process]:
        for pid in _descendants(self.pid):
            with suppress(psutil.Error):
                yield psutil.Process(pid)

    def is_suspended(self) -> bool:
        """Whether a signal has stopped it or one of its descendants, which nothing else would show."""
        for process in self.family():
            with suppress(psutil.Error):
                if process.status() == psutil.STATUS_STOPPED:
                    return True
        return False

    async def wait(self) -> None:
        await self._ended.wait()

    def kill(self, reason: str | None = None, sig: signal.Signals = signal.SIGKILL) -> None:
        """Signal its whole process group."""
        self._kill_reason = self._kill_reason or reason
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, sig)

    def output(self) -> str:
        """The end of what it wrote to standard output and error."""
        self._read_output()
        return self._output.decode(errors="replace")

    def ending(self) -> str:
        """How it ended, as a clause: `Xvfb was killed by SIGKILL`."""
        status = self.status
        if self.kill_reason:
            return f"{self.name} was stopped: {self.kill_reason}"
        if status is None:
            return f"{self.name} stopped answering"
        if status < 0:
            return f"{self.name} was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"{self.name} exited with status {status}"

    def quote_output(self, limit: int = 600) -> str:
        """A sentence, with a leading space, that gives its last output; empty if there was none."""
        output = one_line(self.output()[-limit:], limit)
        return f" Its last output: {output}" if output else ""

    def _read_output(self) -> bool:
        """Take what is waiting. False once the pipe has closed."""
        pipe = self._process.stdout
        if pipe is None or pipe.closed:
            return False
        try:
            chunk = os.read(pipe.fileno(), 65536)
        except BlockingIOError:
            return True
        self._output = (self._output + chunk)[-KEPT_OUTPUT_BYTES:]
        return bool(chunk)

    async def _drain(self) -> None:
        while self._read_output() and self._process.stdout:
            await anyio.wait_readable(self._process.stdout)

    async def _watch(self) -> None:
        await anyio.wait_readable(self._pidfd)
        self._ended.set()

    async def _reap(self, grace: float) -> None:
        if grace and self.running:
            self.kill(sig=signal.SIGTERM)
            with anyio.move_on_after(grace):
                await anyio.wait_readable(self._pidfd)
        self.kill()
        with anyio.move_on_after(5):  # a process in uninterruptible sleep must not hold up the server
            await anyio.wait_readable(self._pidfd)
        self._allowance.stopping()
        self._process.poll()
        self._read_output()
        if self._process.stdout:
            self._process.stdout.close()
        os.close(self._pidfd)
        self._ended.set()


@asynccontextmanager
async def spawn(
    name: str,
    argv: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    fds: Mapping[int, int] | None = None,
    demotion: Demotion | None = None,
    grace: float = 0,
    expendable: bool = False,
) -> AsyncIterator[Child]:
    """Run `argv` for the length of the block, with only `env` and PATH as its environment.

    `fds` maps a number in the child (0 and 1 too) to one of our descriptors. At the end of the block it has
    `grace` seconds after SIGTERM. Call this on the main thread: the kernel kills the child when the *thread*
    that started it ends. When memory runs out, the kernel looks among `expendable` children first.
    """
    with new_allowance() as allowance:
        orders = {
            "owner": os.getpid(),
            "fds": list((fds or {}).items()),
            "uid": demotion.uid if demotion else None,
            "stage": list(demotion.stage) if demotion else [],
            "cgroup": allowance.cgroup and str(allowance.cgroup),
            "oom_score": EXPENDABLE_OOM_SCORE if expendable else None,
        }
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", LAUNCHER, marshal.dumps(orders).hex(), *argv],
            env={"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=list((fds or {}).values()),
            start_new_session=True,
        )
        assert process.stdout
        os.set_blocking(process.stdout.fileno(), False)
        child = Child(name, process, allowance)
        try:
            allowance.started(child.pid, child.kill)
            async with task_group() as tasks:
                tasks.start_soon(child._drain)
                tasks.start_soon(child._watch)
                yield child
        finally:
            with anyio.CancelScope(shield=True):
                await child._reap(grace)


def _descendants(pid: int) -> Iterator[int]:
    """`pid` first. Unlike psutil's, this search does not read every process of the host."""
    yield pid
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError), open(f"{thread}/children", "rb", buffering=0) as children:
                for child in children.read().split():
                    yield from _descendants(int(child))


def python_module(module: str) -> list[str]:
    """The command for one of our own modules. `-P` keeps a project's files from shadowing ours."""
    return [sys.executable, "-P", "-m", module]
