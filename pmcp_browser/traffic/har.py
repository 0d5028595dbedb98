"""Requests as a HAR 1.2 file, masked as in replies. No I/O."""

import base64
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from harness.common.urls import without_password
from harness.version import version as our_version
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.traffic.bodies import Missing, posted_body
from pmcp_browser.traffic.detail import phases
from pmcp_browser.traffic.masking import Mask
from pmcp_browser.traffic.request import Detail, Request, header

_UNKNOWN = -1


def har(exchanges: Iterable[tuple[Request, Detail, str | bytes | Missing]], mask: Mask) -> str:
    entries = [_entry(request, detail, body, mask) for request, detail, body in exchanges]
    log = {
        "version": "1.2",
        "creator": {"name": "pmcp-browser", "version": our_version()},
        "entries": entries,
    }
    return json.dumps({"log": log}, ensure_ascii=False, indent=1)


def _entry(request: Request, detail: Detail, body: str | bytes | Missing, mask: Mask) -> Json:
    timings = {"send": 0.0, "wait": 0.0, "receive": 0.0} | phases(detail)
    total = timings.pop("total", 0)
    # The format wants the phases to add up to the whole.
    timings["blocked"] = max(0, total - sum(timings.values()))
    version = detail.response.get("protocol", "")
    entry = {
        "startedDateTime": datetime.fromtimestamp(detail.wall_time, UTC).isoformat(timespec="milliseconds"),
        "time": sum(timings.values()),
        "request": {"httpVersion": version, **_request(request, detail, mask)},
        "response": {"httpVersion": version, **_response(request, detail, body, mask)},
        "cache": {},
        "timings": timings,
        "_resourceType": request.kind.lower(),
    }
    return entry | ({"_mocked": True, "comment": "Mocked by browser_mock"} if request.is_mocked else {})


def _request(request: Request, detail: Detail, mask: Mask) -> Json:
    url, posted = mask.url(without_password(request.url)), posted_body(request)
    part = {
        "method": request.method,
        "url": url,
        "queryString": _pairs(parse_qsl(url.partition("?")[2], keep_blank_values=True)),
        "bodySize": _UNKNOWN if isinstance(posted, Missing) else len(detail.posted or b""),
        **_head(detail.sent_headers, mask),
    }
    if posted and isinstance(posted, str):
        part["postData"] = {
            "mimeType": header(detail.sent_headers, "content-type"),
            "text": mask.sent(posted),
        }
    return part


def _response(request: Request, detail: Detail, body: str | bytes | Missing, mask: Mask) -> Json:
    if isinstance(body, Missing):
        content: Json = {"size": 0, "comment": f"No body: {body.why}"}
    elif isinstance(body, bytes):
        content = {"size": len(body), "encoding": "base64", "text": base64.b64encode(body).decode()}
    else:
        content = {"size": len(body.encode(errors="replace")), "text": mask.text(body)}
    return {
        "status": request.status or 0,
        "statusText": mask.text(detail.response.get("statusText", "")),
        "content": {"mimeType": request.mime_type, **content},
        "redirectURL": mask.url(header(detail.received_headers, "location")),
        "bodySize": _UNKNOWN,
        **_head(detail.received_headers, mask),
    } | ({"_error": request.error} if request.error else {})


def _head(headers: dict[str, str], mask: Mask) -> Json:
    return {"headers": _pairs(mask.headers(headers)), "cookies": [], "headersSize": _UNKNOWN}


def _pairs(pairs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]
