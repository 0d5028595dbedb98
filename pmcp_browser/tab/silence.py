"""A page that does not answer. It is taken to be at work, and gets all the time that the call has."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio

from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.errors import Busy
from pmcp_browser.tab.loading import Loading

# What a call keeps of its time, to say why it gives up.
REPLY_SECONDS = 2.0
# How long a page is waited for where there is reason to think that waiting is of no use.
BRIEF_SECONDS = 3.0
# No shorter silence is called busy, however little time is left.
LEAST_SECONDS = 0.75
_REST_SECONDS = 0.4


class Silence:
    """`tab_with_dialog` gives the id of a tab that has a dialog open, which stops those in its process."""

    def __init__(self, session: Session, loading: Loading, tab_with_dialog: Callable[[], str | None]) -> None:
        self._session = session
        self._loading = loading
        self._tab_with_dialog = tab_with_dialog
        self._ping: asyncio.Future[Json] | None = None
        self._since = 0.0
        self._is_told = False
        self._long_reads = self._waiters = 0

    async def ends_within(self, seconds: float) -> bool:
        if not self._ping or self._ping.done():
            self._ping = self._session.send("Runtime.getIsolateId")
            self._since, self._is_told = anyio.current_time(), False
        return await _arrives(self._ping, seconds)

    @contextmanager
    def excused(self) -> Iterator[None]:
        self._long_reads += 1
        try:
            yield
        finally:
            self._long_reads -= 1

    @contextmanager
    def waited_out(self) -> Iterator[None]:
        """The agent has chosen to wait, so an earlier verdict is no reason to give up early."""
        self._waiters += 1
        try:
            yield
        finally:
            self._waiters -= 1

    async def interrupt(self, limit: float | None = None) -> None:
        """Raise if the page is silent at the time `limit`: by default, just before the call's deadline."""
        if limit is None:
            limit = anyio.current_effective_deadline() - REPLY_SECONDS
        while True:
            await anyio.sleep(_REST_SECONDS)
            if self._is_excused():
                continue
            document = self._loading.document
            patience = min(BRIEF_SECONDS, max(LEAST_SECONDS, limit - anyio.current_time()))
            if await self.ends_within(patience) or self._is_excused():
                continue
            if document is self._loading.document:
                await self._judge(is_out_of_time=anyio.current_time() >= limit)

    async def _judge(self, *, is_out_of_time: bool) -> None:
        if (other := self._tab_with_dialog()) and not await self._is_at_work():
            raise Busy(
                f"The page is not responding. The dialog in tab {other} may be blocking it: answer that "
                "with browser_dialog."
            )
        if is_out_of_time or (self._is_told and not self._waiters):
            self._is_told = True
            seconds = anyio.current_time() - self._since
            raise Busy(
                f"The page is still busy: it has not responded for {seconds:.0f} s. browser_wait gives it "
                "more time. If it never finishes, leave it with browser_navigate or browser_close_tab, "
                "which loses its work."
            )

    async def _is_at_work(self) -> bool:
        # This method interrupts a running script, but not one that waits for a dialog.
        return await _arrives(self._session.send("Performance.getMetrics"), 0.5)

    def _is_excused(self) -> bool:
        # Chromium holds back what we send to a tab until its navigation has an answer.
        return bool(self._loading.pending or self._long_reads)


async def _arrives(answer: asyncio.Future[Json], seconds: float) -> bool:
    await asyncio.wait([answer], timeout=seconds)
    return answer.done()
