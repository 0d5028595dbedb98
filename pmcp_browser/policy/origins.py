"""Which pages may use an approved private host: only those of approved hosts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict


@dataclass(frozen=True)
class PageRequest:
    """`loads_tab`: it is for the document of a whole tab.

    `documents` are the URLs of the document that made it, of those around that one, and of the tab's opener.
    `site` is the origin of what its frame shows now.
    """

    url: str
    method: str
    headers: Mapping[str, str]
    loads_tab: bool
    documents: Sequence[str]
    site: str = ""


def judge_request(request: PageRequest, rules: Rules) -> Verdict:
    if not rules.approves_origin(request.url):
        return Verdict()
    # Following a link is the agent's own act, and shows the page that led there nothing.
    if request.loads_tab and request.method == "GET":
        return Verdict()
    senders = senders_of(request)
    return Verdict(None if senders and all(map(rules.approves_origin, senders)) else Reason.ORIGIN)


def named_sender(request: PageRequest) -> list[str]:
    # The browser sets these two. A page can withhold them, but cannot name another origin in them.
    headers = {name.lower(): value for name, value in request.headers.items()}
    named = [headers[name] for name in ("origin", "referer") if headers.get(name, "null") != "null"]
    return named[:1]


def senders_of(request: PageRequest) -> list[str]:
    documents = [
        url.removeprefix("blob:") for url in request.documents if url and not url.startswith("about:")
    ]
    return named_sender(request) or documents


def judge_websocket(connection: Verdict, origin: str, rules: Rules) -> Verdict:
    """`connection` is the verdict on the connection on which a page at `origin` sent the handshake."""
    return Verdict(Reason.ORIGIN) if connection.private and not rules.approves_origin(origin) else connection
