"""What is on disk after real calls, by each way in."""

import asyncio
import json
import subprocess
import threading
from contextlib import asynccontextmanager

import pytest

from harness.paths import installed_program
from tests.harness.daemon.support import daemon_in, loopback_site, page
from tests.support.approvals import approve
from tests.support.client import ref_of, serve
from tests.support.disks import small_disk
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

PRODUCT = page(
    "Bolt",
    """<form action=/find><input name=q aria-label=Find maxlength=12></form>
    <form method=post action=/products><button>Delete</button></form>
    <button onclick="with (new XMLHttpRequest) open('POST', '/pay', false), send()">Pay</button>""",
)


@pytest.fixture
def site():
    release = threading.Event()
    pages = {"/products/7": PRODUCT, "/products": page("All"), "/find": PRODUCT}
    with loopback_site(pages | {"/pay": lambda _: str(release.wait(60))}) as made:
        yield made
        release.set()


@pytest.fixture
def home(pmcp_home):
    with daemon_in(pmcp_home) as daemon:
        yield daemon


def entries(home, *flags):
    return [json.loads(line) for line in home.do("log", "--json", *flags).splitlines()]


@asynccontextmanager
async def connect(way, home, site):
    policy = f'[host.browser]\nallow_private = ["localhost:{site.port}"]'
    flags = ("--approved", approve(home.home.with_name("project"), policy))
    if way == "daemon":
        home.start(*flags)
    async with (
        serve("pmcp-browser", "serve", *flags) if way == "alone" else home.stdio(*flags * (way != "daemon"))
    ) as agent:
        yield agent


@pytest.mark.parametrize("way", ["alone", "stdio", "daemon"])
async def test_it_tells_the_story_without_typed_text_and_kill_9_loses_no_call(way, home, site):
    async with connect(way, home, site) as agent:
        await agent.refused("browser_navigate", url="http://ada:canary1@127.0.0.2:9/?token=canary2")
        await agent.do("browser_navigate", url=f"localhost:{site.port}/products/7")
        await agent.refused("browser_type", selector="input", text="canary3 is too long")
        shown = await agent.do("browser_type", selector="input", text="canary4", clear=True, submit=True)
        await agent.do("browser_click", ref=ref_of(shown, "button", "Delete"))
        await agent.refused("browser_navigate", url="file:///etc/passwd")
        assert "(scheme)" in entries(home, "--refused")[-1]["cause"]
        await agent.do("browser_navigate", url=site.url("/products/7"))
        paying = asyncio.ensure_future(agent.call("browser_click", selector="text=Pay"))
        await eventually(lambda: "/pay" in site.paths(), "the payment")
        await eventually(lambda: entries(home)[-1]["target"], "the target's entry")
        assert entries(home)[-1]["outcome"] == "running"
        home.kill() if way == "daemon" else agent.process.kill()
        await asyncio.gather(paying, return_exceptions=True)

    where, workspace = f"localhost:{site.port}", "default" if way == "daemon" else None
    told = [line[9:].removesuffix("  [default]") for line in home.do("log").splitlines() if line[0] != "—"]
    assert told[0].startswith("mcp tried to load 127.0.0.2:9/?token=••• → failed: Refused 127.0.0.2:9")
    assert told[1].startswith("the guard refused") and told[1].endswith("to 127.0.0.2:9 (loopback)")
    assert told[2] == f"mcp loaded {where}/products/7"
    assert "The page cut the text for" in told[3] and "maxlength is 12" in told[3]
    assert told[4:6] == [
        f'mcp typed 7 characters into textbox "Find" on {where}/products/7 → went to /find?q=•••',
        f'mcp clicked button "Delete" on {where}/find?q=••• → went to /products',
    ]
    last = entries(home)[-1]
    assert (last["target"], last["url"], last["outcome"]) == (
        'button "Pay"',
        site.url("/products/7"),
        "interrupted",
    )
    assert {each["workspace"] for each in entries(home)} == {workspace}
    assert not any(b"canary" in each.read_bytes() for each in (home.home / "log").iterdir())


async def test_on_a_full_disk_nothing_acts_but_looking_and_closing_work(tmp_path, site):
    with small_disk(tmp_path / "disk", 96) as disk:
        (disk.path / "control.toml").write_text("browser.max_running = 1000")
        approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
        flags = ("serve", "--approved", approved)
        async with serve("pmcp-browser", *flags, home=disk.mounted, prefix=disk.prefix) as agent:
            await agent.do("browser_navigate", url=site.url("/products/7"))
            disk.fill()
            said = await agent.refused("browser_click", selector="text=Delete")
            assert "was not run" in said and "activity.db is full" in said and "/products" not in site.paths()
            assert "not in the activity log yet" in await agent.do("browser_snapshot")
            await agent.do("browser_close")
            disk.empty()
            await agent.do("browser_navigate", url=site.url("/products/7"))
            await agent.do("browser_click", selector="text=Delete")
            assert "/products" in site.paths()
        command = [
            *disk.prefix,
            "env",
            f"PMCP_HOME={disk.mounted}",
            installed_program("harness"),
            "log",
            "--json",
        ]
        outcomes = [json.loads(line)["outcome"] for line in subprocess.check_output(command).splitlines()]
        assert outcomes == ["done", "refused", "done", "done", "done", "done"]


async def test_what_people_do_is_followed_and_outlives_the_workspace_and_the_daemon(
    home, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    command = [installed_program("harness"), "log", "--json", "--follow"]
    with (tmp_path / "shipped").open("w") as shipped, subprocess.Popen(command, stdout=shipped) as follower:
        try:
            home.do("host", "allow", "localhost:5173", "--yes")
            home.start()
            async with home.agent("shop") as agent:
                edit = {"values": {"permissions.mode": "ask"}}
                assert home.request("PATCH", "/api/settings", edit)[0] == 200
                moving = asyncio.ensure_future(agent.refused("computer_move", x=1, y=2))
                (question,) = await home.until("approvals", 1)
                home.do("approvals", "deny", question["id"])
                await moving
            home.do("workspaces", "rename", "shop", "store")
            assert len(entries(home, "--workspace", "store")) == 3
            home.do("workspaces", "delete", "store", "--force")
            home.do("daemon", "restart")
            home.do("host", "revoke")
            found = entries(home)
            lines = await eventually(
                lambda: len(lines := (tmp_path / "shipped").read_text().splitlines()) == len(found) and lines,
                "the follower",
            )
        finally:
            follower.kill()
    assert sorted(map(json.loads, lines), key=lambda each: each["id"]) == found
    actions = [each.get("action") or each["decision"] for each in found]
    assert actions == ["approve", "settings", "denied", "deny", "rename", "delete", "revoke"]
    assert "localhost:5173" in found[0]["what"] and 'permissions.mode = "ask"' in found[1]["what"]
    assert found[1]["by"] == "console" != found[3]["by"] == found[0]["by"]
    assert [each["tool"] for each in home.get("timeline")] == ["computer_move"]
