import asyncio

import anyio
import pytest

from tests.harness.daemon.support import daemon_in, loopback_site, page
from tests.support.approvals import approve
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio


async def test_without_a_daemon_it_runs_its_own_servers_under_the_permissions(daemon):
    daemon.configure(permissions={"mode": "ask", "allow": ["computer_move"], "deny": ["browser_eval"]})
    (daemon.home / "control.json").write_text('{"url": "http://127.0.0.1:0/mcp", "token": "stale", "pid": 1}')
    async with daemon.stdio() as agent:
        names = [tool.name for tool in (await agent.client.list_tools()).tools]
        assert {"browser_click", "computer_click"} <= set(names) and "browser_eval" not in names
        await agent.do("computer_move", x=4, y=5)
        assert "x=4 y=5" in await agent.do("computer_cursor_position")
        assert "only the daemon can ask" in await agent.refused("computer_click", x=1, y=1)
        assert "There is no tool" in await agent.refused("operator_start")
        assert agent.children("Xvfb")


async def test_it_reconnects_after_a_restart_and_never_sends_a_call_twice(daemon, tmp_path):
    approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
    daemon.start("--approved", approved)
    with loopback_site({"/": page("Shop"), "/pay": "paid"}) as site:
        async with daemon.stdio("--workspace", "shop") as agent:
            await agent.do("browser_navigate", url=site.url())
            assert not agent.children() and daemon.get("status")["clients"][0]["workspace"] == "shop"
            paying = asyncio.ensure_future(
                agent.refused("browser_eval", expression="fetch('/pay').then(() => new Promise(() => {}))")
            )
            await eventually(lambda: "/pay" in site.paths(), "the payment")
            daemon.kill()
            assert "was not sent again" in await paying

            reading = asyncio.ensure_future(agent.do("browser_snapshot"))
            await anyio.to_thread.run_sync(daemon.start, "--approved", approved)
            assert "# Shop" in await reading and site.paths().count("/pay") == 1


async def test_a_remote_daemon_is_the_only_choice(daemon, tmp_path):
    with daemon_in(tmp_path / "far") as far:
        far.start("--token", "far-token")
        daemon.configure(control={"url": far.announced["url"], "token_env": "FAR_TOKEN"})
        async with daemon.stdio(env={"FAR_TOKEN": "far-token"}) as agent:
            await agent.do("computer_wait", seconds=0)
        assert [call["tool"] for call in far.get("timeline")] == ["computer_wait"]

        async with daemon.stdio(env={"FAR_TOKEN": "wrong-token"}) as agent:
            said = await agent.refused("computer_wait", seconds=0)
            assert "(401)" in said and "wrong-token" not in said
            far.do("daemon", "stop")
            assert "cannot be reached" in await agent.refused("computer_wait", seconds=0)
            assert not agent.children()
