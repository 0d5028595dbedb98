"""A secret goes where it is listed and nowhere else, judged by what the sites receive."""

import json
import time
from urllib.parse import parse_qs

import pytest

from harness.daemon.announcement import TOKEN_VARIABLE
from harness.daemon.backends.local import server_environment
from harness.policy.control_file import ControlFile
from harness.policy.one_time_codes import Seed
from tests.harness.daemon.support import daemon_in
from tests.pmcp_browser.secrets.support import (
    CARD,
    PASSWORD,
    SEED,
    TOKEN,
    form,
    leaks,
    received,
    typed,
    visit,
    with_secrets,
)
from tests.support.client import run
from tests.support.lab_sites import Response, redirect

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def web(tmp_path_factory):
    async with with_secrets(tmp_path_factory.mktemp("secrets")) as agent:
        yield agent


async def test_a_password_is_typed_filled_and_given_to_a_dialog(web):
    fields = [{"selector": "#user", "value": "ada"}, {"selector": "#pw", "secret": "shop", "value": ""}]
    for path, tool, arguments in (
        ("/", "browser_type", {"selector": "#pw", "secret": "shop", "submit": True}),
        ("/", "browser_fill", {"fields": fields, "submit": True}),
        ("/basic", "browser_dialog", {"username": "ada", "secret": "shop"}),
    ):
        await web.do("browser_navigate", url=web.shop.url(path))
        reply = await web.do(tool, **arguments)
        assert "Welcome" in reply and not leaks(reply)


async def test_it_goes_by_the_frames_own_origin(web):
    web.other.pages["/outer"] = f"<iframe src={web.shop.url()}></iframe>"
    await web.do("browser_navigate", url=web.other.url("/outer"))
    field = await web.ref("textbox", "Password")
    await web.do("browser_type", ref=field, secret="shop", submit=True)
    await web.do("browser_wait", text="Welcome")
    for frame in (f"src={web.other.url()}", "src=/ sandbox"):
        web.shop.pages["/outer"] = f"<iframe {frame}></iframe>"
        await web.do("browser_navigate", url=web.shop.url("/outer"))
        field = await web.ref("textbox", "Password")
        assert "origins are: http://shop.test" in await web.refused("browser_type", ref=field, secret="shop")
        assert "filled" not in await web.snapshot()


@pytest.mark.parametrize(
    ("html", "arguments", "cause"),
    [
        (form(), {"selector": "#user"}, "not a password field"),
        (form(), {"secret": "shopp"}, 'no secret "shopp"'),
        (form(), {"secret": "api"}, "as a header"),
        (form(), {"text": "x"}, "either text or secret"),
        (form("http://other.test/in"), {}, "sent to http://other.test"),
        (form(more="maxlength=5"), {}, "too long"),
        (form(more="onfocus=\"type='text'\""), {}, "changed the field"),
        (form(more='onfocus="user.focus()"'), {}, "moved the focus"),
        (form(more='oninput="value=value.slice(1)"'), {}, "was cleared"),
    ],
)
async def test_a_wrong_field_gets_nothing(web, html, arguments, cause):
    web.shop.requests.clear()
    await visit(web, html)
    assert cause in await web.refused("browser_type", **{"selector": "#pw", "secret": "shop"} | arguments)
    await web.do("browser_click", selector="button")
    assert not any(leaks(each.body.decode()) for each in web.other.requests + web.shop.requests)
    assert "Wrong" in await web.snapshot()


async def test_another_sites_dialog_stays_open_and_gets_nothing(web):
    await web.do("browser_navigate", url=web.other.url("/basic"))
    assert "belongs to http://other.test" in await web.refused("browser_dialog", username="a", secret="shop")
    await web.do("browser_dialog", accept=False)
    assert not any(each.headers["Authorization"] for each in web.other.requests)


@pytest.mark.parametrize(("source", "passed"), [('env = "A"', {"A"}), ('command = ["pass"]', {"A", "B"})])
def test_a_server_gets_the_variables_that_secrets_need(pmcp_home, monkeypatch, source, passed):
    (pmcp_home / "control.toml").write_text(f"secrets.shop.{source}")
    for name in ("A", "B", TOKEN_VARIABLE):
        monkeypatch.setenv(name, "x")
    assert server_environment(ControlFile(None)).keys() & {"A", "B", TOKEN_VARIABLE} == passed


async def test_the_daemons_variables_reach_its_server(web, tmp_path):
    with daemon_in(tmp_path / "home", web.lab.prefix) as daemon:
        daemon.configure(secrets={"shop": {"env": "SHOP", "origins": ["http://shop.test"]}})
        daemon.do("daemon", "start", env={"SHOP": PASSWORD})
        daemon.do("browser", "navigate", web.shop.url())
        daemon.do("browser", "type", "#user", "ada")
        assert "Welcome" in daemon.do("browser", "type", "#pw", "--secret", "shop", "--submit")


async def test_a_snapshot_names_the_secrets_of_its_origin(web):
    offer = (
        "! Secrets for http://shop.test, to type with secret=NAME: shop (password), card (text), code (totp)"
    )
    await visit(web, form())
    assert offer in await web.snapshot()
    await visit(web, form(), web.other)
    assert "Secrets" not in await web.snapshot()


ONWARD = 'maxlength=1 oninput="nextElementSibling.focus()"'
SPREAD = 'oninput="[...value].forEach((digit, at) => form[at].value = digit)"'


@pytest.mark.parametrize("boxes", [[""], [ONWARD] * 6, [SPREAD] * 6], ids=["one", "onward", "spread"])
async def test_the_current_code_goes_into_a_field_or_a_row_of_boxes(web, boxes):
    inputs = "".join(f"<input name=code {each}>" for each in boxes)
    await visit(web, f"<form method=post action=/in>{inputs}<button>Go</button></form>")
    began = time.time()
    await web.do("browser_type", selector="input", secret="code")
    assert " = " not in await web.snapshot()
    await web.do("browser_click", selector="button")
    posted = next(each for each in reversed(web.shop.requests) if each.path == "/in")
    codes = {Seed.parse(SEED).code(each) for each in range(int(began), int(time.time()) + 1)}
    assert "".join(parse_qs(posted.body.decode())["code"]) in codes


async def test_each_box_of_a_code_is_judged_anew(web):
    first = '<input id=first maxlength=1 oninput="second.focus()">'
    await visit(web, f"{first}<form action=http://other.test/in><input id=second name=code></form>")
    refusal = await web.refused("browser_type", selector="#first", secret="code")
    assert "only a part" in refusal and "sent to http://other.test" in refusal


@pytest.mark.parametrize(
    "html",
    [
        form().replace("id=send", "id=send formaction=http://other.test/in"),
        form().replace("id=send", "id=send formaction=http://other.test/in formmethod=get"),
        form().replace("id=send", "id=send formaction=http://other.test/in formenctype=multipart/form-data"),
        form(more="oninput=\"form.action='http://other.test/in'\"")
        + "<meta name=referrer content=no-referrer>",
        form("/onward"),
    ],
    ids=["formaction", "get", "multipart", "changed", "redirect"],
)
async def test_a_form_that_turns_elsewhere_after_the_typing_is_stopped(web, html):
    web.shop.pages["/onward"] = redirect(web.other.url("/in"), 307)
    await typed(web, f"<meta charset=utf-8>{html}")
    reply = (await web.call("browser_click", selector="#send")).text
    assert "held the secret shop" in reply and not leaks(reply + received(web.other))


async def test_a_text_goes_into_any_field(web):
    await visit(web, form())
    await web.do("browser_type", selector="#user", secret="card", submit=True)
    assert CARD in received(web.shop)


async def test_a_header_goes_to_its_origin_alone(web):
    def echo(request):
        return Response(
            f"Got {request.headers['Authorization']}", headers={"Access-Control-Allow-Origin": "*"}
        )

    web.api.pages |= {"/echo": echo, "/away": redirect(web.other.url("/")), "/own": redirect("/echo")}
    assert "Got •••" in await web.do("browser_navigate", url=web.api.url("/own"))
    assert f"Bearer {TOKEN}" in received(web.api)
    script = "await fetch('/away', {mode: 'no-cors'}); out.append(await (await fetch('/echo')).text())"
    web.other.requests.clear()
    await visit(web, f"<p id=out></p><script type=module>{script}</script>", web.api)
    await web.do("browser_wait", text="Got •••")
    assert web.other.paths() == ["/"]
    await web.do("browser_network", save="header.har")
    assert not leaks((web.home / "downloads/header.har").read_text())
    await web.do("browser_navigate", url=web.api.url("/away"))
    assert await web.value(f"fetch('{web.api.url('/echo')}').then(r => r.text())") == "Got None"
    assert not leaks(received(web.other))


async def test_no_request_goes_without_a_header_that_cannot_be_read(web):
    assert "The secret lost cannot be read" in await web.refused("browser_navigate", url=web.lost.url())
    assert not web.lost.requests


def test_doctor_reads_each_secret_and_shows_none(web):
    config = web.home / "doctor.toml"
    config.write_text(
        (web.home / "control.toml").read_text().replace('executable = "', 'executable = "/none')
    )
    output = run("pmcp-browser", "doctor", "--json", "--config", config).stdout
    rows = json.loads(output)
    found = {row["check"][7:]: row["status"] for row in rows if row["check"].startswith("secret ")}
    assert found == dict.fromkeys(("shop", "card", "code", "api"), "ok") | {"lost": "fail", "debug": "warn"}
    assert not leaks(output)
