"""Address ranges, domains and port ranges, in the real browser."""

import re
import threading

import pytest

from tests.support.builds import BUILDS, FULL_BROWSER
from tests.support.lab import PRIVATE, PUBLIC, STAGING
from tests.support.lab_sites import Response, redirect

pytestmark = pytest.mark.anyio

RANGE = "10.77.0.16/28"  # holds STAGING, and not PRIVATE
WHOLE_TAB = {"/popup", "/popup-noopener"}


async def fetched(agent, url):
    expression = f"fetch('{url}', {{mode: 'no-cors', method: 'POST'}}).then(() => 'sent', () => 'failed')"
    return "sent" in await agent.do("browser_eval", expression=expression)


async def opens_websocket(agent, site):
    socket = f"new WebSocket('{site.url('/socket', 'ws')}')"
    expression = f"new Promise((done) => Object.assign({socket}, {{onopen: done, onerror: done}}))"
    await agent.do("browser_eval", expression=f"{expression}.then(() => 0)")
    return "/socket" in site.paths()


async def test_a_public_page_cannot_use_what_these_entries_open(scene):
    hosts = {"wiki.test": 5173, STAGING: 5174, "a.b.corp.test": 6001}
    inner = [scene.site(host, address=STAGING, port=port) for host, port in hosts.items()]
    approved = scene.approve(allow_private=[f"{RANGE}:5170-5179", "*.corp.test:6001-6002"])
    async with scene.browser("--approved", approved) as agent:
        for site in (*inner, scene.shop):
            await agent.do("browser_new_tab", url=scene.shop.url(f"/routes.html?target={site.url('/ROUTE')}"))
            routes = await scene.take_all_routes(agent)
        # The last round, to the page's own site, ends after the others.
        await scene.wait_for([f"/{route}" for route in routes], scene.shop.paths)
        for site in inner:
            scene.shop.pages["/post"] = f'<form method="post" action="{site.url("/posted")}"><button>Go'
            await agent.do("browser_navigate", url=scene.shop.url("/post"))
            assert "(origin)" in (await agent.call("browser_click", selector="button")).text
            await agent.do("browser_navigate", url=site.url())
            assert await fetched(agent, "/own") and await opens_websocket(agent, site)
            assert set(site.paths()) - WHOLE_TAB == {"/", "/own", "/socket"}
    assert {line["host"] for line in scene.audit("refused") if line["reason"] == "origin"} == set(hosts)


async def test_a_name_in_a_range_is_reached_but_not_trusted(scene, lab):
    wiki, api, named, literal = (
        scene.site(host, address=STAGING) for host in ("wiki.test", "api.test", "app.corp.test", STAGING)
    )
    cdn = scene.site("cdn.test")
    lab.dns |= {"beside.test": [PRIVATE], "half.test": [STAGING, PUBLIC], "corp.test": [PRIVATE]}
    approved = scene.approve(allow_private=["*.corp.test:80"])
    async with scene.browser("--approved", approved) as agent:
        assert "(private)" in await agent.refused("browser_navigate", url=wiki.url())
        scene.approve(allow_private=["*.corp.test:80", f"{RANGE}:80"])
        for url in ("beside.test", "half.test", "corp.test", PRIVATE, "wiki.test:443", "app.corp.test:443"):
            assert "(private)" in await agent.refused("browser_navigate", url=f"http://{url}/")

        for page in (scene.shop, wiki):
            await agent.do("browser_navigate", url=page.url())
            assert await fetched(agent, cdn.url("/public"))
            for other in (api, named, literal):
                assert not await fetched(agent, other.url("/x")) and not await opens_websocket(agent, other)
        assert api.requests == named.requests == literal.requests == []
        for page in (named, literal):
            await agent.do("browser_navigate", url=page.url())
            assert await fetched(agent, api.url(f"/from-{page.host}"))
        assert await opens_websocket(agent, api) and len(api.paths()) == 3

        pay = "fetch('/pay', {method: 'POST'})"
        wiki.pages["/app"] = f"<script src={cdn.url('/app.js')}></script>Real"
        await agent.do("browser_mock", url="/made-up", body=f"<script>{pay}</script>")
        await agent.do("browser_mock", url="/app.js", body=pay, content_type="text/javascript")
        assert "cannot run scripts" in await agent.do("browser_navigate", url=wiki.url("/made-up"))
        assert "cannot supply code" in await agent.do("browser_navigate", url=wiki.url("/app"))
        await agent.do("browser_navigate", url=cdn.url("/made-up"))
        await scene.wait_for(["/pay"], cdn.paths)
        assert "/pay" not in wiki.paths()


async def test_a_name_cannot_move_into_or_out_of_a_range(scene, lab):
    once = {"/": Response("Page", headers={"Connection": "close"})}
    inner, outer = (lab.site("moving.test", once, address=address) for address in (STAGING, PUBLIC))

    async def visit(host, address):
        lab.dns[host] = [address]
        return (await agent.call("browser_navigate", url=f"http://{host}/")).text

    approved = scene.approve(allow_private=[])
    async with scene.browser("--approved", approved) as agent:
        await agent.do("browser_mock", url="/made-up", body="Mocked")
        lab.dns["mocked.test"] = [PUBLIC]
        await agent.do("browser_navigate", url="http://mocked.test/made-up")
        await agent.do("browser_mock", clear=True)
        assert "Page" in await visit("moving.test", PUBLIC)
        scene.approve(allow_private=[f"{RANGE}:80"])
        lab.dns["moving.test"] = [STAGING]
        for _ in range(7):  # more than Chromium keeps connections to one host
            await fetched(agent, "/")
        assert not await fetched(agent, "/") and not await opens_websocket(agent, inner)

        # Outside when the request is judged, and inside when it is dialled.
        lab.dns["quick.test"] = lambda: [STAGING if "quick.test" in lab.lookups else PUBLIC]
        assert not await fetched(agent, "http://quick.test/")
        for host in ("moving.test", "mocked.test", "quick.test"):
            assert "(rebinding)" in await visit(host, STAGING)
        assert inner.requests == []

        await agent.do("browser_close")
        outer.requests.clear()
        assert "Page" in await visit("moving.test", STAGING) and inner.paths() == ["/"]
        lab.dns["moving.test"] = [PUBLIC]
        for _ in range(7):
            await fetched(agent, "/")
        assert "(rebinding)" in await visit("moving.test", PUBLIC) and outer.requests == []


async def test_a_named_profile_brings_no_page_from_outside_into_a_range(scene, lab):
    worker = (
        "onfetch = (event) => event.request.url.endsWith('/kept') && event.respondWith(new Response('Old'))"
    )
    cached = Response("Old", headers={"Cache-Control": "max-age=9999", "Set-Cookie": "id=ada"})
    lab.site("moving.test", {"/cached": cached, "/worker.js": worker})
    inner = lab.site("moving.test", {"/cached": "New", "/kept": "New"}, address=STAGING)
    lab.dns["moving.test"] = [PUBLIC]
    approved = scene.approve(allow_private=[])
    settings = {
        "executable": FULL_BROWSER,
        "ca_certificates": [str(lab.ca_file)],
        "profiles": {"default": {}},
    }
    urls = [inner.url(path, "https") for path in ("/cached", "/kept")]
    async with scene.browser("--approved", approved, **settings) as agent:
        await agent.do("browser_navigate", url=urls[0])
        ready = "navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready)"
        await agent.do("browser_eval", expression=f"{ready}.then(() => 0)")
        assert "Old" in await agent.do("browser_navigate", url=urls[1])

        lab.dns["moving.test"] = [STAGING]
        scene.approve(allow_private=[f"{RANGE}:443"])
        replies = [await agent.do("browser_navigate", url=url) for url in urls]
        assert "must restart to use it" in replies[0] and all("New" in reply for reply in replies)
        assert inner.paths() == ["/cached", "/kept"] and inner.requests[0].headers["Cookie"] == "id=ada"


@pytest.mark.parametrize(("executable", "hosts"), [(BUILDS[0], "wiki.test"), (FULL_BROWSER, RANGE)])
async def test_a_page_that_has_gone_cannot_pass_for_the_next_one_in_its_tab(scene, executable, hosts):
    wiki = scene.site("wiki.test", address=STAGING)
    own = """<link rel=stylesheet href=/style><img src=/moved><iframe srcdoc="<img src=/framed>"></iframe>
        <form method=post action=/posted target=_blank><button>Go</button></form>
        <script>new Worker("/own.js");
        const x = new XMLHttpRequest(); x.open("GET", "/sync", false); x.send();
        open().document.write("<img src=/printed>")</script>"""
    private, shown = {"Referrer-Policy": "no-referrer"}, threading.Event()
    wiki.pages |= {"/": Response(own, headers=private), "/moved": redirect("/image")}
    wiki.pages["/own.js"] = Response("fetch('/worker')", headers=private)
    scene.shop.pages["/slow"] = lambda asked: shown.wait() and redirect(wiki.url("/late") + asked.query, 307)
    scene.shop.pages["/wait"] = lambda _: shown.wait() and ""
    scene.shop.pages["/leaving"] = f"""<script>
        const how = {{mode: "no-cors", keepalive: true, referrerPolicy: "no-referrer"}};
        for (const method of ["GET", "POST"]) fetch(`/slow?${{method}}`, {{...how, method}});
        onpagehide = () => fetch("{wiki.url("/hidden")}", how);
        open().eval(`fetch("/wait").then(() => fetch("{wiki.url("/blank")}", ${{JSON.stringify(how)}}))`);
        </script><a href="{wiki.url()}">Wiki</a>"""
    expected = {"/", "/style", "/moved", "/image", "/framed", "/own.js", "/worker", "/sync", "/posted"}
    expected.add("/printed")
    async with scene.browser(
        "--approved", scene.approve(allow_private=[f"{hosts}:80"]), executable=executable
    ) as agent:
        tab = re.search(r"\* (\w+)", await agent.do("browser_open"))[1]
        try:
            await agent.do("browser_navigate", url=scene.shop.url("/leaving"))
            await agent.do("browser_click", selector="a", tab=tab)
        finally:
            shown.set()
        await agent.do("browser_click", selector="button", tab=tab)
        await scene.wait_for(expected, wiki.paths)
        await scene.wait_for([3], lambda: range(len(scene.audit("refused")) + 1))
    assert set(wiki.paths()) == expected
