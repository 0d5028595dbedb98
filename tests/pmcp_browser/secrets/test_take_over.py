"""What a person types into a password field during a take-over."""

import json

import pytest
from websockets.asyncio.client import connect

from tests.harness.daemon.support import daemon_in, loopback_site
from tests.pmcp_browser.secrets.support import PASSWORD, form, leaks, sign_in
from tests.support.approvals import approve
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio
PAGE = form(more="autofocus onkeyup=\"event.key == 'F2' && fetch('/typed')\"")
SHOW = "<button id=show onclick=\"pw.type = 'text'; out.textContent = pw.value\">Show</button><p id=out>"
COPY = '<button id=copy onclick="navigator.clipboard.writeText(pw.value)">Copy</button>'


async def person_types(daemon, agent, site, password, *more_keys):
    tab = (await agent.do("browser_tabs")).split("* ")[1].split()[0]
    view, seen = {"workspace": "default", "profile": "default", "tab": tab}, len(site.paths())
    gestures = [{"kind": "text", "text": each} for each in password]
    gestures += [{"kind": "key", "key": each} for each in more_keys]
    async with connect(
        f"ws://127.0.0.1:{daemon.port}/api/live?token={daemon.console_token}", proxy=None, max_queue=None
    ) as person:
        await person.send(json.dumps({"type": "take", "view": view}))
        for gesture in gestures:
            await person.send(json.dumps({"type": "input", "view": view, "gesture": gesture}))
        await eventually(lambda: len(site.paths()) > seen, "the last key")
    await eventually(lambda: daemon.workspace("default")["state"] != "taken over", "the hand-back")


async def test_it_is_kept_from_the_agent_which_can_still_sign_in(pmcp_home, tmp_path):
    pages = {"/": PAGE + COPY + SHOW, "/in": lambda request: f"{sign_in(request)} {request.body.decode()}"}
    with loopback_site(pages) as site, daemon_in(pmcp_home) as daemon:
        policy = f'[host.browser]\nallow_private = ["localhost:{site.port}"]'
        daemon.start("--approved", approve(tmp_path, policy, pmcp_home))
        async with daemon.agent() as agent:
            await agent.do("browser_navigate", url=site.url())
            await person_types(daemon, agent, site, PASSWORD, "F2")
            replies = [await agent.do("browser_snapshot"), await agent.do("browser_click", selector="#show")]
            assert "a person typed" in await agent.refused("browser_eval", expression="[...pw.value]")
            assert "a person typed" in await agent.refused("browser_mock", url="*", body="x")
            assert "Nothing was copied" in await agent.do("browser_click", selector="#copy")
            await agent.refused("browser_wait", text="Tr0u", timeout=0)
            replies.append(await agent.do("browser_click", selector="#send"))
            assert "Welcome" in replies[-1] and not leaks("".join(replies))
            assert "2" in await agent.do("browser_eval", expression="1 + 1")

            # Another password, and the person sends the form.
            await agent.do("browser_navigate", url=site.url())
            await agent.do("browser_record", action="start", name="person", video=True)
            await person_types(daemon, agent, site, "an0ther-one", "Enter")
            await agent.do("browser_wait", text="Wrong")
            assert "pw=•••" in await agent.do("browser_snapshot")
            reply = await agent.do("browser_record", action="stop")
            assert "where a person began to type" in reply or "There is no video" in reply
            assert "an0ther" not in next(pmcp_home.rglob("person.html")).read_text()
