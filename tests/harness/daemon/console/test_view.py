"""The live view in a person's browser, judged by what the agent's page receives."""

import base64

import pytest

from tests.harness.daemon.console.recording import is_told, telling
from tests.support.lab_sites import Response
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

BROWSERS = ("chromium", "firefox")
IN_VIEW = "document.activeElement.id === 'keys'"
IN_DIALOG = "document.activeElement.closest('#page-dialog')"
FIELD = """<input id=a autofocus value="from the page" onkeydown="event.key == 'Enter' && tell(value)">"""
BOXES = (
    """<p onpaste="event.preventDefault(); tell(event.clipboardData.getData('text'))"><input maxlength=1>"""
)
QUESTIONS = """<body onkeydown="act[event.key]?.(event.preventDefault())"><script>const act = {
  a() { alert("Saved <b>"); tell("read") },
  p() { tell(prompt("Your name?", "Ann")) },
  s() { fetch("/private").then((reply) => tell(reply.status)) },
  l() { onbeforeunload = (event) => event.preventDefault(); location = "/next" },
}</script>"""
CONTROLS = """<select autofocus aria-label=Size onchange=tell(value)><option>S<option disabled>M
<optgroup label=Large><option>L<option>XL</select>
<input type=file multiple oncancel="tell('cancelled')"
  onchange="Promise.all([...files].map(async (each) => [each.name, await each.text()])).then(tell)">"""
# Each later socket of the console can be silenced, or cut.
TAP = """(() => {
  const plain = WebSocket.prototype.send;
  WebSocket.prototype.send = function (text) {
    window.socket = this;
    if (!this.isSilent) plain.call(this, text);
  };
})()"""


async def takes_over(scene, body):
    await scene.agent.do("browser_navigate", url=telling(scene.site, body))
    await scene.sees("!document.getElementById('screen').hidden")
    await scene.clicks("button", "Take over")
    await scene.sees(IN_VIEW)


@pytest.fixture(autouse=True)
async def _handed_back(scene):
    yield
    await scene.opens("about:blank")
    await eventually(lambda: scene.daemon.workspace("shop")["state"] != "taken over", "the hand-back")


async def answers(scene, text, *keys):
    await scene.reads(text)
    await scene.sees(IN_DIALOG)
    await scene.presses(*keys)
    await scene.sees(f"{IN_VIEW} && document.getElementById('page-dialog').hidden")


async def test_a_refused_address_says_why_and_the_picture_has_three_sizes(scene):
    await scene.agent.refused("browser_navigate", url="http://127.0.0.2:8000/")
    await scene.sees("/Refused 127.0.0.2:8000.*loopback/.test(document.getElementById('blank').innerText)")
    await scene.agent.do("browser_navigate", url=telling(scene.site, ""))
    width = "document.getElementById('screen').getBoundingClientRect().width"
    await scene.sees(f"{width} > 0 && {width} < 800")
    await scene.clicks("button", "Full screen")
    await scene.sees("document.fullscreenElement && !document.querySelector('aside').checkVisibility()")
    await scene.clicks("button", "Full screen")
    await scene.sees("!document.fullscreenElement")
    await scene.clicks("button", "Actual size")
    await scene.sees(f"{width} === 1280")
    await scene.presses("Tab", "Tab", "ArrowRight")
    await scene.sees("document.getElementById('pan').scrollLeft > 0")


async def test_a_paste_is_a_paste_event_and_brings_what_was_copied_last(scene):
    await takes_over(scene, FIELD + BOXES)
    find = "document.getElementById('find')"
    await scene.value(f"(({find}.value = '481516'), {find}.focus(), {find}.select())")
    await scene.presses("ctrl+x")
    await scene.value("document.getElementById('keys').focus()")
    await scene.presses("Tab", "ctrl+v")
    await is_told(scene.site, "481516")
    await scene.presses("shift+Tab", "ctrl+x", "ctrl+v", "ctrl+v", "Enter")
    await is_told(scene.site, "from the page" * 2)
    await scene.value(f"{find}.focus()")
    await scene.presses("ctrl+v")
    await scene.sees(f"{find}.value === 'from the page'")


async def test_shortcuts_work_under_any_layout(scene):
    await takes_over(
        scene, """<body onkeydown="event.key != 'Control' && tell([event.ctrlKey, event.key])">"""
    )
    for key, code in (("ф", "KeyA"), ("х", "BracketLeft"), (" ", "Space"), ("z", "KeyY")):
        event = f"new KeyboardEvent('keydown', {{ key: '{key}', code: '{code}', ctrlKey: true }})"
        await scene.value(f"document.activeElement.dispatchEvent({event})")
    await is_told(scene.site, *([True, key] for key in "a[ z"))


async def test_each_dialog_is_answered_by_keys_and_no_password_is_left_for_the_next(scene):
    right = f"Basic {base64.b64encode(b'al:p:w').decode()}"
    challenge = Response("", 401, {"WWW-Authenticate": 'Basic realm="Staff"'})
    scene.site.pages["/private"] = lambda asked: "" if asked.headers["Authorization"] == right else challenge
    await takes_over(scene, QUESTIONS)
    for opening, text, keys, received in (
        ("a", "Saved <b>", ["Enter"], "read"),
        ("s", "asks for a user name and a password", ["a", "Tab", "x", "Escape"], 401),
        ("p", "Your name?", ["Enter"], "Ann"),
        ("p", "Your name?", ["B", "Enter"], "B"),
        ("s", "Staff", [*"al", "Tab", *"p:w", "Enter"], 200),
    ):
        await scene.presses(opening)
        if received == 401:
            await scene.sees(IN_DIALOG)
            assert await scene.accessibility_faults() == []
        await answers(scene, text, *keys)
        await is_told(scene.site, received)
    await scene.presses("l")
    await answers(scene, "may not be saved", "Enter")
    await eventually(lambda: "/next" in scene.site.paths(), "the next page")


async def test_a_list_and_a_file_chooser_are_answered_in_the_console(scene):
    await takes_over(scene, CONTROLS)
    await scene.presses(" ")
    await scene.sees(IN_DIALOG)
    assert await scene.accessibility_faults() == []
    await answers(scene, "Size", "ArrowDown", "Enter")
    await is_told(scene.site, "L")
    await scene.presses("Tab", "Enter")
    await answers(scene, "asks for a file", "Escape")
    await is_told(scene.site, "cancelled")

    await scene.presses("Enter")
    await scene.sees(IN_DIALOG)
    await scene.value("""(() => {
      const chosen = new DataTransfer();
      chosen.items.add(new File(["0123456789".repeat(60000)], "long é.txt"));
      chosen.items.add(new File([], ".empty"));
      document.activeElement.files = chosen.files;
    })()""")
    await answers(scene, "asks for a file", "Tab", "Tab", "Enter")
    await is_told(scene.site, [["long é.txt", "0123456789" * 60000], [".empty", ""]])


async def test_a_lost_connection_is_shown_and_what_was_typed_into_it_arrives(scene):
    await scene.value(TAP)
    await takes_over(scene, FIELD)
    await scene.presses("ctrl+a", "a")
    # The first sign of a silent link is due at once, and the console cannot come back yet.
    await scene.value("""(() => {
      const [wait, ask] = [setTimeout, fetch];
      socket.isSilent = true;
      window.fall = () => {
        window.fetch = () => Promise.reject();
        window.setTimeout = (act) => wait(act);
        socket.onmessage({ data: '{"type": "beat", "received": 0}' });
        [window.setTimeout, socket.onmessage] = [wait, null];
      };
      window.mend = () => void (window.fetch = ask);
    })()""")
    await scene.presses("b")
    await scene.value("fall()")
    await scene.reads("you are not in control")
    assert "taken over" not in await scene.value("document.getElementById('workspace').innerText")
    assert "Wait" in await scene.agent.refused("browser_snapshot")
    await scene.value("mend()")
    await scene.sees(IN_VIEW)
    await scene.presses("c", "Enter")
    await is_told(scene.site, "abc")

    scene.daemon.configure(daemon={"reconnect_seconds": 0})
    await scene.value("fall()")
    await eventually(lambda: scene.daemon.workspace("shop")["state"] != "taken over", "the hand-back")
    await scene.value("mend()")
    await scene.reads("the agent is in control again")
    await scene.agent.do("browser_snapshot")
