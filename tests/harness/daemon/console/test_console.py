"""The console's everyday jobs, in a real Chromium."""

import asyncio
import json
import tomllib

import pytest
from websockets.asyncio.client import connect

from tests.harness.daemon.console.support import CORNER_COLOUR
from tests.harness.daemon.support import page
from tests.support.client import ref_of
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

HOSTILE = "<img src=x onerror=alert(1)> & <b>co</b>"
LOGIN = """<style>body { background: rgb(0, 128, 0) } input { position: fixed; left: 75%; top: 75% }</style>
<form method=post action=/session onsubmit="return confirm('Sign in?')">
<input type=password name=secret></form>"""
PAGES = {"/": page(HOSTILE, LOGIN), "/session": page("Welcome")}


async def test_it_shows_the_tab_live_and_its_title_as_text(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.reads(HOSTILE)
    await scene.sees("!document.querySelector('#tabs img, #tabs b')")
    await scene.sees(f"{CORNER_COLOUR} === '020'")
    await scene.agent.do("browser_eval", expression="document.body.style.background = 'rgb(0, 0, 255)'")
    await scene.sees(f"{CORNER_COLOUR} === '004'")

    await scene.agent.refused("browser_navigate", url=f"http://127.0.0.1:{scene.site.port}/")
    await scene.reads("the guard refused a connection")
    await scene.sees(
        "performance.getEntriesByType('resource').every((each) => each.name.startsWith(location.origin))"
    )


async def test_it_tells_a_teams_workspace_from_another_of_the_same_name(scene):
    scene.daemon.configure(teams={"red": {"permissions": {"mode": "ask"}}})
    async with scene.daemon.agent("shop", token=scene.daemon.team_token("red")) as red:
        asking = asyncio.ensure_future(red.refused("computer_key", key="a"))
        await scene.reads("in red/shop, from")
        await scene.sees(
            "[...document.querySelectorAll('#workspaces [data-state=asking] .name')]"
            ".map((each) => each.textContent).join() === 'red/shop'"
        )
        scene.daemon.configure()
        await asking
    id = next(each["id"] for each in scene.daemon.get("workspaces") if each["team"])
    scene.daemon.request("DELETE", f"/api/workspaces/{id}", {"force": True})
    (scene.daemon.home / "teams/red/token.json").unlink()


async def test_a_person_takes_over_and_signs_in_while_the_agent_waits(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.sees(f"{CORNER_COLOUR} === '020'")
    running = asyncio.ensure_future(scene.agent.refused("browser_wait", text="never", timeout=60))
    await scene.daemon.until("calls", 1)
    await scene.clicks("button", "Take over")
    assert "taken over" in await running
    assert "Wait" in await scene.agent.refused("browser_screenshot")

    async with connect(scene.link.replace("http", "ws").replace("/?", "/api/live?"), proxy=None) as rival:
        view = {"workspace": "shop"}
        for order, refusal in (("take", "Another console"), ("input", "Take over this workspace first")):
            await rival.send(
                json.dumps({"type": order, "view": view, "gesture": {"kind": "key", "key": "a"}})
            )
            while (message := json.loads(await rival.recv()))["type"] != "error":
                pass
            assert refusal in message["error"]

    await scene.clicks_picture(0.77, 0.765)
    for key in ("x", "ctrl+a", "Z"):
        await scene.person.do("browser_press", key=key)
    await scene.person.do(
        "browser_eval", expression="document.execCommand('insertText', false, 'q7é!!')"
    )  # a paste
    for key in ("Backspace", "Enter"):
        await scene.person.do("browser_press", key=key)
    await scene.reads("Sign in?")
    await scene.clicks("button", "OK")
    await eventually(lambda: "/session" in scene.site.paths(), "the sign-in")
    assert [each.body for each in scene.site.requests if each.method == "POST"] == [b"secret=Zq7%C3%A9%21"]

    await scene.sees("document.querySelector('#tabs [aria-selected=true]').innerText === 'Welcome'")
    await scene.clicks("button", "Hand back")
    await scene.reads("You are watching")
    said = await scene.agent.do("browser_snapshot")
    assert "handed it back" in said and "# Welcome" in said
    written = [scene.daemon.home / "daemon.log", *scene.daemon.home.glob("workspaces/ws-*/*.json*")]
    assert "Zq7" not in said + str(scene.daemon.get("timeline")) + "".join(
        path.read_text() for path in written
    )


async def test_a_person_uses_the_desktop_and_leaving_hands_it_back(scene):
    await scene.agent.do("computer_open_app", name="recorder")
    await scene.sees("document.getElementById('screen').naturalWidth === 1440")
    await scene.clicks("button", "Take over")
    await scene.clicks_picture(1 / 3, 1 / 3)
    for key in (*"Hé", "ctrl+s"):
        await scene.person.do("browser_press", key=key)
    typed = scene.project.out / "typed.txt"
    await eventually(typed.exists, "the app to save")
    assert typed.read_text() == "Hé"
    (press,) = scene.project.take_events("ButtonPress")
    assert abs(press["x"] - 480) <= 3 and abs(press["y"] - 300) <= 3

    await scene.person.do("browser_navigate", url="about:blank")
    await eventually(lambda: scene.daemon.workspace("shop")["state"] == "idle", "the hand-back")
    await scene.agent.do("computer_wait", seconds=0)


async def test_two_consoles_race_for_one_approval(scene):
    scene.daemon.configure(permissions={"mode": "ask"})
    await scene.person.do("browser_new_tab", url=scene.link)
    tabs = [line[2:].split()[0] for line in (await scene.person.do("browser_tabs")).splitlines()]
    asking = asyncio.ensure_future(scene.agent.call("browser_navigate", url=scene.site.url("/raced?<b>")))
    # Both press their button at a signal, each noting the status that its answer gets.
    racer = """{
      const button = document.querySelector(".approval .%s"), plain = fetch;
      window.fetch = (...request) => plain(...request).then((reply) => {
        if (request[1].method === "POST") window.got = reply.status;
        return reply;
      });
      (window.start = new BroadcastChannel("race")).onmessage = () => button.click();
    }"""
    for tab, button in zip(tabs, ("allow", "deny"), strict=True):
        await scene.sees("document.querySelector('.approval')?.innerText.includes('/raced?<b>')", tab=tab)
        await scene.person.do("browser_eval", expression=racer % button, tab=tab)
    assert "/raced" not in scene.site.paths()
    await scene.person.do("browser_eval", expression="new BroadcastChannel('race').postMessage(0)")

    allowed = "denied" not in (await asking).text
    for tab, won in zip(tabs, (allowed, not allowed), strict=True):
        await scene.sees(
            f"window.got === {200 if won else 409} && !document.querySelector('.approval')", tab=tab
        )
    assert scene.site.paths().count("/raced") == allowed
    await scene.person.do("browser_close_tab")


async def test_a_question_names_its_element_and_a_take_over_ends_it(scene):
    await scene.agent.do("browser_navigate", url="data:text/html,<title>Bank</title><button>Pay all</button>")
    ref = ref_of(await scene.agent.do("browser_snapshot"), "button", "Pay all")
    scene.daemon.configure(permissions={"mode": "ask"})
    asking = asyncio.ensure_future(scene.agent.refused("browser_click", ref=ref))
    await scene.reads('Click button "Pay all" on "Bank"')
    await scene.clicks("button", "Take over")
    assert "was not run" in await asking
    await scene.clicks("button", "Hand back")
    await scene.reads("You are watching")


async def test_settings_are_saved_by_keyboard_and_health_shows_doctors_rows(scene):
    await scene.clicks("link", "Settings")
    await scene.reads("control.toml")
    await scene.person.do(
        "browser_type", selector="[name='permissions.deny']", text="*_eval, *_key", submit=True
    )
    await scene.reads("Saved")
    written = (scene.daemon.home / "control.toml").read_text()
    assert written.startswith("# Written by a test.")
    assert tomllib.loads(written)["permissions"] == {"deny": ["*_eval", "*_key"]}
    assert "permissions.deny" in await scene.agent.refused("browser_eval", expression="1")

    await scene.clicks("link", "Health")
    await scene.sees("/ok\\s+pmcp.toml\\s+\\S+project/.test(document.getElementById('checks').innerText)")


async def test_the_timeline_finds_a_refusal_behind_many_calls_and_opens_its_row(scene):
    await scene.agent.refused("browser_navigate", url="http://127.0.0.2:9/")
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.agent.refused("browser_wait", text=f"no {HOSTILE}", timeout=0)
    for _ in range(210):
        await scene.agent.do("browser_wait", ms=0)
    refusal = "to 127.0.0.2:9 (loopback)"  # Chromium may have tried more than once
    await scene.sees("document.querySelectorAll('#timeline .story')[99]?.innerText.includes('0 ms')")
    assert any(each.get("host") == "127.0.0.2" for each in scene.daemon.get("timeline"))
    for shown in (100, 200):
        await scene.sees(f"document.querySelectorAll('#timeline li').length >= {shown}")
        await scene.person.do("browser_click", selector='button "Show older entries"')
    await scene.reads(refusal)
    await scene.reads(HOSTILE)

    await scene.person.do("browser_type", selector="#filter", text="Refused")
    await scene.person.do("browser_type", selector="#find", text="127.0.0.2")
    await scene.sees("document.querySelectorAll('#timeline li').length === 1")
    await scene.person.do("browser_click", selector="#timeline summary")
    await scene.sees("document.querySelector('#timeline dl').innerText.includes('loopback')")
    await scene.person.do("browser_type", selector="#day", text="2020-02-02")
    await scene.reads("Nothing matches.")
