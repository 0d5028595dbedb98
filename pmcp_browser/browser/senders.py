"""Which page made a request, where its headers do not say.

Chromium names only a frame. But a request can outlive its page (`keepalive`, `pagehide`), and a blank pop-up
asks in the name of its opener's frame. By then that frame may show an approved host. And a new page's first
requests come from the browser's process, so they can overtake the page's own word that it has arrived.
"""

from collections.abc import Callable

import anyio

from pmcp_browser.chromium.cdp import Json
from pmcp_browser.policy.origins import PageRequest, named_sender
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import SharedState, Tab
from pmcp_browser.traffic.request import Request

# A page tells of its requests between its tasks, which may be long.
REPORT_SECONDS = 10
_UNKNOWN = "null"


class Senders:
    """Each `event` is a `Fetch.requestPaused`."""

    def __init__(self, shared: SharedState) -> None:
        self._shared = shared

    def find_frame(self, frame_id: str) -> tuple[Tab | None, Frame | None]:
        for tab in self._shared.tabs.values():
            if frame := tab.frames.by_id.get(frame_id):
                return tab, frame
        return None, None

    def describe(self, event: Json) -> PageRequest:
        request, is_document = event["request"], event["resourceType"] == "Document"
        tab, frame = self.find_frame(event.get("frameId", ""))
        loads_tab = bool(is_document and frame and not frame.parent)
        documents: list[Frame] = []
        if tab and frame:
            # A frame's document is asked for by the document around it, but a form may be the frame's own.
            around = frame.parent if is_document and request["method"] == "GET" else None
            documents += (around or frame).lineage()
            documents += filter(None, [self.find_frame(tab.opener_id or "")[1]])
        urls = [each.url for each in documents]
        if tab and tab.opener_id and tab.url.startswith("about:") and not self._opener_of_blank(tab):
            urls.append(_UNKNOWN)
        site = frame.site if frame and self._shared.secrets.origins else ""
        return PageRequest(request["url"], request["method"], request["headers"], loads_tab, urls, site)

    def earlier_origins(self, event: Json) -> set[str]:
        """Of the pages that its frame showed before, any of which may be the true sender."""
        tab, frame = self.find_frame(event.get("frameId", ""))
        if not (tab and frame) or event["resourceType"] == "Document":
            return set()
        # A pop-up begins as a blank page of its opener's.
        return frame.earlier_origins | {_UNKNOWN} if tab.opener_id else frame.earlier_origins

    def may_be_from_next_page(self, event: Json, request: PageRequest) -> bool:
        """Whether its sender could be a page that its frame shows already, and that we have not heard of."""
        if request.follows_link or named_sender(request):
            return False
        tab, frame = self.find_frame(event.get("frameId", ""))
        is_document = bool(event["resourceType"] == "Document")
        if not (tab and frame):
            return is_document  # any other may be a shared worker's, of which we never hear
        # A blank page comes without a request, and has the origin of whoever sent the tab there.
        load = None if frame.parent else tab.loading.pending
        coming = {*frame.arriving, *([load.id] if load and load.url.startswith("about:") else [])}
        if is_document:
            return bool(coming - {event.get("networkId")})
        # A page tells of its arrival before it tells of any request.
        return bool(coming) and not self._find_report(event)

    async def hears_of_sender(self, event: Json) -> bool:
        """Wait until `describe` has caught up with it. False if that takes too long."""
        return await _comes_true(lambda: not self.may_be_from_next_page(event, self.describe(event)))

    async def is_from_current_page(self, event: Json) -> bool:
        """Whether its frame's present page, or a blank pop-up of that page, has told of this request."""
        if "networkId" in event:
            await _comes_true(lambda: self._find_report(event))
        own_tab, frame = self.find_frame(event.get("frameId", ""))
        if not (frame and (report := self._find_report(event))):
            return False
        tab, told = report
        return (tab is own_tab or self._opener_of_blank(tab) is frame) and told.started >= frame.shown_at

    def _find_report(self, event: Json) -> tuple[Tab, Request] | None:
        for tab in self._shared.tabs.values():
            if told := tab.network.requests.get(event.get("networkId", "")):
                return tab, told
        return None

    def _opener_of_blank(self, tab: Tab) -> Frame | None:
        """For a tab that has never shown a page, if its opener still shows the one that opened it."""
        main, (_, opener) = tab.frames.main, self.find_frame(tab.opener_id or "")
        is_blank = main.url.startswith("about:") and not main.earlier_origins
        return opener if is_blank and opener and opener.shown_at <= main.created_at else None


async def _comes_true(condition: Callable[[], object]) -> bool:
    with anyio.move_on_after(REPORT_SECONDS):
        while not condition():
            await anyio.sleep(0.01)
        return True
    return False
