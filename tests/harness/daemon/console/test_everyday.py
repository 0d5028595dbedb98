"""The everyday jobs, in both browsers, and with the keyboard alone."""

import asyncio
import json
import tomllib

import pytest

from tests.harness.daemon.console.support import CORNER_COLOUR, HOLD_DOCTOR
from tests.harness.daemon.support import page
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

BROWSERS = ("chromium", "firefox")
FORM = """<style>body { background: rgb(0, 128, 0) } input { position: fixed; left: 75%; top: 75% }</style>
<form method=post action=/sent onsubmit="return confirm('Send it?')"><input name=code></form>"""
PAGES = {"/": page("Shop", FORM), "/sent": page("Sent"), "/next": page("Next")}
NAME = "((control) => (control.ariaLabel ?? (control.labels?.[0] ?? control).innerText).trim())"
CONTROLS = "[...document.querySelectorAll('a, button, input, textarea, summary')]"
FOCUSED = f"""((focused) => ({{
  name: {NAME}(focused),
  windowHasFocus: document.hasFocus(),
  isPage: focused === document.body,
  isMarked: getComputedStyle(focused).outlineStyle !== "none",
}}))(document.activeElement)"""


async def tabs_to(scene, name, key="Tab"):
    """To the control whose name begins so. Each stop on the way must show that it has the focus."""
    # If it came late we would tab off the page's end, and Firefox does not give the focus back.
    shown = f"{CONTROLS}.filter((each) => each.checkVisibility()).map({NAME})"
    await scene.sees(f"{shown}.some((each) => each.startsWith({json.dumps(name)}))")
    passed = []
    for _ in range(40):
        await scene.presses(key)
        focused = await scene.value(FOCUSED)
        assert focused["isMarked"] or focused["isPage"], focused
        if focused["name"].startswith(name) and not focused["isPage"]:
            return
        passed.append(focused["name"][:30])
    pytest.fail(f"{key} does not reach {name}: {passed}")


async def uses(scene, name, key="Tab"):
    await tabs_to(scene, name, key)
    await scene.presses("Enter")


async def has_focus(scene, selector):
    await scene.sees(f"document.activeElement.matches({json.dumps(selector)})")


async def sent(scene):
    await eventually(lambda: "/sent" in scene.site.paths(), "the form")
    bodies = [each.body for each in scene.site.requests if each.method == "POST"]
    scene.site.requests.clear()
    return bodies


async def test_a_person_watches_and_takes_over_with_the_mouse(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.sees(f"{CORNER_COLOUR} === '020'")
    await scene.clicks("button", "Take over")
    await scene.reads("You are in control")
    assert "Wait" in await scene.agent.refused("browser_screenshot")
    await scene.clicks_picture(0.77, 0.765)
    await scene.presses("4", "ctrl+a", "7", "Enter")
    await scene.clicks("button", "OK")
    assert await sent(scene) == [b"code=7"]
    await scene.clicks("button", "Hand back")
    await scene.reads("You are watching")
    assert "handed it back" in await scene.agent.do("browser_snapshot")


async def test_keys_alone_answer_a_call_for_help(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    asking = asyncio.ensure_future(scene.agent.do("ask_person", reason="Enter the code"))
    await scene.reads("Enter the code")
    await uses(scene, "Skip to the page")
    await uses(scene, "Take over and help")
    await has_focus(scene, "#keys")
    await scene.presses("Tab", "4", "2", "Enter")
    await has_focus(scene, "#page-dialog button")
    await scene.presses("Enter")
    assert await sent(scene) == [b"code=42"]
    await has_focus(scene, "#keys")
    await scene.presses("shift+Escape")
    await has_focus(scene, "#take")
    await scene.presses("Enter")
    assert "Sent" in await asking

    await tabs_to(scene, "Sent")
    await scene.presses("ArrowRight")
    await scene.reads("The desktop starts when")


async def test_keys_alone_deny_allow_and_withdraw(scene):
    scene.daemon.configure(permissions={"mode": "ask"})
    await uses(scene, "Skip to the page")
    for button, visits in (("Deny", 0), ("Allow browser_navigate", 1)):
        asking = asyncio.ensure_future(scene.agent.call("browser_navigate", url=scene.site.url("/next")))
        await scene.sees("document.querySelector('.approval:not(.answered)')")
        await uses(scene, button)
        await asking
        assert scene.site.paths().count("/next") == visits
        await scene.sees("!document.querySelector('.approval')")
    await uses(scene, "Withdraw")
    await eventually(lambda: not scene.daemon.get("status")["permits"], "the permit's end")


async def test_keys_alone_search_the_timeline_and_use_the_other_pages(scene):
    await scene.agent.refused("browser_navigate", url="http://127.0.0.2:9/")
    await uses(scene, "Skip to the timeline")
    await scene.presses(*"guard")
    await scene.sees("document.querySelectorAll('#timeline li').length === 1")
    await uses(scene, "the guard refused")
    await scene.sees("document.querySelector('#timeline dl').innerText.includes('loopback')")

    await scene.opens(scene.link)
    await scene.reads("Connected")
    await scene.value(HOLD_DOCTOR)
    await uses(scene, "Health")
    await scene.sees("asked.length === 1")
    await uses(scene, "Settings", "shift+Tab")
    await scene.reads("Never offer")
    await tabs_to(scene, "Never offer")
    await scene.presses(*"*_pdf")
    await uses(scene, "Save")
    await scene.reads("Saved")
    await has_focus(scene, "#save")
    assert tomllib.loads((scene.daemon.home / "control.toml").read_text())["permissions"]["deny"] == ["*_pdf"]


async def test_keys_alone_rename_and_delete(scene):
    await uses(scene, "shop")
    await uses(scene, "Rename")
    await scene.reads("Connected now: mcp (127.0.0.1).")
    await scene.presses(*"mall", "Enter")
    await has_focus(scene, "#rename")
    assert "renamed your workspace to mall" in await scene.agent.do("browser_tabs")

    await uses(scene, "Delete")
    await scene.reads("Connected now: mcp (127.0.0.1).")
    await has_focus(scene, "#question-no")
    await uses(scene, "Delete")
    await scene.reads("The workspace mall was deleted.")
    await has_focus(scene, "main")
    assert "deleted your workspace mall" in await scene.agent.refused("nothing")
