"""Our mitmproxy addon: resolve, judge every answer, and dial only what was judged."""

import asyncio
import logging
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from mitmproxy.connection import Client
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from harness.policy.hosts import Address, canonical_host, lists_domain
from pmcp_browser.egress import network
from pmcp_browser.egress.audit import AuditLog
from pmcp_browser.egress.dialler import Dialler
from pmcp_browser.egress.failure import Failure, Fault, Stopped
from pmcp_browser.egress.relay import Relay
from pmcp_browser.egress.target import Target
from pmcp_browser.egress.upstream import Upstream
from pmcp_browser.policy.addresses import fixed_addresses, judge, judge_name, judge_unguarded
from pmcp_browser.policy.origins import judge_websocket
from pmcp_browser.policy.proxying import direct_addresses, judge_unresolved
from pmcp_browser.policy.rebinding import Sides
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

log = logging.getLogger(__name__)
# As the most lenient server reads a head: a line may end without CR, and go on in an indented one.
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"\nupgrade[ \t]*:", re.IGNORECASE)
_ORIGIN = re.compile(rb"\norigin[ \t]*:(.*(?:\n[ \t].*)*)", re.IGNORECASE)


class Dialled(str):
    """A host that carries the connection made to it, so that nothing resolves it a second time."""

    connection: socket.socket


class Egress:
    def __init__(
        self, rules: Rules, audit: AuditLog, report: Callable[[Failure], None], upstream: Upstream | None
    ) -> None:
        self._rules = rules
        self._audit = audit
        self._report = report
        self._open: dict[str, Target] = {}
        self._upstream = upstream
        self._dialler = upstream and Dialler(upstream)
        self._relays: dict[str, asyncio.Task[None]] = {}
        self._sides = Sides()

    async def server_connect(self, data: ServerConnectionHookData) -> None:
        # mitmproxy goes on to connect when a hook raises: so the error is set first, and cleared last.
        data.server.error = "refused by the guard"
        assert data.server.address
        target = Target(*data.server.address[:2])
        try:
            await self._resolve(target)
            self._require(self._verdict(target))
            host = Dialled(target.host)
            host.connection = await self._connect(data.client, target)
        except Exception as error:
            self._report(self._failure(target, error))
            return
        self._open[data.client.id] = target
        data.server.address = (host, target.port)
        data.server.error = None

    def client_disconnected(self, client: Client) -> None:
        self._open.pop(client.id, None)
        if relay := self._relays.pop(client.id, None):
            relay.cancel()

    def is_private(self, client: Client) -> bool:
        return self._open[client.id].private

    def admits(self, client: Client, head: bytes) -> bool:
        """Judge the first request to a private host, since CDP cannot stop a page's WebSocket."""
        if not _UPGRADE.search(head):
            return True
        target = self._open[client.id]
        origins = _ORIGIN.findall(_END_OF_HEAD.split(head, maxsplit=1)[0])
        # Of several, or of one with a blank inside, a server might believe any part.
        words = b" ".join(origins).split()
        target.origin = words[0].decode("latin-1") if len(origins) == len(words) == 1 else "null"
        if refusal := self._verdict(target).refusal:
            self._report(self._failure(target, Stopped(refusal)))
        return not refusal

    async def check(self, host: str, port: int) -> Failure | None:
        """Judge a page that does not come through us. Nothing is dialled."""
        target = Target(host, port)
        try:
            addresses = await self._resolve(target)
            if not addresses and self._proxy_resolves(target.host):
                self._require(self._verdict(target))
            else:
                verdict = judge_unguarded(target.host, addresses, port, self._rules, network.own_addresses())
                self._require(self._on_its_side(target, verdict))
        except Exception as error:
            return self._failure(target, error)
        return None

    async def check_outside_ranges(self, host: str, port: int) -> Failure | None:
        """None only if no address range will open this canonical host and port to this browser."""
        if self._sides.in_range(host, port) is None and (failure := await self.check(host, port)):
            return failure
        return Failure(host, port, Reason.ORIGIN) if self._sides.in_range(host, port) else None

    def update(self, rules: Rules) -> list[str]:
        """Put `rules` in force, and give the ids of the clients whose connections must now go."""
        self._rules = rules
        dropped = []
        for client, target in self._open.items():
            if refusal := self._verdict(target).refusal:
                dropped.append(client)
                self._note("dropped", target, refusal)
        return dropped

    async def _resolve(self, target: Target) -> Sequence[Address]:
        try:
            target.host = canonical_host(target.host)
        except ValueError:
            raise Stopped(Reason.HOST_NAME) from None
        addresses = fixed_addresses(target.host)
        if addresses is None:
            self._require(judge_name(target.host, target.port, self._rules))
            look_up = network.look_up_briefly if self._proxy_resolves(target.host) else network.look_up
            addresses = await look_up(target.host)
        target.addresses = addresses
        return addresses

    def _proxy_resolves(self, host: str) -> bool:
        upstream = self._upstream
        return bool(upstream and upstream.resolves and not lists_domain(upstream.bypass, host))

    def _direct_addresses(self, target: Target) -> Sequence[Address]:
        """None of them, for a target that goes through the proxy."""
        addresses = target.addresses or ()
        if not addresses and not self._proxy_resolves(target.host):
            raise Stopped(Fault.DNS)
        return (
            direct_addresses(target.host, addresses, self._upstream.bypass) if self._upstream else addresses
        )

    async def _connect(self, client: Client, target: Target) -> socket.socket:
        try:
            if addresses := self._direct_addresses(target):
                return await self._dial(target, addresses)
            assert self._dialler
            relay = Relay(
                self._dialler,
                target,
                partial(self._judge_again, target),
                partial(self._admit, target),
                lambda error: self._report(self._failure(target, error)),
            )
            connection, self._relays[client.id] = await relay.start()
            return connection
        except asyncio.CancelledError:
            self._note("failed", target, Fault.CANCELLED)
            raise

    async def _dial(self, target: Target, addresses: Sequence[Address]) -> socket.socket:
        try:
            connection = await network.dial(addresses, target.port)
        except ConnectionError:
            raise Stopped(Fault.CONNECTION_REFUSED) from None
        except OSError as error:
            raise Stopped(Fault.TIMEOUT if isinstance(error, TimeoutError) else Fault.UNREACHABLE) from None
        try:
            self._admit(target, connection.getpeername()[0])
        except BaseException as error:
            connection.close()
            if isinstance(error, OSError):
                raise Stopped(Fault.CONNECTION_REFUSED) from None
            raise
        return connection

    def _admit(self, target: Target, address: str | None) -> None:
        """The last step before anything passes. `address` is None where a proxy chooses it."""
        if target.judged_by is not self._rules:
            self._require(self._verdict(target))
        try:
            self._audit.record("allowed", target.host, target.port, address=address)
        except OSError:
            raise Stopped(Reason.AUDIT_LOG) from None

    async def _judge_again(self, target: Target) -> None:
        """Before each request that a proxy gets by name, since it resolves that anew."""
        was_private = target.private
        await self._resolve(target)
        self._require(self._verdict(target))
        if self._direct_addresses(target) or target.private != was_private:
            raise ConnectionAbortedError  # it must be handled from the start, on a new connection

    def _verdict(self, target: Target) -> Verdict:
        if not target.addresses and self._proxy_resolves(target.host):
            verdict = judge_unresolved(target.host, target.port, self._rules)
        else:
            own = network.own_addresses()
            verdict = judge(target.host, target.addresses or (), target.port, self._rules, own)
        verdict = self._on_its_side(target, verdict)
        target.judged_by, target.private = self._rules, verdict.private
        if target.origin is None:
            return verdict
        return judge_websocket(verdict, target.origin, self._rules, (target.host, target.port))

    def _on_its_side(self, target: Target, verdict: Verdict) -> Verdict:
        is_reachable = target.addresses or self._proxy_resolves(target.host)
        # A host that a person has named is approved wherever it leads.
        if not is_reachable or self._rules.approves_private(target.host, target.port):
            return verdict
        return self._sides.hold(target.host, target.port, verdict)

    @staticmethod
    def _require(verdict: Verdict) -> None:
        if verdict.refusal:
            raise Stopped(verdict.refusal)

    def _failure(self, target: Target, error: Exception) -> Failure:
        if not isinstance(error, Stopped):
            log.error("Judging a connection failed", exc_info=error)
            error = Stopped(Reason.GUARD_ERROR)
        proxy = self._upstream.url if self._upstream else None
        follows_approval = self._rules.follows_approval
        failure = Failure(target.host, target.port, error.reason, follows_approval, proxy, error.detail)
        self._note("refused" if failure.refused else "failed", target, failure.reason)
        return failure

    def _note(self, outcome: str, target: Target, reason: Reason | Fault) -> None:
        address = str(target.addresses[0]) if target.addresses else None
        with suppress(OSError):  # nothing has passed, so a lost line hides no traffic
            self._audit.record(outcome, target.host, target.port, reason, address)
