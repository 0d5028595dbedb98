"""The guard's process, spoken to in SOCKS5 inside the lab."""

import itertools
import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
from anyio.to_thread import run_sync

from harness.common.errors import HarnessError
from harness.policy.approval import read_approval
from pmcp_browser.egress.guard import Rules, rules_for
from tests.support.approvals import approve
from tests.support.lab import (
    CGNAT,
    LINK_LOCAL,
    ODD_PORT,
    OWN,
    OWN_V6,
    PRIVATE,
    PRIVATE_V6,
    PUBLIC,
    PUBLIC_V6,
    STAGING,
)
from tests.support.processes import eventually
from tests.support.socks import guard_in, tunnel

pytestmark = pytest.mark.anyio
DEV = Rules(frozenset({("dev.test", 5173)}))


class Bench:
    def __init__(self, lab, state):
        self.lab, self.state, self.failures = lab, state, []
        self.shop = lab.site("shop.test", {"/": "for sale"})
        self.dev = lab.site("dev.test", {"/": "in progress"}, address=STAGING, port=5173)

    @asynccontextmanager
    async def running(self, rules, **options):
        async with guard_in(self.lab, rules, self.state, self.failures.append, **options) as self.guard:
            yield self.guard

    async def get(self, host, port=80):
        """The body of `/`, or the reason why there is none."""

        def fetch():
            with self.lab.socket() as connection:
                if tunnel(connection, host, port):
                    connection.sendall(f"GET / HTTP/1.0\r\nHost: {host}\r\n\r\n".encode())
                    return connection.makefile("rb").read().partition(b"\r\n\r\n")[2].decode()
            return None

        self.failures.clear()
        body = await run_sync(fetch)
        await self.guard.flush()
        return body or self.failures[0].reason

    async def websocket(self, host, port, origin):
        """An open WebSocket or None, with its handshake sent in pieces."""
        connection = self.lab.socket()
        assert await run_sync(tunnel, connection, host, port)
        head = f"GET / HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n"
        for piece in (head[:2], head[2:], f"Origin: {origin}\r\n" if origin else "", "\r\n"):
            connection.sendall(piece.encode())
            await anyio.sleep(0.01)
        if b" 101 " in await run_sync(connection.recv, 4096):
            return connection
        return connection.close()

    def audit(self):
        lines = (self.state / "audit.jsonl").read_text().splitlines()
        return [tuple(json.loads(line)[key] for key in ("outcome", "host", "reason")) for line in lines]


def guard_after(change):
    """The command for a guard whose code has had this change."""
    code = f"from pmcp_browser.egress import addon, network, proxy; {change}; proxy.main()"
    return lambda _: [sys.executable, "-c", code]


@pytest.fixture
def bench(lab, pmcp_home):
    yield Bench(lab, pmcp_home)
    assert lab.reached() == []


async def test_public_passes_and_the_rest_is_refused_with_its_reason(bench, lab):
    lab.site("six.test", {"/": "six"}, address=PUBLIC_V6)
    lab.dns |= {"inner.test": [PRIVATE], "mixed.test": [PUBLIC, PRIVATE_V6], "home.test": ["127.0.0.1"]}
    refusals = {
        "loopback": [
            "127.0.0.1",
            "localhost",
            "a.localhost.",
            "2130706433",
            "0x7f.1",
            "::1",
            "0",
            "home.test",
        ],
        "private": [PRIVATE, PRIVATE_V6, f"::ffff:{PRIVATE}", "012.77.0.10", "INNER.test", "mixed.test"],
        "cgnat": [CGNAT],
        "link-local": [LINK_LOCAL],
        "this-host": [OWN, OWN_V6],
        "host-name": ["127.0.0.1 x", "shop.test\0", "", "fe80::1%lab"],
    }
    async with bench.running(Rules()):
        assert await bench.get("Shop.Test.") == "for sale"
        assert await bench.get("six.test") == "six"
        for reason, hosts in refusals.items():
            assert {host: await bench.get(host) for host in hosts} == dict.fromkeys(hosts, reason)
        assert await bench.get("shop.test", ODD_PORT) == "port"
        assert bench.failures[0].refused and bench.guard.child.output() == ""
    assert bench.audit()[:2] == [("allowed", "shop.test", None), ("allowed", "six.test", None)]
    assert [line[0] for line in bench.audit()[2:]] == ["refused"] * (sum(map(len, refusals.values())) + 1)


async def test_faults_of_the_network_are_told_apart_from_refusals(bench, lab):
    lab.dns |= {"far.test": ["44.129.0.1"], "two.test": [PUBLIC_V6, "44.128.0.99", PUBLIC]}
    lab.dns["half.test"] = ["2e01::1", PUBLIC]  # no route to the first
    async with bench.running(Rules(frozenset({("shop.test", 81), ("half.test", 81)}))):
        for host, port, reason in [
            ("nowhere.test", 80, "dns"),
            ("shop.test", 81, "connection-refused"),
            ("half.test", 81, "connection-refused"),
            ("far.test", 80, "unreachable"),
        ]:
            assert await bench.get(host, port) == reason
            assert not bench.failures[0].refused and host in bench.failures[0].explain()
        # One address refuses and one is silent.
        assert await bench.get("two.test") == "for sale"


async def test_a_silent_host_times_out(bench, lab):
    lab.dns["silent.test"] = ["44.128.0.98", "44.128.0.99"]
    async with bench.running(Rules(), command=guard_after("network.DIAL_SECONDS = 0.4")):
        assert await bench.get("silent.test") == "timeout"
    assert bench.audit() == [("failed", "silent.test", "timeout")]


async def test_a_name_that_changes_its_answer_is_dialled_where_it_was_judged(bench, lab):
    answers = itertools.chain([[PUBLIC]] * 2, itertools.repeat([PRIVATE]))  # A and AAAA of one look-up
    lab.dns["rebind.test"] = lambda: next(answers)
    async with bench.running(Rules()):
        assert [await bench.get("rebind.test") for _ in range(2)] == ["for sale", "private"]
    assert lab.lookups == ["rebind.test"] * 2


async def test_a_name_outside_the_lists_is_not_even_looked_up(bench, lab):
    rules = Rules(allow_domains=frozenset({"*.test"}), deny_domains=frozenset({"ads.test"}))
    async with bench.running(rules):
        assert await bench.get("secret.example") == "domain"
        assert await bench.get("ads.test") == "denied-domain"
        assert await bench.get("shop.test") == "for sale"
    assert lab.lookups == ["shop.test"]


async def test_new_rules_drop_what_they_forbid_and_nothing_else(bench):
    async with bench.running(Rules()) as guard:
        assert await bench.get("dev.test", 5173) == "private"
        await guard.update(DEV)
        with (
            await bench.websocket("dev.test", 5173, "http://dev.test:5173"),
            await bench.websocket("shop.test", 80, "http://dev.test:5173"),
        ):
            await guard.update(Rules())
            await eventually(lambda: not bench.dev.websockets, "the approved connection to drop")
            assert await bench.get("dev.test", 5173) == "private"
            assert bench.shop.websockets
        await eventually(lambda: not bench.shop.websockets, "a tunnel to end with its client")
        assert guard.child.output() == ""
    assert ("dropped", "dev.test", "private") in bench.audit()


async def test_a_revocation_during_a_dial_stops_that_connection_too(bench, lab):
    # Silent addresses, which the resolver sorts first as the nearest. Each has its head start.
    lab.dns["dev.test"] = [*(f"10.77.0.{last}" for last in range(2, 8)), STAGING]
    async with bench.running(DEV) as guard, anyio.create_task_group() as tasks:

        async def revoke():
            await eventually(lambda: lab.lookups, "the look-up")
            await anyio.sleep(0.2)
            await guard.update(Rules())

        tasks.start_soon(revoke)
        assert await bench.get("dev.test", 5173) == "private"
    assert bench.dev.requests == []


async def test_only_an_approved_page_opens_a_websocket_to_an_approved_host(bench):
    async with bench.running(DEV) as guard:
        for origin in ("http://shop.test", "http://dev.test", "null", "http://[", None):
            assert await bench.websocket("dev.test", 5173, origin) is None
        await guard.flush()
        assert [failure.reason for failure in bench.failures] == ["origin"] * 5
        assert bench.dev.requests == []
        with await bench.websocket("dev.test", 5173, "http://DEV.test:5173"):
            assert bench.dev.paths() == ["/"]


async def test_a_flush_brings_a_failure_even_if_the_guards_start_is_still_unread(bench, lab):
    async with bench.running(Rules()) as guard:
        while not guard._outbox.statistics().tasks_waiting_receive:  # until it has been sent its rules
            await anyio.lowlevel.checkpoint()
        with lab.socket() as connection:
            assert not tunnel(connection, "127.0.0.1", ODD_PORT)  # blocks the loop, so nothing is read
        await guard.flush()
        assert [each.reason for each in bench.failures] == ["loopback"]


async def test_the_daemon_is_out_of_reach_whatever_is_approved(bench, lab, tmp_path, pmcp_home):
    hosts = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0", OWN, "me.test"]
    lab.dns["me.test"] = [OWN_V6]
    lab.site("localhost", {"/": "dev server"}, address="127.0.0.1", port=5173)
    (pmcp_home / "control.json").write_text(json.dumps({"url": f"http://127.0.0.1:{ODD_PORT}/mcp"}))
    entries = json.dumps([f"{host}:*" for host in hosts])
    approval = read_approval(approve(tmp_path / "project", f"host.browser.allow_private = {entries}"))
    async with bench.running(rules_for(approval)):
        assert {await bench.get(host, ODD_PORT) for host in hosts} == {"daemon"}
        assert await bench.get("localhost", 5173) == "dev server"


async def test_check_judges_without_dialling(bench):
    async with bench.running(DEV) as guard:
        assert await guard.check("shop.test", 443) is None
        assert await guard.check("dev.test", 5173) is None
        assert (await guard.check(f"[{PRIVATE_V6}]", 80)).reason == "private"
    assert bench.audit() == [("refused", PRIVATE_V6, "private")]


@pytest.mark.parametrize("broken", ["addon.judge", "addon.Egress.server_connect"])
async def test_a_guard_that_throws_lets_nothing_pass(bench, lab, broken):
    async with bench.running(Rules(), command=guard_after(f"{broken} = lambda *_: 1 / 0")) as guard:
        for host in (PRIVATE, "shop.test"):
            with lab.socket() as connection, suppress(ConnectionError):
                assert not await run_sync(tunnel, connection, host, 80)
        await eventually(lambda: "ZeroDivisionError" in guard.child.output(), "the fault to be logged")
    assert bench.shop.requests == []


async def test_nothing_passes_unlogged(bench, pmcp_home):
    async with bench.running(Rules()):
        (pmcp_home / "audit.jsonl").mkdir()
        assert await bench.get("shop.test") == "audit-log"
        (pmcp_home / "audit.jsonl").rmdir()
        assert await bench.get("shop.test") == "for sale"
    assert bench.shop.paths() == ["/"]


@pytest.mark.parametrize(("sig", "words"), [(signal.SIGKILL, "signal 9"), (signal.SIGSTOP, "did not answer")])
async def test_a_dead_or_frozen_guard_is_an_error_and_a_closed_door(bench, monkeypatch, sig, words):
    async with bench.running(Rules()) as guard:
        assert await bench.get("shop.test") == "for sale"
        monkeypatch.setattr("pmcp_browser.egress.guard.ANSWER_SECONDS", 0.3)
        guard.child.kill(sig=sig)
        for call in (guard.flush, lambda: guard.update(DEV), lambda: guard.check("shop.test", 80)):
            with pytest.raises(HarnessError, match=words):
                await call()
        await guard.child.wait()
        with pytest.raises(ConnectionRefusedError):
            await bench.get("shop.test")


async def test_many_connections_at_once_and_a_released_listener(bench, lab):
    def open_many():
        connections = [lab.socket() for _ in range(200)]
        made = [tunnel(connection, PUBLIC, 80) for connection in connections]
        for connection in connections:
            connection.sendall(b"GET / HTTP/1.0\r\nHost: shop.test\r\n\r\n")
        with_body = [b"for sale" in each.makefile("rb").read() for each in connections]
        for connection in connections:
            connection.close()
        return made + with_body

    async with bench.running(Rules()) as guard:
        assert all(await run_sync(open_many))
        guard.release()
        await guard.flush()
        with lab.socket() as connection, pytest.raises(ConnectionError):
            await run_sync(tunnel, connection, PUBLIC, 80)


def test_the_server_does_not_pay_for_importing_mitmproxy():
    code = "import sys, pmcp_browser.egress.guard; sys.exit('mitmproxy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_guard_starts_without_the_settings_and_their_library():
    """Every first page waits for its imports."""
    script = (
        "import sys, pmcp_browser.egress.proxy; print('mitmproxy' in sys.modules, 'pydantic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"True False\n"
