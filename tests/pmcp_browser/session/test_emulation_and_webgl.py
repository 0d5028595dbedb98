"""What needs a server of its own: secure sites, a browser's end, and a setting."""

import os

import pytest

from tests.support.browsing import browsing
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio

PLACE = """new Promise((done) => navigator.geolocation.getCurrentPosition(
  ({ coords }) => done([coords.latitude, coords.longitude]), () => done("none"), { timeout: 3000 }))"""
PERMISSION = "(await navigator.permissions.query({ name: 'geolocation' })).state"
DRAW = """<script>
function draw(canvas, kind) {
  const gl = canvas.getContext(kind), pixel = new Uint8Array(4);
  gl.clearColor(0, 1, 0, 1);
  gl.clear(gl.COLOR_BUFFER_BIT);
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  return [...pixel];
}
</script>"""
CANVASES = ("document.createElement('canvas'), 'webgl'", "new OffscreenCanvas(9, 9), 'webgl2'")


async def test_position_and_client_hints_outlive_a_death_and_end_with_a_close(lab, pmcp_home):
    site = lab.site("maps.test", {"/": "Map"})
    async with browsing(lab, pmcp_home, config=f'browser.ca_certificates = ["{lab.ca_file}"]') as web:
        await web.do("browser_emulate", device="phone", latitude=35.5, longitude=139.25)
        family = web.children()
        next(each for each in web.children("pmcp_browser.egress")).kill()
        await eventually(lambda: not any(map(alive, family)), "the browser's end")
        assert "browser_emulate is on" in await web.do("browser_navigate", url=site.url(scheme="https"))
        assert await web.value(PLACE) == [35.5, 139.25]
        headers = site.requests[0].headers
        assert (headers["Sec-CH-UA-Mobile"], headers["Sec-CH-UA-Platform"]) == ("?1", '"Android"')
        await web.do("browser_emulate", reset=True, locale="fr")
        assert await web.value(f"[{PERMISSION}, navigator.userAgentData.platform]") == ["prompt", "Linux"]
        assert "emulation of the profile default ended" in await web.do("browser_close")
        await web.do("browser_navigate", url=site.url())
        assert await web.value("navigator.language") != "fr"


async def test_webgl_draws_when_it_is_on_and_is_called_weaker(lab, pmcp_home):
    config = f'browser.webgl = true\nbrowser.executable = "{os.environ.get("TEST_CHROMIUM", "")}"'
    async with browsing(lab, pmcp_home, config=config) as web:
        assert "weakens security" in await web.do("browser_open")
        await web.show(DRAW)
        for canvas in CANVASES:
            assert await web.value(f"draw({canvas})") == [0, 255, 0, 255]


@pytest.mark.parametrize("canvas", CANVASES)
async def test_a_page_that_asks_for_webgl_while_it_is_off_gets_the_setting_named(web, canvas):
    flat = "<script>document.createElement('canvas').getContext('2d')</script>"
    site = web.site({"/": f"{DRAW}<script>draw({canvas})</script>", "/flat": flat})
    assert "webgl" not in await web.do("browser_navigate", url=site.url("/flat"))
    assert "browser.webgl = true" in await web.do("browser_navigate", url=site.url())
