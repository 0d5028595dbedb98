"""What a card says and shows, in the console and at a shell."""

import base64
import io

import pytest
from PIL import Image

from tests.harness.daemon.console.card_support import answer, asked
from tests.harness.daemon.support import page
from tests.pmcp_desktop.support import window_in
from tests.support.client import ref_of

pytestmark = pytest.mark.anyio

ASK = {"mode": "ask"}
FORM = """<style>.red { background: #f00; border: 0; color: #f00 }</style>
<form><input id=who aria-label=Name class=red><input id=city aria-label=City class=red></form>
<button id=pay class=red>Pay</button> <button id=bin class=red>Bin</button>
<div style="height: 40px; overflow: auto"><p style="height: 200px"></p><button id=boxed>Boxed</button></div>
<p style="height: 3000px"></p><button id=far class=red>Far</button>
<script>heard = []; for (const type of ["scroll", "focusin", "mousemove"])
  addEventListener(type, () => heard.push(type), true)</script>"""
PAGES = {"/": page("Shop", FORM)}
SCRIPT = "\n".join(f'  console.log("line {number}");' for number in range(1, 32))


async def open_shop(scene, then="0"):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.agent.do("browser_eval", expression=then)
    scene.daemon.configure(permissions=ASK)
    return f'"Shop" ({scene.site.url()})'


def details_of(card):
    return [(each["name"], each["text"]) for each in card["details"]]


def colours_in_outlines(daemon, card):
    shown = daemon.get(f"approvals/{card['id']}/picture")
    picture = Image.open(io.BytesIO(base64.b64decode(shown["jpeg"])))
    middles = ((x + width / 2, y + height / 2) for x, y, width, height in shown["outlines"])
    pixels = (picture.getpixel((x * picture.width / 100, y * picture.height / 100)) for x, y in middles)
    return ["red" if red > 200 > 3 * green else "other" for red, green, _ in pixels]


async def test_a_card_says_the_call_in_a_sentence_with_every_other_argument_whole(scene):
    shop = await open_shop(scene, "city.focus()")
    snapshot = await scene.agent.do("browser_snapshot")
    name, pay = ref_of(snapshot, "textbox", "Name"), ref_of(snapshot, "button", "Pay")
    fields = [{"ref": f"e{name}", "value": "Ada"}, {"selector": "#city", "value": "Bath\u202e\n"}]
    for tool, arguments, sentence, details, outlines in [
        (
            "browser_fill",
            {"fields": fields, "submit": True},
            f"Fill in 2 fields on {shop}, then press Enter.",
            [('textbox "Name"', "Ada"), ('textbox "City"', "Bath<U+202E>↵")],
            2,
        ),
        (
            "browser_drag",
            {"from": {"ref": pay}, "to": {"selector": "#bin"}, "dx": 5},
            f'Drag from button "Pay" to button "Bin" on {shop}.',
            [("dx", "5.0")],
            2,
        ),
        ("browser_press", {"key": "Enter"}, f'Press Enter in textbox "City" on {shop}.', [], 1),
        ("browser_type", {"ref": name, "text": "Ada"}, f'Type "Ada" into textbox "Name" on {shop}.', [], 1),
        (
            "browser_type",
            {"ref": name, "text": 'a" into textbox "Search'},
            f'Type the text below into textbox "Name" on {shop}.',
            [("text", 'a" into textbox "Search')],
            1,
        ),
        (
            "browser_click",
            {"ref": pay, "count": 2, "modifiers": "ctrl"},
            f'Double-click button "Pay" on {shop}.',
            [("modifiers", "ctrl")],
            1,
        ),
        (
            "browser_eval",
            {"expression": SCRIPT},
            f"Run the script below on {shop}.",
            [("expression, 31 lines", SCRIPT)],
            0,
        ),
        ("browser_navigate", {"url": "localhost:9/a"}, f"Load localhost:9/a in place of {shop}.", [], None),
    ]:
        async with asked(scene.daemon, scene.agent, tool, **arguments) as card:
            assert (card["sentence"], details_of(card)) == (sentence, details)
            assert card["has_picture"] == (outlines is not None)
            if card["has_picture"]:
                assert colours_in_outlines(scene.daemon, card) == ["red"] * outlines, sentence
            for text in (sentence, *(text for _, text in details)):
                await scene.reads(text)
            if tool == "browser_eval":
                await scene.sees("(dd => dd.scrollHeight <= dd.clientHeight)(cards.querySelector('dd'))")
                printed = scene.daemon.do("approvals")
                assert sentence in printed and all(f"| {line}\n" in printed for line in SCRIPT.split("\n"))
            if tool == "browser_fill":
                await scene.sees("document.querySelectorAll('.shot .outline').length === 2")
                assert await scene.accessibility_faults() == []
    logged = str(scene.daemon.get("log?limit=1000"))
    assert "Bath" not in logged and "/9j/" not in logged


async def test_a_dialogs_card_has_its_question(scene):
    shop = await open_shop(scene, "confirm('Really delete all 500 customers?')")
    question = f'the confirm dialog "Really delete all 500 customers?" on {shop}.'
    async with asked(scene.daemon, scene.agent, "browser_dialog") as card:
        await scene.reads(f"Accept {question}")
    async with asked(scene.daemon, scene.agent, "browser_dialog", accept=False) as card:
        assert (card["sentence"], card["details"]) == (f"Dismiss {question}", [])
        answer(scene.daemon, card, allow=True)


async def test_a_target_out_of_view_is_pictured_or_said_to_be_missing_and_nothing_scrolls(scene):
    await open_shop(scene)
    async with asked(scene.daemon, scene.agent, "browser_click", selector="#far") as card:
        assert colours_in_outlines(scene.daemon, card) == ["red"]
        await scene.reads("The page was not scrolled")
    async with asked(scene.daemon, scene.agent, "browser_click", selector="#boxed") as card:
        assert colours_in_outlines(scene.daemon, card) == [] and "not outlined" in card["caption"]
    scene.daemon.configure()
    assert await scene.agent.do("browser_eval", expression="`${scrollY} ${heard}.`") == "0 ."


async def test_a_desktops_card_names_the_control_and_marks_it_and_the_point(scene):
    await scene.agent.do("computer_open_app", name="galculator")
    window = window_in(await scene.agent.do("computer_windows"), "galculator")
    x, y = window["x"] + window["width"] // 2, window["y"] + window["height"] - 60
    screen = (await scene.agent.call("computer_screenshot")).images[0]
    scene.daemon.configure(permissions=ASK)
    async with asked(scene.daemon, scene.agent, "computer_click", x=x, y=y) as card:
        assert card["sentence"].startswith('Click button "') and card["site"] is None
        await scene.reads(f'" at x={x} y={y} in the window "galculator".')
        control, point = scene.daemon.get(f"approvals/{card['id']}/picture")["outlines"]
        assert point == pytest.approx([100 * x / screen.width, 100 * y / screen.height, 0, 0], abs=0.2)
        assert all(0 <= point[axis] - control[axis] <= control[axis + 2] < 10 for axis in (0, 1))
        await scene.sees("document.querySelector('.shot .point') && document.querySelector('.hour').hidden")
    closing = {"window": window["window"], "action": "close"}
    async with asked(scene.daemon, scene.agent, "computer_window", **closing) as card:
        assert (card["sentence"], card["details"]) == ('Close the window "galculator".', [])
