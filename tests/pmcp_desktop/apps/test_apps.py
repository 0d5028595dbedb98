import json
import socket

import pytest

from harness.policy.approval import APPROVAL_FILE
from tests.pmcp_desktop.support import APPS, SYSTEM_PYTHON, app_process
from tests.support.client import serve
from tests.support.processes import alive

pytestmark = pytest.mark.anyio


async def test_an_app_has_what_its_entry_grants_and_no_more(project, pmcp_home):
    secrets = project.folder / "secrets"
    secrets.mkdir()
    out, apps = str(project.out), str(project.folder / "apps")
    paths = [out, apps, str(secrets), str(project.folder / "pmcp.toml"), str(pmcp_home), "$(id); *"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = [SYSTEM_PYTHON, "../apps/sandbox_probe.py", str(listener.getsockname()[1]), *paths]
        approved = project.approve(closed=argv, open={"argv": argv, "network": True})
        async with serve("pmcp-desktop", "serve", "--approved", approved, env={"API_KEY": "secret"}) as agent:
            assert "no network" in await agent.do("computer_open_app", name="closed")
            found = json.loads((project.out / "found.json").read_text())
            assert (found["arguments"], found["sees"], found["writes"]) == (paths, [out, apps], [out])
            assert not found["network"] and "API_KEY" not in found["environment"]
            assert found["displays"] == [project.display.socket.name] and found["startable"] == [[], []]
            assert (project.out / "made").stat().st_uid == project.out.stat().st_uid

            assert "unrestricted access" in await agent.do("computer_open_app", name="open")
            assert json.loads((project.out / "found.json").read_text())["network"]


async def test_what_cannot_start_is_an_error_with_the_cause(project):
    apps = {
        "absent": ["no-such-program"],
        "failing": ["ls", "/no/such/folder"],
        "homeless": {"argv": ["xterm"], "read": ["./missing"]},
    }
    async with project.serve(**apps) as agent:
        refusal = await agent.refused("computer_open_app", name="xterm")
        assert "not an approved app" in refusal and "recorder, widgets" in refusal
        assert "not installed" in await agent.refused("computer_open_app", name="absent")
        refusal = await agent.refused("computer_open_app", name="failing")
        assert "status 2" in refusal and "/no/such/folder" in refusal
        assert "missing, which does not exist" in await agent.refused("computer_open_app", name="homeless")
        assert "Opened" in await agent.do("computer_open_app", name="recorder")


async def test_without_an_approval_nothing_is_launched():
    async with serve("pmcp-desktop", "serve") as agent:
        assert "--approved" in await agent.refused("computer_open_app", name="xterm")
        assert not agent.children()


async def test_running_apps_follow_the_approval(project):
    async with project.serve() as agent:
        for name in ("recorder", "galculator"):
            await agent.do("computer_open_app", name=name)
        recorder, calculator = app_process(agent, "python3"), app_process(agent, "galculator")

        project.approve(recorder={"argv": APPS["recorder"], "network": True}, extra=["xterm"])
        await agent.do("computer_open_app", name="extra")
        assert alive(recorder), "a wider entry covers the running app"

        approved = project.approve(recorder={"argv": APPS["recorder"], "write": []})
        assert "recorder was stopped: its approval" in await agent.do("computer_cursor_position")
        assert not alive(recorder) and alive(calculator)

        (approved / APPROVAL_FILE).write_text("{")
        assert "damaged" in await agent.refused("computer_open_app", name="galculator")
        assert not alive(calculator)
