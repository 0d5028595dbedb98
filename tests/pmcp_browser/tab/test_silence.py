"""Pages that are busy for a while, or for ever."""

import re
import threading
import time

import pytest

from harness.common.tasks import together
from pmcp_browser.tab.silence import BRIEF_SECONDS
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio

# A synchronous request keeps a page as silent as a loop does, costs no CPU, and ends when the test says.
BLOCK = "x = new XMLHttpRequest(); x.open('GET', '/work', false); x.send(); document.body.append(x.response)"


async def start_on_signal(web, job, gate, **pages):
    """Show a page that begins `job` between two calls, and wait until it has."""
    script = f"new EventSource('/gate').onerror = e => {{ e.target.close(); {job} }}"
    site = await web.show(f"<body><script>{script}</script>", gate=lambda _: gate.wait() and "", **pages)
    gate.set()
    await eventually(lambda: "/work" in site.paths(), "the work to begin")
    return site


async def test_a_click_waits_for_a_long_handler(web):
    await web.show(
        f'<button onclick="{BLOCK}">Go</button>', work=lambda _: time.sleep(BRIEF_SECONDS + 2) or "Computed"
    )
    assert "Computed" in await web.do("browser_click", selector="button")


async def test_a_wait_keeps_its_own_timeout_and_the_work_survives(web, never):
    finish = threading.Event()
    await start_on_signal(web, BLOCK, never, work=lambda _: finish.wait(60) and "Computed")
    told = await web.refused("browser_wait", text="Computed", timeout=0.5)
    assert "still busy" in told
    assert told.index("browser_wait") < told.index("browser_navigate")
    assert "still busy" in await web.refused("browser_eval", expression="window.ran = true")
    # Later than an ordinary call would now give up.
    threading.Timer(BRIEF_SECONDS + 1, finish.set).start()
    assert "Found" in await web.do("browser_wait", text="Computed", timeout=30)
    assert await web.value("window.ran") is None


async def test_a_page_in_an_endless_loop_can_be_gone_back_from(web, never):
    await web.show("Fine")
    await start_on_signal(web, f"{BLOCK}; for (;;);", never, work="")
    reply = await web.do("browser_back")
    assert "Fine" in reply
    assert "the tab was reset" in reply
    assert await web.value("new Promise(done => setTimeout(() => done(2)))") == 2


async def test_calls_that_run_out_of_time_say_why(web, never):
    """Side by side, as each takes a whole deadline."""
    endless = {"/work": lambda _: never.wait() and ""}
    site = web.site({"/": f'<button onclick="{BLOCK}">Go</button>', "/next": "Fine", **endless})
    stuck = web.site({"/": f"<h1>Stuck</h1><script>{BLOCK}</script>", **endless})
    keeper = web.site({"/": "<script>window.kept = 7</script>"})
    clicked, loaded, evaluated = [
        (await web.do("browser_new_tab", url=url)).split()[2].rstrip(".")
        for url in (site.url(), "about:blank", keeper.url())
    ]
    click, load, evaluation = await together(
        [
            web.refused("browser_click", selector="button", tab=clicked),
            web.refused("browser_navigate", url=stuck.url(), tab=loaded),
            web.refused("browser_eval", expression="for (;;);", tab=evaluated),
        ]
    )
    assert click.startswith("Clicked")
    assert "still busy" in click
    assert "still busy" in load
    assert "was stopped" in evaluation
    assert await web.do("browser_eval", expression="kept", tab=evaluated) == "7"
    assert "Fine" in await web.do("browser_navigate", url=site.url("/next"), tab=clicked)


async def test_a_page_that_is_held_by_the_dialog_of_another_tab_names_that(web):
    await web.show("Opener<button onclick=\"w = window.open('/pop')\">Open</button>", pop="Pop-up")
    opener = (await web.do("browser_tabs")).split()[1]
    popup = re.search(r"tab=(\w+)", await web.do("browser_click", selector="button"))[1]
    await web.do("browser_eval", expression="confirm('Sure?')", tab=popup)
    assert f"dialog in tab {popup}" in await web.refused("browser_snapshot", tab=opener)
    await web.do("browser_dialog", tab=popup)
    assert "Opener" in await web.snapshot(tab=opener)
