"""Workspaces with real browsers: kept apart, saved, restored, and sharing the slots."""

import asyncio
import re

import pytest

from harness.daemon.workspaces import store
from tests.harness.daemon.support import LOCAL_ONLY, daemon_in, loopback_site, page
from tests.support.approvals import approve
from tests.support.client import ref_of, serve
from tests.support.lab import lab  # noqa: F401
from tests.support.lab_sites import Response
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

PAGES = {
    "/login": Response(page("Signed in"), headers={"Set-Cookie": "who=ada; HttpOnly"}),
    "/me": lambda request: page(f"Hello {request.headers['Cookie'] or 'stranger'}"),
    "/news": page("News"),
}


@pytest.fixture
def site():
    with loopback_site(PAGES) as made:
        yield made


@pytest.fixture
def approved(tmp_path):
    return approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*", "127.0.0.1:*"]')


def tab_lines(text):
    return [line for line in text.splitlines() if re.match(r"[* ] \w+ ", line)]


@LOCAL_ONLY
async def test_tabs_and_logins_outlast_kill_9_and_stay_in_their_workspace(daemon, site, approved):
    daemon.configure(browser={"profiles": {"work": {}}})
    daemon.start("--approved", approved)
    async with daemon.agent("ada") as ada:
        await ada.do("browser_navigate", url=site.url("/login"), profile="work")
        await ada.do("browser_navigate", url=site.url("/me"), profile="work")
        await ada.do("browser_new_tab", url=site.url("/news"), profile="work")
        await ada.do("browser_eval", expression="history.pushState({}, '', '?page=2')", profile="work")
        folder = daemon.home / "workspaces" / "by-name" / "ada"
        await eventually(
            lambda: "page=2" in (folder / "tabs.json").read_text(), "the page's own move to be saved"
        )
        before = tab_lines(await ada.do("browser_tabs", profile="work"))
    assert any("chrom" in each.name() for each in daemon.process.children(recursive=True))
    daemon.kill()

    daemon.start("--approved", approved)
    assert daemon.workspace("ada")["state"] == "asleep" and not daemon.servers()
    daemon.do("workspaces", "rename", "ada", "lovelace")
    site.requests.clear()
    async with daemon.agent("lovelace") as ada, daemon.agent("bob") as bob:
        restored, greeting = await asyncio.gather(
            ada.do("browser_tabs", profile="work"),
            bob.do("browser_navigate", url=site.url("/me"), profile="work"),
        )
        assert "2 tab(s) were restored" in restored and tab_lines(restored) == before and len(before) == 2
        assert "Hello who=ada" in restored and "Hello stranger" in greeting
        assert sorted(site.paths()) == ["/me", "/me", "/news"]

        # Every port of localhost is approved, and still the daemon's is out of reach.
        for host in ("localhost", "127.0.0.1"):
            link = f"http://{host}:{daemon.port}/?token={daemon.console_token}"
            assert "daemon" in await bob.refused("browser_navigate", url=link, profile="work")
        refused = [each for each in daemon.get("timeline") if each["kind"] == "connection"]
        assert ("bob", daemon.port) in {(each["workspace"], each["port"]) for each in refused}

        daemon.servers(f"pmcp-browser serve --workspace-folder={folder.with_name('lovelace').resolve()}")[
            0
        ].kill()
        await eventually(lambda: daemon.workspace("lovelace")["state"] == "asleep", "the server's death")
        said = await ada.do("browser_tabs", profile="work")
        assert "pmcp-browser was killed" in said and tab_lines(said) == before

        await ada.do("browser_close", profile="work")
        assert "news" not in (folder.with_name("lovelace") / "tabs.json").read_text()

    async with daemon.agent("bob", "legacy") as bob:
        await bob.do("browser_tabs", profile="work")
        in_use = daemon.run("workspaces", "delete", "bob")
        assert in_use.returncode == 1 and "a client is connected" in in_use.stderr
    bobs = folder.with_name("bob").resolve()
    daemon.do("workspaces", "delete", bobs.name)
    assert not bobs.exists() and not daemon.servers(bobs.name)


@LOCAL_ONLY
async def test_a_damaged_file_is_set_aside_and_said(daemon):
    record = store.find_or_create("work")
    (record.folder / "tabs.json").write_text('{"format": 1, "prof')
    async with daemon.start().agent("work") as agent:
        assert "set aside" in await agent.do("browser_tabs")
    (kept,) = record.folder.glob("tabs.json*")
    assert (
        kept.read_text() == '{"format": 1, "prof' and str(kept) in daemon.get("workspaces")[0]["problems"][0]
    )


async def test_an_idle_workspace_gives_its_slot_away_and_comes_back(lab, pmcp_home):  # noqa: F811
    """In a lab, whose slots are its own. A server outside the daemon holds one of the two."""
    site = lab.site("news.test", {"/a": page("Alpha", "<a href=/b>Onward</a>"), "/b": page("Beta")})
    with daemon_in(pmcp_home, lab.prefix) as daemon:
        daemon.configure(browser={"max_running": 2})
        daemon.start()
        async with (
            serve("pmcp-browser", "serve", prefix=lab.prefix) as outsider,
            daemon.stdio("--workspace", "a") as first,
            daemon.stdio("--workspace", "b") as second,
        ):
            await asyncio.gather(
                outsider.do("browser_open"), first.do("browser_navigate", url=site.url("/a"))
            )
            old_ref = ref_of(await first.do("browser_snapshot"), "link", "Onward")
            assert "Beta" in await second.do("browser_navigate", url=site.url("/b"))
            assert re.search(r" a .* asleep, 1 tab", daemon.do("workspaces"))

            await outsider.do("browser_close")
            daemon.configure(browser={"max_running": 1})  # now the daemon's own count tells it to make room
            said = await first.do("browser_snapshot")
            assert "another workspace needed its slot" in said and "# Alpha" in said
            assert ref_of(said, "link", "Onward") != old_ref
            assert "stale" in await first.refused("browser_click", ref=old_ref)
            assert site.paths() == ["/a", "/b", "/a"] and len(daemon.servers("pmcp-browser")) == 1


async def test_a_headed_browser_shows_on_its_own_workspaces_desktop(daemon, site, approved):
    daemon.configure(browser={"headless": False})
    daemon.start("--approved", approved)
    async with daemon.agent("a") as first, daemon.agent("b") as second:
        await second.do("computer_displays")
        await first.do("browser_navigate", url=site.url("/news"))
        assert "News" in await first.do("computer_windows")
        assert "News" not in await second.do("computer_windows")
