"""What an approval means for connections."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

from harness.policy.hosts import (
    DEFAULT_PORTS,
    Address,
    Network,
    Ports,
    as_address,
    as_network,
    canonical_host,
    covers_port,
    patterns_of,
    unwrapped,
    url_host,
)


def endpoint_of(origin: str) -> tuple[str, int] | None:
    """The canonical host and the port of an origin or a URL, if it has them."""
    try:
        url = urlsplit(origin)
        return canonical_host(url.hostname or ""), url.port or DEFAULT_PORTS[url.scheme]
    except (ValueError, KeyError):
        return None


@dataclass(frozen=True)
class Rules:
    """Hosts are canonical, and `allow_private` holds what `split_endpoint` gives.

    `follows_approval`: `--approved` was given. `damaged`: its lists are unknown, so nothing may load.
    """

    allow_private: frozenset[tuple[str, Ports]] = frozenset()
    allow_domains: frozenset[str] = frozenset()
    deny_domains: frozenset[str] = frozenset()
    daemon_port: int | None = None
    follows_approval: bool = False
    damaged: bool = False

    @cached_property
    def ranges(self) -> list[tuple[Network, Ports]]:
        return [(network, ports) for hosts, ports in self.allow_private if (network := as_network(hosts))]

    @cached_property
    def _named(self) -> dict[str, list[Ports]]:
        named: dict[str, list[Ports]] = {}
        for hosts, ports in self.allow_private:
            if "/" not in hosts:
                named.setdefault(hosts, []).append(ports)
        return named

    def names(self, host: str, port: int) -> bool:
        """Whether an entry has this port, and this canonical host or a domain above it."""
        return any(
            covers_port(ports, port) for each in patterns_of(host) for ports in self._named.get(each, ())
        )

    def in_range(self, address: Address, port: int) -> bool:
        inner = unwrapped(address)
        return any(inner in network and covers_port(ports, port) for network, ports in self.ranges)

    def approves_private(self, host: str, port: int) -> bool:
        """Whether `allow_private` opens this canonical host and port, with no need for a look-up."""
        address = as_address(host)
        return self.names(host, port) or bool(address and self.in_range(address, port))

    def approves_origin(self, origin: str) -> bool:
        """The same for the host and port of an origin or a URL, in any spelling."""
        endpoint = endpoint_of(origin)
        return bool(endpoint and self.approves_private(*endpoint))

    def needs_look_up(self, host: str, port: int) -> bool:
        """Whether only its addresses can tell if `allow_private` opens this canonical host and port."""
        has_range = any(covers_port(ports, port) for _, ports in self.ranges)
        return has_range and not as_address(host) and not self.names(host, port)

    @property
    def private_hosts(self) -> tuple[str, ...]:
        """The hosts and `*.` patterns of the entries, as they stand in URLs: an IPv4 address, mapped too."""
        hosts = set(self._named)
        numbers = [int(each) for each in map(as_address, hosts) if each and each.version == 4]
        mapped = {f"::ffff:{number >> 16:x}:{number & 0xFFFF:x}" for number in numbers}
        return tuple(sorted(map(url_host, hosts | mapped)))

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: list(each) if isinstance(each, frozenset) else each for key, each in values.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            frozenset(
                (hosts, tuple(ports) if isinstance(ports, list) else ports)
                for hosts, ports in data["allow_private"]
            ),
            frozenset(data["allow_domains"]),
            frozenset(data["deny_domains"]),
            data["daemon_port"],
            data["follows_approval"],
            data["damaged"],
        )
