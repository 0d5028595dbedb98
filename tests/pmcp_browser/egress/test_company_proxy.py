"""The guard and the browser behind real proxies, in one lab."""

import json
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import asynccontextmanager, contextmanager
from http.client import HTTPConnection, RemoteDisconnected
from itertools import count
from ssl import create_default_context

import pytest
import tomlkit
from anyio.to_thread import run_sync

from harness.paths import installed_program
from harness.process.spawn import python_module
from pmcp_browser.egress.guard import Rules
from pmcp_browser.egress.upstream import Upstream
from tests.support.browsing import browsing
from tests.support.lab import ODD_PORT, PRIVATE, PUBLIC, PUBLIC_V6, STAGING, sealed_lab
from tests.support.lab_sites import Response
from tests.support.processes import eventually
from tests.support.proxies import (
    ANY_TUNNEL,
    BY_NAME,
    HOSTS,
    OVER_TLS,
    PASSWORD,
    SOCKS,
    UPGRADING,
    USER,
    USUAL,
    proxies,
)
from tests.support.socks import guard_in, tunnel

pytestmark = pytest.mark.anyio
NOBODY = "http://127.0.0.1:3199"
SPELLINGS = (PASSWORD, json.dumps(PASSWORD)[1:-1], b64encode(f"{USER}:{PASSWORD}".encode()).decode())
LARGE = bytes(range(256)) * 12_000
PAGES = {
    "/": "for sale",
    "/echo": lambda asked: asked.body,
    "/chunks": Response(
        b"3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n".splitlines(True), 200, {"Transfer-Encoding": "chunked"}
    ),
    "/closed": Response("Members only", 403),
}
OPEN_SOCKET = """new Promise((done) => {
  const socket = new WebSocket("%s");
  socket.onmessage = (event) => done(event.data);
  socket.onerror = () => done("failed");
})"""
_ports = count(3200)


class Company:
    def __init__(self, lab, log):
        self.lab, self.log, self.failures = lab, log, []
        self.shop = lab.site("shop.test", PAGES)
        self.banned = lab.site("banned.test", PAGES)
        self.dev = lab.site("dev.test", PAGES, address=STAGING, port=5173)
        self.far = lab.site("far.test", PAGES)
        lab.site("far-dev.test", PAGES, address=STAGING, port=5173)
        lab.site("localhost", PAGES, address="127.0.0.1", port=5173)
        lab.dns |= {"inner.test": [PRIVATE], "six.test": [STAGING]}  # nothing listens at that first address
        lab.site("six.test", PAGES, address=PUBLIC_V6)
        for name in HOSTS:
            del lab.dns[name]

    @asynccontextmanager
    async def guard(self, url, *approved, command=python_module, **changes):
        known = {"user": USER, "password": PASSWORD, "authorities": self.lab.ca_file.read_text()}
        upstream, rules = Upstream(url, **known | changes), Rules(frozenset(approved))
        async with guard_in(self.lab, rules, self.home, self.failures.append, command, upstream) as guard:
            self.running = guard
            yield guard
            assert guard.child.output() == ""

    @contextmanager
    def connection(self, host, port, tls=False):
        with self.lab.socket() as raw:
            if not tunnel(raw, host, port):
                raise RemoteDisconnected
            client, client.auto_open = HTTPConnection(host, port), False
            trust = create_default_context(cafile=self.lab.ca_file)
            with trust.wrap_socket(raw, server_hostname=host) if tls else raw as client.sock:
                yield client

    async def get(self, host, port=80, path="/", tls=False, **headers):
        """The body, or the reason why there is none."""

        def fetch():
            with self.connection(host, port, tls or port == 443) as client:
                client.request("GET", path, headers=headers)
                answer = client.getresponse()
                return (answer.fp.read(7)[2:] if answer.status == 101 else answer.read()).decode()

        self.failures.clear()
        try:
            return await run_sync(fetch)
        except OSError:
            await self.running.flush()
            return self.failures[0].reason

    async def websocket(self, host, port=80, origin="http://shop.test"):
        handshake = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": "a"}
        return await self.get(host, port, Origin=origin, **handshake)

    async def logged(self, line):
        await eventually(lambda: line in self.log(), f"{line} in squid's log")

    def audit(self):
        lines = map(json.loads, (self.home / "audit.jsonl").read_text().splitlines())
        return [(line["outcome"], line["host"], line["address"]) for line in lines]

    def settings(self, url, **more):
        (self.home / "proxy.password").write_text(f"{PASSWORD}\r\n")
        sign_in = {"proxy_user": USER, "proxy_password": "proxy"}
        browser = {"max_running": 64, "ca_certificates": [str(self.lab.ca_file)], "proxy": url, **sign_in}
        return tomlkit.dumps({"browser": browser | more, "secrets": {"proxy": {"file": "proxy.password"}}})

    def stand_in(self, *pieces):
        """The URL of a proxy that answers one request with these pieces, and closes."""
        listener = self.lab.bound("127.0.0.1", port := next(_ports))

        def answer():
            with listener.accept()[0] as connection:
                connection.recv(65536)
                for piece in pieces:
                    connection.sendall(piece)

        threading.Thread(target=answer, daemon=True).start()
        return f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def shared_company():
    with sealed_lab() as lab, proxies(lab) as log:
        yield Company(lab, log)


@pytest.fixture
def company(shared_company, pmcp_home):
    shared_company.home = pmcp_home
    for site in (shared_company.shop, shared_company.dev, shared_company.far):
        site.requests.clear()
    yield shared_company
    assert shared_company.lab.reached() == [] and shared_company.banned.requests == []


@pytest.mark.parametrize("url", [USUAL, OVER_TLS, SOCKS])
async def test_public_sites_pass_with_their_bodies_and_private_ones_stay_refused(company, url):
    def on_one_connection(port):
        with company.connection("shop.test", port, port == 443) as client:
            for method, path, body, expected in [
                ("GET", "/", None, b"for sale"),
                ("POST", "/echo", LARGE, LARGE),
                ("POST", "/echo", iter([b"in ", LARGE, b"parts"]), b"in " + LARGE + b"parts"),
                ("HEAD", "/", None, b""),
                ("GET", "/closed", None, b"Members only"),
                ("GET", "/chunks", None, b"onetwo"),
            ]:
                client.request(method, path, body)
                assert client.getresponse().read() == expected

    async with company.guard(url, ("six.test", 443)) as guard:
        for port in (443, 80):
            await run_sync(on_one_connection, port)
        assert await company.websocket("shop.test", 443) == "hello"
        assert await company.get("six.test", 443) == "for sale"
        assert company.audit()[-1] == ("allowed", "six.test", PUBLIC_V6)
        for host, port, reason in [
            ("inner.test", 443, "private"),
            (PRIVATE, 80, "private"),
            ("localhost", 80, "loopback"),
            ("shop.test", ODD_PORT, "port"),
            ("far.test", 443, "dns"),
        ]:
            assert await company.get(host, port) == reason
        assert "proxy_resolves" in company.failures[0].explain()
        assert not any(PASSWORD in " ".join(each.cmdline()) for each in guard.child.family())
    assert company.audit()[:2] == [
        ("allowed", "shop.test", PUBLIC),
        ("allowed", "shop.test", PUBLIC if url == SOCKS else None),
    ]
    assert not any(each.headers["Proxy-Authorization"] for each in company.shop.requests)
    if url != SOCKS:
        assert "squid" in company.shop.requests[6].headers["Via"]
        await company.logged(f"CONNECT {PUBLIC}:443 200")


async def test_each_plain_request_is_judged_anew_and_goes_to_the_judged_host(company):
    site = company.lab.site("moving.test", PAGES)

    def ask():
        with company.connection("moving.test", 80) as client:
            client.request("GET", "/", headers={"Host": "inner.test"})
            assert client.getresponse().read() == b"for sale"
            company.lab.dns["moving.test"] = [PRIVATE]
            client.request("GET", "/again")
            with pytest.raises(RemoteDisconnected):
                client.getresponse()
        with company.connection("shop.test", 80) as client:
            client.request("GET", "http://inner.test/")
            with pytest.raises(RemoteDisconnected):
                client.getresponse()

    async with company.guard(USUAL):
        await run_sync(ask)
    assert site.paths() == ["/"] and ("refused", "moving.test", PRIVATE) in company.audit()


async def test_loopback_and_bypassed_hosts_are_dialled_directly_and_nothing_else_ever_is(company):
    async with company.guard(NOBODY, ("dev.test", 5173), ("localhost", 5173), bypass=["10.0.0.0/8"]):
        assert [await company.get(host, 5173) for host in ("dev.test", "localhost")] == ["for sale"] * 2
        assert await company.get("inner.test") == "private"
        assert [await company.get("shop.test", port) for port in (80, 443)] == ["proxy-down"] * 2
        assert f"the proxy {NOBODY} is down" in company.failures[0].explain()
    assert company.shop.requests == [] and company.audit()[0] == ("allowed", "dev.test", STAGING)


@pytest.mark.parametrize("url", [UPGRADING, ANY_TUNNEL])
async def test_plain_websockets_open_by_either_way_that_the_proxy_allows(company, url):
    async with company.guard(url, ("dev.test", 5173)) as guard:
        assert await company.websocket("dev.test", 5173) == "origin"
        assert company.dev.requests == []
        assert await company.websocket("dev.test", 5173, "http://dev.test:5173") == "hello"
        assert await company.websocket("shop.test") == "hello"
        secure = "for sale" if url == ANY_TUNNEL else "proxy-refused"
        assert await company.get("dev.test", 5173, tls=True) == secure

        def ask(client):
            client.request("GET", "/")
            return client.getresponse().read()

        with company.connection("dev.test", 5173) as client:
            assert await run_sync(ask, client) == b"for sale"
            await guard.update(Rules())
            with pytest.raises(OSError):
                await run_sync(ask, client)


async def test_with_proxy_resolves_names_pass_and_the_rest_is_still_judged(company):
    async with company.guard(BY_NAME, ("far-dev.test", 5173), resolves=True) as guard:
        for host, port, expected in [
            ("far.test", 443, "for sale"),
            ("far.test", 80, "for sale"),
            ("shop.test", 443, "for sale"),
            ("far-dev.test", 5173, "for sale"),
            ("far.test", ODD_PORT, "port"),
            (PRIVATE, 443, "private"),
            ("inner.test", 80, "private"),
            ("wiki", 80, "internal-name"),
            ("banned.test", 443, "proxy-refused"),
            ("nowhere.test", 443, "proxy-failed"),
        ]:
            assert await company.get(host, port) == expected, host
        assert await company.websocket("far-dev.test", 5173) == "origin"
        assert await guard.check("far.test", 443) is None
    assert company.audit()[:3] == [("allowed", host, None) for host in ("far.test", "far.test", "shop.test")]


async def test_a_range_opens_only_what_has_an_address_here_and_has_never_lacked_one(company):
    forgetful = (
        "from pmcp_browser.egress import network as n, proxy; n.look_up_briefly = n.look_up; proxy.main()"
    )
    command = [sys.executable, "-c", forgetful]
    async with company.guard(BY_NAME, ("10.77.0.16/28", None), resolves=True, command=lambda _: command):
        assert await company.get("dev.test", 5173) == "for sale"
        assert await company.get("far-dev.test", 5173) == "port"
        assert await company.running.check_outside_ranges("late.test", 80) is None
        late = company.lab.site("late.test", PAGES, address=STAGING)
        assert await company.get("late.test") == "rebinding" and late.requests == []


@pytest.mark.parametrize(
    ("url", "changes", "reason", "said"),
    [
        (USUAL, {"password": "wrong"}, "proxy-sign-in", "407: it refused the user and password"),
        (SOCKS, {"password": "wrong"}, "proxy-sign-in", "refused the user and password"),
        (OVER_TLS, {"authorities": ""}, "proxy-certificate", "browser.ca_certificates"),
        ("https://127.0.0.1:3129", {}, "proxy-certificate", "mismatch"),
    ],
)
async def test_a_proxy_that_cannot_be_used_is_named_with_the_cause(company, url, changes, reason, said):
    async with company.guard(url, **changes):
        for port in (443, 80):
            assert await company.get("shop.test", port) == reason
            assert url in (text := company.failures[0].explain()) and said in text
    assert company.shop.requests == []


async def test_an_answer_in_pieces_leaves_no_byte_in_the_tunnel_and_loses_none(company):
    def receive():
        with company.connection("shop.test", 443) as client:
            return client.sock.makefile("rb").read()

    async with company.guard(
        company.stand_in(b"HTTP/1.1 200 OK\r\nVia: ", b"a\r\n\r", b"\nfirst", b" bytes")
    ):
        assert await run_sync(receive) == b"first bytes"


async def test_a_browser_works_through_squid_and_is_told_what_that_refuses(company):
    replies = []
    async with browsing(company.lab, company.home, config=company.settings(USUAL)) as web:
        assert "Plain http:// goes to the proxy by name" in await web.do("browser_navigate", url="shop.test")
        assert await web.value(OPEN_SOCKET % "wss://shop.test/") == "hello"
        await web.do("browser_navigate", url="http://shop.test/")
        post = "fetch('/echo', {method: 'POST', body: 'x'.repeat(3e6)}).then((each) => each.text())"
        assert await web.value(f"{post}.then((text) => text.length)") == 3_000_000
        for expression, said in [
            (OPEN_SOCKET % "ws://shop.test/", "(proxy-websocket)"),
            ("fetch('http://banned.test/').catch(String)", "(proxy-refused)"),
        ]:
            replies += [await web.do("browser_eval", expression=expression) + await web.snapshot()]
            assert said in replies[-1]
        assert "failed (proxy-refused)" in await web.do("browser_network")
        for url, said in [("http://banned.test/", "answered 403"), ("http://inner.test/", "(private)")]:
            replies += [await web.refused("browser_navigate", url=url)]
            assert said in replies[-1]
        replies += [" ".join([*each.cmdline(), *each.environ().values()]) for each in web.children()]
    kept = [each for each in company.home.rglob("*") if each.is_file() and each.name != "proxy.password"]
    everything = "".join([*replies, *(each.read_text(errors="replace") for each in kept)])
    assert not any(spelling in everything for spelling in SPELLINGS)


async def test_a_browser_with_no_outside_dns(company):
    settings = company.settings(UPGRADING, proxy_resolves=True)
    async with browsing(company.lab, company.home, config=settings) as web:
        assert "weakens security" in await web.do("browser_navigate", url="http://far.test/")
        assert await web.value(OPEN_SOCKET % "ws://far.test/") == "hello"
        await web.do("browser_mock", url="*/price", body="12")
        assert await web.value("fetch('/price').then((each) => each.text())") == "12"


# Its own check alone, which saves each case a launch of Chromium.
PROXY_CHECK = """
import json, pathlib, anyio
from harness.doctor.exam import Exam
from harness.policy.config import config_path, load_config
from pmcp_browser.proxy_check import check_proxy
exam = Exam(load_config(), config_path(), pathlib.Path())
anyio.run(check_proxy, exam)
print(json.dumps([row.to_json() for row in exam.rows]))
"""


def proxy_row(company, settings, *command, **env):
    (company.home / "control.toml").write_text(settings)
    result = subprocess.run(
        [*company.lab.prefix, *(command or [installed_program("python"), "-c", PROXY_CHECK])],
        env={"PATH": "/usr/bin:/bin", "PMCP_HOME": company.home, **env},
        cwd=company.home,
        capture_output=True,
        text=True,
    )
    assert not any(spelling in result.stdout + result.stderr for spelling in SPELLINGS)
    return next(row for row in json.loads(result.stdout) if row["check"] == "proxy")


def test_doctor_tries_the_proxy(company):
    doctor = (installed_program("pmcp-browser"), "doctor", "--json")
    assert proxy_row(company, company.settings(OVER_TLS), *doctor)["status"] == "ok"
    kerberos = company.stand_in(b"HTTP/1.1 407 No\r\nProxy-Authenticate: Negotiate\r\n\r\n")
    for settings, status, said in [
        (company.settings(SOCKS), "ok", "did not refuse the sign-in"),
        (company.settings(BY_NAME), "warn", "only listed sites"),
        (f'browser.proxy = "{USUAL}"', "fail", "wants a sign-in, and none is set"),
        (company.settings(USUAL, proxy_password="hunter2"), "fail", "names no secret"),
        (company.settings(USUAL.replace("http", "https")), "fail", "does not speak TLS"),
        (company.settings(kerberos), "fail", "does not accept Basic sign-in"),
        ("", "warn", "https_proxy is set"),
    ]:
        row = proxy_row(company, settings, https_proxy="http://ada:hunter2@127.0.0.1:3128")
        assert row["status"] == status and said in row["found"] and "hunter2" not in str(row), row
