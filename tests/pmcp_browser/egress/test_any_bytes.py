"""Any bytes from the browser or a company's proxy, however they are split.

The guard's own classes run in this process. Its look-ups and dials are stand-ins, and every socket is one
end of a pair, so nothing here can reach a network.
"""

import asyncio
import re
import socket
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_address
from types import SimpleNamespace
from unittest.mock import patch

import h11
import pytest
from hypothesis import strategies as st

from pmcp_browser.egress import network
from pmcp_browser.egress.addon import Egress
from pmcp_browser.egress.socks import Connection, SealedLoop, proxy_options
from pmcp_browser.egress.upstream import Upstream
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason
from tests.support.lab import PRIVATE, PRIVATE_V6, PUBLIC, PUBLIC_V6, STAGING
from tests.support.mutations import damaged, fuzzed, in_pieces

DNS = {
    "shop.test": [PUBLIC],
    "dev.test": [STAGING],
    "inner.test": [PRIVATE],
    "mixed.test": [PUBLIC, PRIVATE_V6],
    "proxy.test": ["10.77.0.30"],
}
RULES = Rules(frozenset({("dev.test", 3000)}))
OPTIONS = proxy_options()
GREETING, WELCOME = b"\x05\x01\x00", b"\x05\x00"
CONNECTED = b"\x05\x00\x00\x01" + bytes(6)


class OfflineLoop(SealedLoop):
    def sock_connect(self, *arguments, **_):
        pytest.exit(f"The guard went past its stand-ins: {arguments}")

    getaddrinfo = sock_connect

    def turn(self):
        """Whether there is more to do."""
        self.stop()
        self.run_forever()
        return bool(self._ready)

    def come_to_rest(self):
        """Nothing here waits for a thread or a clock."""
        while self.turn() or self.turn():
            pass


class Paired(socket.socket):
    def getpeername(self):
        return ("paired", 0)

    getsockname = getpeername


class Rig:
    """One connection through the guard. `browser` and `far` are the ends that a test plays."""

    def __init__(self, loop, sockets, upstream):
        self.dials, self.failures, self.logged, self.far = [], [], [], None
        self._loop, self._sockets = loop, sockets
        audit = SimpleNamespace(record=lambda outcome, *_, **__: self.logged.append(outcome))
        self.browser, near = self._pair()
        self.serving = loop.create_task(
            self._serve(near, Egress(RULES, audit, self.failures.append, upstream))
        )

    def _pair(self):
        ours, theirs = map(self._sockets.enter_context, socket.socketpair())
        ours.setblocking(False)
        return ours, Paired(fileno=theirs.detach())

    async def _serve(self, near, egress):
        reader, writer = await asyncio.open_connection(sock=near)
        try:
            await Connection(reader, writer, OPTIONS, egress).handle_client()
        finally:
            writer.close()

    async def look_up(self, name, _seconds=None):
        return [*map(ip_address, DNS.get(name, ()))]

    async def dial(self, addresses, port):
        self.dials.append(([*addresses], port))
        self.far, near = self._pair()
        return near

    def send(self, end, *pieces):
        """Each piece is read by itself. An empty one is the end of the stream."""
        for piece in pieces:
            with suppress(OSError):
                end.send(piece) if piece else end.shutdown(socket.SHUT_WR)
            self._loop.turn()
            self._loop.turn()
        self._loop.come_to_rest()

    def read(self, end):
        with suppress(BlockingIOError, ConnectionResetError):
            return end.recv(1 << 20) if end else b""
        return b""


@contextmanager
def guard(upstream=None):
    """Whatever happens in the block, the guard must not fail itself, and must let the connection go."""
    with ExitStack() as sockets, closing(OfflineLoop()) as loop:
        rig, crashes = Rig(loop, sockets, upstream), []
        with (
            patch.multiple(network, look_up=rig.look_up, dial=rig.dial, own_addresses=frozenset),
            patch.object(Connection, "log", lambda *_, exc_info=None: crashes.append(exc_info)),
        ):
            yield rig
            rig.send(rig.browser, b"")
            if rig.far:
                rig.send(rig.far, b"")
        assert not asyncio.all_tasks(loop) and not rig.serving.exception() and not any(crashes)
        assert all(each.reason is not Reason.GUARD_ERROR for each in rig.failures)
        assert all(each.explain().isprintable() for each in rig.failures)


def request_for(host, port):
    if isinstance(host, bytes):
        return GREETING + b"\x05\x01\x00\x03" + bytes([len(host)]) + host + port.to_bytes(2)
    return (
        GREETING
        + b"\x05\x01\x00"
        + (b"\x01" if host.version == 4 else b"\x04")
        + host.packed
        + port.to_bytes(2)
    )


def read_request(data):
    """By RFC 1928: the host, the port and what follows, or None for what is no whole CONNECT."""
    if len(data) < 2 or data[0] != 5 or 0 not in data[2 : 2 + data[1]]:
        return None
    found = re.match(rb"\x05\x01\x00(?:\x01(.{4})|\x04(.{16})|\x03(.))(.*)", data[2 + data[1] :], re.DOTALL)
    length = ord(found[3]) if found and found[3] else 0
    if not found or len(rest := found[4][length:]) < 2:
        return None
    host = found[4][:length].decode("latin-1") if found[3] else str(ip_address(found[1] or found[2]))
    return host, int.from_bytes(rest[:2]), rest[2:]


def addresses_of(host):
    with suppress(ValueError):
        address = ip_address(host.removeprefix("[").removesuffix("]"))
        return [getattr(address, "ipv4_mapped", None) or address]
    with suppress(OSError, ValueError):
        return [ip_address(socket.inet_aton(host.removesuffix(".")))]
    return [*map(ip_address, DNS.get(host.lower().removesuffix("."), ()))]


def heard(role, data):
    """The heads that h11 reads in these bytes, up to the first thing that is no HTTP."""
    heads = []
    with suppress(h11.RemoteProtocolError):
        while data:
            reader = h11.Connection(role)
            if role is h11.CLIENT:
                reader.send(h11.Request(method="CONNECT", target="a:1", headers=[("Host", "a")]))
            reader.receive_data(data)
            while (event := reader.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
                heads += [event] * isinstance(event, h11.Request | h11.Response)
            data = reader.trailing_data[0] if event is h11.PAUSED and role is h11.SERVER else b""
    return heads


BYTES = st.binary(min_size=1, max_size=2)
SCRAPS = (
    st.sampled_from([b"\r", b"\n", b"\r\n", b" ", b"\t", b":", b",", b"\0", b"\xff", b"@", b"/", b"0"])
    | BYTES
)
ADDRESSES = [PUBLIC, PUBLIC_V6, PRIVATE, PRIVATE_V6, STAGING, "127.0.0.1", "::1", f"::ffff:{PRIVATE}"]
NAMES = st.sampled_from([*DNS, *ADDRESSES, "SHOP.test.", "localhost", "0x7f.1", "746586122"]).map(str.encode)
REQUESTS = st.builds(
    request_for,
    NAMES | damaged(NAMES, SCRAPS) | st.sampled_from(ADDRESSES).map(ip_address),
    st.sampled_from([80, 443, 3000, 0, 22]),
).map(lambda request: request + b"\x16payload")


@fuzzed(in_pieces(REQUESTS | damaged(REQUESTS, BYTES)))
def test_only_what_was_asked_for_and_is_allowed_is_dialled(pieces):
    with guard() as rig:
        rig.send(rig.browser, *pieces)
        answer, passed = rig.read(rig.browser), rig.read(rig.far)
    host, port, payload = read_request(b"".join(pieces)) or ("", 0, b"")
    is_approved = (host.lower().removesuffix("."), port) == ("dev.test", 3000)
    if rig.dials:
        addresses = addresses_of(host)
        assert rig.dials == [(addresses, port)] and rig.logged == ["allowed"]
        assert is_approved or (port in (80, 443) and all(each.is_global for each in addresses))
        assert answer == WELCOME + CONNECTED
        assert passed == payload or (is_approved and b"GET ".startswith(payload[:4]))
    else:
        assert CONNECTED not in answer and "allowed" not in rig.logged
        assert not is_approved and (host, port) not in {("shop.test", 80), (PUBLIC, 443), (PUBLIC_V6, 80)}
        assert len(rig.failures) == bool(read_request(b"".join(pieces)))


OWN_ORIGIN = b"http://dev.test:3000"
UPGRADES = [
    b"Upgrade: websocket",
    b"upgrade:WebSocket",
    b"Upgrade: h2c, websocket",
    b"Upgrade:\r\n websocket",
]
ORIGINS = [OWN_ORIGIN, b"http://shop.test", b"null", b"", OWN_ORIGIN + b".shop.test", b"http://dev.test"]
LINES = st.sampled_from([*UPGRADES, *(b"Origin: " + each for each in ORIGINS), b"X-Origin: " + OWN_ORIGIN])
HEADS = st.lists(st.tuples(st.sampled_from([b"\r\n", b"\r\n", b"\n"]), LINES).map(b"".join), max_size=4).map(
    lambda lines: b"GET /ws HTTP/1.1\r\nHost: dev.test:3000" + b"".join(lines) + b"\r\n\r\n"
)


def passed_to_the_approved_host(*pieces):
    with guard() as rig:
        rig.send(rig.browser, request_for(b"dev.test", 3000), *pieces)
        return rig.read(rig.far)


@fuzzed(in_pieces(HEADS | damaged(HEADS, SCRAPS)))
def test_no_other_page_opens_a_websocket_to_an_approved_host(pieces):
    whole, passed = b"".join(pieces), passed_to_the_approved_host(*pieces)
    assert passed in (whole, b"") and passed == passed_to_the_approved_host(whole)
    for request in heard(h11.SERVER, passed)[:1]:
        upgrades, origins = ([v for k, v in request.headers if k == name] for name in (b"upgrade", b"origin"))
        if request.method == b"GET" and b"websocket" in b"".join(upgrades).lower():
            assert origins and all(b"dev.test" in each.lower() and b"3000" in each for each in origins)


@pytest.mark.parametrize(
    ("lines", "passes"),
    [
        (b"Origin: http://shop.test", True),
        (b"Upgrade: websocket\r\nOrigin: " + OWN_ORIGIN, True),
        (b"Upgrade: h2c, websocket\r\nOrigin: http://shop.test", False),
        (b"Upgrade:\r\n websocket", False),
        (b"A: b\nUpgrade: websocket", False),
        (b"Upgrade: websocket\r\nOrigin: " + OWN_ORIGIN + b"\r\nOrigin: http://shop.test", False),
        (b"Upgrade: websocket\r\nOrigin: " + OWN_ORIGIN + b"\r\n .shop.test", False),
        (b"Upgrade: websocket\n\nA: b\r\nOrigin: " + OWN_ORIGIN, False),
    ],
)
def test_a_handshake_is_known_in_each_spelling_that_a_server_takes(lines, passes):
    head = b"GET / HTTP/1.1\r\nHost: dev.test\r\n" + lines + b"\r\n\r\n"
    assert passed_to_the_approved_host(head) == head * passes


HTTP_PROXY = Upstream("http://proxy.test:3128", "ada", "hunter2")
SOCKS_PROXY = Upstream("socks5://proxy.test:1080", "ada", "hunter2")
ANSWER_HEADERS = [
    *(b"Content-Length: 5", b"Transfer-Encoding: chunked", b"Connection: close", b"Upgrade: websocket"),
    *(b"X-Squid-Error: ERR_DNS_FAIL 0", b"Proxy-Authenticate: NTLM", b"Host: a"),
]
ANSWER = st.builds(
    lambda version, status, headers: b"\r\n".join(
        [b"HTTP/%b %d Said" % (version, status), *headers, b"\r\n"]
    ),
    st.sampled_from([b"1.1", b"1.0"]),
    st.sampled_from([200, 200, 100, 101, 204, 304, 403, 407, 503]),
    st.lists(st.sampled_from(ANSWER_HEADERS), max_size=2),
)
ANSWERS = st.lists(ANSWER, min_size=1, max_size=2).map(lambda heads: b"".join(heads) + b"hello")
SOCKS_ANSWERS = st.tuples(
    st.sampled_from([b"\x05\x00", b"\x05\x02\x01\x00", b"\x05\x02\x01\x01", b"\x05\xff"]),
    st.sampled_from([b"\x05\x00\x00", b"\x05\x00\x00", b"\x05\x02\x00", b"\x05\x05\x00"]),
    st.sampled_from([b"\x01" + bytes(6), b"\x04" + bytes(18), b"\x03\x02ab\x00\x00"]),
    st.just(b"hello"),
).map(b"".join)


def through_a_tunnel(upstream, pieces):
    """What the browser gets through it, or None if it is told that there is none."""
    with guard(upstream) as rig:
        rig.send(rig.browser, request_for(b"shop.test", 443) + b"\x16payload")
        rig.send(rig.far, *pieces, b"")
        answer, sent = rig.read(rig.browser), rig.read(rig.far)
    assert [addresses for addresses, _ in rig.dials] == [addresses_of("proxy.test")]
    if answer.startswith(WELCOME + CONNECTED):
        assert rig.logged == ["allowed"] and not rig.failures
        return answer.removeprefix(WELCOME + CONNECTED)
    assert rig.logged == ["failed"] and len(rig.failures) == 1 and b"payload" not in sent
    return None


@fuzzed(in_pieces(ANSWERS | damaged(ANSWERS, SCRAPS)))
def test_an_http_proxy_gives_a_tunnel_only_by_a_whole_yes(pieces):
    whole, carried = b"".join(pieces), through_a_tunnel(HTTP_PROXY, pieces)
    assert (carried is not None) == any(each.status_code < 300 for each in heard(h11.CLIENT, whole))
    assert carried is None or re.search(rb"\n\r?\n\Z", whole.removesuffix(carried))
    assert carried == through_a_tunnel(HTTP_PROXY, [whole])


def after_a_socks_yes(data):
    """By RFC 1928 and RFC 1929. Some proxies give their own version, 5, in the answer to a password."""
    found = re.match(rb"(?s)\x05(?:\x00|\x02.\x00)\x05\x00.(?:\x01.{4}|\x04.{16}|\x03(.))(.*)", data)
    skipped = 2 + (ord(found[1]) if found and found[1] else 0)
    return found[2][skipped:] if found and len(found[2]) >= skipped else None


@fuzzed(in_pieces(SOCKS_ANSWERS | damaged(SOCKS_ANSWERS, BYTES)))
def test_a_socks_proxy_gives_a_tunnel_only_by_a_whole_yes(pieces):
    assert through_a_tunnel(SOCKS_PROXY, pieces) == after_a_socks_yes(b"".join(pieces))


@pytest.mark.parametrize(
    ("answer", "carried"),
    [(CONNECTED, b"hello"), (b"\x00\x00\x00\x01" + bytes(6), None), (b"\x05\x00\x00\x02" + bytes(6), None)],
)
def test_a_yes_of_another_version_or_with_no_known_address_is_none(answer, carried):
    assert through_a_tunnel(SOCKS_PROXY, [WELCOME + answer + b"hello"]) == carried


PLAIN_REQUEST = st.builds(
    lambda start, version, rest: b"%b HTTP/%b\r\nHost: inner.test\r\n%b" % (start, version, rest),
    st.sampled_from([b"GET /", b"HEAD /a", b"POST //inner.test/", b"GET http://inner.test/", b"CONNECT a:1"]),
    st.sampled_from([b"1.1", b"1.1", b"1.0"]),
    st.sampled_from(
        [
            *(b"\r\n", b"Content-Length: 2\r\n\r\nab", b"Proxy-Authorization: mine\r\n\r\n"),
            b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
            b"Transfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n0\r\n\r\n",
        ]
    ),
)
PLAIN_REQUESTS = st.lists(PLAIN_REQUEST, min_size=1, max_size=2).map(b"".join)


def forwarded(requests, answers):
    """What the proxy got, and what the browser got."""
    with guard(HTTP_PROXY) as rig:
        rig.send(rig.browser, request_for(b"shop.test", 80), *requests)
        if proxy := rig.far:
            rig.send(proxy, *answers)
        sent, answer = rig.read(proxy), rig.read(rig.browser)
    assert all(addresses == addresses_of("proxy.test") for addresses, _ in rig.dials)
    return sent, answer.removeprefix(WELCOME + CONNECTED)


@fuzzed(
    in_pieces(PLAIN_REQUESTS | damaged(PLAIN_REQUESTS, SCRAPS)), in_pieces(ANSWERS | damaged(ANSWERS, SCRAPS))
)
def test_a_proxy_is_asked_for_the_judged_host_alone(requests, answers):
    sent, answer = forwarded(requests, answers)
    heads = heard(h11.SERVER, sent)
    assert bool(heads) == bool(sent)
    for request in heads[: 1 if sent.startswith(b"CONNECT") else None]:
        assert request.target.startswith(b"http://shop.test/") or request.target == f"{PUBLIC}:80".encode()
        names = [name for name, _ in request.headers]
        assert names.count(b"proxy-authorization") == 1
        # With both, a proxy could take the body for a request of its own.
        assert not {b"content-length", b"transfer-encoding"} <= set(names)
    assert sent.startswith(b"CONNECT") or not answer.startswith(b"HTTP/1.1 407")


def test_a_chunked_message_is_passed_on_without_its_length():
    rest = b"Transfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n2\r\nab\r\n0\r\n\r\n"
    request, answer = b"POST / HTTP/1.1\r\nHost: shop.test\r\n" + rest, b"HTTP/1.1 200 OK\r\n" + rest
    for passed in forwarded([request], [answer]):
        assert b"Content-Length" not in passed and passed.endswith(b"2\r\nab\r\n0\r\n\r\n")
