import subprocess

import pytest
from PIL import Image

from harness.paths import installed_program
from tests.support.client import run, serve


def read(lab, *args):
    command = [*lab.prefix, installed_program("pmcp-browser"), "read", *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_read_prints_a_page_and_refuses_a_private_one(lab, tmp_path):
    site = lab.site("shop.test", {"/": "<h1>Shop</h1><p>Tea\x1b[2J</p><p hidden>Secret"})
    loaded = read(lab, site.url(), "--screenshot", tmp_path / "page.png")
    assert (loaded.returncode, loaded.stdout) == (0, "# Shop\n\nTea[2J\n")
    with Image.open(tmp_path / "page.png") as picture:
        assert (picture.format, picture.size) == ("PNG", (1280, 720))
    refused = read(lab, "http://10.77.0.10/")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "(private)" in refused.stderr
    assert lab.reached() == []


def test_wrong_usage_exits_with_2():
    assert run("pmcp-browser", "serve", "--viewport", "big").returncode == 2
    assert run("pmcp-browser", "read", "two words").returncode == 2
    assert run("pmcp-browser", "read", "file:///etc/passwd").returncode == 1


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[browser]\nexecutable = "/no/chromium"', "browser.executable"),
        ('[browser]\nexecutable = "false"', "Chromium did not start"),
        ("[browser]\nheadles = true", "Did you mean headless?"),
    ],
)
async def test_a_server_that_cannot_work_still_answers_with_the_cause(lab, pmcp_home, config, cause):
    (pmcp_home / "control.toml").write_text(config)
    async with serve("pmcp-browser", "serve", prefix=lab.prefix) as agent:
        assert len((await agent.client.list_tools()).tools) == 32
        assert cause in await agent.refused("browser_navigate", url="about:blank")
