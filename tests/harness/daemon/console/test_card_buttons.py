"""Noticing a card and answering it, with the mouse and the keyboard, in both browsers."""

import asyncio

import pytest

from tests.harness.daemon.console.card_support import asked, card_of
from tests.harness.daemon.console.support import FirefoxScene
from tests.harness.daemon.support import page
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

BROWSERS = ("chromium", "firefox")
PAGES = {"/": page("Shop", "<button onclick=\"navigator.sendBeacon('/paid')\">Pay</button>")}
ASK = {"mode": "ask"}
SETTLED = "!cards.classList.contains('moving')"
# As if the hand were slow: the second click of a double click, when all has come to rest.
SECOND_CLICK = """[...document.querySelectorAll("%s")].forEach((button) => ["mousedown", "mouseup", "click"]
  .forEach((type) => button.dispatchEvent(new MouseEvent(type, { detail: 2, bubbles: true }))))"""
COUNT_SENT = """(() => {
  const [plainFetch, plainSend] = [fetch, WebSocket.prototype.send];
  window.sent = [];
  window.fetch = (path, how) => (how.method !== "GET" && sent.push("answer"), plainFetch(path, how));
  WebSocket.prototype.send = function (text) {
    if (["take", "release"].includes(JSON.parse(text).type)) sent.push(JSON.parse(text).type);
    plainSend.call(this, text);
  };
})()"""


async def double_clicks(scene, selector):
    await scene.sees(f"document.querySelector('{selector}') && {SETTLED}")
    box = await scene.value(f"document.querySelector('{selector}').getBoundingClientRect()")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if isinstance(scene, FirefoxScene):
        await scene.person.click(x, y, count=2)
    else:
        await scene.person.do("browser_click", x=x, y=y, count=2)


async def tabs_to(scene, text):
    for _ in range(30):
        if (
            await scene.value("document.activeElement.matches('button') && document.activeElement.innerText")
            == text
        ):
            return
        await scene.presses("Tab")
    pytest.fail(f"Tab never reaches {text}")


@pytest.mark.parametrize("button", ["allow", "deny"])
async def test_a_double_click_answers_one_card_and_never_the_next(scene, button):
    scene.daemon.configure(permissions=ASK)
    await scene.value(COUNT_SENT)
    first = asyncio.ensure_future(scene.agent.call("browser_mock", clear=True))
    await card_of(scene.daemon, first)
    second = asyncio.ensure_future(scene.agent.call("browser_mock", clear=True))
    await scene.sees("document.querySelectorAll('.approval').length === 2")
    await double_clicks(scene, f".approval .{button}")
    assert (await first).is_error == (button == "deny")
    await scene.sees(f"document.querySelectorAll('.approval').length === 1 && {SETTLED}")
    await scene.value(SECOND_CLICK % ".approval footer button")
    assert await scene.value("sent") == ["answer"] and not second.done()

    await scene.value("document.querySelector('.approval .deny').click()")
    assert "denied" in (await second).text


async def test_a_double_click_takes_over_or_hands_back_once(scene):
    await scene.value(COUNT_SENT)
    for then in ("Hand back", "Take over"):
        await scene.clicks_at(2, 2)  # which ends any series of clicks
        await double_clicks(scene, "#take")
        await scene.sees(f"document.getElementById('take').innerText === '{then}'")
        await scene.value(SECOND_CLICK % "#take, #delete")
    assert await scene.value("sent") == ["take", "release"]
    assert not await scene.value("document.querySelector('dialog[open]')")


async def test_a_card_is_noticed_from_a_scrolled_page_and_from_another_tab(scene):
    scene.daemon.configure(permissions=ASK)
    await scene.resizes(390, 500)
    await scene.value("""(() => {
      window.Notification = class { static permission = "granted"; static shown = [];
        constructor(title, { body }) { Notification.shown.push(body) }
        close() { Notification.shown.pop() } };
      Object.defineProperty(document, "hidden", { value: true });
      document.body.style.paddingBottom = "2000px";
      scrollTo(0, 1500);
    })()""")
    async with asked(scene.daemon, scene.agent, "browser_mock", url="*/private"):
        await scene.sees("document.title.startsWith('(1) Waiting')")
        await scene.sees("document.querySelector('link[rel=icon]').href.endsWith('waiting.svg')")
        (notified,) = await scene.value("Notification.shown")
        assert "browser_mock in shop" in notified and "private" not in notified
        await scene.clicks("button", "1 call is waiting for you: show")
        await scene.sees(
            "document.activeElement.matches('.approval') && document.getElementById('to-card').hidden"
        )
    await scene.sees("document.title === 'Harness console' && !Notification.shown.length")
    await scene.resizes(1280, 800)


async def test_by_keyboard_a_permit_is_given_and_withdrawn_and_help_is_given(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    scene.daemon.configure(permissions=ASK)
    clicking = asyncio.ensure_future(scene.agent.do("browser_click", selector="button"))
    await scene.reads(hour := f"Allow browser_click on {scene.site.url().rstrip('/')} for an hour")
    await scene.value("cards.focus()")
    await tabs_to(scene, hour)
    await scene.presses("Enter")
    await clicking
    await eventually(lambda: "/paid" in scene.site.paths(), "the click")
    await scene.sees("document.activeElement === cards")

    helping = asyncio.ensure_future(scene.agent.do("ask_person", reason="Solve <b>this</b> check"))
    await scene.reads("Solve <b>this</b> check")
    assert await scene.accessibility_faults() == []
    await tabs_to(scene, "Withdraw")
    await scene.presses("Enter")
    await scene.daemon.until("permits", 0)
    await scene.sees("document.activeElement === cards")

    await tabs_to(scene, "Take over and help")
    await scene.presses("Enter")
    await scene.reads("Done: hand back")
    await scene.presses("shift+Escape", "Enter")
    assert "has handed control back" in await helping
    await scene.sees("!cards.querySelector('article')")
