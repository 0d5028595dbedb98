"""An action's report of what it caused."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from itertools import accumulate

import anyio

from harness.calls.outcome import Outcome, Status
from harness.calls.render import MAX_CHANGE_CHARS
from harness.common.errors import HarnessError
from harness.common.text import notice, quoted
from pmcp_browser.actions.reporting import settle
from pmcp_browser.actions.reporting.effects import NOTHING, describe_looks, describe_side_effects
from pmcp_browser.actions.reporting.requests import CALLS, describe_failures, describe_successes
from pmcp_browser.browser.browser import Browser
from pmcp_browser.browser.page_access import require_allowed
from pmcp_browser.reading.arrival import first_look, needs_more
from pmcp_browser.reading.diff import describe_difference, describe_passing, lines_not_in
from pmcp_browser.reading.page import read, require_document
from pmcp_browser.reading.source_maps.stacks import first_uncaught
from pmcp_browser.tab.errors import DialogOpen, Stale, TabClosed
from pmcp_browser.tab.faults import explain_failed_load, may_be_guards_doing, status_text
from pmcp_browser.tab.loading import Load
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK, endpoint, shown
from pmcp_browser.tab.world import World

DOWNLOAD_SECONDS = 3
POPUP_SECONDS = 3
MIN_ROOM = 500
FIRST_LOOK_CHARS = 2 * MAX_CHANGE_CHARS
# Enough to get past a site's menus, and to the end of most forms.
SECOND_LOOK_CHARS = 20 * MAX_CHANGE_CHARS


class ActionReport:
    """`did` is to be called as soon as input has been sent: from then on, an interruption is its effect."""

    def __init__(self, browser: Browser, tab: Tab) -> None:
        self.summary = ""
        self.step_failed = False
        self.expect_change = False
        self.since = anyio.current_time()
        self._browser = browser
        self._tab = tab
        self._world: World | None = None
        self._before: list[str] | None = None
        self._glimpsed: list[str] = []
        self._document: Load | None = tab.loading.document
        self._load: Load | None = tab.loading.latest
        self._url, self._title = tab.url, tab.title
        self._memory = tab.memory
        self._tabs = set(browser.tabs)
        self._steps: list[tuple[str, bool]] = []
        self._events: list[str] = []
        self._page: list[str] = []
        self._new_tabs: tuple[str, ...] = ()
        self._is_settled = False
        tab.console.first_uncaught = None

    def did(self, summary: str, *, failed: bool = False) -> None:
        self.summary = summary
        self.step_failed |= failed

    def next_step(self) -> None:
        """Keep the summary as a line of its own, and begin another."""
        self._steps.append((self.summary, self.step_failed))
        self.summary, self.step_failed = "", False

    @contextmanager
    def revising(self, step: int) -> Iterator[None]:
        """Within the block, `did` words an earlier step anew."""
        current, (self.summary, self.step_failed) = (self.summary, self.step_failed), self._steps[step]
        try:
            yield
        finally:
            self._steps[step], (self.summary, self.step_failed) = (self.summary, self.step_failed), current

    @property
    def step(self) -> int:
        return len(self._steps)

    @property
    def failed(self) -> bool:
        return self.step_failed or any(failed for _, failed in self._steps)

    @property
    def has_acted(self) -> bool:
        return bool(self.summary or self._steps)

    def aim(self, world: World) -> None:
        """Input for this frame is about to be sent."""
        self._tab.require_confirmed_document()
        # What showed between two inputs of ours, such as a list that we opened, is no news.
        self._world, self._is_settled, self._glimpsed = world, False, []
        settle.arm_too(self._tab, world)

    async def settle(self) -> None:
        if not self._is_settled:
            glimpse = self._glimpse if self._before is not None else None
            await settle.settle(
                self._tab, self.since, also=self._world, expect_change=self.expect_change, glimpse=glimpse
            )
            self._is_settled = True

    def resume(self) -> None:
        """Carry on the report of an action that a dialog interrupted."""
        self._before = self._tab.memory.lines
        loading = self._tab.loading
        if loading.pending:
            self._load = self._document
        elif not loading.document.parsed:
            self._document, loading.document.committed = None, self.since

    def outcome(self) -> Outcome:
        downloads = self._browser.downloads.since(self.since)
        return Outcome(
            "\n".join(filter(None, (*(line for line, _ in self._steps), self.summary))),
            status=Status.FAILED if self.failed else Status.DONE,
            events=_first_events([*self._events, *self._tab.shared.events.take()]),
            changes=tuple(self._page),
            tabs=self._new_tabs,
            files=tuple(str(each.path) for each in downloads if each.path),
        )

    async def _look_first(self) -> None:
        tab = self._tab
        await require_document(tab)
        if tab.memory.lines is None or await settle.arm(tab):
            await read(tab)
            await settle.arm(tab)
        self._before = tab.memory.lines
        self._document, self._load, self._url = tab.loading.document, tab.loading.latest, tab.url
        self._title, self.since = tab.title, anyio.current_time()

    async def _glimpse(self) -> None:
        if self._before is not None and self._tab.loading.document is self._document:
            with suppress(Stale):
                self._glimpsed += lines_not_in((await read(self._tab)).lines, self._before + self._glimpsed)

    async def _conclude(self) -> None:
        tab, loading = self._tab, self._tab.loading
        await self.settle()
        if loading.pending:
            self._events.append(f"Still waiting for an answer from {shown(loading.pending.url)}.")
            return
        settle.disarm(tab, self._world)
        await self._tell_downloads()
        await self._tell_new_tabs()
        if tab.frames.main.failed:
            if loading.document is not self._document:
                self._fail(await explain_failed_load(tab, loading.document))
            return
        await self._tell_requests()
        if error := await first_uncaught(tab, self._browser.rules):
            self._events.append(f"The page's script threw an error: {tab.network.mask().text(error)}")
        if any(may_be_guards_doing(each) for each in tab.network.since(self.since)):
            await tab.shared.guard.flush()
        if loading.document is not self._document:
            await self._tell_new_page()
        else:
            await self._tell_same_page()

    def _fail(self, text: str) -> None:
        self.did(f"{self.summary} {text}".strip(), failed=True)

    def _room(self) -> int:
        return max(MIN_ROOM, MAX_CHANGE_CHARS - len(self.summary) - sum(map(len, self._events)))

    async def _tell_new_page(self) -> None:
        tab, document = self._tab, self._tab.loading.document
        await require_allowed(self._browser, tab)
        earlier = self._memory.first_lines if endpoint(self._url) == endpoint(tab.url) else ()
        reading = await read(tab, limit=FIRST_LOOK_CHARS)
        if needs_more(reading, earlier, self._room()):
            reading = await read(tab, limit=SECOND_LOOK_CHARS)
        request = tab.network.requests.get(document.id)
        status = (
            f" ({status_text(request.status)}{', mocked' * request.is_mocked})"
            if request and request.status
            else ""
        )
        if self.has_acted:
            self._events.insert(0, f"Navigated to {tab.heading()}{status}")
        else:
            self.summary = f"Loaded {tab.heading()}{status}"
        if not document.parsed:
            self._events.append("The page is still loading, so this may not be all of it.")
        self._page = first_look(reading, earlier, self._room())
        tab.shared.events.drop_messages_in(self._page)
        if not reading.lines and tab.url != BLANK:
            self._page.append(notice("Nothing is visible yet. Use browser_wait to wait for text."))

    async def _tell_same_page(self) -> None:
        tab = self._tab
        after = (await read(tab)).lines if self._before is not None else None
        if tab.url != self._url:
            self._events.insert(0, f"The address is now {shown(tab.url)}")
        if tab.loading.latest is not self._load and not self._browser.downloads.since(self.since):
            request = tab.network.requests.get(tab.loading.latest.id)
            if request and request.error:
                stayed = f"The tab stays on its page: {await explain_failed_load(tab, tab.loading.latest)}"
                if self.has_acted:
                    self._events.append(stayed)
                else:
                    self._fail(stayed)
        if self._before is None or after is None:
            return
        passing = describe_passing(lines_not_in(self._glimpsed, after))
        room = self._room() - sum(map(len, passing))
        self._page = describe_difference(self._before, after, room) + passing
        tab.shared.events.drop_messages_in([*lines_not_in(after, self._before), *self._glimpsed])
        if self.expect_change:
            self._events += await describe_side_effects(self._world)
        if not self._page and self.expect_change:
            await self._tell_other_effects()

    async def _tell_other_effects(self) -> None:
        """An agent that takes its click for a miss clicks again, and undoes its work."""
        tab, is_silent = self._tab, not self._events and self._tab.shared.events.is_empty
        if tab.title != self._title:
            self._events.append(f"The title is now {quoted(tab.title)}.")
        if is_silent:
            worlds = dict.fromkeys(filter(None, (self._world, tab.frames.main.current_world)))
            self._events += await describe_looks(tab, list(worlds))
        self._events += describe_successes(tab, tab.network.since(self.since))
        if tab.network.socket_sent_at >= self.since:
            self._events.append("The page sent a message over a WebSocket.")
        if is_silent and not self._events:
            self._events.append(NOTHING)

    async def _tell_requests(self) -> None:
        requests = self._tab.network.since(self.since)
        self._events += await describe_failures(self._tab, requests)
        calls = [each for each in requests if each.kind in CALLS]
        if waiting := [each for each in calls if not each.finished and each.status is None]:
            self._events.append(
                f"No answer yet from {shown(waiting[0].url, 120)}. To wait longer, use browser_wait."
            )

    async def _tell_downloads(self) -> None:
        tab, downloads = self._tab, self._browser.downloads
        signal = tab.shared.signal
        request = tab.network.requests.get(tab.loading.latest.id)
        # A navigation that turns into a download ends a moment before the download is announced.
        if tab.loading.latest not in (self._load, tab.loading.document) and request and request.status == 200:
            await signal.until(lambda: downloads.since(self.since), timeout=1)
        await signal.until(
            lambda: all(each.state != "running" for each in downloads.since(self.since)), DOWNLOAD_SECONDS
        )
        for download in downloads.since(self.since)[:5]:
            if download.state == "running":
                self._events.append(f"{download.describe()}. browser_downloads shows its progress.")
            if download.name.lower().endswith(".pdf") or (request and request.mime_type == "application/pdf"):
                tab.memory.pdf = download
                self._events.append("It is a PDF: browser_read gives its text.")
            if not self.has_acted:
                has_failed = download.state not in ("running", "finished")
                self.did("That address is a file, not a page. The tab stays where it was.", failed=has_failed)

    async def _tell_new_tabs(self) -> None:
        def new_tabs() -> list[Tab]:
            return [tab for tab in self._browser.tabs if tab not in self._tabs and tab.is_popup]

        if self._tab.loading.new_tab_asked_at >= self.since:
            await self._tab.shared.signal.until(new_tabs, timeout=1)
        opened = new_tabs()
        with anyio.move_on_after(POPUP_SECONDS):
            for tab in opened:
                await _first_page(tab)
        if opened:
            await self._browser.refresh_titles()
        self._new_tabs = tuple(tab.id for tab in opened if not tab.closed)
        for tab in opened[:5]:
            if not tab.closed:
                failure = (
                    f" {await explain_failed_load(tab, tab.loading.document)}"
                    if tab.frames.main.failed
                    else ""
                )
                self._events.append(
                    f"A new tab opened, to be used with tab={tab.id}: {tab.heading()}{failure}"
                )


def _first_events(events: list[str]) -> tuple[str, ...]:
    fitting = max(1, sum(size <= MAX_CHANGE_CHARS for size in accumulate(map(len, events))))
    if fitting >= len(events):
        return tuple(events)
    rest = f"{len(events) - fitting} more events were cut: browser_network and browser_tabs show more."
    return *events[:fitting], rest


async def _first_page(tab: Tab) -> None:
    loading = tab.loading
    await tab.signal.until(lambda: tab.closed or loading.latest.id, timeout=0.3)
    await tab.signal.until(
        lambda: tab.closed or tab.dialog or (not loading.pending and loading.document.parsed)
    )


@asynccontextmanager
async def watch(browser: Browser, tab: Tab, *, compare: bool = True) -> AsyncIterator[ActionReport]:
    """Watch what the block's action causes. With `compare`, that includes the lines that changed."""
    report = ActionReport(browser, tab)
    tab.memory.paged = None
    try:
        async with tab.monitored():
            if compare:
                await report._look_first()
            yield report
            await report._conclude()
    except DialogOpen as dialog:
        if not report.has_acted and tab.loading.latest is report._load:
            raise
        report._events.append(str(dialog))
    except TabClosed:
        if not report.has_acted:
            raise
    except HarnessError as error:
        if not report.has_acted:
            raise
        report._fail(str(error))
