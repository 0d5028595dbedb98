"""The next frame of a tab's live view: a picture, or why there is none."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.protocol.messages import Frame, Question
from pmcp_browser.tab.faults import explain_failed_load
from pmcp_browser.tab.loading import Load
from pmcp_browser.tab.screencast import FIRST_PICTURE_SECONDS, screencast
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import shown

RETRY_SECONDS = 0.5
# The guard's reasons are not kept for long.
_failures = WeakKeyDictionary[Load, str]()


async def frame_after(
    known: str, tab: Tab, question: Callable[[], Question | None], trouble: Callable[[], str]
) -> Frame | None:
    """None once the tab has closed or crashed."""
    since = anyio.current_time()
    with screencast(tab) as cast:
        while not (tab.closed or tab.crashed):
            if not await tab.signal.until(lambda: cast.picture, RETRY_SECONDS):
                cast.start_again()
            failure, asked = await _failure(tab), question()
            is_late = not (cast.picture or asked) and anyio.current_time() > since + FIRST_PICTURE_SECONDS
            if cast.picture or asked or failure or is_late:
                frame = Frame.of(cast.picture, asked, failure, _why_late(tab) if is_late else trouble())
                if frame.digest != known:
                    return frame
            if cast.picture:
                await tab.signal.next()
    return None


async def _failure(tab: Tab) -> str:
    document = tab.loading.document
    if not tab.frames.main.failed:
        return ""
    if document not in _failures:
        words = await explain_failed_load(tab, document, tells_agent=False)
        _failures[document] = KNOWN_SECRETS.hide(tab.shared.passwords.hide_in_urls(words))
    return _failures[document]


def _why_late(tab: Tab) -> str:
    if load := tab.loading.pending:
        return f"Waiting for {tab.shared.passwords.hide_in_urls(shown(load.url, 100))} to answer."
    return "The page is not drawing anything and may be busy. The picture will appear when it draws."
