"""Behind a company's proxy: what is dialled directly, and which names it may be given without an address."""

from collections.abc import Collection, Sequence
from ipaddress import ip_network

from harness.policy.hosts import Address, lists_domain, unwrapped
from pmcp_browser.policy.addresses import PUBLIC_PORTS, classify, judge_name
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

# No public site is under these.
_INTERNAL_DOMAINS = frozenset(
    f"*.{name}" for name in ("internal", "local", "localdomain", "home.arpa", "corp", "home", "lan", "svc")
)


def direct_addresses(host: str, addresses: Sequence[Address], bypass: Collection[str]) -> Sequence[Address]:
    """Those to dial without the proxy, whose loopback is not ours. This approves none of them."""
    if lists_domain(bypass, host):
        return addresses
    ranges = [ip_network(entry) for entry in bypass if "/" in entry]
    return [
        address
        for address in addresses
        if classify(address) is Reason.LOOPBACK or any(unwrapped(address) in each for each in ranges)
    ]


def judge_unresolved(host: str, port: int, rules: Rules) -> Verdict:
    """For a name that only the proxy can resolve. It may lead anywhere, so no range approves it."""
    if refusal := judge_name(host, port, rules).refusal:
        return Verdict(refusal)
    if rules.approves_private(host, port):
        may_be_daemon = port == rules.daemon_port and port not in PUBLIC_PORTS
        return Verdict(Reason.UNRESOLVED) if may_be_daemon else Verdict(private=True)
    # The proxy would look for a name without a dot in its own domain.
    if "." not in host or lists_domain(_INTERNAL_DOMAINS, host):
        return Verdict(Reason.INTERNAL_NAME)
    return Verdict(None if port in PUBLIC_PORTS else Reason.PORT)
