import asyncio
import json
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import anyio
import psutil
import pytest
from websockets.asyncio.client import connect

from harness.cli.daemon_text import status_text
from harness.paths import installed_program
from harness.version import version
from tests.harness.daemon.support import LOCAL_ONLY, daemon_in
from tests.support.lab import OWN, lab  # noqa: F401
from tests.support.processes import alive, eventually, marked_processes, wait_until


def test_of_three_that_start_at_once_one_runs_and_a_stop_leaves_nothing(daemon):
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda _: daemon.do("daemon"), range(3)))
    assert sorted("already" in text for text in said) == [False, True, True]
    wait_until(lambda: marked_processes(daemon.home) == [daemon.process], "the losers' end")
    assert daemon.announced.keys() == {"url", "token", "pid", "version"}
    for name in ("control.json", "daemon.log", "daemon/console-token"):
        assert stat.S_IMODE((daemon.home / name).stat().st_mode) == 0o600

    second = daemon.run("serve")
    assert second.returncode == 1 and f"already running (pid {daemon.process.pid}" in second.stderr
    other_flags = daemon.run("daemon", "start", "--token", "another")
    assert other_flags.returncode == 1 and "a different --token" in other_flags.stderr

    state = json.loads(daemon.do("daemon", "status", "--json"))
    assert state["version"] == version() and state["url"] == f"http://127.0.0.1:{daemon.port}/mcp"
    assert state["console"] == f"http://127.0.0.1:{daemon.port}/?token={daemon.console_token}"
    assert "in 120 min" in status_text(state) and "installed" not in status_text(state)
    assert "99.0, is newer" in status_text(state | {"installed_version": "99.0"})

    process = daemon.process
    daemon.do("daemon", "stop")
    assert not alive(process) and not (daemon.home / "control.json").exists()


def test_a_stale_announcement_is_noticed_and_its_pid_left_alone(daemon):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        stale = {"url": "http://127.0.0.1:0/mcp", "token": "old", "pid": bystander.pid, "version": "0"}
        for verb, status in (("status", 1), ("stop", 0)):
            (daemon.home / "control.json").write_text(json.dumps(stale))
            result = daemon.run("daemon", verb)
            assert result.returncode == status and "stale" in result.stdout
            assert not (daemon.home / "control.json").exists()
        assert bystander.poll() is None


def test_bad_flags_and_files_are_named(daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = daemon.run("daemon", "start", "--port", taken.getsockname()[1])
    assert busy.returncode == 1 and "in use" in busy.stderr
    empty = daemon.run("daemon", "start", "--token", "")
    assert empty.returncode == 2 and "--token" in empty.stderr
    daemon.write_control("[daemon]\nprot = 0")
    bad = daemon.run("daemon", "start")
    assert bad.returncode == 2 and "Did you mean port?" in bad.stderr


@LOCAL_ONLY
def test_in_the_foreground_the_token_is_shown_nowhere_and_sigterm_stops_it(daemon):
    command = [installed_program("harness"), "serve", "--token", "sesame-sesame"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as serving:
        wait_until((daemon.home / "control.json").exists, "control.json")
        assert daemon.announced["token"] == "sesame-sesame" and daemon.announced["pid"] == serving.pid
        assert "sesame" not in " ".join(psutil.Process(serving.pid).cmdline())
        assert daemon.request("GET", "/?token=sesame-sesame", token="")[0] == 401
        assert daemon.request("POST", "/mcp?token=sesame-sesame", "{", token="")[0] == 400
        serving.terminate()
        said = serving.communicate()[0] + (daemon.home / "daemon.log").read_text()
    assert serving.returncode == 0 and "listens on" in said
    assert "sesame" not in said and daemon.console_token not in said


@pytest.mark.anyio
async def test_a_running_call_holds_off_stop_and_restart_unless_forced(daemon):
    daemon.start("--token", "kept", "--port", "0")
    before, console_token = daemon.announced, daemon.console_token
    async with daemon.agent("work") as agent:
        waiting = asyncio.ensure_future(agent.refused("computer_wait", seconds=30))
        await daemon.until("calls", 1)
        assert "computer_wait in work" in daemon.do("daemon", "status")
        for verb in ("stop", "restart"):
            refused = daemon.run("daemon", verb)
            assert (
                refused.returncode == 1 and "computer_wait" in refused.stderr and "--force" in refused.stderr
            )
        servers = daemon.servers()
        await anyio.to_thread.run_sync(daemon.do, "daemon", "restart", "--force")
        assert "The daemon is stopping" in await waiting
    assert servers and not any(map(alive, servers))
    assert daemon.announced == before | {"pid": daemon.process.pid} and daemon.process.pid != before["pid"]
    assert daemon.console_token == console_token and "kept" not in " ".join(daemon.process.cmdline())


@pytest.mark.anyio
async def test_it_exits_when_idle_and_not_while_a_client_is_connected(daemon):
    daemon.configure(daemon={"idle_minutes": 0.05})
    process = daemon.start().process
    async with connect(daemon.url().replace("http", "ws"), proxy=None):
        await anyio.sleep(3.5)
        assert daemon.get("status")["exits_at"] is None
    await eventually(lambda: not alive(process), "the idle exit")
    assert not (daemon.home / "control.json").exists()


def test_the_usual_port_a_free_one_and_remote(lab, tmp_path):  # noqa: F811
    def status_from_outside(port, host, token):
        with lab.socket("outside") as outside:
            outside.settimeout(10)
            outside.connect((OWN, port))
            outside.sendall(f"GET /api/status?token={token} HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode())
            return int(outside.recv(100).split()[1])

    with (
        daemon_in(tmp_path / "first", lab.prefix) as first,
        daemon_in(tmp_path / "second", lab.prefix) as second,
    ):
        first.write_control("")
        second.write_control("")
        assert "not encrypted" not in first.run("daemon", "start").stderr
        assert first.announced["url"] == "http://127.0.0.1:7878/mcp"
        with pytest.raises(ConnectionRefusedError):
            status_from_outside(7878, OWN, first.console_token)

        assert "not encrypted" in second.run("daemon", "start", "--remote", "--host", "Box.test").stderr
        port, token = second.port, second.console_token
        assert port != 7878
        assert [status_from_outside(port, host, token) for host in (OWN, "box.test", "evil.test")] == [
            200,
            200,
            421,
        ]
        assert status_from_outside(port, OWN, first.console_token) == 401
