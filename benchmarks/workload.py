"""What the soak and the fault run work on: both servers over MCP, and the shell client through a daemon."""

import json
import math
import os
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import psutil

from benchmarks.jobs import BROWSER_JOBS, DESKTOP_JOBS, Shop
from harness.paths import installed_program
from tests.harness.daemon.support import Daemon, daemon_in
from tests.pmcp_browser.secrets.support import PASSWORD, leaks
from tests.pmcp_desktop.support import Project
from tests.support.browsing import browsing
from tests.support.client import Agent, Answer
from tests.support.lab import Lab, sealed_lab
from tests.support.processes import alive, eventually, marked_processes

SECRETS = (
    'secrets.shop = {file = "shop", origins = ["http://account.mcp.test", "http://account.shell.test"]}\n'
)


class Shell(Agent):
    """Each call is a command, run in the lab. So is a daemon that it starts."""

    def __init__(self, daemon: Daemon, folder: Path):
        self.daemon, self.folder = daemon, folder

    @property
    def process(self):
        return self.daemon.process

    async def call(self, tool, /, **arguments):
        flags = [
            f"--{key}={each if isinstance(each, str) else json.dumps(each)}"
            for key, each in arguments.items()
        ]
        command = [*self.daemon.prefix, installed_program("harness"), *tool.split("_", 1), *flags]
        environment = os.environ | {"PMCP_HOME": str(self.daemon.home)}
        result = await anyio.run_process(command, cwd=self.folder, env=environment, check=False)
        text = (result.stdout + result.stderr).decode().removesuffix("\n")
        assert result.returncode in (0, 1) and "Traceback" not in text, f"{tool} {arguments}: {text}"
        return Answer(text, [], bool(result.returncode))


class CallFailed(Exception):
    """An error reply, which claims nothing."""


@dataclass
class Worker:
    """An agent with its jobs. `replies` are its latest job's, `seconds` each one's best time."""

    name: str
    agent: Agent
    jobs: tuple
    shop: Shop | None
    project: Project
    calls: int = 0
    longest_call: float = 0
    replies: list = field(default_factory=list)
    seconds: dict = field(default_factory=dict)

    async def run(self, job, word):
        self.replies.clear()
        if self.shop:
            self.shop.forget_requests()
        start = time.monotonic()
        await job(self, word)
        self.seconds[job] = min(time.monotonic() - start, self.seconds.get(job, math.inf))

    async def call(self, tool, /, **arguments):
        start = time.monotonic()
        answer = await self.agent.call(tool, **arguments)
        self.calls += 1
        self.longest_call = max(self.longest_call, time.monotonic() - start)
        self.replies.append(answer.text)
        if "unexpectedly" in answer.text or leaks(answer.text):
            raise RuntimeError(f"{tool} {arguments} crashed, or gave a secret away: {answer.text}")
        return answer

    async def do(self, tool, /, **arguments):
        if (answer := await self.call(tool, **arguments)).is_error:
            raise CallFailed(f"{tool} {arguments}: {answer.text}")
        return answer.text

    def family(self):
        """The server or the daemon, then its descendants. A daemon that is starting has no file yet."""
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            root = self.agent.process
            return [root, *sorted(filter(alive, root.children(recursive=True)), key=lambda each: each.pid)]
        return []


@dataclass
class Bench:
    """`seen` has every process that was ever noted, and `left` those that outlived the run."""

    lab: Lab
    folder: Path
    workers: list
    seen: set = field(default_factory=set)
    left: list = field(default_factory=list)

    @property
    def calls(self):
        return sum(each.calls for each in self.workers)

    def note_processes(self):
        """Gives those that are owned now."""
        owned = {process for worker in self.workers for process in worker.family()}
        self.seen |= owned
        return owned

    async def orphans(self):
        """Processes that run on with no server or daemon above them. One that is ending gets a moment."""

        def found():
            marked = {each for home in self.folder.glob("*/home") for each in marked_processes(home)}
            return list(filter(alive, (self.seen | marked) - self.note_processes()))

        with suppress(AssertionError):
            await eventually(lambda: not found(), "the orphans' end", timeout=10)
        return found()


def _project_in(folder):
    """With a PMCP_HOME of its own, which holds the secret."""
    (folder / "home").mkdir(mode=0o700, parents=True)
    (folder / "home/shop").write_text(PASSWORD)
    return Project(folder, folder / "home")


@asynccontextmanager
async def running_bench():
    with sealed_lab() as lab, tempfile.TemporaryDirectory() as folder:
        direct, shared = _project_in(Path(folder, "mcp")), _project_in(Path(folder, "shell"))
        shared.approve()
        with daemon_in(shared.home, lab.prefix) as daemon:
            daemon.write_control(f"daemon.port = 0\n{SECRETS}")
            shell = Shell(daemon.start(), shared.folder)
            async with browsing(lab, direct.home, config=SECRETS) as browser, direct.serve() as desktop:
                workers = [
                    Worker("browser", browser, BROWSER_JOBS, Shop(lab, "mcp.test"), direct),
                    Worker("desktop", desktop, DESKTOP_JOBS, None, direct),
                    Worker("daemon", shell, BROWSER_JOBS + DESKTOP_JOBS, Shop(lab, "shell.test"), shared),
                ]
                yield (bench := Bench(lab, Path(folder), workers))
                bench.note_processes()
        bench.workers = []
        bench.left = await bench.orphans()
