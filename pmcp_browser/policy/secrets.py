"""Where a secret may go, and where the agent's own code may not."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from harness.policy.secrets import SecretConfig, origin_of
from pmcp_browser.policy.origins import PageRequest, named_sender, senders_of


class SecretRefusal(Enum):
    HEADER_ONLY = auto()
    ORIGIN = auto()
    NOT_A_PASSWORD_FIELD = auto()
    POSTS_ELSEWHERE = auto()


@dataclass(frozen=True)
class Destination:
    """`origin` is its document's real one. `action` is where its form is sent, if it has one."""

    origin: str
    is_password: bool
    action: str = ""


def judge_destination(secret: SecretConfig, destination: Destination) -> SecretRefusal | None:
    if secret.header:
        return SecretRefusal.HEADER_ONLY
    if not secret.allows(destination.origin):
        return SecretRefusal.ORIGIN
    if secret.kind == "password" and not destination.is_password:
        return SecretRefusal.NOT_A_PASSWORD_FIELD
    if origin_of(destination.action) and not secret.allows(destination.action):
        return SecretRefusal.POSTS_ELSEWHERE
    return None


def gets_header(secret: SecretConfig, request: PageRequest) -> bool:
    """Not for another site's page, which could read an answer that repeats the header."""
    if not (secret.header and secret.allows(request.url)):
        return False
    if request.follows_link:
        return True
    senders = senders_of(request)
    is_opaque = any(name.lower() == "origin" and value == "null" for name, value in request.headers.items())
    return bool(senders) and all(map(secret.allows, senders)) and (request.loads_tab or not is_opaque)


def may_carry(origins: Collection[str], request: PageRequest) -> bool:
    """Whether it may hold the value of a secret with these origins. Another site's own form holds that
    only by chance."""
    if origin_of(request.url) in origins:
        return True
    return bool(named_sender(request)) and not _involves(origins, request)


def may_mock(closed: Collection[str], request: PageRequest) -> bool:
    """Even false data can become code in a page, so nothing is mocked for the `closed` origins.

    The request itself must name its sender: it may come before we hear of its frame's new page.
    """
    if not closed or origin_of(request.url) in closed:
        return not closed
    return request.loads_tab or (bool(named_sender(request)) and not _involves(closed, request))


def _involves(origins: Collection[str], request: PageRequest) -> bool:
    urls = (*senders_of(request), *request.documents, request.site)
    return any(origin_of(url.removeprefix("blob:")) in origins for url in urls)
