import os
import shutil
import signal
import stat
import subprocess

import anyio
import pytest

from harness.process.display import XDisplay
from tests.pmcp_desktop.support import Project, app_process, on_display, x_environment
from tests.support.client import serve
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio


def left_in(home):
    return [*home.glob("run/*"), *home.glob("x-sockets/*")]


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
async def test_nothing_outlasts_the_server(project, pmcp_home, ending):
    async with project.serve() as agent:
        assert not agent.children(), "nothing starts before it is used"
        await agent.do("computer_open_app", name="galculator")
        await agent.do("computer_snapshot")
        everyone, display = [agent.process, *agent.children()], project.display
        if ending:
            agent.process.send_signal(ending)
            await eventually(lambda: not alive(agent.process), "the server's end")
    await eventually(lambda: not any(map(alive, everyone)), "the end of each process")
    if ending == signal.SIGKILL:
        assert left_in(pmcp_home)
        async with project.serve() as agent:
            await agent.do("computer_open_app", name="galculator")
    assert not left_in(pmcp_home) and not display.socket.exists()


async def test_each_death_is_told_and_the_next_call_works(project):
    async with project.serve() as agent:

        async def kill(name):
            process = app_process(agent, name)
            (owned,) = [each for each in (process, *process.parents()) if each.parent() == agent.process]
            process.kill()
            await eventually(lambda: not alive(owned), f"the end of {name}")

        for name in ("recorder", "mousepad"):
            await agent.do("computer_open_app", name=name)
        await kill("mousepad")
        await anyio.sleep(0.5)
        refusal = await agent.refused("computer_type", text="meant for the editor")
        assert "mousepad was killed by signal 9" in refusal and not project.take_events("KeyPress")

        await kill("openbox")
        assert "The window manager" in await agent.do("computer_click", x=400, y=300)
        await agent.do("computer_type", text="a")
        await eventually(lambda: project.take_events("KeyPress"), "the key")

        await kill("Xvfb")
        assert "Xvfb was killed" in await agent.refused("computer_click", x=400, y=300)
        assert "Xvfb" not in await agent.do("computer_open_app", name="recorder")

        async def kill_xvfb_meanwhile():
            await eventually(lambda: project.take_events("KeyPress"), "the key")
            await kill("Xvfb")

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(kill_xvfb_meanwhile)
            assert "Xvfb was killed" in await agent.refused("computer_key", key="a", hold=3)
        assert (await agent.call("computer_screenshot")).images

        frozen = app_process(agent, "Xvfb")
        frozen.suspend()
        assert "Xvfb stopped answering" in await agent.refused("computer_screenshot")
        assert (await agent.call("computer_screenshot")).images and not alive(frozen)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGSTOP])
async def test_an_action_that_loses_the_window_manager_is_not_called_done(project, sent):
    async with project.serve() as agent:
        await agent.do("computer_open_app", name="recorder")

        async def strike():
            await eventually(lambda: project.take_events("KeyPress"), "the key")
            app_process(agent, "openbox").send_signal(sent)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(strike)
            refusal = await agent.refused("computer_key", key="a", hold=1.5)
        assert "The window manager" in refusal and "wrong place" in refusal
        project.take_events()
        await agent.do("computer_click", x=400, y=300)
        await eventually(lambda: project.take_events("ButtonPress"), "the click")


async def test_desktops_run_side_by_side_and_admit_only_their_own_cookie(tmp_path):
    first, second = (Project(tmp_path / name, tmp_path / name / "home") for name in "ab")
    async with first.serve() as one, second.serve() as other:
        await one.do("computer_open_app", name="recorder")
        assert "No window" in await other.do("computer_windows")
        display = first.display
        assert "Recorder" in on_display(display, "xwininfo", "-root", "-tree")
        for cookie in (second.display.xauthority, os.devnull):
            environment = x_environment(XDisplay(display.name, cookie))
            assert subprocess.run(["xwininfo", "-root"], env=environment, capture_output=True).returncode
        assert stat.S_IMODE(display.socket.stat().st_mode) == 0o600
        xvfb = app_process(one, "Xvfb")
        assert xvfb.uids().real != 0
        assert {each.laddr for each in xvfb.net_connections("all")} - {""} == {str(display.socket)}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--geometry", "huge"], "1440x900x24"),
        (["--display", "example.com:0"], "this host"),
        ([], "Xvfb is not installed"),
    ],
)
async def test_a_server_that_cannot_work_still_answers_with_the_cause(tmp_path, flags, cause):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    async with serve("pmcp-desktop", "serve", *flags, env={"PATH": str(tmp_path)}) as agent:
        assert len((await agent.client.list_tools()).tools) == 18
        assert cause in await agent.refused("computer_screenshot")
