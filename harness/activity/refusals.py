"""Folding a server's refused connections into few entries, however many a page makes. No I/O."""

from collections import Counter

from harness.activity.entries import ConnectionEntry, Place
from harness.activity.store import Worth
from harness.calls.supervisor import Refusal
from harness.common.text import one_line
from harness.policy.hosts import as_address

WINDOW_SECONDS = 60
# Within one window. Beyond these, one entry stands for the rest of a host, of a domain, or of all.
PORTS_OF_A_HOST = 10
ENTRIES_OF_A_DOMAIN = 30
DOMAINS = 100
DOMAINS_WORTH_KEEPING = 20

type _Key = tuple[str, str, int | None, str]


class RefusalWindow:
    """One minute of one workspace."""

    def __init__(self, place: Place, began: float) -> None:
        self.began = began
        self._place = place
        self._entries: dict[_Key, tuple[ConnectionEntry, Worth]] = {}
        self._of_host = Counter[str]()
        self._of_domain = Counter[tuple[str, str]]()

    def add(self, refusal: Refusal, count: int) -> tuple[ConnectionEntry, Worth]:
        """The entry that stands for it."""
        outcome, host, reason = refusal.outcome, one_line(refusal.host, 255), refusal.reason
        # A new reason is news, even in a domain that floods.
        domain = (_domain(host), reason)
        key: _Key = (outcome, host, refusal.port, reason)
        if key not in self._entries:
            if (
                domain not in self._of_domain
                and len(self._of_domain) >= DOMAINS
                and reason in self._reasons()
            ):
                key = (outcome, "*", None, reason)
            elif self._of_host[host] >= PORTS_OF_A_HOST:
                key = (outcome, host, None, reason)
            elif self._of_domain[domain] >= ENTRIES_OF_A_DOMAIN:
                key = (outcome, domain[0], None, reason)
            else:
                self._of_host[host] += 1
                self._of_domain[domain] += 1
        if key not in self._entries:
            is_first = self._of_domain[domain] == 1 and len(self._of_domain) <= DOMAINS_WORTH_KEEPING
            entry = ConnectionEntry(
                place=self._place, outcome=outcome, host=key[1], port=key[2], reason=reason
            )
            self._entries[key] = entry, Worth.CONNECTION if is_first else Worth.FLOOD
        self._entries[key][0].count += count
        return self._entries[key]

    def _reasons(self) -> set[str]:
        return {reason for _, reason in self._of_domain}


def _domain(host: str) -> str:
    """What a page can make up any number of hosts in: `*.example.com`, `10.4.*` or `fd00:1:*`."""
    if not as_address(host):
        return ".".join(["*", *host.split(".")[-2:]])
    mark = ":" if ":" in host else "."
    return mark.join([*host.split(mark)[:2], "*"])
