"""Our mitmproxy addon: resolve, judge every answer, and dial only what was judged."""

import logging
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from mitmproxy.connection import Client
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from harness.policy.hosts import Address, canonical_host
from pmcp_browser.egress import network
from pmcp_browser.egress.audit import AuditLog
from pmcp_browser.egress.failure import Failure, Fault
from pmcp_browser.policy.addresses import fixed_addresses, judge, judge_name, judge_unguarded
from pmcp_browser.policy.origins import judge_websocket
from pmcp_browser.policy.rebinding import Sides
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

log = logging.getLogger(__name__)
_UPGRADE = re.compile(rb"\r\nupgrade:[ \t]*websocket", re.IGNORECASE)
_ORIGIN = re.compile(rb"\r\norigin:[ \t]*([^\r]*)", re.IGNORECASE)


class Dialled(str):
    """A host that carries the connection made to it, so that nothing resolves it a second time."""

    connection: socket.socket


@dataclass
class Target:
    """`origin` is that of the page which opened a WebSocket to it."""

    host: str
    port: int
    addresses: Sequence[Address] | None = None
    origin: str | None = None
    judged_by: Rules | None = None
    private: bool = False


class Stopped(Exception):
    def __init__(self, reason: Reason | Fault) -> None:
        self.reason = reason


class Egress:
    def __init__(self, rules: Rules, audit: AuditLog, report: Callable[[Failure], None]) -> None:
        self._rules = rules
        self._audit = audit
        self._report = report
        self._open: dict[str, Target] = {}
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
            host.connection = await self._dial(target)
        except Exception as error:
            self._report(self._failure(target, error))
            return
        self._open[data.client.id] = target
        data.server.address = (host, target.port)
        data.server.error = None

    def client_disconnected(self, client: Client) -> None:
        self._open.pop(client.id, None)

    def is_private(self, client: Client) -> bool:
        return self._open[client.id].private

    def admits(self, client: Client, head: bytes) -> bool:
        """Judge the first request to a private host, since CDP cannot stop a page's WebSocket."""
        if not _UPGRADE.search(head):
            return True
        target = self._open[client.id]
        origin = _ORIGIN.search(head)
        target.origin = origin[1].decode("latin-1") if origin else "null"
        if refusal := self._verdict(target).refusal:
            self._report(self._failure(target, Stopped(refusal)))
        return not refusal

    async def check(self, host: str, port: int) -> Failure | None:
        """Judge a page that does not come through us. Nothing is dialled."""
        target = Target(host, port)
        try:
            addresses = await self._resolve(target)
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
        target.addresses = fixed_addresses(target.host)
        if target.addresses is None:
            self._require(judge_name(target.host, target.port, self._rules))
            target.addresses = await network.look_up(target.host)
        return target.addresses

    async def _dial(self, target: Target) -> socket.socket:
        if not target.addresses:
            raise Stopped(Fault.DNS)
        try:
            connection = await network.dial(target.addresses, target.port)
        except ConnectionError:
            raise Stopped(Fault.CONNECTION_REFUSED) from None
        except OSError as error:
            raise Stopped(Fault.TIMEOUT if isinstance(error, TimeoutError) else Fault.UNREACHABLE) from None
        except BaseException:
            self._note("failed", target, Fault.CANCELLED)
            raise
        try:
            if target.judged_by is not self._rules:
                self._require(self._verdict(target))
            self._log_allowed(target, connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _log_allowed(self, target: Target, connection: socket.socket) -> None:
        try:
            address = connection.getpeername()[0]
        except OSError:
            raise Stopped(Fault.CONNECTION_REFUSED) from None
        try:
            self._audit.record("allowed", target.host, target.port, address=address)
        except OSError:
            raise Stopped(Reason.AUDIT_LOG) from None

    def _verdict(self, target: Target) -> Verdict:
        own = network.own_addresses()
        verdict = judge(target.host, target.addresses or (), target.port, self._rules, own)
        verdict = self._on_its_side(target, verdict)
        target.judged_by, target.private = self._rules, verdict.private
        if target.origin is None:
            return verdict
        return judge_websocket(verdict, target.origin, self._rules, (target.host, target.port))

    def _on_its_side(self, target: Target, verdict: Verdict) -> Verdict:
        # A host that a person has named is approved wherever it leads.
        if not target.addresses or self._rules.approves_private(target.host, target.port):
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
        failure = Failure(target.host, target.port, error.reason, self._rules.follows_approval)
        self._note("refused" if failure.refused else "failed", target, failure.reason)
        return failure

    def _note(self, outcome: str, target: Target, reason: Reason | Fault) -> None:
        address = str(target.addresses[0]) if target.addresses else None
        with suppress(OSError):  # nothing has passed, so a lost line hides no traffic
            self._audit.record(outcome, target.host, target.port, reason, address)
