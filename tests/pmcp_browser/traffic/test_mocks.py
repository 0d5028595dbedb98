import pytest

from tests.support.approvals import approve
from tests.support.lab import PRIVATE
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
async def no_mocks_left(web):
    yield
    await web.do("browser_mock", clear=True)


def ask(url, options="{}"):
    return f"fetch('{url}', {options}).then(async got => [got.status, await got.text()], () => 'failed')"


async def test_a_mock_answers_in_the_servers_place_and_is_marked_until_its_page_has_gone(web):
    site = await web.show("<button onclick=\"fetch('/items')\">Go</button>", items="real")
    await web.do("browser_mock", url="/items", status=500, body={"error": "é"})
    reply = await web.do("browser_click", selector="button")
    assert "HTTP 500 Internal Server Error (mocked)" in reply and "é" in reply
    assert "Mocked: /items gives HTTP 500" in await web.snapshot()
    assert "500 (mocked)" in await web.do("browser_network", find="/items")
    await web.do("browser_mock", url="/items", fail=True)
    assert await web.value(ask("/items")) == "failed"
    assert "/items" not in site.paths()
    await web.do("browser_mock", url="/items", clear=True)
    assert "received mocked answers" in await web.snapshot()
    assert "mock" not in (await web.do("browser_reload")).lower()
    assert await web.value(ask("/items")) == [200, "real"]


async def test_a_mock_outlasts_the_browser_and_answers_another_origin_and_a_worker(web):
    api = web.site({"/items": "real"})
    await web.do("browser_mock", url=api.url("/*"), body="[]")
    await web.do("browser_close")
    put = ask(api.url("/items"), "{method: 'PUT', credentials: 'include', headers: {'X-Shop': 1}}")
    await web.show("", work=Response(f"{put}.then(postMessage)", headers={"Content-Type": "text/javascript"}))
    assert await web.value(put) == [200, "[]"]
    assert await web.value("new Promise(done => new Worker('/work').onmessage = ({data}) => done(data))") == [
        200,
        "[]",
    ]
    assert api.paths() == []


async def test_a_new_browser_that_reuses_request_ids_has_no_real_answer_taken_for_a_mocked_one(web):
    site = web.site({"/": "<!doctype html>", "/items": "real"})

    async def ask_in_a_new_browser():
        await web.do("browser_close")
        await web.do("browser_navigate", url=site.url())
        return await web.value(ask("/items"))

    # An id starts with a process id, which varies a little from one launch to the next.
    await web.do("browser_mock", url="/items", body="made up")
    for _ in range(4):
        assert await ask_in_a_new_browser() == [200, "made up"]
    await web.do("browser_mock", clear=True)
    for _ in range(3):
        assert await ask_in_a_new_browser() == [200, "real"]
        assert "mocked" not in await web.do("browser_network")


async def test_a_mock_opens_no_host_that_the_guard_refuses(web):
    site = await web.show("")
    await web.do("browser_mock", url="*", body="<h1>Mocked</h1>")
    assert "(private)" in await web.refused("browser_navigate", url=f"http://{PRIVATE}/")
    assert "HTTP 200 OK, mocked" in await web.do("browser_navigate", url=site.url("/any"))
    assert await web.value(ask(f"http://{PRIVATE}/")) == "failed"
    assert web.lab.reached() == []


async def test_a_mock_cannot_run_code_as_an_approved_host(web):
    cdn = web.site()
    scripts = f"<script src=/app.js></script><script src={cdn.url('/app.js')}></script>"
    app = web.lab.site("localhost", {"/": f"{scripts}Real", "/pay": "paid"}, address="127.0.0.1", port=5180)
    approve(web.home / "project", '[host.browser]\nallow_private = ["localhost:5180"]', web.home)
    pay = f"fetch('{app.url('/pay')}', {{method: 'POST', mode: 'no-cors'}})"
    await web.do("browser_mock", url="/made-up", body=f"<h1>Mocked</h1><img src=/pay><script>{pay}</script>")
    assert "cannot run scripts" in await web.do("browser_navigate", url=app.url("/made-up"))
    assert await web.value(ask(app.url("/pay"))) == "failed"
    for content_type in ("text/javascript", "text/plain"):
        await web.do("browser_mock", url="/app.js", body=pay, content_type=content_type)
        assert "Real" in await web.do("browser_navigate", url=app.url())
    await web.do("browser_navigate", url=cdn.url("/made-up"))
    assert "/pay" not in app.paths()
    await web.do("browser_navigate", url=app.url())
    assert await web.value(ask("/pay")) == [200, "paid"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"status": 500}, "url"),
        ({"url": "*", "status": 99}, "status"),
        ({"url": "*", "status": 302}, "status"),
        ({"url": "*", "content_type": "a/b\r\nSet-Cookie: a=b"}, "content_type"),
        ({"url": "*", "fail": True, "body": "x"}, "fail"),
        ({"url": "/never", "clear": True}, "url"),
    ],
)
async def test_bad_arguments_are_named(web, arguments, named):
    assert named in await web.refused("browser_mock", **arguments)
