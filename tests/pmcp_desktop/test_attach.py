import json

import pytest

from tests.pmcp_desktop.support import attach_flags, on_display, own_x_server
from tests.support.client import run, serve

pytestmark = pytest.mark.anyio


async def test_each_screen_has_its_own_scale_and_the_server_is_left_running(project, tmp_path):
    with own_x_server(tmp_path, "2732x1000x24", "800x600x16") as (display, xvfb):
        async with project.serve(*attach_flags(display)) as agent:
            first, second = (await agent.do("computer_displays")).splitlines()
            assert first.endswith("scale factor 2") and second.endswith("scale factor 1")
            assert "every other window" in await agent.do("computer_open_app", name="recorder")
            assert (await agent.call("computer_screenshot", display=1)).images[0].size == (800, 600)
            assert "800x600" in await agent.refused("computer_move", x=900, y=10)
            await agent.do("computer_move", x=700, y=550)
            assert await agent.do("computer_cursor_position") == "x=700 y=550"
            await agent.do("computer_click", x=150, y=100, display=0)
            (click,) = project.take_events("ButtonPress")
            assert (click["x"], click["y"]) == (301, 201)
            assert await agent.do("computer_cursor_position") == "x=150 y=100 on display 0"
        assert xvfb.poll() is None and "Recorder" not in on_display(display, "xwininfo", "-root", "-tree")


async def test_monitors_are_displays_and_a_changed_one_needs_a_new_screenshot(project, tmp_path):
    with own_x_server(tmp_path, "2000x800x24") as (display, xvfb):
        on_display(display, "xrandr", "--setmonitor", "left", "300/80x800/200+0+0", "screen")
        on_display(display, "xrandr", "--setmonitor", "right", "1000/260x800/200+300+0", "none")
        async with project.serve(*attach_flags(display)) as agent:
            await agent.do("computer_open_app", name="recorder")
            assert "display 1: 1000x800 at x=300 y=0" in await agent.do("computer_displays")
            await agent.do("computer_screenshot", display=1)
            await agent.do("computer_click", x=50, y=200)
            assert [(each["x"], each["y"]) for each in project.take_events("ButtonPress")] == [(350, 200)]

            on_display(display, "xrandr", "--delmonitor", "right")
            on_display(display, "xrandr", "--setmonitor", "right", "1700/440x800/200+300+0", "none")
            assert "since the latest screenshot" in await agent.refused("computer_click", x=50, y=200)
            await agent.do("computer_screenshot")
            await agent.do("computer_click", x=50, y=200)

            xvfb.terminate()
            xvfb.wait()
            assert display.name in await agent.refused("computer_screenshot")


async def test_permissions_are_found_by_trying(tmp_path):
    rows = json.loads(run("pmcp-desktop", "permissions", "--json").stdout)
    assert {row["name"]: row["works"] for row in rows} == dict.fromkeys(
        ("capture", "input", "accessibility", "launching"), True
    )

    with own_x_server(tmp_path, options=["-extension", "XTEST"]) as (display, _):
        async with serve("pmcp-desktop", "serve", *attach_flags(display)) as agent:
            text = await agent.do("computer_permissions", request=True)
            assert "capture: works" in text and "input: does not work" in text and "+extension XTEST" in text
            assert "XTEST" in await agent.refused("computer_click", x=1, y=1)
        (tmp_path / "empty").touch()
        result = run(
            "pmcp-desktop",
            "permissions",
            "--json",
            "--display",
            display.name,
            "--xauthority",
            tmp_path / "empty",
        )
        assert result.returncode == 1 and all(
            "--xauthority" in row["found"] for row in json.loads(result.stdout)
        )
