"""A secret goes where it is listed and nowhere else, judged by what the sites receive."""

import base64
from urllib.parse import parse_qs

import pytest

from tests.harness.daemon.support import daemon_in
from tests.support.browsing import browsing
from tests.support.lab import sealed_lab
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio

PASSWORD = 'Tr0ub4dor &"<é>/+x'
FORM = """<form method=post action="{action}"><input id=user name=user aria-label=User>
<input id=pw name=pw type=password aria-label=Password {more}><button>Sign in</button></form>"""


def form(action="/in", more=""):
    return FORM.format(action=action, more=more)


def sign_in(request):
    return "Welcome" if parse_qs(request.body.decode()).get("pw") == [PASSWORD] else "Wrong"


def basic(request):
    if request.headers["Authorization"] == f"Basic {base64.b64encode(f'ada:{PASSWORD}'.encode()).decode()}":
        return "Welcome"
    return Response("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="Staff"'})


@pytest.fixture(scope="module")
async def web(tmp_path_factory):
    home = tmp_path_factory.mktemp("secrets")
    (home / "password").write_text(PASSWORD + "\n")
    config = 'secrets.shop = {file = "password", origins = ["http://shop.test"]}'
    with sealed_lab() as lab:
        async with browsing(lab, home, config=config) as agent:
            pages = {"/": form(), "/in": sign_in, "/basic": basic}
            agent.shop, agent.other = (lab.site(host, dict(pages)) for host in ("shop.test", "other.test"))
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
        assert "Welcome" in reply and "Tr0ub" not in reply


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
        (form(), {"selector": "#user"}, "no password field"),
        (form(), {"secret": "shopp"}, 'no secret "shopp"'),
        (form(), {"text": "x"}, "either text or secret"),
        (form("http://other.test/in"), {}, "sent to http://other.test"),
        (form(more="maxlength=5"), {}, "too long"),
        (form(more="onfocus=\"type='text'\""), {}, "changed the field"),
        (form(more='onfocus="user.focus()"'), {}, "moved the focus"),
        (form(more='oninput="value=value.slice(1)"'), {}, "was cleared"),
    ],
)
async def test_a_wrong_field_gets_nothing(web, html, arguments, cause):
    web.shop.pages["/case"] = html
    await web.do("browser_navigate", url=web.shop.url("/case"))
    assert cause in await web.refused("browser_type", **{"selector": "#pw", "secret": "shop"} | arguments)
    await web.do("browser_click", selector="button")
    assert [each for site in (web.shop, web.other) for each in site.requests if b"ub4" in each.body] == [
        each for each in web.shop.requests if sign_in(each) == "Welcome"
    ]
    assert "Wrong" in await web.snapshot()


async def test_another_sites_dialog_stays_open_and_gets_nothing(web):
    await web.do("browser_navigate", url=web.other.url("/basic"))
    assert "belongs to http://other.test" in await web.refused("browser_dialog", username="a", secret="shop")
    await web.do("browser_dialog", accept=False)
    assert not any(each.headers["Authorization"] for each in web.other.requests)


@pytest.mark.parametrize("source", [{"env": "SHOP"}, {"command": ["printenv", "SHOP"]}])
async def test_the_daemons_variables_reach_its_server(web, tmp_path, source):
    with daemon_in(tmp_path / "home", web.lab.prefix) as daemon:
        daemon.configure(secrets={"shop": source | {"origins": ["http://shop.test"]}})
        daemon.do("daemon", "start", env={"SHOP": PASSWORD})
        daemon.do("browser", "navigate", web.shop.url())
        daemon.do("browser", "type", "#user", "ada")
        assert "Welcome" in daemon.do("browser", "type", "#pw", "--secret", "shop", "--submit")
