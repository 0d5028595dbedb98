"""Host names and addresses, each in the one spelling that rules are compared in."""

import re
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

type Address = IPv4Address | IPv6Address
type Network = IPv4Network | IPv6Network
# One port, the first and last of a range, or None for every port.
type Ports = int | tuple[int, int] | None

DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
# Cloud services that hand out a machine's credentials. Several lie inside ranges that can be approved.
METADATA_RANGES = tuple(
    map(
        ip_network,
        (
            "169.254.169.0/24",  # most clouds, with their DNS and time services
            "169.254.170.0/24",  # AWS ECS tasks and EKS pods
            "169.254.0.23/32",  # Tencent
            "169.254.42.42/32",  # Scaleway
            "100.100.100.200/32",  # Alibaba
            "168.63.129.16/32",  # Azure's WireServer
            "192.0.0.192/32",  # Oracle
            "fd00:ec2::/64",  # AWS
            "fd20:ce::254/128",  # Google
            "fd00:c1::a9fe:a9fe/128",  # Oracle
            "fd00:42::42/128",  # Scaleway
            "fd00:a9fe:a9fe::1/128",  # Akamai
            "fe80::a9fe:a9fe/128",  # OpenStack
        ),
    )
)
METADATA_NAMES = frozenset({"metadata.google.internal", "metadata.goog", "metadata.tencentyun.com"})
# IPv4-mapped addresses, and NAT64's well-known prefix.
_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_ENDS_IN_A_NUMBER = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)$")


def canonical_host(host: str) -> str:
    """Lower case and ASCII, with no brackets or final dot. Raises ValueError for what is no host."""
    if ":" in host:
        if "%" in host:
            raise ValueError("an IPv6 zone is not allowed")
        address = IPv6Address(host[1:-1] if host.startswith("[") and host.endswith("]") else host)
        # Python's own spelling of a mapped address differs between versions.
        return str(address.ipv4_mapped or address)
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    name = host.lower().removesuffix(".")
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError("not a host name")
    if not _ENDS_IN_A_NUMBER.search(name):
        return name
    try:
        # As in URLs, 2130706433, 0x7f.1 and 0177.0.0.1 are all addresses.
        return socket.inet_ntoa(socket.inet_aton(name))
    except OSError:
        raise ValueError("not an IPv4 address") from None


def as_address(host: str) -> Address | None:
    """The address that a canonical host is, or None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def as_network(hosts: str) -> Network | None:
    """The address range that the hosts of an `allow_private` entry are, or None for any other kind."""
    return ip_network(hosts) if "/" in hosts else None


def covers_port(ports: Ports, port: int) -> bool:
    return ports[0] <= port <= ports[1] if isinstance(ports, tuple) else ports in (None, port)


def unwrapped(address: Address) -> Address:
    """The IPv4 address that a mapped or NAT64 address leads to; any other as it is, without its zone."""
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return IPv6Address(address.packed)


def is_metadata(target: Address | str) -> bool:
    """Whether an address, or a canonical host, is a cloud's metadata service."""
    address = as_address(target) if isinstance(target, str) else target
    if address is None:
        return target in METADATA_NAMES
    inner = unwrapped(address)
    return any(inner in network for network in METADATA_RANGES)


def is_all_metadata(network: Network) -> bool:
    return any(network[0] in each and network[-1] in each for each in METADATA_RANGES)


def url_host(host: str) -> str:
    """A canonical host as it stands in a URL."""
    return f"[{host}]" if ":" in host else host


def lists_domain(patterns: Collection[str], host: str) -> bool:
    """`example.com` is that name alone, and `*.example.com` every name under it."""
    return any(pattern in patterns for pattern in patterns_of(host))


def patterns_of(host: str) -> list[str]:
    """The host itself, and each `*.` pattern that covers it."""
    labels = host.split(".")
    return [host, *(".".join(["*", *labels[n:]]) for n in range(1, len(labels)))]
