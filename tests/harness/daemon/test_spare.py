"""The browser server that waits for a new workspace."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio
import pytest

from harness.common.tasks import task_group
from harness.daemon.backends import spare
from harness.daemon.backends.spare import Command, Spare
from harness.policy.control_file import ControlFile
from tests.harness.daemon.support import daemon_in, loopback_site, page
from tests.support.approvals import approve
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio

RED = Command("pmcp-browser", ("--team=red",), {"RED_PASSWORD": "r"})


@dataclass
class Server:
    command: Command
    flag: str
    running: bool = True
    ended: bool = False
    received: list[str] = field(default_factory=list)

    async def send(self, line):
        self.received.append(line)


@asynccontextmanager
async def with_a_waiting_server():
    """Beside one of RED's that is in use."""
    started = []

    @asynccontextmanager
    async def run(command, flag):
        started.append(server := Server(command, flag))
        try:
            yield server
        finally:
            server.ended = True

    async with task_group() as tasks:
        keeper = Spare(ControlFile(None), run, tasks)
        tasks.start_soon(keeper.keep)
        await anyio.wait_all_tasks_blocked()
        assert not started
        async with keeper.server(RED, Path("/first")):
            await eventually(lambda: started[1:], "a spare server")
            await anyio.wait_all_tasks_blocked()
            yield keeper, started[1]
        await eventually(lambda: all(each.ended for each in started), "the end of every server")


@pytest.mark.parametrize(
    ("command", "has_died", "is_given"),
    [
        (RED, False, True),
        (RED, True, False),
        (replace(RED, flags=("--team=blue",)), False, False),
        (replace(RED, flags=("--approved=/other", *RED.flags)), False, False),
        (replace(RED, environment={}), False, False),
    ],
)
async def test_it_is_given_only_for_the_same_flags_and_environment(command, has_died, is_given, monkeypatch):
    monkeypatch.setattr(spare, "REST_SECONDS", 0)
    async with with_a_waiting_server() as (keeper, waiting):
        waiting.running = not has_died
        async with keeper.server(command, Path("/second")) as server:
            assert (server is waiting) == is_given and server.command == command
            assert (server.flag, server.received) == (
                ("--spare", ['"/second"']) if is_given else ("--workspace-folder=/second", [])
            )
        assert server.ended


async def test_a_new_workspace_gets_the_spare_server_and_its_guard(pmcp_home, tmp_path):
    approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
    with daemon_in(pmcp_home) as daemon, loopback_site({"/": page("Shop")}) as site:
        daemon.configure(daemon={"spare_server": True})
        daemon.start("--approved", approved)
        async with daemon.agent("first") as first, daemon.agent("second") as second:
            assert not daemon.servers()
            await first.do("browser_profiles")
            (server,) = await eventually(lambda: daemon.servers("--spare"), "a spare server")
            (guard,) = await eventually(server.children, "its guard")
            assert "Shop" in await second.do("browser_navigate", url=site.url())
            await second.refused("browser_navigate", url=f"http://127.0.0.2:{site.port}/")
            guards = [each for each in server.children() if "pmcp_browser.egress" in each.cmdline()]
            assert guards == [guard]
            folders = {name: Path(daemon.workspace(name)["folder"]) for name in ("first", "second")}
            logs = {name: [*folder.glob("*.jsonl")] for name, folder in folders.items()}
            assert not logs["first"] and "127.0.0.2" in logs["second"][0].read_text()
            await second.do("browser_close")
            assert not alive(guard)
            assert "Shop" in await second.do("browser_navigate", url=site.url())
            await eventually(lambda: len(daemon.servers("--spare")) == 2, "the next spare server")
        daemon.kill()
