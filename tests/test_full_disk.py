"""On a full disk, a reply still says what really happened."""

import json
import os

import pytest

from harness.paths import installed_program
from tests.harness.daemon.support import loopback_site
from tests.support.approvals import approve
from tests.support.client import run, serve
from tests.support.disks import small_disk
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio

PAGES = {
    "/login": Response(
        "<button onclick=\"document.cookie = 'id=; max-age=0'; this.append('ut')\">O</button>",
        headers={"Set-Cookie": "id=ada"},
    ),
    "/me": lambda request: f"cookie={request.headers['Cookie']}",
    "/file": Response(bytes(8 << 20), headers={"Content-Disposition": "attachment; filename=big.bin"}),
}


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 96) as made:
        yield made


@pytest.fixture
def site():
    with loopback_site(PAGES) as made:
        yield made


@pytest.fixture
async def agent(disk, tmp_path):
    (disk.path / "control.toml").write_text("[browser]\nmax_running = 1000\n[browser.profiles.work]")
    (tmp_path / "log").mkdir()
    (disk.path / "log").symlink_to(tmp_path / "log")  # or nothing would be allowed to act
    approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
    flags = ("serve", "--approved", approved)
    async with serve("pmcp-browser", *flags, home=disk.mounted, prefix=disk.prefix) as made:
        yield made


async def test_a_click_gives_its_real_result_and_says_what_was_not_saved(agent, disk, site):
    await agent.do("browser_navigate", url=site.url("/login"), profile="work")
    disk.fill()
    reply = await agent.do("browser_click", selector="button", profile="work")
    assert 'button "Out"' in reply and "cookies of the profile work could not be saved" in reply
    assert "is full" in reply and "sign-out" in reply
    assert "could not be saved" not in await agent.do("browser_snapshot", profile="work")

    disk.empty()
    assert "saved again" in await agent.do("browser_snapshot", profile="work")
    assert json.loads((disk.path / "browser/work.cookies.json").read_text())["cookies"] == []

    await agent.do("browser_navigate", url=site.url("/login"), profile="work")
    disk.fill()
    await agent.do("browser_click", selector="button", profile="work")
    assert "could not be saved" in await agent.do("browser_close", profile="work")
    assert not list(disk.path.glob("browser/.*"))


async def test_a_download_names_the_full_disk(agent, disk, site):
    await agent.do("browser_navigate", url=site.url("/me"))
    disk.fill(but=2 << 20)
    assert "is full" in await agent.refused("browser_navigate", url=site.url("/file"))
    disk.empty()
    assert "big.bin (8,388,608 bytes)" in await agent.do("browser_navigate", url=site.url("/file"))


@pytest.mark.parametrize("has_run", [False, True])
def test_the_daemon_names_the_full_disk(disk, has_run):
    def daemon(*words):
        command = [*disk.prefix, installed_program("harness"), "daemon", *words]
        return run("/usr/bin/env", *command, env=os.environ | {"PMCP_HOME": str(disk.mounted)})

    if has_run:
        assert daemon("start", "--port=0").returncode == daemon("stop").returncode == 0
    disk.fill()
    refused = daemon("start", "--port=0")
    assert refused.returncode == 1 and "is full" in refused.stderr and len(refused.stderr.splitlines()) == 1
