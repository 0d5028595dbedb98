"""Where one of the browser's connections is to go, and what has been found out about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.policy.hosts import Address
from pmcp_browser.policy.rules import Rules


@dataclass
class Target:
    """`origin` is that of the page which opened a WebSocket to it."""

    host: str
    port: int
    addresses: Sequence[Address] | None = None
    origin: str | None = None
    judged_by: Rules | None = None
    private: bool = False
