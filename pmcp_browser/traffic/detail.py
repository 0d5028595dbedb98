"""One request as lines of a reply. No I/O."""

import re

from harness.common.concealment import KNOWN_SECRETS
from harness.common.text import foreign, notice, one_line, quoted
from pmcp_browser.traffic.bodies import Missing
from pmcp_browser.traffic.masking import Mask
from pmcp_browser.traffic.request import Detail, Request

MAX_HEADER_CHARS = 2000
EXCERPT_CHARS = 300
_MARKUP = re.compile(r"<(style|script)\b.*?(</\1>|$)|<[^>]*(>|$)", re.DOTALL | re.IGNORECASE)


def phases(detail: Detail) -> dict[str, float]:
    """In milliseconds, named as in a HAR file. A phase that did not take place is left out."""
    total = {"total": 1000 * (detail.ended - detail.timestamp)} if detail.ended else {}
    if not (timing := detail.response.get("timing")):
        return total
    spans = {
        "connect": (timing["connectStart"], timing["connectEnd"]),
        "send": (timing["sendStart"], timing["sendEnd"]),
        "wait": (timing["sendEnd"], timing["receiveHeadersEnd"]),
        "receive": (timing["receiveHeadersEnd"], 1000 * ((detail.ended or 0) - timing["requestTime"])),
    }
    return {name: end - start for name, (start, end) in spans.items() if 0 <= start <= end} | total


def detail_lines(request: Request, posted: str | Missing, body: str | Missing, mask: Mask) -> list[str]:
    """Where the answer's body is no text, `body` says what became of it."""
    if not (detail := request.detail):
        return [notice("Its headers are no longer kept."), *_body("Response", body, mask)]
    timing = ", ".join(f"{name} {span:,.0f} ms" for name, span in phases(detail).items())
    lines = [notice(f"Timing: {timing}")] if timing else []
    lines += [notice("Request headers:"), *_headers(detail.sent_headers, mask)]
    if posted:
        lines += _body("Request", mask.sent(posted) if isinstance(posted, str) else posted, mask)
    if detail.received_headers:
        lines += [notice("Response headers:"), *_headers(detail.received_headers, mask)]
    return lines + _body("Response", body, mask)


def _headers(headers: dict[str, str], mask: Mask) -> list[str]:
    return [foreign(one_line(f"{name}: {value}", MAX_HEADER_CHARS)) for name, value in mask.headers(headers)]


def _body(whose: str, body: str | Missing, mask: Mask) -> list[str]:
    if isinstance(body, Missing):
        return [notice(f"{whose} body: {body.why}.")]
    if not body:
        return [notice(f"{whose} body: empty.")]
    return [notice(f"{whose} body, {len(body):,} characters:"), *foreign(mask.text(body)).split("\n")]


def excerpt(request: Request, body: str, mask: Mask) -> str:
    """The start of an answer, quoted. Of an error page, its words."""
    start = mask.text(KNOWN_SECRETS.hide(body)[: 100 * EXCERPT_CHARS])
    words = " ".join((_MARKUP.sub(" ", start) if request.mime_type == "text/html" else start).split())
    return quoted(words, EXCERPT_CHARS) if words else ""
