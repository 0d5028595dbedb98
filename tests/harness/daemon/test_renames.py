"""What a rename or a deletion does to the clients of a workspace."""

import json
from contextlib import AsyncExitStack

import pytest

from harness.daemon.workspaces import ties
from tests.harness.daemon.support import page
from tests.support.client import serve

pytestmark = pytest.mark.anyio

RENAMED, DELETED = "A person renamed your workspace", "A person deleted your workspace"


async def whereabouts(daemon, agent):
    """The id of the workspace that a call lands in, and its reply. This call needs no server."""
    said = await agent.refused("nothing")
    return next(each for each in daemon.get("timeline") if each["kind"] == "call")["workspace_id"], said


def names(daemon, team=None):
    return {each["name"] for each in daemon.get("workspaces") if each["team"] == team}


async def test_every_kind_of_client_keeps_a_renamed_workspace_and_hears_of_its_deletion(shared):
    async with AsyncExitStack() as stack:
        kinds = (shared.agent("shop"), shared.agent("shop", "legacy"), shared.stdio("--workspace", "shop"))
        agents = [await stack.enter_async_context(each) for each in kinds]
        (id,) = {(await whereabouts(shared, agent))[0] for agent in agents}

        assert shared.do("workspaces", "rename", "shop", "store").count("(127.0.0.1)") == 3
        for agent in agents:
            found, said = await whereabouts(shared, agent)
            assert found == id and f"{RENAMED} to store" in said
            assert RENAMED not in (await whereabouts(shared, agent))[1]
        assert "shop" not in names(shared)

        # The name is free for a newcomer, and its new workspace draws nobody away.
        async with shared.agent("shop", "legacy") as newcomer:
            other, said = await whereabouts(shared, newcomer)
        assert other != id and RENAMED not in said
        assert [(await whereabouts(shared, agent))[0] for agent in agents] == [id] * 3

        status, text = shared.request("DELETE", f"/api/workspaces/{id}")
        assert status == 409 and "a client is connected: mcp (127.0.0.1)" in text
        status, text = shared.request("DELETE", f"/api/workspaces/{id}", {"force": True})
        assert status == 200 and len(json.loads(text)["clients"]) == 3
        for agent in agents:
            found, said = await whereabouts(shared, agent)
            assert found == other and f"{DELETED} store" in said
            assert DELETED not in (await whereabouts(shared, agent))[1]
        assert shared.request("DELETE", f"/api/workspaces/{other}")[0] == 409


async def test_neither_reaches_another_teams_workspace_of_that_name(shared):
    shared.configure(teams={"red": {}, "blue": {}})
    red_token, blue_token = shared.team_token("red"), shared.team_token("blue")
    # The same `client` too, so that nothing but the token tells them apart.
    async with (
        shared.agent("docs&client=one", token=red_token) as red,
        shared.agent("docs&client=one", token=blue_token) as blue,
    ):
        (reds, _), blues = await whereabouts(shared, red), await whereabouts(shared, blue)
        assert reds != blues[0]
        assert shared.request("PATCH", f"/api/workspaces/{reds}", {"name": "blue/wiki"})[0] == 400
        status, text = shared.request("PATCH", f"/api/workspaces/{reds}", {"name": "wiki"})
        assert status == 200 and len(json.loads(text)["clients"]) == 1
        assert await whereabouts(shared, blue) == blues and (await whereabouts(shared, red))[0] == reds
        assert (names(shared, "red"), names(shared, "blue")) == ({"wiki"}, {"docs"})

        shared.request("DELETE", f"/api/workspaces/{reds}", {"force": True})
        assert await whereabouts(shared, blue) == blues and DELETED in (await whereabouts(shared, red))[1]


async def test_a_rename_while_no_daemon_runs_parts_no_client_from_its_tabs(daemon):
    daemon.start()
    async with daemon.stdio("--workspace", "shop") as agent:
        await agent.do("browser_navigate", url=f"data:text/html,{page('Basket')}")
        daemon.do("browser", "tabs", "--workspace", "shop")
        daemon.do("daemon", "stop")
        daemon.do("workspaces", "rename", "shop", "store")
        # The shell's last command is now long ago.
        file = daemon.home / "workspaces" / ties.FILE_NAME
        saved = json.loads(file.read_text())
        for tie in saved["ties"]:
            tie["seen"] -= ties.SHELL_SECONDS
        file.write_text(json.dumps(saved))
        daemon.start()

        said = await agent.do("browser_tabs")
        assert "Basket" in said and f"{RENAMED} to store" in said and names(daemon) == {"store"}
        result = daemon.run("browser", "tabs", "--workspace", "shop")
        said = result.stdout + result.stderr
        assert "is now called store. This is another, shop." in said and "Basket" not in said


async def test_a_client_with_servers_of_its_own_hears_of_a_deletion(daemon):
    async with serve("harness", "stdio", "--workspace", "shop") as agent:
        assert DELETED not in await agent.refused("nothing")
        daemon.do("workspaces", "delete", "shop", "--force")
        assert f"{DELETED} shop" in await agent.refused("nothing")


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1, "ties": [{}]}', '{"format": 2, "ties": []}'])
def test_a_damaged_file_is_replaced(tmp_path, text):
    (file := tmp_path / ties.FILE_NAME).write_text(text)
    ties.Ties(file).note(tie := ties.Tie("one", "shop", "ws-00000000", "shop", 60))
    assert ties.Ties(file).of("one", "shop") == tie
