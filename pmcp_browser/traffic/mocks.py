"""Answers that the agent gives in a server's place. No I/O."""

import base64
import fnmatch
import re
import secrets
from dataclasses import dataclass, replace
from functools import cached_property

from harness.common.errors import BadInput
from harness.common.text import one_line
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.traffic.request import header

MAX_MOCKS = 50
KEPT_ANSWERS = 3000
MARK_HEADER = "x-mocked"
_URL = re.compile(r"(?:([\w*]+)://)?([^/?]*)([^?#]*)(\?[^#]*)?.*", re.DOTALL)
# No script runs in a page with this policy, and it loads and sends nothing.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Mock:
    """`glob` is matched without the scheme, the host or the query, where it has none."""

    glob: str
    status: int
    body: str
    content_type: str
    fails: bool

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # A star at its start may stand for the host and for some of the path.
        glob = self.glob if re.match(r"\*(?!://)", self.glob) else self._parts_of(self.glob)
        return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", glob)))

    def _parts_of(self, url: str) -> str:
        (scheme, host, path, query), own = (_split(each) for each in (url, self.glob))
        site = (f"{scheme}://" if own[0] else "") + (host if own[1] else "")
        return site.lower() + (path or ("" if host.endswith("*") else "/")) + (query if own[3] else "")

    def matches(self, url: str) -> bool:
        # api/orders may name a host and a path, or a path alone.
        may_be_path = re.match(r"[\w-]+(/|\?|$)", self.glob)
        as_path = may_be_path and replace(self, glob=f"*/{self.glob}").matches(url)
        return bool(as_path or self._pattern.fullmatch(self._parts_of(url)))

    @property
    def result(self) -> str:
        return "a network failure" if self.fails else f"HTTP {self.status}"

    def __str__(self) -> str:
        return f"{one_line(self.glob, 120)} gives {self.result}"


def _split(url: str) -> tuple[str, ...]:
    found = _URL.fullmatch(url)
    return found.groups("") if found else ()


class Mocks:
    """Of one profile. They outlast its browser, so that a restart sends no mocked request to its server."""

    def __init__(self) -> None:
        self.all: dict[str, Mock] = {}
        # A service worker passes an answer on under another id, but with its headers.
        self._mark = secrets.token_hex(8)
        self._answered: dict[str, Mock] = {}

    def add(self, mock: Mock) -> None:
        if mock.glob not in self.all and len(self.all) >= MAX_MOCKS:
            raise BadInput(f"A profile can have at most {MAX_MOCKS} mocks. Remove some with clear=true.")
        self.all.pop(mock.glob, None)
        self.all[mock.glob] = mock

    def match(self, url: str) -> Mock | None:
        """The newest that fits."""
        return next((each for each in reversed(self.all.values()) if each.matches(url)), None)

    def note_answered(self, network_id: str, mock: Mock) -> None:
        self._answered[network_id] = mock
        if len(self._answered) > KEPT_ANSWERS:
            del self._answered[next(iter(self._answered))]

    def forget_requests(self) -> None:
        """For a new browser: its request ids repeat the last one's, as its sandbox numbers processes anew."""
        self._answered.clear()

    def body_given(self, network_id: str) -> str | None:
        mock = self._answered.get(network_id)
        return mock.body if mock else None

    def has_answered(self, network_id: str, headers: dict[str, str]) -> bool:
        return network_id in self._answered or header(headers, MARK_HEADER) == self._mark

    def answer(self, mock: Mock, request: Json, *, is_inert: bool) -> Json:
        """The parameters of `Fetch.fulfillRequest`. Any page may read it: none of it is the server's."""
        asked = request["headers"]
        headers = {
            "content-type": mock.content_type,
            "cache-control": "no-cache",
            "x-content-type-options": "nosniff",
            "content-security-policy": _INERT if is_inert else "",
            "access-control-allow-origin": header(asked, "origin"),
            "access-control-allow-credentials": "true" if header(asked, "origin") else "",
            "access-control-allow-methods": header(asked, "access-control-request-method"),
            "access-control-allow-headers": header(asked, "access-control-request-headers"),
            # The permission must not outlast the mock.
            "access-control-max-age": "0" if is_preflight(request) else "",
            MARK_HEADER: self._mark,
        }
        return {
            "responseCode": 204 if is_preflight(request) else mock.status,
            "responsePhrase": "Mocked",
            "responseHeaders": [{"name": name, "value": value} for name, value in headers.items() if value],
            "body": base64.b64encode(
                b"" if is_preflight(request) else mock.body.encode(errors="replace")
            ).decode(),
        }


def is_preflight(request: Json) -> bool:
    return request["method"] == "OPTIONS" and bool(
        header(request["headers"], "access-control-request-method")
    )
