"""Which page a request counts as coming from, when it has neither `Origin` nor `Referer`."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import tomlkit

from tests.support.lab import STAGING
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio


def unnamed(html):
    return Response(html, headers={"Referrer-Policy": "no-referrer"})


def posts_to(url):
    return f'<form method=post action="{url}"></form><script>document.forms[0].submit()</script>'


def blanks_its_opener(html):
    """The blank page has this page's origin, so this page can write into it."""
    return f"""<script>opener.location = "about:blank";
        const again = setInterval(() => {{ opener.document.write("{html}"); clearInterval(again) }}, 5)
        </script>"""


@pytest.fixture
def wiki(scene):
    return scene.site("wiki.test", address=STAGING)


@asynccontextmanager
async def hearing_late(scene, executable, *flags):
    env = {"PYTHONPATH": str(Path(__file__).with_name("late_pages"))}
    approved = scene.approve(allow_private=["wiki.test:80"])
    async with scene.browser("--approved", approved, *flags, executable=executable, env=env) as agent:
        yield agent
    assert (scene.home / "delayed").exists()


async def forgery_is_decided(scene, wiki):
    await scene.wait_for([True], lambda: ["/forged" in wiki.paths() or bool(scene.audit("refused"))])


async def test_an_approved_page_gets_its_own_files_before_we_hear_of_it(scene, wiki, executable):
    for name in ("first", "second"):
        wiki.pages[f"/{name}"] = unnamed(f"<link rel=stylesheet href=/{name}.css><img src=/{name}.png>")
    wiki.pages["/form"] = unnamed(posts_to("/posted"))
    async with hearing_late(scene, executable) as agent:
        for url in (wiki.url("/first"), scene.shop.url(), wiki.url("/second")):
            await agent.do("browser_navigate", url=url)
        await agent.do("browser_new_tab", url=wiki.url("/form"))
        await scene.wait_for(["/posted"], wiki.paths)
    assert {"/first.css", "/first.png", "/second.css", "/second.png"} <= set(wiki.paths())
    assert scene.audit("refused") == []


@pytest.mark.parametrize("how", ["image", "form", "pop-up", "blank"])
async def test_a_public_page_cannot_pass_for_the_approved_one_before_it(scene, wiki, executable, how):
    target = wiki.url("/forged")
    image = f"<img referrerpolicy=no-referrer src={target}>"
    pages = {"form": posts_to(target), "blank": blanks_its_opener(image)}
    scene.shop.pages["/next"] = unnamed(pages.get(how, image))
    where = "target=_blank rel=opener" if how in ("pop-up", "blank") else ""
    wiki.pages["/"] = f"<a href={scene.shop.url('/next')} {where}>Shop</a>"
    async with hearing_late(scene, executable) as agent:
        await agent.do("browser_navigate", url=wiki.url())
        await agent.call("browser_click", selector="a")
        await forgery_is_decided(scene, wiki)
    assert "/forged" not in wiki.paths()
    assert {line["reason"] for line in scene.audit("refused")} == {"origin"}


async def test_a_public_frame_cannot_post_in_the_name_of_the_page_around_it(scene, wiki, executable):
    scene.shop.pages["/framed"] = unnamed(posts_to(wiki.url("/forged")))
    wiki.pages["/own"] = unnamed(posts_to("/posted"))
    wiki.pages["/"] = f"<iframe src={scene.shop.url('/framed')}></iframe><iframe src=/own></iframe>"
    async with hearing_late(scene, executable) as agent:
        await agent.do("browser_navigate", url=wiki.url())
        await scene.wait_for(["/posted"], wiki.paths)
        await forgery_is_decided(scene, wiki)
    assert "/forged" not in wiki.paths()


async def test_a_secrets_header_goes_with_its_own_pages_requests_alone(scene, executable, tmp_path):
    api, config = scene.site("api.test"), tmp_path / "secret.toml"
    (tmp_path / "key").write_text("k3y-of-ours")
    secret = {"file": str(tmp_path / "key"), "origins": ["http://api.test"], "header": "X-Key"}
    browser = {"executable": executable, "max_running": 64}
    config.write_text(tomlkit.dumps({"secrets": {"api": secret}, "browser": browser}))
    api.pages["/"] = unnamed(f"<img src=/own><a href={scene.shop.url('/next')}>Shop</a>")
    scene.shop.pages["/next"] = unnamed(f"<img src={api.url('/foreign')}>")
    async with hearing_late(scene, executable, "--config", config) as agent:
        await agent.do("browser_navigate", url=api.url())
        await agent.do("browser_click", selector="a")
        await scene.wait_for(["/own", "/foreign"], api.paths)
    keys = {each.path: each.headers["X-Key"] for each in api.requests}
    assert (keys["/own"], keys["/foreign"]) == ("k3y-of-ours", None)


async def test_a_page_that_stays_after_all_is_still_the_sender(scene, wiki, executable):
    wiki.pages |= {
        "/": unnamed(
            f"""<a id=empty href=/empty>Empty</a> <a id=file href=/file>File</a>
            <a id=away href={scene.shop.url()}>Away</a> <a id=saved href=/saved download>Save</a>
            <img src=/logo><form method=post action=/posted><button>Go</button></form>"""
        ),
        "/empty": Response("", 204),
        "/file": Response("Text", headers={"Content-Disposition": "attachment; filename=a.txt"}),
        "/saved": "Saved",
        "/posted": "Thank you",
    }
    async with hearing_late(scene, executable) as agent:
        await agent.do("browser_navigate", url=wiki.url())
        for link in ("#empty", "#file"):
            await agent.do("browser_click", selector=link)
        await agent.do("browser_eval", expression="void (onbeforeunload = () => true)")
        for tool, arguments in (
            ("browser_click", {"selector": "#away"}),
            ("browser_navigate", {"url": scene.shop.url()}),
            ("browser_navigate", {"url": "about:blank"}),
        ):
            assert "leave-page" in (await agent.call(tool, **arguments)).text
            await agent.do("browser_dialog", accept=False)
        await agent.do("browser_eval", expression="onbeforeunload = null")
        await agent.do("browser_click", selector="#saved")
        assert "Thank you" in await agent.do("browser_click", selector="button")
    assert "/saved" in wiki.paths() and scene.audit("refused") == []
