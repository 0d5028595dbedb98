"""A tab's requests."""

import json
from functools import partial
from itertools import count

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.common.tasks import Signal
from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.world import PASSWORD_BINDING
from pmcp_browser.traffic.masking import Mask, Passwords
from pmcp_browser.traffic.mocks import Mocks
from pmcp_browser.traffic.recording import Details
from pmcp_browser.traffic.request import Request

KEPT_REQUESTS = 3000
MAX_URL_CHARS = 2000
# A request that stays open longer than this is taken for a long poll, and not waited for.
PATIENCE_SECONDS = 2.5
# The same for one that has had its answer, but whose body pauses: a stream.
STREAM_PATIENCE_SECONDS = 0.3
BUILDS_THE_PAGE = frozenset({"Document", "XHR", "Fetch", "Script", "Stylesheet"})


class Network:
    def __init__(self, signal: Signal, passwords: Passwords, mocks: Mocks) -> None:
        self.requests: dict[str, Request] = {}
        self.open: dict[str, Request] = {}
        self.dropped = 0
        self.socket_awaited_since: float | None = None
        self.socket_sent_at = self.mocked_at = 0.0
        self._signal = signal
        self._passwords = passwords
        self._mocks = mocks
        self._numbers = count(1)
        self._details = Details()

    def follow(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", partial(self._sent, session))
        session.on("Network.requestWillBeSentExtraInfo", self._details.really_sent)
        session.on("Network.responseReceived", self._answered)
        session.on("Network.responseReceivedExtraInfo", self._details.really_received)
        session.on("Network.dataReceived", self._heard)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        session.on("Network.webSocketCreated", partial(self._socket_created, session))
        session.on("Network.webSocketWillSendHandshakeRequest", self._socket_asked)
        session.on("Network.webSocketHandshakeResponseReceived", self._answered)
        session.on("Network.webSocketFrameError", self._ended)
        session.on("Network.webSocketClosed", self._ended)
        session.on("Network.webSocketFrameSent", lambda _: self._await_socket(anyio.current_time()))
        session.on("Network.webSocketFrameReceived", lambda _: self._await_socket(None))
        session.on("Runtime.bindingCalled", self._password_typed)

    def mask(self) -> Mask:
        details = [each.detail for each in self.requests.values() if each.detail]
        return Mask(
            self._passwords, [head for each in details for head in (each.sent_headers, each.received_headers)]
        )

    def since(self, time: float) -> list[Request]:
        return [each for each in self.requests.values() if each.started >= time]

    def under_way(self, since: float, kinds: frozenset[str] = BUILDS_THE_PAGE) -> list[Request]:
        return [each for each in self.open.values() if each.started >= since and each.kind in kinds]

    def is_busy(self, since: float, kinds: frozenset[str] = BUILDS_THE_PAGE) -> bool:
        """Whether an answer to something sent after `since` is still worth waiting for."""
        now = anyio.current_time()
        asked = self.socket_awaited_since
        return bool(asked and asked >= since and now - asked < STREAM_PATIENCE_SECONDS) or any(
            now - each.started < PATIENCE_SECONDS and now - (each.heard or now) < STREAM_PATIENCE_SECONDS
            for each in self.under_way(since, kinds)
        )

    def _await_socket(self, since: float | None) -> None:
        self.socket_awaited_since = since
        self.socket_sent_at = since or self.socket_sent_at

    def _password_typed(self, event: Json) -> None:
        if event["name"] == PASSWORD_BINDING:
            self._passwords.note(*json.loads(event["payload"]))

    def _add(self, session: Session, key: str, method: str, url: str, kind: str) -> Request:
        if len(url) > MAX_URL_CHARS:
            url = KNOWN_SECRETS.hide(url)  # before the cut
        self.requests[key] = self.open[key] = request = Request(
            next(self._numbers), key, session, method[:20], url[:MAX_URL_CHARS], kind, anyio.current_time()
        )
        if len(self.requests) > KEPT_REQUESTS:
            oldest = next(iter(self.requests))
            del self.requests[oldest]
            self.open.pop(oldest, None)
            self.dropped += 1
        return request

    def _sent(self, session: Session, event: Json) -> None:
        key, sent = event["requestId"], event["request"]
        if "redirectResponse" in event and (hop := self.requests.pop(key, None)):
            hop.status, hop.finished, hop.is_redirect = event["redirectResponse"]["status"], True, True
            self._details.answer(hop, event["redirectResponse"], on_the_wire=event["redirectHasExtraInfo"])
            self._details.end(hop, event["timestamp"])
            self.requests[f"{key}@{event['timestamp']}"] = hop
        if not sent["url"].startswith(("data:", "blob:")):
            self._details.begin(
                self._add(session, key, sent["method"], sent["url"], event.get("type", "Other")), event
            )
            # A worker's script has no loader. The end of a shared worker's is told to that worker alone.
            if event.get("type") == "Script" and not event["loaderId"]:
                self._heard(event)

    def _socket_created(self, session: Session, event: Json) -> None:
        self._add(session, event["requestId"], "GET", event["url"], "WebSocket")

    def _socket_asked(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            self._details.begin(request, event)

    def _answered(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            response = event["response"]
            request.status = response["status"]
            request.from_store = any(map(response.get, ("fromDiskCache", "fromServiceWorker")))
            request.mime_type = response.get("mimeType", "")
            request.heard = anyio.current_time()
            self._mark_if_mocked(request, response["headers"])
            self._details.answer(request, response, on_the_wire=event.get("hasExtraInfo", False))

    def _mark_if_mocked(self, request: Request, headers: dict[str, str]) -> None:
        if not request.is_mocked and self._mocks.has_answered(request.key, headers):
            request.is_mocked, self.mocked_at = True, anyio.current_time()
            request.mocked_body = self._mocks.body_given(request.key)

    def _heard(self, event: Json) -> None:
        if request := self.open.get(event["requestId"]):
            request.heard = anyio.current_time()

    def _ended(self, event: Json) -> None:
        if request := self.open.pop(event["requestId"], None):
            request.finished = True
            self._mark_if_mocked(request, {})
            self._details.end(request, event["timestamp"])
            # A body that the page leaves unread ends as cancelled, and is no failure.
            if not (event.get("canceled") and request.status and request.kind != "Document"):
                request.error = event.get("errorText") or event.get("errorMessage")
            if cors := event.get("corsErrorStatus"):
                request.error = f"blocked by CORS: {cors['corsError']}"
            elif blocked := event.get("blockedReason"):
                request.error = f"{request.error} {blocked}".strip()
            self._signal.notify()
