"""The bodies of requests and answers. Chromium keeps those of answers, within limits that we set."""

import base64
import io
import re
from dataclasses import dataclass

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.common.sizes import MIB
from pmcp_browser.chromium.cdp import CdpError, Session
from pmcp_browser.traffic.request import Request

MAX_BODY_BYTES = 10 * MIB
KEPT_BODY_BYTES = 24 * MIB
MAX_POSTED_BYTES = 1 * MIB
FETCH_SECONDS = 5
_TEXT_TYPE = re.compile(r"text/|[/+](json|xml|javascript|x-ndjson|yaml|graphql|x-www-form-urlencoded)\b")


@dataclass(frozen=True)
class Missing:
    """Why there is no body to show, as a clause."""

    why: str


def follow_requests(session: Session) -> None:
    """Durable bodies lie in the network process, where they outlast their page.

    The page's own process keeps a few small ones too, as what a service worker makes never gets there.
    """
    limits = {"maxTotalBufferSize": KEPT_BODY_BYTES, "maxResourceBufferSize": MAX_BODY_BYTES}
    session.send(
        "Network.enable",
        maxTotalBufferSize=MIB,
        maxResourceBufferSize=MIB // 4,
        maxPostDataSize=MAX_POSTED_BYTES,
    )
    session.send("Network.configureDurableMessages", **limits)


async def response_body(request: Request, seconds: float = FETCH_SECONDS) -> str | bytes | Missing:
    """Text where Chromium or the content type says that it is text."""
    if request.status is None:
        return Missing("the page received no answer" if request.finished else "no answer has come yet")
    if request.kind == "WebSocket":
        return Missing("the messages of a WebSocket are not kept")
    if request.is_redirect or request.method == "HEAD" or request.status in (204, 205):
        return ""
    if request.mocked_body is not None:
        return request.mocked_body
    with anyio.move_on_after(seconds):
        try:
            found = await request.session.send("Network.getResponseBody", requestId=request.key)
        except CdpError:
            return Missing(
                f"it is not kept. A tab keeps the latest {KEPT_BODY_BYTES // MIB} MiB of complete bodies, "
                f"at most {MAX_BODY_BYTES // MIB} MiB each"
            )
        if not found["base64Encoded"]:
            return str(found["body"])
        data = base64.b64decode(found["body"])
        if _TEXT_TYPE.search(request.mime_type):
            return data.decode(errors="replace")
        return Missing("it holds a secret") if KNOWN_SECRETS.finds_in_file(io.BytesIO(data)) else data
    # Chromium starts a network process anew, but goes on asking the dead one for bodies, in every tab.
    return Missing(
        "the browser did not respond in time. Try again. If that fails too, its network process may have "
        "died: call browser_close, then repeat the request"
    )


def posted_body(request: Request) -> str | Missing:
    """As text, since a form with a file in it is mostly text too."""
    detail = request.detail
    if not detail or not detail.has_post:
        return ""
    if detail.posted is None:
        return Missing(f"it is a stream, or is over {MAX_POSTED_BYTES // MIB} MiB")
    return detail.posted.decode(errors="replace")
