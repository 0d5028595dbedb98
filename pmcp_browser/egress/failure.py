"""A connection that was refused or could not be made, and what to tell the agent about it."""

import shlex
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from harness.common.text import one_line
from harness.common.workspace_pod import step_on_kubernetes
from harness.policy.hosts import as_address, url_host
from pmcp_browser.policy.verdict import Reason


class Fault(StrEnum):
    """Why an allowed connection was not made."""

    DNS = "dns"
    CONNECTION_REFUSED = "connection-refused"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    CANCELLED = "cancelled"
    PROXY_DOWN = "proxy-down"
    PROXY_CERTIFICATE = "proxy-certificate"
    PROXY_SIGN_IN = "proxy-sign-in"
    PROXY_REFUSED = "proxy-refused"
    PROXY_WEBSOCKET = "proxy-websocket"
    PROXY_TIMEOUT = "proxy-timeout"
    PROXY_FAILED = "proxy-failed"


class Stopped(Exception):
    """`detail` says what a company's proxy did, as a clause that follows its name."""

    def __init__(self, reason: Reason | Fault, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


_REASONS: dict[str, Reason | Fault] = {each.value: each for each in [*Reason, *Fault]}
_APPROVABLE = {
    Reason.LOOPBACK: "it is this machine's own loopback",
    Reason.PRIVATE: "it is at a private address",
    Reason.LINK_LOCAL: "it is at a link-local address",
    Reason.CGNAT: "it is in the shared address space of carriers and VPNs",
    Reason.THIS_HOST: "it is at one of this machine's own addresses",
    Reason.RESERVED: "it is at a reserved address",
    Reason.INTERNAL_NAME: "that is the name of a host on a private network",
    Reason.PORT: "only ports 80 and 443 are open by default",
}
_OTHER_REFUSALS = {
    Reason.METADATA: "it is a cloud metadata service, which can never be approved",
    Reason.MULTICAST: "it is a multicast address, where no site can be",
    Reason.DAEMON: "it is the harness daemon (the port in control.json), which can never be approved",
    Reason.DENIED_DOMAIN: "it is in deny_domains. A person can remove it from pmcp.toml and run "
    "`harness host approve`",
    Reason.ORIGIN: "a page that is not itself in allow_private may not use an approved private host. A "
    "person can add the page's own host: a name is not trusted just because it resolves into an approved "
    "address range",
    Reason.REBINDING: "its name has resolved to addresses both inside and outside the approved address "
    "ranges, as in a DNS rebinding attack. If it has really moved, use browser_close and try again",
    Reason.HOST_NAME: "that is not a valid host name or address. Check its spelling",
    Reason.UNRESOLVED: "its name does not resolve here, so the page could have come from any address. "
    "Check its spelling, and this machine's DNS",
    Reason.DAMAGED_APPROVAL: "the stored approval is damaged, so its domain lists are unknown and nothing "
    "loads. A person must run `harness host approve` in the project again",
    Reason.AUDIT_LOG: "the audit log in the state folder cannot be written, and every connection must be "
    "logged. Free some disk space, or fix the permissions of audit.jsonl",
    Reason.GUARD_ERROR: "the network guard failed while checking it, and allows nothing unchecked. Try again",
}
_FAULTS = {
    Fault.DNS: "its name could not be resolved. Check its spelling, and this machine's DNS",
    Fault.CONNECTION_REFUSED: "nothing listens on that port. Check the port, and that its server runs",
    Fault.TIMEOUT: "it did not answer in time. It may be down, or behind a firewall",
    Fault.UNREACHABLE: "this machine has no route to it",
}
PROXY_ADVICE = {
    Fault.PROXY_DOWN: "A person must check that it runs, and that browser.proxy in control.toml is right",
    Fault.PROXY_CERTIFICATE: "A person must check its name in browser.proxy, and list its authority in "
    "browser.ca_certificates, in control.toml",
    Fault.PROXY_SIGN_IN: "A person must correct browser.proxy_user and browser.proxy_password in "
    "control.toml, and restart the server",
    Fault.PROXY_REFUSED: "Its admin can allow the site. A proxy that allows by name needs "
    "browser.proxy_resolves in control.toml, and an internal host may need to be in browser.proxy_bypass",
    Fault.PROXY_WEBSOCKET: "Use wss://, or have its admin allow CONNECT to that port, or WebSocket upgrades",
    Fault.PROXY_TIMEOUT: "The site or the proxy may be down. `pmcp-browser doctor` tests the proxy",
    Fault.PROXY_FAILED: "The site may be down, or its name misspelt. An internal host may need to be in "
    "browser.proxy_bypass in control.toml",
}
_NO_OUTSIDE_DNS = (
    " If only the proxy can resolve it, a person can set browser.proxy_resolves in control.toml."
)


@dataclass(frozen=True)
class Failure:
    """`follows_approval` is as in `Rules`. `proxy` is `browser.proxy`, and `detail` as in `Stopped`."""

    host: str
    port: int
    reason: Reason | Fault
    follows_approval: bool = True
    proxy: str | None = None
    detail: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(**{**data, "reason": _REASONS[data["reason"]]})

    @property
    def refused(self) -> bool:
        """Whether we stopped it, and not a fault of the network."""
        return isinstance(self.reason, Reason)

    @property
    def by_proxy(self) -> bool:
        return self.reason in PROXY_ADVICE

    @property
    def endpoint(self) -> str:
        return f"{one_line(url_host(self.host), 260)}:{self.port}"

    @property
    def headline(self) -> str:
        return f"{'Refused' if self.refused else 'Could not connect to'} {self.endpoint} ({self.reason})"

    def explain(self) -> str:
        if isinstance(self.reason, Fault):
            if self.by_proxy:
                return f"{self.headline}: the proxy {self.proxy} {self.detail}. {PROXY_ADVICE[self.reason]}."
            hint = _NO_OUTSIDE_DNS if self.proxy and self.reason is Fault.DNS else ""
            return f"{self.headline}: {_FAULTS[self.reason]}.{hint}"
        if self.reason is Reason.DOMAIN:
            # A bare name joins allow_domains, which opens no private address.
            is_site = self.port in (80, 443) and "." in self.host and not as_address(self.host)
            key, entry = ("allow_domains", self.host) if is_site else ("allow_private", self.endpoint)
            return f"{self.headline}: it is not in allow_domains. {self._way_to_approve(key, entry)}"
        if self.reason in _APPROVABLE:
            way = self._way_to_approve("allow_private", self.endpoint)
            return f"{self.headline}: {_APPROVABLE[self.reason]}. {way}"
        step = step_on_kubernetes() if self.reason in (Reason.DENIED_DOMAIN, Reason.DAMAGED_APPROVAL) else ""
        return f"{self.headline}: {_OTHER_REFUSALS[self.reason]}.{step}"

    def _way_to_approve(self, key: str, entry: str) -> str:
        # A page chooses the name, which must not pass for a flag.
        command = shlex.join(["harness", "host", "allow", *["--"] * entry.startswith("-"), entry])
        way = f"To add it to {key}, have a person run `{command}` in the project's folder"
        if step := step_on_kubernetes():
            return f"{way}.{step} A private host must also be in its networkPolicy.allow."
        if self.follows_approval:
            return f"{way}, then try again."
        return (
            f"{way}. This browser does not use any project's approval, so also restart its server in that "
            "folder with `--approved auto`, or run shell commands there without --workspace. For a team, "
            "set teams.NAME.approved in control.toml."
        )
