"""Frozen and crashed pages."""

import pytest

pytestmark = pytest.mark.anyio


async def test_a_frozen_page_is_reported_and_can_be_left(web):
    site = await web.show("<button onclick='setInterval(() => { for (;;); })'>Hang</button>", next="Fine")
    reply = await web.refused("browser_click", selector="button")
    assert "Clicked" in reply
    assert "frozen" in reply
    assert "Fine" in await web.do("browser_navigate", url=site.url("/next"))
    assert await web.value("new Promise(done => setTimeout(() => done(2)))") == 2


async def test_a_page_that_freezes_while_loading_can_be_closed(web):
    site = web.site({"/": "<h1>Stuck</h1><script>for (;;);</script>", "/next": "Fine"})
    assert "frozen" in await web.refused("browser_navigate", url=site.url())
    await web.do("browser_close_tab")
    assert "Fine" in await web.do("browser_navigate", url=site.url("/next"))


async def test_an_endless_expression_is_stopped_and_the_page_lives(web):
    await web.show("<script>window.kept = 7</script>")
    await web.refused("browser_eval", expression="for (;;);")
    assert await web.value("kept") == 7


async def test_a_frozen_frame_does_not_stop_the_page(web):
    advert = web.site({"/": "Advert<script>onmessage = () => { for (;;); }</script>"})
    await web.show(f"<iframe src={advert.url()}></iframe><button onclick=\"this.append('!')\">Go</button>")
    await web.value("frames[0].postMessage(1, '*')")
    assert "not responding" in await web.snapshot()
    assert 'button "Go!"' in await web.do("browser_click", selector="button")


async def test_a_crashed_page_is_reported_and_can_be_left(web):
    site = await web.show("Here")
    for renderer in web.children("--type=renderer"):
        renderer.kill()
    assert "crashed" in await web.refused("browser_snapshot")
    assert "Here" in await web.do("browser_navigate", url=site.url())
