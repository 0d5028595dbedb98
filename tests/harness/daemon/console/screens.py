"""A walk through every screen of the console."""

import asyncio
import json

from tests.harness.daemon.console.support import HOLD_DOCTOR
from tests.harness.daemon.support import page

LONG_NAME = "W" * 64
PAGES = {"/": page("Invoices of " + "W" * 80, "<button>Pay all</button>")}
_CHECKS = [
    {"check": "sandbox", "status": status, "found": "/usr/bin/" + "w" * 80, "fix": fix, "root": True}
    for status, fix in (("ok", ""), ("warn", "apt-get install xvfb"), ("fail", "apt-get install bubblewrap"))
]


async def screens(scene):
    """Gives the name of each while it shows. It ends the scene's daemon."""
    daemon, agent = scene.daemon, scene.agent
    await agent.do("browser_navigate", url=scene.site.url())
    await agent.refused("browser_navigate", url="http://127.0.0.2:9/")
    await scene.reads("127.0.0.2")
    yield "a refused address"

    await agent.do("browser_navigate", url=scene.site.url())
    daemon.request("PATCH", "/api/workspaces/shop", {"name": LONG_NAME})
    await scene.reads("renamed the workspace")
    await scene.sees("!document.getElementById('screen').hidden")
    await scene.value("document.querySelectorAll('#timeline summary')[2].click()")
    await scene.sees("document.querySelector('#timeline dd')")
    yield "watching"

    for question in ("Rename", "Delete"):
        await scene.clicks("button", question)
        await scene.reads("Connected now: ")
        yield question
        await scene.presses("Escape")

    daemon.configure(permissions={"mode": "ask"})
    clicking = asyncio.ensure_future(agent.do("browser_click", selector="button"))
    await scene.sees(
        "document.querySelector('.approval img')?.naturalWidth && !document.querySelector('.moving')"
    )
    yield "a confirmation"
    await scene.value("document.querySelector('.approval .hour').click()")
    await clicking

    daemon.configure()
    await agent.do("browser_eval", expression="prompt('Which account?', 'Main')")
    asking = asyncio.ensure_future(agent.call("ask_person", reason="Choose the account to pay from"))
    await scene.reads("Choose the account")
    await scene.reads("Which account?")
    await scene.sees("!document.querySelector('.moving')")
    yield "a request for help, and a permit"
    await scene.clicks("button", "Take over")
    await scene.sees("document.activeElement.value === 'Main' && !document.querySelector('.moving')")
    yield "taken over, with a dialog"
    await scene.presses("Enter")
    await scene.clicks("button", "Hand back")
    await asking
    await scene.value("document.querySelector('#permits button').click()")

    await scene.value(HOLD_DOCTOR)
    await scene.clicks("link", "Health")
    await scene.sees("asked.length")
    await scene.value(f"asked.shift()(Response.json({json.dumps(_CHECKS)}))")
    await scene.reads("Checked at")
    yield "health"

    await scene.clicks("link", "Settings")
    await scene.reads("Never offer")
    await scene.value("document.getElementsByName('permissions.deny')[0].focus()")
    await scene.presses("x", "Enter")
    await scene.reads("matches no tool")
    yield "settings"
    daemon.write_control("[permissions")
    await scene.reads("The settings cannot be read")
    await scene.reads("Every call is refused")
    yield "broken settings"
    daemon.configure()

    await scene.opens(scene.link.partition("?")[0])
    await scene.reads("no valid token")
    yield "no token"

    daemon.request("DELETE", f"/api/workspaces/{LONG_NAME}", {"force": True})
    await scene.opens(scene.link)
    await scene.reads("harness stdio")
    yield "no workspace"

    await agent.do("browser_tabs")
    await scene.reads("The browser starts when")
    yield "an empty workspace"
    daemon.request("POST", "/api/stop", {"force": True})
    await scene.reads("The daemon does not answer")
    yield "no daemon"
