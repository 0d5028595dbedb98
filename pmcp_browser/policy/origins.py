"""Which pages may use an approved private host: its own, and those of trusted hosts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from harness.policy.hosts import as_address
from pmcp_browser.policy.addresses import classify
from pmcp_browser.policy.rules import Rules, endpoint_of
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

    @property
    def follows_link(self) -> bool:
        """That is the agent's own act, and shows the page that led there nothing."""
        return self.loads_tab and self.method == "GET"


def is_trusted(origin: str, rules: Rules) -> bool:
    """Whether its pages may use every approved host.

    Anyone can point a name at an address, so a name is never trusted for lying in a range. Nor is a public
    address that a wide range happens to hold.
    """
    if not (endpoint := endpoint_of(origin)):
        return False
    address = as_address(endpoint[0])
    return rules.approves_private(*endpoint) if address and classify(address) else rules.names(*endpoint)


def _may_use(sender: str, target: tuple[str, int] | None, rules: Rules) -> bool:
    return is_trusted(sender, rules) or (target is not None and endpoint_of(sender) == target)


def judge_request(request: PageRequest, rules: Rules, *, in_range: bool = False) -> Verdict:
    """`in_range` is as in `Verdict`, for the request's host. Only the guard knows that."""
    if request.follows_link or not (in_range or rules.approves_origin(request.url)):
        return Verdict()
    senders, target = senders_of(request), endpoint_of(request.url)
    allowed = senders and all(_may_use(sender, target, rules) for sender in senders)
    return Verdict(None if allowed else Reason.ORIGIN)


def depends_on_sender(request: PageRequest, earlier: Collection[str], rules: Rules) -> bool:
    """Whether it may matter that the sender is its frame's page, and none of that frame's `earlier` ones."""
    if not earlier or not (target := endpoint_of(request.url)):
        return False
    in_range = rules.needs_look_up(*target)
    doubted = replace(request, documents=[*request.documents, *earlier])
    return judge_request(request, rules, in_range=in_range) != judge_request(
        doubted, rules, in_range=in_range
    )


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


def judge_websocket(
    connection: Verdict, origin: str, rules: Rules, target: tuple[str, int] | None = None
) -> Verdict:
    """`connection` is the verdict on the one to `target` on which a page at `origin` sent the handshake."""
    is_refused = connection.private and not _may_use(origin, target, rules)
    return Verdict(Reason.ORIGIN) if is_refused else connection
