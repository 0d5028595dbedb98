import pytest

from tests.harness.daemon.support import LOCAL_ONLY
from tests.pmcp_desktop.support import Project
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio


def desktops(daemon):
    return sorted(each["name"] for each in daemon.get("workspaces") if each["desktop"])


def x_servers(daemon):
    return [each for each in daemon.process.children(recursive=True) if each.name() == "Xvfb"]


@LOCAL_ONLY
async def test_an_empty_desktop_gives_up_its_slot_and_one_with_an_app_keeps_it(daemon, tmp_path):
    daemon.configure(computer={"max_running": 2})
    daemon.start("--approved", Project(tmp_path).approve())
    async with daemon.agent("a") as a, daemon.agent("b") as b, daemon.agent("c") as c:
        await a.do("computer_open_app", name="recorder")
        await b.do("computer_screenshot")
        await c.do("computer_open_app", name="recorder")
        assert desktops(daemon) == ["a", "c"] and len(x_servers(daemon)) == 2

        refusal = await b.refused("computer_screenshot")
        assert "another workspace needed its slot" in refusal and "computer.max_running" in refusal
        assert "of recorder" in await a.do("computer_windows")
        daemon.configure(computer={"max_running": 3})
        await b.do("computer_screenshot")


async def test_an_idle_desktop_is_stopped_and_its_agent_told(daemon, tmp_path):
    daemon.configure(computer={"idle_minutes": 0.02})
    daemon.start("--approved", Project(tmp_path).approve())
    async with daemon.agent() as agent:
        await agent.do("computer_open_app", name="recorder")
        await eventually(lambda: not daemon.servers("pmcp-desktop"), "the desktop's end")
        said = await agent.do("computer_windows")
        assert "computer.idle_minutes" in said and "No window is open" in said
