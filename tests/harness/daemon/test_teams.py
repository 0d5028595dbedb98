"""Two teams on one running daemon: what each is given, what it cannot see, and the end of a token."""

import asyncio
import http.client
import json
import os
import re
import stat
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import anyio
import psutil
import pytest
from websockets.exceptions import ConnectionClosedError

from harness.common.errors import HarnessError
from harness.common.tasks import Signal
from harness.daemon.workspaces import slots as workspace_slots
from pmcp_browser.chromium import slots
from tests.harness.daemon.support import BOTH_BACKENDS, LOCAL_ONLY, loopback_site, page
from tests.harness.daemon.test_gateway import HELLO, socket_to
from tests.pmcp_desktop.support import Project
from tests.support.approvals import approve
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

WAIT = {"name": "computer_wait", "arguments": {"seconds": 25}}
CALL = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": WAIT}
# A server that is just starting may find the team gone before the daemon does.
ENDED = re.compile("token was revoked|no longer in control.toml")
APPROVAL_SETTING = {"local": "teams.NAME.approved", "kubernetes": "teamApprovals"}


@dataclass
class Company:
    """The daemon's own approval opens all of localhost, red's only `site`, and blue has none."""

    daemon: object
    site: object
    approved: str

    def __post_init__(self):
        self.configure()
        self.red, self.blue = map(self.daemon.team_token, ("red", "blue"))

    def configure(self, red=None, blue=None, **tables):
        teams = {"red": {"approved": self.approved, "profiles": ["ledger"]} | (red or {}), "blue": blue or {}}
        self.daemon.configure(teams=teams, browser={"profiles": {"ledger": {}}}, **tables)

    def post(self, token, message, workspace="shop", **headers):
        return self.daemon.request("POST", f"/mcp?workspace={workspace}", message, token, **headers)

    def begin_session(self, token):
        with closing(self.open("POST", token, json.dumps(HELLO))) as connection:
            return connection.getresponse().getheader("mcp-session-id")

    def open(self, method, token, body=None, session=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.daemon.port, timeout=20)
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"Mcp-Session-Id": session} if session else {}
        connection.request(method, f"/mcp?workspace=shop&token={token}", body, headers)
        return connection


@pytest.fixture
def company(shared, tmp_path):
    with loopback_site({"/": page("Red's plans")}) as site:
        approved = approve(
            tmp_path, f'[host.browser]\nallow_private = ["localhost:{site.port}"]', shared.home
        )
        yield Company(shared, site, str(approved))


@BOTH_BACKENDS
async def test_each_team_has_its_own_workspace_approval_profiles_and_permissions(company, request):
    daemon, site = company.daemon, company.site
    setting = APPROVAL_SETTING[request.node.callspec.params["new_daemon"]]
    company.configure(blue={"permissions": {"deny": ["browser_pdf"]}}, permissions={"deny": ["browser_eval"]})
    async with (
        daemon.agent("shop", token=company.red) as red,
        daemon.agent("shop", token=company.blue) as blue,
        daemon.agent("shop") as own,
    ):
        assert setting in await blue.refused("browser_navigate", url=site.url())
        assert site.paths() == []
        await red.do("browser_navigate", url=site.url())
        with loopback_site({"/": page("Other")}) as other:
            await red.refused("browser_navigate", url=other.url("/"))
            assert other.paths() == []
            await own.do("browser_navigate", url=other.url("/"))
        await red.do("browser_navigate", url=site.url())
        tabs = [await each.do("browser_tabs") for each in (red, blue, own)]
        assert ["Red's plans" in each for each in tabs] == [True, False, False]

        profiles = [await each.do("browser_profiles") for each in (red, blue, own)]
        assert ["ledger" in each for each in profiles] == [True, False, True]
        assert "ledger" not in await blue.refused("browser_open", profile="ledge")

        for agent, has_pdf in ((red, True), (blue, False)):
            offered = {tool.name for tool in (await agent.client.list_tools()).tools}
            assert "browser_eval" not in offered and ("browser_pdf" in offered) == has_pdf
            assert "permissions.deny" in await agent.refused("browser_eval", expression="1")
        assert "permissions.deny" in await blue.refused("browser_pdf", save="page.pdf")

        await red.do("browser_snapshot", save="plans.txt")
        folder = next(daemon.folder_of(each) for each in daemon.get("workspaces") if each["team"] == "red")
        assert "Red's plans" in await red.do("browser_read", file=f"{folder}/downloads/plans.txt")
        await blue.refused("browser_read", file=f"{folder}/downloads/plans.txt")

        # What is taken from a team is gone at its next call, with no restart.
        visits = site.paths()
        company.configure(red={"approved": "nowhere", "profiles": []})
        assert "ledger" not in await red.do("browser_profiles")
        await red.refused("browser_navigate", url=site.url())
        assert site.paths() == visits
    await eventually(
        lambda: any(each["kind"] == "connection" for each in daemon.get("log?team=blue")["entries"]),
        "blue's refused connection in the log",
    )


async def test_a_team_can_neither_name_nor_count_anothers_workspaces(company):
    company.configure(red={"max_workspaces": 2})
    for token, name in ((company.red, "shop"), (company.red, "takeover"), (company.blue, "shop")):
        assert company.post(token, HELLO, name)[0] == 200
    status, text = company.post(company.red, HELLO, "third")
    assert status == 503 and "shop, takeover" in text and "teams.red.max_workspaces" in text
    assert company.post(company.blue, HELLO, "third")[0] == 200

    listed = {(each["team"], each["name"]): each["id"] for each in company.daemon.get("workspaces")}
    id = listed["red", "takeover"]
    assert company.post(company.red, HELLO, id)[0] == 200
    for token in (company.blue, company.daemon.announced["token"]):
        status, text = company.post(token, HELLO, id)
        assert (status, text.replace(id, "ws-00000000")) == company.post(token, HELLO, "ws-00000000")
        assert status == company.post(token, HELLO, "red/takeover")[0] == 400

    # A workspace that has lost its name is still its team's alone.
    (company.daemon.home / "teams/red/workspaces/by-name/takeover").unlink()
    assert company.post(company.daemon.announced["token"], HELLO, id)[0] == 400
    company.daemon.do("workspaces", "rename", id, "red/merger")
    assert "Did you mean red/merger" in company.daemon.run("workspaces", "delete", "merger").stderr
    company.daemon.do("workspaces", "delete", "red/merger")
    assert company.post(company.red, HELLO, "third")[0] == 200


async def test_a_refusal_for_want_of_a_browser_slot_names_no_teams_profile(monkeypatch):
    monkeypatch.setattr(slots, "NAME", f"pmcp-test-slot-{os.getpid()}-")
    monkeypatch.setattr(slots, "WAIT_SECONDS", 0)

    async def none_is_idle(_seconds):
        return False

    for holder_is_team, asker_is_team in product((False, True), repeat=2):
        holder, asker = (
            slots.Slots(1, none_is_idle, Signal(), each) for each in (holder_is_team, asker_is_team)
        )
        async with holder.take("profile ledger"):
            with pytest.raises(HarnessError, match="No browser slot is free") as refusal:
                await asker.take("profile default").__aenter__()
        assert ("ledger" in str(refusal.value)) == (not holder_is_team and not asker_is_team)


async def test_a_session_is_its_own_tokens(company):
    session, ping = company.begin_session(company.red), {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    tokens = (company.blue, company.daemon.announced["token"], company.red)
    assert [company.post(each, ping, Mcp_Session_Id=session)[0] for each in tokens] == [404, 404, 200]
    assert company.post(company.daemon.team_token("red"), ping, Mcp_Session_Id=session)[0] == 404


async def test_a_refusal_for_want_of_a_desktop_names_no_other_teams_workspace(monkeypatch):
    monkeypatch.setattr(workspace_slots, "DESKTOP_WAIT_SECONDS", 0)
    busy = {"has_desktop_slot": False, "slots_held": lambda _: 1, "idle_seconds": lambda _: 0}
    needy, *others = (
        SimpleNamespace(team=team, name=name, **busy)
        for team, name in (("blue", "shop"), ("blue", "docs"), ("red", "takeover"), (None, "private"))
    )
    with pytest.raises(HarnessError, match=r"apps open: docs, 2 other workspace\(s\)\. "):
        await workspace_slots.Slots(lambda: others).take_desktop_slot(needy, 3)


async def test_a_team_has_its_own_desktop_and_apps(company, tmp_path):
    daemon = company.daemon
    company.configure(red={"approved": str(Project(tmp_path / "apps").approve())})
    async with (
        daemon.agent("shop", token=company.red) as red,
        daemon.agent("shop", token=company.blue) as blue,
    ):
        await red.do("computer_open_app", name="recorder")
        assert "No window is open" in await blue.do("computer_windows")
        await blue.refused("computer_open_app", name="recorder")


@pytest.mark.parametrize("how", ["revoke", "token", "taken out of the file"])
async def test_a_token_ends_at_once_with_all_that_goes_on_under_it(company, how):
    daemon, session = company.daemon, company.begin_session(company.red)
    async with (
        socket_to(daemon.url("shop", company.red)) as socket,
        daemon.agent("shop", token=company.blue) as blue,
    ):
        await socket.send(json.dumps(HELLO))
        await socket.recv()
        await socket.send(json.dumps(CALL))
        with (
            closing(company.open("GET", company.red, session=session)) as stream,
            closing(company.open("POST", company.red, json.dumps(CALL), session)) as call,
        ):
            events = stream.getresponse()
            await daemon.until("calls", 2)
            if how in ("revoke", "token"):
                daemon.do("teams", how, "red")
                assert daemon.get("status")["calls"] == []
            else:
                daemon.configure(teams={"blue": {}})
            assert ENDED.search(call.getresponse().read().decode())
            assert events.status == 200 and b"result" not in events.read()
        with anyio.fail_after(20), pytest.raises(ConnectionClosedError, match=r"1008.*revoked"):
            while True:
                assert ENDED.search(await socket.recv())
        assert company.post(company.red, CALL, Mcp_Session_Id=session)[0] == 401
        await blue.do("computer_wait", seconds=0.01)


@LOCAL_ONLY
async def test_revoking_waits_for_a_call_whose_server_is_slow_to_end(company):
    daemon = company.daemon
    daemon.run("workspaces", "delete", "red/shop", "--force")  # an earlier test may have left its server
    earlier, session = set(daemon.servers()), company.begin_session(company.red)
    with closing(company.open("POST", company.red, json.dumps(CALL), session)):
        (starting,) = await eventually(lambda: set(daemon.servers("pmcp-desktop")) - earlier, "a server")
        starting.suspend()
        revoking = asyncio.ensure_future(asyncio.to_thread(daemon.do, "teams", "revoke", "red"))
        await asyncio.wait([revoking], timeout=2)
        if not revoking.done():
            starting.resume()
        assert await revoking == "The token of red was revoked.\n"
        calls = daemon.get("status")["calls"]
        with suppress(psutil.NoSuchProcess):
            starting.resume()
        assert calls == []


async def test_people_see_the_team_of_each_workspace_client_and_call(company):
    daemon = company.daemon
    company.configure(red={"permissions": {"mode": "ask"}})
    async with daemon.agent("shop", token=company.red) as red:
        asking = asyncio.ensure_future(red.call("browser_navigate", url=company.site.url("/asked")))
        (card,) = await daemon.until("approvals", 1)
        assert (card["team"], card["workspace"]) == ("red", "shop")
        status = daemon.do("daemon", "status")
        for shown in (
            "in red/shop, over http",
            "browser_navigate in red/shop, for",
            "red/shop  ",
        ):
            assert shown in status
        daemon.do("teams", "revoke", "red")
        assert "was not run" in (await asking).text
    await eventually(lambda: not daemon.get("approvals"), "the card's end")
    assert company.site.paths() == []

    logged = [json.loads(line) for line in daemon.do("log", "--team", "red", "--json").splitlines()]
    assert {each["team"] for each in logged} == {"red"} and company.red not in str(logged)
    assert [each.get("tool") or each["action"] for each in logged[-2:]] == [
        "browser_navigate",
        "revoke-token",
    ]
    assert "/asked" in (lines := daemon.do("log", "--workspace", "red/shop")) and "[blue/" not in lines


@LOCAL_ONLY
async def test_a_team_has_its_own_secrets_and_its_guard_alone_has_the_proxys(daemon, tmp_path):
    form = "<input type=password oninput=\"fetch('/typed', {method: 'POST', body: value})\">"
    values = {"OURS": "reds-password", "PMCP_THEIRS": "blues-password", "FOR_PROXY": "proxys-password"}
    with loopback_site({"/": page("Sign in", form), "/typed": ""}) as site:
        origins = {"origins": [site.url("")]}
        secrets = {name.lower(): {"env": name} | origins for name in values}
        approved = approve(
            tmp_path, f'[host.browser]\nallow_private = ["localhost:{site.port}"]', daemon.home
        )
        daemon.configure(
            # Loopback is dialled directly, so this proxy is only prepared for.
            browser={"proxy": site.url(""), "proxy_user": "ada", "proxy_password": "for_proxy"},
            # A command gets the daemon's environment.
            secrets=secrets | {"asked": {"command": ["echo", "asked-for"]}},
            teams={"red": {"approved": str(approved), "secrets": ["ours", "asked"]}},
        )
        daemon.do("daemon", "start", env=values)
        async with daemon.agent(token=daemon.team_token("red")) as red:
            await red.do("browser_navigate", url=site.url())
            snapshot = await red.do("browser_snapshot")
            assert "theirs" not in snapshot and "for_proxy" not in snapshot
            for name in ("pmcp_theirs", "for_proxy"):
                await red.refused("browser_type", selector="input", secret=name)
            assert site.paths() == ["/"]
            await red.do("browser_type", selector="input", secret="ours")
            await eventually(
                lambda: any(each.body == b"reds-password" for each in site.requests), "the typing"
            )
            (server,) = daemon.servers("pmcp-browser")
            assert server.environ().keys() & values.keys() == {"OURS", "FOR_PROXY"}


def test_the_commands_work_without_a_daemon_and_store_only_a_hash(daemon):
    assert "There are no teams" in daemon.do("teams")
    daemon.configure(teams={"sales": {"approved": "nowhere", "permissions": {"deny": ["browser_evil"]}}})
    missing = daemon.run("teams", "token", "sale")
    assert (missing.returncode, missing.stdout) == (1, "") and "Did you mean sales?" in missing.stderr
    (token,) = daemon.do("teams", "token", "sales").splitlines()
    stored = daemon.home / "teams/sales/token.json"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    assert not any(token.encode() in each.read_bytes() for each in daemon.home.rglob("*") if each.is_file())

    (team,) = json.loads(daemon.do("teams", "--json"))
    assert team["token_created"] and team["max_workspaces"] == 8
    assert "There is no approval" in team["problems"][0] and "teams.sales.permissions" in team["problems"][1]
    as_own = daemon.run("daemon", "start", env={"PMCP_CONTROL_TOKEN": token})
    assert as_own.returncode == 2 and "token of the team sales" in as_own.stderr

    stored.write_text("{")
    assert "is damaged" in daemon.do("teams")
    assert [daemon.run("teams", "revoke", "sales").returncode for _ in range(2)] == [0, 1]
