"""`/mcp` of one running daemon: who gets in, both transports, permissions and approvals."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import anyio
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests.harness.daemon.support import BOTH_BACKENDS
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio

CONFORMANCE = Path(__file__).with_name("node_modules") / ".bin" / "conformance"
ABOUT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "probe", "version": "1"}}
HELLO = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": ABOUT}
LIMIT = 4 * 1024 * 1024


def socket_to(url, **options):
    return connect(url.replace("http", "ws", 1), proxy=None, **options)


async def socket_refusal(url, **options):
    with pytest.raises(InvalidStatus) as refusal:
        await socket_to(url, **options)
    return refusal.value.response.status_code


async def pointer_of(agent):
    return re.search(r"x=\d+ y=\d+", await agent.do("computer_cursor_position"))[0]


async def test_each_token_opens_its_own_side_alone(shared):
    agents, people = shared.announced["token"], shared.console_token
    assert shared.request("POST", "/mcp", HELLO, token=agents)[0] == 200
    assert shared.request("POST", f"/mcp?token={agents}", HELLO, token="")[0] == 200
    for wrong in ("", people, agents[:-1], agents + "x", "é"):
        assert shared.request("POST", "/mcp?workspace=intruder", HELLO, token=wrong)[0] == 401
    assert "intruder" not in str(shared.get("workspaces"))

    status, page = shared.request("GET", f"/?token={people}", token="")
    script = re.search(r'src="(/assets/\w+/main.js)"', page)[1]
    assert status == 200 and shared.request("GET", script, token="")[0] == 200
    routes = [
        *(
            ("GET", path)
            for path in ("/", "/assets/x/main.js", "/api/status", "/api/settings", "/api/doctor")
        ),
        *(("POST", "/api/stop"), ("POST", "/api/approvals/1"), ("DELETE", "/api/workspaces/default")),
    ]
    for method, path in routes:
        assert [shared.request(method, path, token=wrong)[0] for wrong in ("", agents)] == [401, 401]

    origin = f"http://127.0.0.1:{shared.port}"
    assert await socket_refusal(f"{origin}/mcp?token={people}") == 401
    assert await socket_refusal(f"{origin}/api/live?token={agents}") == 401
    async with socket_to(f"{origin}/api/live?token={people}") as console:
        assert json.loads(await console.recv())["type"] == "state"


async def test_foreign_hosts_and_origins_are_refused(shared):
    def status(**headers):
        return shared.request("POST", "/mcp", HELLO, token=shared.announced["token"], **headers)[0]

    here = f"127.0.0.1:{shared.port}"
    for host in ("evil.test", f"localhost.evil.test:{shared.port}", f"evil.test@{here}", "10.0.0.1", ""):
        assert status(Host=host) == 421
    for origin in ("http://evil.test", "null", "http://localhost:5173", f"http://{here}.evil.test"):
        assert status(Origin=origin) == 403
        assert await socket_refusal(shared.url(), origin=origin) == 403
    assert status(Origin=f"http://{here}") == 200
    assert status(Host="LocalHost:9000", Origin="http://localhost:9000") == 200  # through an SSH tunnel


async def test_an_oversized_message_is_refused_before_it_is_sent(shared):
    with socket.create_connection(("127.0.0.1", shared.port), timeout=20) as connection:
        head = f"POST /mcp?token={shared.announced['token']} HTTP/1.1\r\nHost: localhost\r\n"
        connection.sendall(f"{head}Content-Length: {LIMIT + 1}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    fitting = json.dumps(HELLO).ljust(LIMIT)
    assert shared.request("POST", "/mcp", fitting, token=shared.announced["token"])[0] == 200
    async with socket_to(shared.url()) as connection:
        await connection.send(fitting)
        assert "result" in json.loads(await connection.recv())
        with pytest.raises(ConnectionClosedError):
            await connection.send(fitting + " ")
            await connection.recv()


async def test_bad_requests_get_their_cause(shared):
    status, text = shared.request("POST", "/mcp?workspace=../up", HELLO, token=shared.announced["token"])
    assert status == 400 and "cannot name a workspace" in text
    for body in ("{", "[]", '{"force": "yes"}', b"\xff"):
        status, text = shared.request("POST", "/api/stop", body)
        assert status == 400 and "body is wrong" in text


@pytest.mark.parametrize(
    "scenario",
    ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"],
)
def test_official_conformance(shared, scenario, tmp_path):
    command = [shutil.which("node"), CONFORMANCE, "server", "--url", shared.url(), "--scenario", scenario]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env={"PATH": os.environ["PATH"]}
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", result.stdout), result.stdout


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_gets_both_tool_sets_and_no_operator_tool(shared, mode):
    async with shared.agent(mode=mode) as agent:
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert {name.split("_")[0] for name in tools} == {"browser", "computer", "ask"}
        assert tools["browser_snapshot"].annotations.read_only_hint
        assert (await agent.call("computer_screenshot")).images[0].width == 1366
        assert "There is no tool" in await agent.refused("operator_start")
        assert "Did you mean computer_click?" in await agent.refused("computer_clik")
        assert "sekonds" in await agent.refused("computer_wait", sekonds=1)
    servers = shared.servers()
    async with shared.agent(f"lister-{mode}", mode) as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == list(tools)
    assert shared.servers() == servers


async def test_websocket_clients_share_a_workspace_and_are_listed(shared):
    async with socket_to(shared.url(), subprotocols=["mcp"]) as connection, shared.agent() as agent:
        assert connection.subprotocol == "mcp"
        await connection.send("not JSON")
        await connection.send(json.dumps(HELLO))
        while json.loads(await connection.recv()).get("id") != 1:
            pass
        await connection.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        move = {"name": "computer_move", "arguments": {"x": 31, "y": 41}}
        await connection.send(json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": move}))
        assert not json.loads(await connection.recv())["result"]["isError"]
        assert await pointer_of(agent) == "x=31 y=41"
        assert "probe in default, over websocket" in shared.do("daemon", "status")
    await eventually(lambda: "websocket" not in str(shared.get("status")["clients"]), "the client's going")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@BOTH_BACKENDS
async def test_a_cancelled_call_stops_in_the_server(shared, mode):
    async with shared.agent(mode=mode) as agent:
        await agent.do("computer_move", x=1, y=1)
        # While it holds the key, the server lets no other input through.
        holding = asyncio.ensure_future(agent.call("computer_key", key="shift", hold=30))
        await shared.until("calls", 1)
        holding.cancel()
        with suppress(asyncio.CancelledError):
            await holding
        await shared.until("calls", 0)
        with anyio.fail_after(20):
            await agent.do("computer_move", x=2, y=2)
    assert [each["state"] for each in shared.get("timeline")[:2]] == ["done", "cancelled"]


@BOTH_BACKENDS
async def test_a_slow_call_holds_up_nobody_and_a_dead_server_is_said_and_replaced(shared):
    async with shared.agent("doomed") as doomed, shared.agent() as other:
        await other.do("computer_move", x=5, y=6)
        before = shared.servers()
        await doomed.do("computer_wait", seconds=0)
        (server,) = set(shared.servers()) - set(before)
        waiting = asyncio.ensure_future(doomed.refused("computer_wait", seconds=30))
        await shared.until("calls", 1)
        assert await asyncio.gather(*(pointer_of(other) for _ in range(20))) == ["x=5 y=6"] * 20
        assert not waiting.done()

        server.kill()
        said = await waiting
        assert "pmcp-desktop was killed by signal 9" in said and "during this call" in said
        assert "killed" not in await doomed.do("computer_wait", seconds=0)
    assert all(map(alive, before))


@BOTH_BACKENDS
async def test_permissions_follow_the_file_and_fail_closed(shared):
    async with shared.agent() as agent:
        await agent.do("computer_move", x=7, y=7)
        shared.configure(permissions={"mode": "read-only", "allow": ["*_scroll", "*_key"], "deny": ["*_key"]})
        assert "computer_key" not in [tool.name for tool in (await agent.client.list_tools()).tools]
        assert "permissions.deny" in await agent.refused("computer_key", key="a")
        assert "read-only" in await agent.refused("computer_move", x=8, y=8)
        await agent.do("computer_scroll", dy=1)
        assert await pointer_of(agent) == "x=7 y=7"

        shared.configure(computer={"enabled": False})
        assert "computer.enabled" in await agent.refused("computer_cursor_position")
        shared.write_control("[permissions\n")
        assert "not valid TOML" in await agent.refused("computer_cursor_position")
        assert "not valid TOML" in shared.do("daemon", "status")


@BOTH_BACKENDS
async def test_a_call_runs_only_after_a_yes_in_time(shared):
    async with shared.agent() as agent:
        await agent.do("computer_move", x=1, y=1)
        shared.configure(permissions={"mode": "ask"})
        for verb, place in (("deny", "x=1 y=1"), ("allow", "x=9 y=9")):
            asking = asyncio.ensure_future(agent.call("computer_move", x=9, y=9))
            (question,) = await shared.until("approvals", 1)
            assert await pointer_of(agent) == "x=1 y=1"
            assert "Move the pointer to x=9 y=9." in shared.do("approvals")
            shared.do("approvals", verb, question["id"])
            assert (await asking).is_error == (verb == "deny")
            assert await pointer_of(agent) == place
        late = shared.run("approvals", "deny", question["id"])
        assert late.returncode == 1 and "No call waits" in late.stderr

        given_up = asyncio.ensure_future(agent.call("computer_clipboard", text="pay\u202e\x1b[2K"))
        (question,) = await shared.until("approvals", 1)
        assert question["shown"] == r'{"text": "pay\u202e\u001b[2K"}'
        given_up.cancel()
        await shared.until("approvals", 0)
        assert "pay" not in str(shared.get("timeline"))

        shared.configure(permissions={"mode": "ask"}, daemon={"approval_seconds": 0.2})
        assert "nobody answered" in await agent.refused("computer_move", x=3, y=3)
        assert await pointer_of(agent) == "x=9 y=9"
