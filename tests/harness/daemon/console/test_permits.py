"""An hour's permit: what it covers and what it does not, judged by what the sites received."""

import json
from dataclasses import dataclass

import pytest

from harness.activity.entries import Place
from harness.daemon.confirmations import permits
from pmcp_browser.policy.sites import only_site
from tests.harness.daemon.console.card_support import answer, asked
from tests.harness.daemon.support import loopback_site, page
from tests.support.client import ref_of
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

ASK = {"mode": "ask"}


def paying(label, more=""):
    return page(label, f"<button id=pay onclick=\"navigator.sendBeacon('/paid')\">{label}</button>{more}")


@dataclass
class Scene:
    daemon: object
    agent: object
    shop: object
    bank: object

    async def load(self, url):
        self.daemon.configure()
        await self.agent.do("browser_navigate", url=url)
        self.daemon.configure(permissions=ASK)

    async def permit(self, tool, **arguments):
        async with asked(self.daemon, self.agent, tool, **arguments) as card:
            assert answer(self.daemon, card, allow=True, hour=True) == 200
        assert not card["reply"].is_error, card["reply"].text

    async def asks(self, tool, **arguments):
        async with asked(self.daemon, self.agent, tool, **arguments) as card:
            return card


@pytest.fixture
async def scene(shared):
    with loopback_site({"/": paying("Shop")}) as shop, loopback_site({"/": paying("Bank")}) as bank:
        async with shared.agent("shop") as agent:
            scene = Scene(shared, agent, shop, bank)
            await scene.load(shop.url())
            yield scene
    for permit in shared.get("permits"):
        shared.request("DELETE", f"/api/permits/{permit['id']}")


async def test_it_is_given_listed_used_and_withdrawn_at_a_shell_and_all_of_that_is_logged(scene):
    daemon, site = scene.daemon, scene.shop.url().rstrip("/")
    async with asked(daemon, scene.agent, "browser_click", selector="#pay") as card:
        assert site in daemon.do("approvals", "allow", card["id"], "--hour")
    await scene.agent.do("browser_click", selector="#pay")
    await eventually(lambda: scene.shop.paths().count("/paid") == 2, "both clicks")

    (permit,) = json.loads(daemon.do("approvals", "permits", "--json"))
    assert permit["expires"] - permit["given"] == pytest.approx(3600)
    assert f"{permit['id']}  browser_click on {site} in shop, 60 min left" in daemon.do("approvals")
    daemon.do("approvals", "withdraw", permit["id"])
    assert daemon.request("DELETE", f"/api/permits/{permit['id']}")[0] == 409
    await scene.asks("browser_click", selector="#pay")
    assert scene.shop.paths().count("/paid") == 2

    logged = daemon.get("log")["entries"][::-1]
    deeds = [each.get("action") or each.get("decision") for each in logged][-7:]
    assert deeds == ["allowed", "allow", "permit", "permitted", "withdraw", "denied", "deny"]
    assert 'clicked button "Shop"' in logged[-4]["story"] and "permit" in logged[-4]["story"]


async def test_it_covers_no_other_tool_site_frame_or_workspace(scene):
    daemon, shop, bank = scene.daemon, scene.shop, scene.bank
    await scene.permit("browser_click", selector="#pay")
    await scene.asks("browser_press", key="Enter")
    await scene.load(bank.url())
    await scene.asks("browser_click", selector="#pay")

    shop.pages["/own"] = paying("Own")
    shop.pages["/boxed"] = paying("Boxed")
    frames = f"<iframe src={bank.url()}></iframe><iframe src=/own></iframe>"
    shop.pages["/frames"] = page("Frames", f"{frames}<iframe sandbox=allow-scripts src=/boxed></iframe>")
    bank.pages["/frames"] = page("Frames", f"<iframe src={shop.url()}></iframe>")
    for site, button, frame in [(bank, "Shop", shop), (shop, "Boxed", None), (shop, "Bank", bank)]:
        await scene.load(site.url("/frames"))
        await scene.agent.do("browser_wait", selector=f'button "{button}"')
        async with asked(daemon, scene.agent, "browser_click", selector=f'button "{button}"') as card:
            assert f"in a frame from {frame.url()[:-1] if frame else 'an unknown site'})" in card["sentence"]
            assert card["site"] is None and answer(daemon, card, allow=True, hour=True) == 409
    own = ref_of(await scene.agent.do("browser_snapshot"), "button", "Own")
    assert (await scene.asks("browser_drag", **{"from": {"ref": own}}, dx=-300))["site"] is None
    await scene.agent.do("browser_click", ref=own)
    await eventually(lambda: shop.paths().count("/paid") == 2, "the click in the site's own frame")
    assert "/paid" not in bank.paths()


async def test_a_load_is_judged_by_its_destination(scene):
    daemon, shop, bank = scene.daemon, scene.shop, scene.bank
    await scene.permit("browser_navigate", url=shop.url())
    await scene.asks("browser_navigate", url=bank.url())
    await scene.asks("browser_navigate", url=f"http://localhost:{bank.port}\\@localhost:{shop.port}/")
    assert not bank.paths()
    await scene.load(bank.url())
    assert (await scene.asks("browser_back"))["site"] is None
    await scene.agent.do("browser_navigate", url=shop.url("/again"))
    assert "/again" in shop.paths()

    daemon.configure(permissions=ASK, teams={"red": {}})
    for workspace, token in (("other", None), ("shop", daemon.team_token("red"))):
        async with (
            daemon.agent(workspace, token=token) as other,
            asked(daemon, other, "browser_navigate", url=shop.url()),
        ):
            pass


async def test_it_never_overrides_deny_or_read_only_and_ends_with_its_workspace(scene):
    await scene.permit("browser_click", selector="#pay")
    for permissions in (ASK | {"deny": ["browser_click"]}, {"mode": "read-only"}):
        scene.daemon.configure(permissions=permissions)
        assert "control.toml" in await scene.agent.refused("browser_click", selector="#pay")
    assert scene.shop.paths().count("/paid") <= 1
    scene.daemon.request("DELETE", "/api/workspaces/shop", {"force": True})
    assert scene.daemon.get("permits") == []


def test_it_ends_after_an_hour_and_a_second_one_replaces_it(monkeypatch):
    given, place = permits.Permits(), Place("shop", "ws-1")
    for now, sites in ((0, 0), (10, 1), (3609, 1), (3610, 0)):
        monkeypatch.setattr(permits, "_uptime", lambda now=now: now)
        assert given.sites(place, "browser_click") == ("https://shop.example",) * sites
        if now <= 10:
            given.give(place, "browser_click", "https://shop.example")


@pytest.mark.parametrize(
    ("addresses", "site"),
    [
        (["HTTPS://Shop.Example:443/a?b", "https://shop.example"], "https://shop.example"),
        (["http://[::1]:8000#a"], "http://[::1]:8000"),
        (["https://shop.example", "http://shop.example"], ""),
        (["https://shop.example", "https://www.shop.example"], ""),
        (["https://shop.example", "://"], ""),
        (["https://evil.example\\@shop.example"], ""),
        (["https://ada:secret@shop.example"], ""),
        (["https://\u017fhop.example"], ""),
        (["data:text/html,https://shop.example"], ""),
        ([], ""),
    ],
)
def test_a_call_has_a_site_only_beyond_doubt(addresses, site):
    assert only_site(addresses) == site
