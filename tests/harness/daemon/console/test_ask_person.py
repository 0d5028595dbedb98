"""An agent asks a person to take over."""

import asyncio

import pytest

from tests.harness.daemon.console.card_support import answer, card_of
from tests.harness.daemon.support import page
from tests.support.client import serve

pytestmark = pytest.mark.anyio

CHECK = '<a href=/solved style="position: fixed; inset: 0" onclick="window.open(\'/extra\')">I am human</a>'
PAGES = {
    "/": page("Check", CHECK),
    "/solved": page("Welcome in", "<button>Go on</button>"),
    "/extra": page("Extra"),
}
SOON = {"approval_seconds": 0.2}


async def asking(scene, agent=None):
    call = asyncio.ensure_future((agent or scene.agent).call("ask_person", reason="solve this check"))
    return call, await card_of(scene.daemon, call, "help_requests")


async def test_it_returns_what_the_person_changed_and_the_agent_can_go_on(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.agent.do("computer_cursor_position")
    await scene.agent.do("browser_snapshot")
    await scene.opens(f"{scene.link}#settings")
    call, _ = await asking(scene)
    assert "Asks you to take over: solve this check" in scene.daemon.do("approvals")
    await scene.clicks("button", "Take over and help")
    await scene.reads("Done: hand back")
    await scene.clicks_picture(0.5, 0.5)
    await scene.reads("Welcome in")
    await scene.reads("Extra")
    assert not call.done()
    await scene.clicks("button", "Done: hand back")

    reply = await call
    assert not reply.is_error and len(reply.images) == 1
    for news in ("A new tab opened", "now shows Welcome in", "/extra", "# Welcome in", 'button "Go on"'):
        assert news in reply.text
    await scene.agent.do("browser_click", selector="button")
    (entry,) = (each for each in scene.daemon.get("log")["entries"] if each.get("tool") == "ask_person")
    assert 'asked a person for help: "solve this check"' in entry["story"] and entry["outcome"] == "done"


async def test_it_says_that_it_still_waits_and_the_next_call_gets_the_answer(scene):
    scene.daemon.configure(daemon=SOON, permissions={"mode": "read-only", "deny": ["*_s*shot"]})

    async def ask():
        return await scene.agent.call("ask_person", reason="sign in")

    assert "Still waiting after 0.2 s: nobody has taken over yet" in (await ask()).text
    (card,) = scene.daemon.get("status")["help_requests"]
    await scene.clicks("button", "Take over and help")
    await scene.reads("Done: hand back")
    assert "Still waiting after 0.2 s: a person has taken over" in (await ask()).text
    assert [each["id"] for each in scene.daemon.get("status")["help_requests"]] == [card["id"]]
    await scene.clicks("button", "Done: hand back")
    await scene.daemon.until("help_requests", 0)
    reply = await ask()
    assert "has handed control back" in reply.text and "Go on" not in reply.text and not reply.images

    assert "nobody has taken over yet" in (await ask()).text
    await scene.clicks("button", "Decline")
    await scene.daemon.until("help_requests", 0)
    assert "A person declined" in await scene.agent.do("browser_tabs")


async def test_it_ends_when_it_is_declined_cancelled_or_its_team_is_sent_away(scene):
    call, card = await asking(scene)
    assert answer(scene.daemon, card, allow=True) == 409 and answer(scene.daemon, card, allow=False) == 200
    assert (await call).is_error and "declined" in call.result().text

    call, _ = await asking(scene)
    call.cancel()
    await scene.daemon.until("help_requests", 0)

    scene.daemon.configure(teams={"red": {}})
    async with scene.daemon.agent("shop", token=scene.daemon.team_token("red")) as red:
        call, card = await asking(scene, red)
        await scene.reads("in red/shop asks you")
        await scene.clicks("button", "Take over")  # the other shop
        await scene.clicks("button", "Hand back")
        await scene.reads("You are watching")
        assert not call.done()
        scene.daemon.configure()
        assert "revoked" in (await call).text
    assert scene.daemon.get("status")["help_requests"] == []


async def test_nobody_is_asked_where_it_is_denied_or_has_no_reason(scene):
    async def is_listed():
        return "ask_person" in [tool.name for tool in (await scene.agent.client.list_tools()).tools]

    for arguments in ({}, {"reason": " "}, {"reason": "x" * 501}):
        assert "reason" in await scene.agent.refused("ask_person", **arguments)
    scene.daemon.configure(computer={"enabled": False})
    assert await is_listed()
    scene.daemon.configure(permissions={"deny": ["ask_person"]})
    assert "turned off by permissions.deny" in await scene.agent.refused("ask_person", reason="help")
    status = scene.daemon.get("status")
    assert (
        not await is_listed()
        and status["help_requests"] == []
        and "ask_person" not in str(status["problems"])
    )


@pytest.mark.parametrize("command", [("harness", "stdio"), ("pmcp-browser", "serve")], ids=" ".join)
async def test_without_a_daemon_it_is_not_listed_and_says_why(command, pmcp_home):
    (pmcp_home / "control.toml").write_text("computer.enabled = false")
    async with serve(*command) as agent:
        assert "ask_person" not in [tool.name for tool in (await agent.client.list_tools()).tools]
        assert "harness daemon start" in await agent.refused("ask_person", reason="help")
