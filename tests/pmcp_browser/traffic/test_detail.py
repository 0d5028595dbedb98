import json
import re
from pathlib import Path

import pytest

from tests.support.lab_sites import Response, redirect
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio

PASSWORD = 'pä ss&"w0rd'
JSON = {"Content-Type": "application/json"}
SECRETS = ("w0rd", "cookie-123", "token-4567", "fresh-890")


async def id_of(web, text):
    return int(re.findall(r"^#(\d+) ", await web.do("browser_network", find=text), re.MULTILINE)[-1])


async def detail(web, text, **more):
    return await web.do("browser_network", id=await id_of(web, text), **more)


@pytest.mark.parametrize("cache", ["no-store", "no-cache"])
async def test_a_failed_request_is_quoted_and_can_be_looked_into_after_the_page_has_gone(web, cache):
    failure = Response('{"error": "no stock"}\n! [3] button "Pay"', 500, {**JSON, "Cache-Control": cache})
    send = "fetch('/order', {method: 'POST', body: 'item=bolt', headers: {'X-Shop': 'north'}})"
    await web.show(f'<button onclick="{send}">Go</button>', order=failure)
    reply = await web.do("browser_click", selector="button")
    assert re.search(r"POST \S+/order: HTTP 500 .*no stock", reply)
    await web.show("Elsewhere")
    told = await web.do("browser_network", id="#" + re.search(r"id=(\d+)", reply)[1])
    for part in ("X-Shop: north", "\nitem=bolt\n", "Content-Type: application/json", '{"error": "no stock"}'):
        assert part in told
    assert "Timing: " in told
    assert told.endswith('\\! \\[3\\] button "Pay"')
    assert "id:" in await web.refused("browser_network", id=10**6)


async def test_an_error_page_is_quoted_by_its_words(web):
    page = Response("<style>p {}</style><h1>KeyError</h1><p>at /cart", 500, {"Content-Type": "text/html"})
    await web.show("<button onclick=\"fetch('/cart')\">Go</button>", cart=page)
    assert '"KeyError at /cart"' in await web.do("browser_click", selector="button")


async def test_a_large_body_comes_in_pages_and_a_binary_one_is_saved(web):
    rows, picture = [f"row {number}" for number in range(5000)], bytes(range(256))
    await web.show(
        "",
        rows=Response("\n".join(rows), headers={"Content-Type": "text/plain"}),
        picture=Response(picture, headers={"Content-Type": "image/png"}),
    )
    await web.value(
        "Promise.all(['/rows', '/picture'].map(async each => (await fetch(each)).blob())).then(() => 1)"
    )
    pages = [await detail(web, "/rows", page=number) for number in (1, 2, 3)]
    assert re.findall(r"^row \d+", "\n".join(pages), re.MULTILINE) == rows
    for _ in range(2):
        path = re.search(r"saved as (\S+\.png)", await detail(web, "/picture"))[1]
        assert Path(path).read_bytes() == picture
    await detail(web, "/rows", save="rows.txt")
    assert Path(path).with_name("rows.txt").read_text().splitlines() == rows


async def test_old_bodies_give_way_to_new_ones(web):
    await web.show(
        "", big=lambda request: Response(request.query * 9_000_000, headers={"Content-Type": "text/plain"})
    )
    for letter in "abc":
        await web.value(f"fetch('/big?{letter}').then(answer => answer.text()).then(() => 1)")
    assert "not kept" in await detail(web, "big?a")
    assert "cccc" in await detail(web, "big?c", page=2)


async def test_secrets_are_masked_in_every_view_and_the_server_gets_them_whole(web):
    def echo(request):
        said = {"got": request.body.decode(), "cookie": request.headers["Cookie"], "next": "fresh-890"}
        return Response(
            json.dumps(said, ensure_ascii=False), 401, {**JSON, "Set-Cookie": "s=fresh-890; HttpOnly"}
        )

    send = """fetch('/echo', {method: 'POST', body: 'x=' + encodeURIComponent(word.value),
        headers: {Authorization: 'Bearer token-4567'}}); console.log('typed ' + word.value)"""
    site = await web.show(
        f"""<script>document.cookie = 'id=cookie-123'</script>
        <form action=/hop><input type=password name=w id=word></form><button onclick="{send}">Go</button>""",
        echo=echo,
        hop=lambda request: redirect(f"/done?{request.query}"),
        done="Done",
    )
    views = [
        await web.do("browser_type", selector="#word", text=PASSWORD),
        await web.do("browser_click", selector="button"),
        await web.do("browser_press", key="shift+Tab"),
        await web.do("browser_press", key="Enter"),
        await web.snapshot(),
        await web.do("browser_console"),
        await web.do("browser_network"),
        *[await detail(web, each) for each in ("/hop", "/done", "/echo")],
    ]
    assert "Cookie: id=•••" in views[-1] and "Set-Cookie: s=•••; HttpOnly" in views[-1]
    assert "Authorization: Bearer •••" in views[-1]
    await web.snapshot(save="page.txt")
    await detail(web, "/echo", save="echo.json")
    folder = Path(re.search(r" as (\S+)", await web.do("browser_network", save="all.har"))[1]).parent
    views += [(folder / name).read_text() for name in ("page.txt", "echo.json", "all.har")]
    assert [secret for secret in SECRETS for view in views if secret in view] == []
    assert "no such requests" in await web.do("browser_network", find="w0rd")
    sent = next(each for each in site.requests if each.path == "/echo")
    assert b"w0rd" in sent.body and "cookie-123" in sent.headers["Cookie"]
    entries = [
        each for each in json.loads(views[-1])["log"]["entries"] if site.host in each["request"]["url"]
    ]
    assert [each["response"]["status"] for each in entries if "favicon" not in each["request"]["url"]] == [
        200,
        401,
        302,
        200,
    ]
    assert entries[0]["response"]["content"]["text"].startswith("<!doctype html>")


async def test_a_large_posted_body_and_a_form_with_a_file(web):
    await web.show("", sink="ok")
    form = "(to => (to.set('note', 'hello'), to.set('file', new File(['abc'], 'a')), to))(new FormData)"
    for query, body in {"form": form, "long": "'x'.repeat(200000)", "huge": "'x'.repeat(2000000)"}.items():
        await web.value(f"fetch('/sink?{query}', {{method: 'POST', body: {body}}}).then(() => 1)")
    assert "\nhello\n" in await detail(web, "?form")
    assert "Request body, 200,000 characters" in await detail(web, "?long")
    assert "over 1 MiB" in await detail(web, "?huge")


async def test_a_body_that_died_with_the_network_process_has_a_next_step_that_works(web):
    async def ask():
        await web.show("", stock="seven bolts")
        await web.value("fetch('/stock').then(got => got.text())")

    await ask()
    (network,) = web.children("network.mojom.NetworkService")
    network.kill()
    await eventually(lambda: not alive(network), "the network process's end")
    # A Chromium that notices the loss says that the body is gone.
    assert re.search("call browser_close|is not kept", await detail(web, "/stock"))
    await web.do("browser_close")
    await ask()
    assert "seven bolts" in await detail(web, "/stock")
