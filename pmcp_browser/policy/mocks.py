"""What a mocked answer may do. Code that the agent wrote must never run as an approved host's own."""

import re
from enum import Enum, auto

from pmcp_browser.policy.origins import PageRequest, senders_of
from pmcp_browser.policy.rules import Rules

_CODE = re.compile(r"script|wasm", re.IGNORECASE)


class MockVerdict(Enum):
    WHOLE = auto()
    INERT = auto()  # as a page it runs no script, and sends nothing
    REFUSED = auto()


def receivers_of(request: PageRequest) -> list[str]:
    """The URLs of the documents that an answer could give code to, beside one at its own URL."""
    return [] if request.loads_tab else [*senders_of(request), *request.documents]


def judge_mock(request: PageRequest, content_type: str, rules: Rules, in_range: bool) -> MockVerdict:
    """The answer must forbid sniffing, so that only its `content_type` can make it code.

    `in_range` is as in `Verdict`, for the request's host or that of any receiver.
    """
    receivers = receivers_of(request)
    # Where the receiver is unknown, as for a shared worker, it may be an approved host.
    is_unknown = not request.loads_tab and not receivers and bool(rules.allow_private)
    if not (in_range or is_unknown or any(map(rules.approves_origin, [request.url, *receivers]))):
        return MockVerdict.WHOLE
    return MockVerdict.REFUSED if _CODE.search(content_type) else MockVerdict.INERT
