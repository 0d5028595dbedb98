"""Several clients in one workspace, and pages that have changed behind a client's back."""

import json
import re

import pytest
from mcp import Client
from websockets.asyncio.client import connect

from tests.harness.daemon.support import daemon_in, loopback_site, page
from tests.support.approvals import approve
from tests.support.client import Agent
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

FORM = "<form method=post action=/order><input name=item aria-label=Item value=none><button>Submit</button>"
PAGES = {"/a": page("Alpha", FORM), "/b": page("Beta", FORM), "/order": page("Ordered")}


@pytest.fixture
def site():
    with loopback_site(PAGES) as made:
        yield made


def orders(site):
    return [each.body.decode() for each in site.requests if each.method == "POST"]


def current_tab(listing):
    return re.search(r"^\* (\w+) ", listing, re.MULTILINE)[1]


async def item_of(agent):
    text = await agent.do("browser_eval", expression="`${document.title}:${document.forms[0].item.value}`")
    return text.splitlines()[-1]


async def test_each_client_has_its_own_current_tab(shared, site):
    async with shared.stdio("--workspace", "two") as a, shared.agent("two", "legacy") as b:
        await a.do("browser_navigate", url=site.url("/a"))
        assert await item_of(b) == "Alpha:none"
        await b.do("browser_new_tab", url=site.url("/b"))
        assert "!" not in await a.do("browser_type", selector="input", text="apples", clear=True)
        assert [await item_of(a), await item_of(b)] == ["Alpha:apples", "Beta:none"]
        tab_of_a = current_tab(await a.do("browser_tabs"))
        assert tab_of_a != current_tab(await b.do("browser_tabs"))

        await b.do("browser_close_tab", tab=tab_of_a)
        refusal = await a.refused("browser_type", selector="input", text="pears")
        assert "current tab was closed" in refusal and await item_of(b) == "Beta:none"
        assert "you are now in tab" in await a.do("browser_snapshot")
        await a.do("browser_type", selector="input", text="pears", clear=True)
        assert await item_of(b) == "Beta:pears"


async def test_clients_that_cannot_be_told_apart_hear_that_the_tab_changed(shared, site):
    async with shared.agent("stateless") as a, shared.agent("stateless") as b:
        await a.do("browser_navigate", url=site.url("/a"))
        assert "changed" not in (reply := await a.do("browser_snapshot")) and "now in tab" not in reply
        await b.do("browser_new_tab", url=site.url("/b"))
        await b.do("browser_snapshot")
        assert re.match(r"! The current tab has changed to \w+, .*Beta", await a.do("browser_snapshot"))

    async with Client(shared.url("named") + "&client=a") as a, Client(shared.url("named") + "&client=b") as b:
        await Agent(a).do("browser_navigate", url=site.url("/a"))
        await Agent(b).do("browser_new_tab", url=site.url("/b"))
        assert (await Agent(a).do("browser_snapshot")).startswith("Alpha")


async def test_nothing_is_done_on_a_restored_page_before_that_client_has_looked(daemon, site, tmp_path):
    daemon.start("--approved", approve(tmp_path / "project", 'host.browser.allow_private = ["localhost:*"]'))
    async with daemon.stdio() as a, daemon.stdio() as b:
        await a.do("browser_navigate", url=site.url("/a"))
        await a.do("browser_type", selector="input", text="apples", clear=True)
        await b.do("browser_new_tab", url=site.url("/b"))
        tab_of_a = current_tab(await a.do("browser_tabs"))
        await b.do("browser_snapshot")
        daemon.do("daemon", "restart")

        assert "# Beta" in await b.do("browser_snapshot")
        await b.do("browser_snapshot", tab=tab_of_a)
        await b.do("browser_new_tab", url=site.url("/b"))
        for tool, arguments in [
            ("browser_click", {"selector": "button"}),
            ("browser_click", {"selector": "button"}),
            ("browser_eval", {"expression": "document.forms[0].submit()"}),
            ("browser_press", {"key": "Enter"}),
        ]:
            assert "was loaded again" in await a.refused(tool, **arguments)
        assert orders(site) == []

        snapshot = await a.do("browser_snapshot")
        assert "# Alpha" in snapshot and '= "none"' in snapshot
        await a.do("browser_type", selector="input", text="apples", clear=True, submit=True)
        assert orders(site) == ["item=apples"]
        await a.do("browser_navigate", url=site.url("/a"))
    async with daemon.agent(mode="legacy") as newcomer:  # it never knew the page that was restored
        assert await item_of(newcomer) == "Alpha:none"


async def test_nor_on_a_page_or_a_desktop_that_a_person_has_taken_over(shared, site):
    async with shared.agent("taken", "legacy") as a, shared.agent("taken", "legacy") as b:
        await a.do("browser_navigate", url=site.url("/a"))
        await b.do("computer_screenshot")
        async with connect(
            f"ws://127.0.0.1:{shared.port}/api/live?token={shared.console_token}", proxy=None
        ) as person:
            await person.send(json.dumps({"type": "take", "view": {"workspace": "taken"}}))
            await eventually(lambda: shared.workspace("taken")["state"] == "taken over", "the take-over")
        await eventually(lambda: shared.workspace("taken")["state"] == "idle", "the hand-back")

        assert "handed it back" in await b.do("browser_snapshot")
        refusal = await a.refused("browser_click", selector="button")
        assert "handed it back" in refusal and "browser_snapshot" in refusal and orders(site) == []
        await a.do("browser_screenshot")
        await a.do("browser_click", selector="button")
        assert orders(site) == ["item=none"]

        assert "computer_screenshot" in await a.refused("computer_key", key="Enter")
        assert "taken over" in await a.refused("computer_window", window=1, action="kill")
        await a.do("computer_screenshot")
        await a.do("computer_key", key="Enter")


async def test_the_slot_of_a_browser_without_unsent_input_is_taken_first(lab, pmcp_home):
    """In a lab, whose slots are its own."""
    site = lab.site("shop.test", PAGES)
    with daemon_in(pmcp_home, lab.prefix) as daemon:
        daemon.configure(browser={"max_running": 2})
        daemon.start()
        async with (
            daemon.stdio("--workspace", "a") as a,
            daemon.stdio("--workspace", "b") as b,
            daemon.stdio("--workspace", "c") as c,
        ):
            await a.do("browser_navigate", url=site.url("/a"))
            await a.do("browser_type", selector="input", text="apples", clear=True)
            for other in (b, c):
                await other.do("browser_navigate", url=site.url("/b"))
            assert await item_of(a) == "Alpha:apples"

            # With unsent input in both, the one that has been idle longest goes.
            await c.do("browser_type", selector="input", text="pears", clear=True)
            await b.do("browser_snapshot")
            refusal = await a.refused("browser_click", selector="button")
            assert "another workspace needed its slot" in refusal and orders(site) == []
            assert await item_of(c) == "Beta:pears"


async def test_a_password_in_a_url_is_kept_nowhere(shared, site):
    address = f"zoe:s3cret@localhost:{site.port}"
    async with shared.agent("secret") as agent:
        for url in (
            f"http://{address}/a",
            f"{address}/a",
            f"http://{address}0000/",
            "http://zoe:s3/cret@localhost/",
        ):
            await agent.call("browser_navigate", url=url)
        await agent.do("browser_navigate", url=f"http://{address}/b")
        await agent.call("browser_eval", expression=f"fetch('http://{address}/a')")
    folder = shared.folder_of(shared.workspace("secret"))
    assert f"http://localhost:{site.port}/b" in (folder / "tabs.json").read_text()
    copies = shared.home.glob("workspaces/*/pod/tabs.json")
    kept = [path.read_text() for path in (*folder.glob("*.json*"), *copies, shared.home / "daemon.log")]
    assert "cret@" not in str([shared.get("timeline"), shared.get("status"), kept])


async def test_a_password_that_a_form_puts_into_the_address_is_kept_nowhere(shared, site):
    async with shared.agent("pin") as agent:
        await agent.do("browser_navigate", url=site.url("/b"))
        form = "document.body.innerHTML = '<form><input type=password name=pin></form>'; 0"
        await agent.do("browser_eval", expression=form)
        await agent.do("browser_type", selector="input", text="s3cret-pin", submit=True)
        await agent.do("browser_snapshot")
    saved = (shared.folder_of(shared.workspace("pin")) / "tabs.json").read_text()
    assert "/b?pin=" in saved
    assert "s3cret" not in str([saved, shared.get("timeline"), shared.get("status")])


async def test_a_client_that_closes_its_tab_does_not_slip_into_anothers(shared, site):
    async with shared.agent("slip", "legacy") as a, shared.agent("slip", "legacy") as b:
        await b.do("browser_navigate", url=site.url("/b"))
        await a.do("browser_new_tab", url=site.url("/a"))
        await a.do("browser_close_tab")
        assert "current tab was closed" in await a.refused("browser_navigate", url=site.url("/a"))
        assert await item_of(b) == "Beta:none"
