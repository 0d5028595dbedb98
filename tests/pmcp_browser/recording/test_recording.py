import re
import tomllib
from itertools import count

import pytest

from harness.paths import installed_program
from tests.support.client import ref_of, run
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio

_names = (f"flow{number}" for number in count())
HIT = "onclick=\"fetch('/hit')\""
ROWS = "<table><tr><td>Bolts<td><button>Edit</button><tr><td>Bolt<td>4<td><button {}>Edit</button></table>"


async def stop(web, **options):
    """The reply, the steps and the report."""
    reply = await web.do("browser_record", action="stop", name=(name := next(_names)), **options)
    flow, report = (
        (web.home / f"downloads/{name}{ending}").read_text() for ending in (".flow.toml", ".html")
    )
    return reply, tomllib.loads(flow)["step"], report


@pytest.mark.parametrize(
    ("html", "selector"),
    [
        (r'<button class=x {}>Say "a" \ [1] >> b</button>', r'button "Say \"a\" \\ [1] >> b"'),
        ("<button><b {}>Send</b></button>", 'button "Send"'),
        ("<table><tr><td>7<td>Bolt<td><button {}>Edit</button></table>", 'row "Bolt" >> button "Edit"'),
        ("<table><tr><td><a href=# {}>Bolt</a><td>Tools</table>", 'link "Bolt"'),
        (ROWS, 'row "Bolt 4 Edit" >> button "Edit"'),
        ("<ul><li><input type=checkbox> <p>Tea<li><input type=checkbox {}> <p>Milk</ul>", None),
        ("<nav><a href=#>Home</a></nav><footer><a href=# {}>Home</a></footer>", 'footer >> link "Home"'),
        ("<button></button><button data-testid=go {}></button>", 'button[data-testid="go"]'),
        ("<button>Go</button><iframe name=pay src=/inner></iframe>", 'iframe[name="pay"] >> button "Go"'),
        ("<p><button>Go</button><button {}>Go</button>", "html > body > p > button:nth-of-type(2)"),
    ],
)
async def test_a_target_becomes_a_selector_that_hits_it_alone(web, html, selector):
    marked = f"{HIT} data-it"
    site = await web.show(html.format(marked), inner=f"<button {marked}>Go</button>", hit="")
    await web.do("browser_record", action="start")
    line = await web.do("browser_hover", selector="[data-it]")
    await web.do("browser_click", ref=int(re.search(r"\[(\d+)\]", line)[1]))
    reply, (first, _, click), _ = await stop(web)
    assert first == {"tool": "browser_navigate", "url": site.url()}
    assert click["selector"] == (selector or click["selector"]) and ("position" in reply) == (
        "nth-" in str(click)
    )
    await web.do("browser_reload")
    await web.do("browser_click", selector=click["selector"])
    assert site.paths().count("/hit") == 2


async def test_a_password_is_in_no_file_however_it_was_typed(web):
    echo = 'oninput="shown.innerText = this.value; console.error(this.value)"'
    locked = Response("", status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    site = await web.show(
        f"<input id=user aria-label=User><input id=word type=password aria-label=Word {echo}><p id=shown>",
        locked=lambda request: "In" if request.headers["Authorization"] else locked,
    )
    await web.do("browser_record", action="start")
    await web.do("browser_type", selector="#user", text="hunter2-one")
    await web.do("browser_fill", fields=[{"selector": "#word", "value": "hunter2-one"}])
    await web.do("browser_click", selector="#word")
    await web.do("browser_type", text="hunter2-two", clear=True)
    await web.do("browser_press", key="ä")
    await web.do("browser_wait", text="hunter2-two")
    await web.do("browser_navigate", url=site.url("/locked"))
    await web.do("browser_dialog", username="ada", password="hunter2-three")
    reply, steps, report = await stop(web)
    assert "hunter2" not in reply + str(steps) + report and "ä" not in str(steps)
    secrets = tomllib.loads(reply[reply.index("[secrets.") :].partition("\n!")[0])["secrets"]
    used = [
        table["secret"] for step in steps for table in (step, *step.get("fields", ())) if "secret" in table
    ]
    assert sorted(used) == sorted(secrets) and len({each["env"] for each in secrets.values()}) == 3
    assert secrets[used[0]]["kind"] == "text" and {each["origins"][0] for each in secrets.values()} == {
        site.url("")
    }


async def test_tabs_are_followed_in_a_replay(web):
    site = await web.show(
        "<a href=/two target=_blank>Open</a><button onclick=fetch('/hit?first')>Go</button>",
        two="<button onclick=fetch('/hit?second')>Go</button>",
        hit="",
    )
    first = re.search(r"\* (\w+)", await web.do("browser_tabs"))[1]
    await web.do("browser_record", action="start")
    second = re.search(r"tab=(\w+)", await web.do("browser_click", selector="a"))[1]
    await web.do("browser_click", ref=ref_of(await web.snapshot(tab=second), "button", "Go"))
    await web.do("browser_new_tab", url=site.url("/two"))
    await web.do("browser_close_tab")
    await web.do("browser_click", selector="button", tab=first)
    reply, steps, _ = await stop(web)
    assert [step.get("tab") for step in steps] == [None, None, "#2", None, None, "#1"]
    (web.home / "wide.toml").write_text("browser.max_running = 1000")
    command = [
        *web.lab.prefix,
        installed_program("harness"),
        "replay",
        re.search(r"\S+\.flow\.toml", reply)[0],
    ]
    assert run("/usr/bin/env", *command, "--config", web.home / "wide.toml").returncode == 0
    assert [each.query for each in site.requests if each.path == "/hit"] == ["second", "first"] * 2


async def test_the_report_shows_the_page_as_text_offline_and_the_video_plays(web):
    hostile = "&lt;/pre>&lt;img src=/leak onerror=alert(1)>"
    script = "console.error(this.innerText); fetch('/gone'); this.after(this.innerText)"
    style = "position: fixed; left: 50%; top: 25%; width: 25%; height: 50%"
    await web.show(f'<button style="{style}" onclick="{script}">{hostile}</button>')
    await web.do("browser_record", action="start", video=True)
    assert "already recording" in await web.refused("browser_record", action="start")
    await web.do("browser_click", selector="button")
    (web.home / "downloads").mkdir(exist_ok=True)
    (web.home / "downloads/taken.html").touch()
    assert "is kept" in await web.refused("browser_record", action="stop", name="taken")
    reply, _, report = await stop(web)
    video = web.home / "downloads" / re.search(r"(\w+\.mp4) ", reply)[1]
    assert not list(web.home.glob("downloads/taken.[fm]*"))
    assert "not recording" in await web.refused("browser_record", action="stop")

    film = Response(video.read_bytes(), headers={"Content-Type": "video/mp4"})
    site = web.site({"/": report, f"/{video.name}": film})
    await web.do("browser_navigate", url=site.url())
    text = await web.value("document.body.innerText")
    assert text.count("</pre><img src=/leak") >= 4 and "/gone: HTTP 404" in text and "1 console error" in text
    assert await web.value("[...document.images].filter((each) => each.naturalWidth === 1280).length") == 2
    assert "left: 50.0%; top: 25.0%; width: 25.0%; height: 50.0%" in report
    await web.do("browser_click", selector="h1")
    assert (
        await web.value("(async (it) => (await it.play(), it.videoWidth))(document.querySelector('video'))")
        == 1280
    )
    assert set(site.paths()) <= {"/", f"/{video.name}", "/favicon.ico"}
