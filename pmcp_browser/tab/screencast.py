"""A tab's pictures as it draws them, for as long as somebody watches."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import anyio

from harness.common.errors import HarnessError
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.tab.tab import Tab

FIRST_PICTURE_SECONDS = 3
_OPTIONS = {"format": "jpeg", "quality": 80, "maxWidth": 1920, "maxHeight": 1920}
# A session has one screencast, which all who watch its tab share.
_casts: dict[Tab, "Screencast"] = {}
_viewports = WeakKeyDictionary[Tab, tuple[float, float]]()


class Screencast:
    """The tab's signal tells of each new `picture`."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._watchers = 0
        self.picture: bytes | None = None

    def start_again(self) -> None:
        """Chromium refuses a start between two pages, and may accept one and draw nothing."""
        is_late = anyio.current_time() > self._started_at + FIRST_PICTURE_SECONDS
        if self._answer.done() and (self._answer.exception() or is_late):
            self._tab.session.send("Page.stopScreencast")
            self._start()

    def _start(self) -> None:
        self._started_at = anyio.current_time()
        self._answer = self._tab.session.send("Page.startScreencast", **_OPTIONS)

    def _drawn(self, frame: Json) -> None:
        self._tab.session.send("Page.screencastFrameAck", sessionId=frame["sessionId"])
        self.picture = base64.b64decode(frame["data"])
        about = frame["metadata"]
        scale = about["pageScaleFactor"] or 1  # a phone shrinks a wide page
        _viewports[self._tab] = about["deviceWidth"] / scale, about["deviceHeight"] / scale
        self._tab.signal.notify()


@contextmanager
def screencast(tab: Tab) -> Iterator[Screencast]:
    cast = _casts.setdefault(tab, Screencast(tab))
    if not cast._watchers:
        tab.session.on("Page.screencastFrame", cast._drawn)
        cast._start()
    cast._watchers += 1
    try:
        yield cast
    finally:
        cast._watchers -= 1
        if not cast._watchers:
            del _casts[tab]
            tab.session.off("Page.screencastFrame", cast._drawn)
            tab.session.send("Page.stopScreencast")


def viewport_of(tab: Tab) -> tuple[float, float]:
    """What the latest picture showed, in CSS pixels."""
    if tab not in _viewports:
        raise HarnessError("There is no picture of this tab yet to point at.")
    return _viewports[tab]
