"""No flow, report or video shows a secret, and a flow that signs in can be replayed."""

import base64
import html
import io
import os
import re

import pytest
from PIL import Image

from harness.paths import installed_program
from tests.pmcp_browser.secrets.support import CARD, PASSWORD, form, leaks, sign_in, visit, with_secrets
from tests.support.client import run

pytestmark = pytest.mark.anyio
# A mask ends in the left half of the picture, and any longer text reaches the right half.
STYLE = "<style>p {color: red; font: bold 100px monospace; white-space: pre; margin: 0}"
STYLE += "</style><meta charset=utf-8>"
RED_IN_VIDEO = """async () => {
  const video = document.createElement("video"), canvas = new OffscreenCanvas(64, 36).getContext("2d");
  const next = (type) => new Promise((done, fail) => { video["on" + type] = done; video.onerror = fail });
  video.src = URL.createObjectURL(await (await fetch("/film.mp4")).blob());
  await next("loadeddata");
  const seen = new Set();
  for (let time = 0.01; time < video.duration; time += 1 / 15) {
    video.currentTime = time;
    await next("seeked");
    canvas.drawImage(video, 0, 0, 64, 36);
    const {data} = canvas.getImageData(0, 0, 64, 36);
    for (let at = 0; at < data.length; at += 4) {
      if (data[at] - data[at + 1] > 40) seen.add((at / 4) % 64 < 32 ? "left" : "right");
    }
  }
  return [...seen].sort();
}"""


@pytest.fixture(scope="module")
async def web(tmp_path_factory):
    async with with_secrets(tmp_path_factory.mktemp("secrets")) as agent:
        yield agent


async def red_in_video(web, name):
    web.other.pages["/film.mp4"] = (web.home / f"downloads/{name}.mp4").read_bytes()
    await visit(web, name, web.other)
    return await web.value(f"({RED_IN_VIDEO})()")


def shows_too_much(report):
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(each))) for each in re.findall(r"base64,([\w+/=]+)", report)
    ]
    assert len(pictures) >= 3
    halves = (each.convert("RGB").resize((64, 36)).crop((32, 0, 64, 36)).tobytes() for each in pictures)
    return any(red - green > 40 for half in halves for red, green in zip(half[::3], half[1::3], strict=True))


def words(report):
    return re.sub(r"base64,[\w+/=]+", "", report)


async def test_a_sign_in_is_recorded_and_replayed_without_its_password(web, tmp_path):
    show = '<button id=show onclick="out.textContent = pw.value">Show</button><p id=out></p>'
    echo = f"<p>{html.escape(PASSWORD)}</p><iframe src={web.shop.url('/echo')} width=1200></iframe>"
    web.shop.pages |= {
        "/case": STYLE + form("/home") + show,
        "/home": lambda request: f"{STYLE}{sign_in(request)}{echo}",
        "/echo": f"{STYLE}<p>{CARD}</p>",
    }
    web.other.pages["/outer"] = f"<iframe src={web.shop.url('/echo')} width=1200></iframe>"
    await web.do("browser_record", action="start", name="shop", video=True)
    await web.do("browser_navigate", url=web.shop.url("/case"))
    await web.do("browser_type", ref=await web.ref("textbox", "Password"), secret="shop")
    for button in ("#show", "#send"):
        await web.do("browser_click", selector=button)
    await web.do("browser_wait", text="Welcome")
    await web.do("browser_navigate", url=web.other.url("/outer"))
    await web.do("browser_record", action="stop")
    assert await red_in_video(web, "shop") == ["left"]

    flow = web.home / "downloads/shop.flow.toml"
    assert 'secret = "shop"' in flow.read_text() and not leaks(flow.read_text())
    config = (web.home / "control.toml").read_text().replace('shop = {file = "shop"', 'shop = {env = "SHOP"')
    (web.home / "replay.toml").write_text(config)
    replay = [installed_program("harness"), "replay", flow, "--config", web.home / "replay.toml"]
    files = ["--report", tmp_path / "report", "--junit", tmp_path / "junit.xml"]
    done = run(*web.lab.prefix, *replay, *files, env=os.environ | {"SHOP": PASSWORD})
    assert done.returncode == 0 and not leaks(done.stdout + done.stderr), done.stdout + done.stderr
    for report in (web.home / "downloads/shop.html", next((tmp_path / "report").glob("*.html"))):
        assert not shows_too_much(report.read_text()) and not leaks(words(report.read_text()))


async def test_the_same_text_is_seen_in_a_video_where_it_is_no_secret(web):
    await web.do("browser_record", action="start", name="plain", video=True)
    await visit(web, f"{STYLE}<p>{CARD.upper()}</p>")
    await web.do("browser_wait", ms=300)
    await web.do("browser_record", action="stop")
    assert await red_in_video(web, "plain") == ["left", "right"]


async def test_a_video_that_may_have_shown_one_is_dropped(web):
    script = "out.attachShadow({mode: 'closed'}).append(pw.value)"
    show = f'<button id=show onclick="{script}">Show</button><p id=out>'
    await web.do("browser_record", action="start", name="spoilt", video=True)
    await visit(web, form() + show)
    await web.do("browser_type", selector="#pw", secret="shop")
    await web.do("browser_click", selector="#show")
    assert "may have shown a secret" in await web.do("browser_record", action="stop")
    assert not (web.home / "downloads/spoilt.mp4").exists()
    assert "Welcome" in await web.do("browser_click", selector="#send")
