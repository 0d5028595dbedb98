"""Why a request failed, in words."""

from http import HTTPStatus
from urllib.parse import urlsplit

from harness.common.text import one_line
from pmcp_browser.egress.failure import Failure
from pmcp_browser.tab.loading import Load
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import endpoint, shown
from pmcp_browser.traffic.request import Request

STRAGGLER_SECONDS = 5
_TRUST = (
    "If a company's own authority signed it, a person can add that to browser.ca_certificates in "
    "control.toml."
)
_CAUSES = {
    "ERR_CERT_AUTHORITY_INVALID": f"its certificate is not from a trusted authority. {_TRUST}",
    "ERR_CERT_COMMON_NAME_INVALID": "its certificate is for another name. Check the host name.",
    "ERR_CERT_DATE_INVALID": (
        "its certificate has expired, or is not valid yet. Only its owner can fix that."
    ),
    "ERR_CERT": "its certificate is not valid. Only its owner can fix that.",
    "ERR_SSL": "no secure connection could be made. If the site speaks plain http, use http://.",
    "ERR_NAME_NOT_RESOLVED": "its name could not be resolved (dns). Check its spelling.",
    "ERR_TOO_MANY_REDIRECTS": "it redirects in a loop.",
    "ERR_EMPTY_RESPONSE": "the server closed the connection without an answer.",
    "ERR_CONNECTION": "the connection broke off. Try again.",
    "ERR_UNSAFE_PORT": "Chromium never opens that port, even where it is approved. Use another port.",
    "ERR_UNSAFE_REDIRECT": (
        "it redirects to something other than an http or https page, which is refused (scheme)."
    ),
    "ERR_UNKNOWN_URL_SCHEME": (
        "it leads to something other than an http or https page, which is refused (scheme)."
    ),
    "ERR_BLOCKED_BY": "it is refused by policy (scheme), or by its own site's headers.",
    "ERR_CACHE_MISS": "it was the result of a form, which would have to be sent again.",
    "ERR_INVALID_URL": "that is not a valid URL.",
    "ERR_ABORTED": "the load was stopped, or the answer was not a page.",
}


def status_text(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


async def guard_failure(tab: Tab, request: Request) -> Failure | None:
    """The guard's reason for a failed request. SOCKS has no room for one, so it comes by another way."""
    guard, events = tab.shared.guard, tab.shared.events
    if "UNSAFE_PORT" in (request.error or ""):
        return await guard.check(*endpoint(request.url))
    await guard.flush()
    # The browser may have connected ahead of the request, and our own events may arrive after the guard's.
    return events.failure_for(request.url, request.started - 1) if may_be_guards_doing(request) else None


def is_guards_doing(request: Request) -> bool:
    return any(sign in (request.error or "") for sign in ("SOCKS", "BLOCKED_BY_CLIENT", "tunnel via proxy"))


def is_browsers_own(request: Request) -> bool:
    """Full Chromium asks every site for this icon, unless the page names one."""
    return request.kind == "Other" and urlsplit(request.url).path == "/favicon.ico"


async def why_it_failed(tab: Tab, request: Request) -> str | None:
    if (request.status or 0) >= 400:
        return status_text(request.status or 0)
    # A request that the page called off, or that became a download, has not failed.
    if not request.error or request.error == "net::ERR_ABORTED":
        return None
    failure = await guard_failure(tab, request)
    return failure.explain() if failure else f"failed ({one_line(request.error)})"


async def wait_for_answers(tab: Tab) -> list[Request]:
    """Before a page is judged. Gives the requests that still have none."""

    def unanswered() -> list[Request]:
        return [each for each in tab.network.open.values() if not each.status and not is_browsers_own(each)]

    await tab.signal.until(lambda: not unanswered(), STRAGGLER_SECONDS)
    return unanswered()


def may_be_guards_doing(request: Request) -> bool:
    """Behind a company's proxy, the guard may accept a connection, and then have to close it."""
    closed = ("ERR_EMPTY_RESPONSE", "ERR_CONNECTION_CLOSED", "ERR_CONNECTION_RESET")
    return is_guards_doing(request) or any(sign in (request.error or "") for sign in closed)


async def explain_failed_load(tab: Tab, load: Load, *, tells_agent: bool = True) -> str:
    request = tab.network.requests.get(load.id)
    if not request:
        return f"{shown(load.url)} could not be loaded."
    if request.is_mocked and not request.status:
        return f"{shown(request.url)} could not be loaded, as browser_mock failed it."
    # To ask the guard about such a port is logged as a refusal, and watching must leave no trace.
    may_ask = tells_agent or "UNSAFE_PORT" not in (request.error or "")
    if may_ask and (failure := await guard_failure(tab, request)):
        if tells_agent:
            tab.shared.events.mark_told(failure)
        redirected = endpoint(request.url) != endpoint(load.url)
        return (f"{shown(load.url)} redirects. " if redirected else "") + failure.explain()
    error = (request.error or "").removeprefix("net::")
    if request.status and (request.status >= 400 or request.status in (204, 205)):
        answer = status_text(request.status) + " (mocked)" * request.is_mocked
        return f"{shown(request.url)} answered {answer}, with no page to show."
    if error == "ERR_INTERNET_DISCONNECTED" and not tab.shared.attached:
        return (
            f"{shown(request.url)} could not be loaded, as browser_emulate had set the network to offline. "
            "Set network=online to undo that."
        )
    cause = next((text for code, text in _CAUSES.items() if error.startswith(code)), "the network failed.")
    return f"{shown(request.url)} could not be loaded ({one_line(error)}): {cause}"
