"""A take-over through `/api/live`, judged by what the page or the app receives."""

import asyncio
import base64
import json
import string
import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
import pytest
from websockets.asyncio.client import connect

from harness.process.display import newest_desktop
from tests.harness.daemon.console.recording import is_told, telling
from tests.harness.daemon.support import BOTH_BACKENDS, loopback_site, page
from tests.pmcp_desktop.support import Project, input_state
from tests.support.approvals import approve
from tests.support.processes import PATIENCE, eventually

pytestmark = pytest.mark.anyio

FIELD = """<input autofocus value=old onkeydown="event.key == 'Enter' && tell(value)" {}>"""
ALL_OVER = "style='position: fixed; inset: 0; width: 100%; height: 100%'"


@dataclass
class Desk:
    daemon: object
    agent: object
    site: object
    project: Project

    async def opens(self, body):
        await self.agent.do("browser_navigate", url=telling(self.site, body))

    @asynccontextmanager
    async def console(self, *, tab=True, more=""):
        workspace = self.daemon.workspace("shop")
        view = {"workspace": workspace["id"]}
        if tab:
            view |= {
                "profile": "default",
                "tab": next(each["id"] for each in workspace["tabs"] if each["current"]),
            }
        address = f"ws://127.0.0.1:{self.daemon.port}/api/live?token={self.daemon.console_token}{more}"
        async with connect(address, proxy=None, max_queue=None, max_size=None) as socket:
            person = Person(socket, view)
            await person.orders("watch")
            await person.hears("frame", lambda frame: frame.get("jpeg"))
            await person.orders("take")
            await person.hears("state", lambda state: state["yours"])
            yield person
        await eventually(lambda: self.daemon.workspace("shop")["state"] != "taken over", "the hand-back")


@dataclass
class Person:
    socket: object
    view: dict

    async def orders(self, type, **more):
        await self.socket.send(json.dumps({"type": type, "view": self.view, **more}))

    async def does(self, kind, **more):
        await self.orders("input", gesture={"kind": kind, **more})

    async def presses(self, *chords):
        for *modifiers, key in (chord.split("+") for chord in chords):
            await self.does("key", key=key, modifiers=modifiers)

    async def clicks(self, x=0.5, y=0.5):
        for kind in ("down", "up"):
            await self.does(kind, x=x, y=y, button="left")

    async def hears(self, type, test=lambda _: True):
        with anyio.fail_after(PATIENCE):
            while True:
                message = json.loads(await self.socket.recv())
                if answer := {"frame": "shown", "beat": "beat"}.get(message["type"]):
                    await self.orders(answer)
                if message["type"] == type and test(message):
                    return message
                assert message["type"] != "error", message

    async def is_asked(self, kind):
        return (await self.hears("frame", lambda frame: (frame["dialog"] or {}).get("kind") == kind))[
            "dialog"
        ]


@pytest.fixture(scope="module")
async def desk(new_daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("take-over")
    with new_daemon(folder / "home") as daemon, loopback_site({}) as site:
        project = Project(folder, daemon.home)
        project.approve()
        reach = '\n[host.browser]\nallow_private = ["localhost:*", "127.0.0.1:*"]\n'
        policy = (project.folder / "pmcp.toml").read_text() + reach
        daemon.start("--approved", approve(project.folder, policy, daemon.home))
        async with daemon.agent("shop") as agent:
            yield Desk(daemon, agent, site, project)


@pytest.fixture
def gate(desk):
    """`/gate` answers once this is set."""
    opened = threading.Event()
    desk.site.pages["/gate"] = lambda _: opened.wait(PATIENCE) and page("Behind the gate")
    yield opened
    opened.set()


async def test_input_waits_for_a_busy_page_and_the_person_is_told(desk, gate):
    hold = "const held = new XMLHttpRequest(); held.open('GET', '/gate', false); held.send()"
    await desk.opens(FIELD.format(f"""oninput="if (value == 'a') {{ {hold} }}" """))
    async with desk.console(more="&console=test") as person:
        await person.presses("ctrl+a")
        for letter in string.ascii_lowercase:
            await person.does("text", text=letter)
        await person.presses("Enter")
        for _ in range(3):
            await person.hears("beat", lambda beat: beat["waiting"])
        await person.orders("release")
        gate.set()
    await is_told(desk.site, string.ascii_lowercase)


async def test_the_address_bar_leaves_a_frozen_page(desk):
    await desk.opens("<body onkeydown='for (;;);'>")
    async with desk.console() as person:
        await person.presses("a", "b")
        await person.does("navigate", text=telling(desk.site, "<script>tell('left')</script>", "/next"))
        assert "Your last 2 key(s)" in (await person.hears("error"))["error"]
        await is_told(desk.site, "left")
    assert "/next" in await desk.agent.do("browser_snapshot")


async def test_a_paste_that_overtakes_its_cut_brings_that_and_the_agent_gets_no_pasted_text(desk):
    inner = telling(desk.site, FIELD.format(ALL_OVER), "/inner").replace("localhost", "127.0.0.1")
    await desk.opens(f"<iframe src={inner} {ALL_OVER}></iframe>")
    async with desk.console() as person:
        await person.clicks()
        await person.presses("ctrl+a", "ctrl+x")
        await person.does("paste", text="own-password", after="")
        await person.presses("Enter", "ctrl+a")
        copied = await person.hears("copied")
        assert copied["text"] == "old"
        await person.does("paste", text="own-password", after=copied["id"])
        await person.presses("Enter", "ctrl+a", "Delete")
    await is_told(desk.site, "old", "own-password")
    await desk.agent.do("browser_snapshot")
    for key in ("ctrl+v", "Enter"):
        await desk.agent.do("browser_press", key=key)
    await is_told(desk.site, "old")
    logs = [desk.daemon.home / "daemon.log", *desk.daemon.home.rglob("*.json*")]
    assert not any(b"own-password" in each.read_bytes() for each in logs if "run" not in each.parts)


async def test_an_answer_reaches_only_its_own_question(desk):
    await desk.opens("<body onkeydown=\"tell([prompt('One'), prompt('Two')]); alert('Bye'); tell('on')\">")
    async with desk.console() as person:
        await person.presses("a")
        first = await person.is_asked("prompt")
        await person.does("accept", text="1", dialog=first["id"])
        await person.hears("frame", lambda frame: frame["dialog"] and frame["dialog"]["message"] == "Two")
        await person.does("accept", text="again", dialog=first["id"])
        assert "has gone" in (await person.hears("error"))["error"]
        await person.does("accept", text="2")
        await person.is_asked("alert")
    await is_told(desk.site, ["1", "2"], "on")
    assert "Bye" in await desk.agent.do("browser_snapshot")


@pytest.mark.parametrize(
    ("field", "answer", "received"),
    [
        ("select", {"index": 1}, "B"),
        ("input type=color", {"text": "#00ff00"}, "#00ff00"),
        ("input type=date onclick=showPicker()", {"text": "2020-02-02"}, "2020-02-02"),
    ],
)
async def test_a_click_opens_a_list_or_a_picker(desk, field, answer, received):
    keys = """onkeydown="event.key == 'F2' && tell('F2')" """
    await desk.opens(f"<{field} {ALL_OVER} {keys} onchange=tell(value)><option>A<option>B</select>")
    async with desk.console() as person:
        await person.clicks()
        await person.hears("frame", lambda frame: frame["dialog"])
        await person.does("accept", **answer)
        await person.presses("F2")
        await is_told(desk.site, received, "F2")


@BOTH_BACKENDS
async def test_a_page_gets_only_whole_files_that_the_console_sent(desk):
    read = "files[0].text().then((text) => tell([files.length, files[0].name, text]))"
    await desk.opens(f'<input type=file {ALL_OVER} onchange="{read}">')
    hello = {"text": "a.txt", "data": base64.b64encode(b"hello").decode()}
    async with desk.console() as person:
        await person.clicks()
        await person.is_asked("file")
        for piece, refusal in (
            (hello | {"text": "../a.txt"}, "without a folder"),
            (hello | {"data": "?"}, "base64"),
            (hello | {"offset": 7}, "missing"),
        ):
            await person.does("file", **hello)
            await person.does("file", **piece)
            assert refusal in (await person.hears("error"))["error"]
        await person.does("accept", text=str(desk.project.folder / "pmcp.toml"))
        assert "No file has arrived" in (await person.hears("error"))["error"]
        await person.clicks()
        await person.is_asked("file")
        await person.does("file", **hello)
        await person.does("accept")
        await is_told(desk.site, [1, "a.txt", "hello"])
    assert "a.txt" not in await desk.agent.do("browser_downloads")
    assert "asks for a file" not in await desk.agent.do("browser_snapshot")


@BOTH_BACKENDS
async def test_the_agent_is_told_of_a_tab_that_the_person_opened_without_their_password(desk):
    desk.site.pages["/receipt"] = page("Receipt")
    await desk.opens("<form action=/receipt target=_blank><input autofocus type=password name=p></form>")
    async with desk.console() as person:
        await person.does("paste", text="pasted-password")
        await person.presses("Enter")
        await person.hears("state", lambda state: "Receipt" in str(state["workspaces"]))
    assert [each.query for each in desk.site.requests if each.path == "/receipt"] == ["p=pasted-password"]
    new = desk.daemon.workspace("shop")["tabs"][-1]["id"]
    said = await desk.agent.do("browser_snapshot")
    assert f"tab={new}: Receipt" in said and "pasted-password" not in said


async def test_the_desktop_is_let_go_of_and_takes_small_steps_and_pastes(desk):
    project, typed = desk.project, desk.project.out / "typed.txt"
    await desk.agent.do("computer_open_app", name="recorder")
    display = newest_desktop(desk.daemon.folder_of(desk.daemon.workspace("shop")))
    await desk.agent.do("computer_mouse", action="press", x=480, y=300)
    holding = asyncio.ensure_future(desk.agent.refused("computer_key", key="shift", hold=30))
    await eventually(lambda: input_state(display)["down"], "the key to be down")
    async with desk.console(tab=False) as person:
        await eventually(lambda: not any(map(input_state(display).get, ("down", "mask"))), "both")
        project.take_events()
        for dy in (*[2] * 120, 120, -53):
            await person.does("wheel", x=0.3, y=0.3, dy=dy)
        await person.does("text", text="ab")
        await person.presses("shift+Home", "ctrl+x", "ctrl+ ")
        await person.does("paste", text="own-password", after="")
        copied = await person.hears("copied")
        await person.does("paste", text="own-password", after=copied["id"])
        await person.presses("ctrl+s")
        await eventually(typed.exists, "the app to save")
    assert (copied["text"], typed.read_text()) == ("ab", "abown-password")
    events = project.take_events()
    assert [each["button"] for each in events if each["kind"] == "ButtonRelease"] == [5, 5, 5, 4]
    assert any(each["key"] == "space" and each["state"] & 4 for each in events)
    said = (await holding) + await desk.agent.do("computer_clipboard")
    assert "own-password" not in said and "button was down" in said
