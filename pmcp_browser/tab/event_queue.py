"""What has happened in a browser that the agent has yet to be told."""

import re
from collections import Counter, deque
from collections.abc import Iterable

import anyio

from harness.common.text import printable, quoted
from harness.policy.hosts import canonical_host
from pmcp_browser.egress.failure import Failure
from pmcp_browser.tab.urls import endpoint

MAX_UNTOLD = 50
MAX_MESSAGES = 5
MAX_NAMED_FAILURES = 4
KEPT_FAILURES = 200
_WORD = re.compile(r"\w+")


class EventQueue:
    def __init__(self) -> None:
        self.failures: deque[tuple[float, Failure]] = deque(maxlen=KEPT_FAILURES)
        self._untold: Counter[str] = Counter()
        self._untold_refusals: dict[Failure, None] = {}
        self._dropped = 0
        # By a message without its digits, so that a countdown is told once: its latest text, and its tab.
        self._messages: dict[tuple[str, str | None], str] = {}

    def tell_message(self, text: str, tab_id: str | None) -> None:
        """Something that a page showed by itself. Only the last few are kept."""
        key = (re.sub(r"\d+", "", text), tab_id)
        # A message that is drawn part by part is told whole.
        self._messages = {
            known: old for known, old in self._messages.items() if known != key and old not in text
        }
        self._messages[key] = text
        if len(self._messages) > MAX_MESSAGES:
            del self._messages[next(iter(self._messages))]

    def drop_messages_in(self, lines: Iterable[str]) -> None:
        """Those that a reply shows anyway, in these lines of a page."""
        if self._messages:
            shown = set(_WORD.findall(" ".join(lines).replace("\\n", " ")))
            self._messages = {
                key: text
                for key, text in self._messages.items()
                if not shown.issuperset(_WORD.findall(printable(text)))
            }

    def tell(self, text: str) -> None:
        if text in self._untold or len(self._untold) < MAX_UNTOLD:
            self._untold[text] += 1
        else:
            self._dropped += 1

    def retract(self, text: str) -> None:
        del self._untold[text]

    def record_failure(self, failure: Failure) -> None:
        self.failures.append((anyio.current_time(), failure))
        if (failure.refused or failure.by_proxy) and len(self._untold_refusals) < MAX_UNTOLD:
            self._untold_refusals[failure] = None

    def failure_for(self, url: str, since: float) -> Failure | None:
        """Why the guard did not connect to this URL's host: the browser itself is not told."""
        host, port = endpoint(url)
        for when, failure in reversed(self.failures):
            if when >= since and (failure.host, failure.port) == (_canonical(host), port):
                return failure
        return None

    @property
    def is_empty(self) -> bool:
        return not self._untold and not self._untold_refusals

    def mark_told(self, failure: Failure) -> None:
        self._untold_refusals.pop(failure, None)

    def take(self) -> list[str]:
        told = [text if count == 1 else f"{text} ({count} times)" for text, count in self._untold.items()]
        for (_, tab_id), text in self._messages.items():
            told.append(
                f"The page{f' in tab {tab_id}' if tab_id else ''} showed a message: {quoted(text, 300)}"
            )
        self._messages = {}
        if self._dropped:
            told.append(f"{self._dropped} more events are left out.")
        if refusals := list(self._untold_refusals):
            told.append(f"A request from the page: {refusals[0].explain()}")
        if others := refusals[1:]:
            named = ", ".join(each.headline for each in others[:MAX_NAMED_FAILURES])
            told.append(f"Also: {named}. browser_network lists them all.")
        self._untold, self._untold_refusals, self._dropped = Counter(), {}, 0
        return told


def _canonical(host: str) -> str:
    try:
        return canonical_host(host)
    except ValueError:
        return host
