"""Whether a connection may be made, by its host, its addresses and its port."""

from collections.abc import Collection, Sequence
from ipaddress import IPv6Address, ip_address, ip_network

from harness.policy.hosts import Address, as_address, is_metadata, lists_domain, unwrapped
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

PUBLIC_PORTS = (80, 443)
# `ipaddress.is_global` misses some of these, and differs between Python versions. The first match counts.
_RANGES = {
    # Linux takes a connection to the unspecified address for one to its own loopback.
    Reason.LOOPBACK: ("127.0.0.0/8", "0.0.0.0/32", "::1/128", "::/128"),
    Reason.PRIVATE: ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10"),
    Reason.LINK_LOCAL: ("169.254.0.0/16", "fe80::/10"),
    Reason.CGNAT: ("100.64.0.0/10",),
    Reason.MULTICAST: ("224.0.0.0/4", "ff00::/8"),
    Reason.RESERVED: (
        *("0.0.0.0/8", "192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4"),
        *("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20"),  # for examples
        *("2001::/23", "2002::/16"),  # Teredo and 6to4, which tunnel to any IPv4 address
        *("::/3", "4000::/2", "8000::/1"),  # all outside 2000::/3
    ),
}
_TABLE = [(ip_network(network), kind) for kind, networks in _RANGES.items() for network in networks]
_ISATAP_MARKS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
_LOOPBACK = (ip_address("127.0.0.1"), ip_address("::1"))


def classify(address: Address, own: Collection[Address] = ()) -> Reason | None:
    """Why the address is not public, or None if it is. `own` are the addresses of this host's interfaces."""
    address = unwrapped(address)
    if is_metadata(address):
        return Reason.METADATA
    for network, kind in _TABLE:
        if address in network:
            return kind
    if isinstance(address, IPv6Address) and address.packed[8:12] in _ISATAP_MARKS:
        return Reason.RESERVED
    return Reason.THIS_HOST if address in own else None


def fixed_addresses(host: str) -> Sequence[Address] | None:
    """Where a canonical host leads without a look-up. As in Chromium, `localhost` is never asked of DNS."""
    if address := as_address(host):
        return (address,)
    return _LOOPBACK if host == "localhost" or host.endswith(".localhost") else None


def judge_name(host: str, port: int, rules: Rules) -> Verdict:
    """What the canonical host alone decides. A refused name is not looked up, as that would carry it out."""
    if is_metadata(host):
        return Verdict(Reason.METADATA)
    if rules.damaged:
        return Verdict(Reason.DAMAGED_APPROVAL)
    if lists_domain(rules.deny_domains, host):
        return Verdict(Reason.DENIED_DOMAIN)
    unlisted = rules.allow_domains and not lists_domain(rules.allow_domains, host)
    return Verdict(Reason.DOMAIN if unlisted and not rules.approves_private(host, port) else None)


def judge(
    host: str, addresses: Sequence[Address], port: int, rules: Rules, own: Collection[Address] = ()
) -> Verdict:
    """Judge a canonical host by every address that it resolves to: one bad answer refuses them all."""
    kinds = [classify(address, own) for address in addresses]
    by_name = judge_name(host, port, rules)
    if Reason.METADATA in kinds:
        return Verdict(Reason.METADATA)
    if by_name.refusal in (Reason.METADATA, Reason.DAMAGED_APPROVAL):
        return by_name
    is_here = Reason.LOOPBACK in kinds or any(unwrapped(address) in own for address in addresses)
    if port == rules.daemon_port and is_here:
        return Verdict(Reason.DAEMON)
    denied_address = any(str(unwrapped(address)) in rules.deny_domains for address in addresses)
    if by_name.refusal is Reason.DENIED_DOMAIN or denied_address:
        return Verdict(Reason.DENIED_DOMAIN)
    inner = next(filter(None, kinds), None)
    if rules.approves_private(host, port):
        return Verdict(private=inner is not None)
    refusal = inner or by_name.refusal or (None if port in PUBLIC_PORTS else Reason.PORT)
    in_range = bool(addresses) and all(rules.in_range(address, port) for address in addresses)
    if refusal and in_range and not by_name.refusal:
        return Verdict(private=True, in_range=True)
    return Verdict(refusal)


def judge_unguarded(
    host: str, addresses: Sequence[Address], port: int, rules: Rules, own: Collection[Address] = ()
) -> Verdict:
    """For a page that does not come through the guard: an attached browser's, or one from a cache.

    The guard cannot dial a name that has no address. Another resolver may have found any address.
    """
    verdict = judge(host, addresses, port, rules, own)
    return verdict if verdict.refusal or addresses else Verdict(Reason.UNRESOLVED)
