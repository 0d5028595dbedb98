"""What the daemon and its console do with the browsers: follow their tabs, show them, and pass input on."""

from contextlib import suppress

import anyio

from harness.calls.notices import UnseenChange
from harness.common.errors import HarnessError
from harness.common.tasks import together
from harness.protocol.messages import (
    Frame,
    MarkUnseen,
    NextFrame,
    PersonsInput,
    ProfileTabs,
    Question,
    ServerState,
    Wake,
)
from pmcp_browser.browser.browser import Browser
from pmcp_browser.person.picture import frame_after
from pmcp_browser.person.questions import question_of
from pmcp_browser.person.visit import Visit
from pmcp_browser.session.saved_tabs import describe_tabs
from pmcp_browser.session.session import BrowserSession
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK

_LOOK_SECONDS = 1
_CRASHED = "The page has crashed. After taking over, you can load it again with the address bar."


class Remote:
    def __init__(self, session: BrowserSession) -> None:
        self._session = session
        self._visit: Visit | None = None

    def state(self) -> ServerState:
        session, browsers = self._session, self._session.running()
        profiles = [
            ProfileTabs(name, tuple(describe_tabs(each)), awake=True) for name, each in browsers.items()
        ]
        if saved := session.saved:
            asleep = sorted(saved.asleep - browsers.keys())
            profiles += (ProfileTabs(name, tuple(saved.tabs[name]), awake=False) for name in asleep)
        return ServerState(
            running=bool(browsers),
            browser_slots=session.slots.held,
            busy=any(browser.downloads.running for browser in browsers.values()),
            on_desktop=bool(session.slots.held and not session.settings.config.browser.headless),
            dispensable=not (browsers or session.has_lost_a_browser()),
            profiles=tuple(profiles),
            copied=self._visit.copied if self._visit else None,
        )

    async def wait_for_change(self, known: ServerState) -> None:
        def has_changed() -> bool:
            for browser in self._session.running().values():
                browser.refresh_titles()
            return self.state() != known

        await self._session.signal.until(has_changed)

    async def wake(self, request: Wake) -> None:
        async with self._session.browser(request.profile, launch=True):
            pass

    def mark_unseen(self, request: MarkUnseen) -> None:
        self._session.take_over.is_on |= request.by_person
        if request.by_person and not self._session.settings.config.browser.headless:
            self._end_videos(was_filmed=True)  # we hear nothing of keys on the desktop
        for tab in self._tabs():
            tab.memory.paged = None
            if tab.url != BLANK or tab.loading.pending:
                tab.unseen = UnseenChange(request.cause, request.by_person)

    async def has_unsaved_work(self) -> bool:
        return any(await together(map(_has_unsent_input, self._tabs())))

    async def next_frame(self, request: NextFrame) -> Frame:
        browser, tab = self._find(request.profile, request.tab)
        browser.refresh_titles()

        def question() -> Question | None:
            if self._visit:
                return self._visit.question(browser, tab)
            return question_of(tab.dialog) if tab.dialog else None

        def trouble() -> str:
            return self._visit.troubles.get(tab.id, "") if self._visit else ""

        if frame := await frame_after(request.known, tab, question, trouble):
            return frame
        if tab.closed:  # another may have taken its id
            return await self.next_frame(request)
        raise HarnessError(_CRASHED)

    async def begin_take_over(self) -> None:
        self._admit_person()

    async def take_input(self, request: PersonsInput) -> None:
        browser, tab = self._find(request.profile, request.tab)
        if tab.crashed and request.gesture.kind not in ("navigate", "back"):
            if request.gesture.kind == "move":
                return
            raise HarnessError(_CRASHED)
        async with self._session.browser(request.profile):  # which also follows the approval
            if request.gesture.kind in ("key", "text", "paste", "accept"):
                self._end_videos(was_filmed=False)
            await self._admit_person().perform(browser, tab, request.gesture, request.clipboard)

    async def end_take_over(self) -> list[str]:
        visit, self._visit = self._visit, None
        return await visit.end() if visit else []

    def _admit_person(self) -> Visit:
        self._visit = self._visit or Visit(self._session)
        return self._visit

    def _end_videos(self, *, was_filmed: bool) -> None:
        for video in filter(None, (each.video for each in self._session.recordings.values())):
            video.end_for_person(was_filmed=was_filmed)

    def _tabs(self) -> list[Tab]:
        return [tab for browser in self._session.running().values() for tab in browser.tabs]

    def _find(self, profile: str, wanted: str) -> tuple[Browser, Tab]:
        """Unlike an agent's way to a tab, this launches nothing and changes nobody's current tab."""
        browser = self._session.running().get(profile)
        found = next((tab for tab in browser.tabs if tab.id == wanted), None) if browser else None
        if not browser or not found:
            raise HarnessError("This tab has closed.")
        return browser, found


async def _has_unsent_input(tab: Tab) -> bool:
    # Our script sees only the documents that an agent has read, so a person's input may have passed it by.
    if tab.dialog or (tab.unseen and tab.unseen.by_person and not tab.unseen.seen_by):
        return True
    with anyio.move_on_after(_LOOK_SECONDS), suppress(HarnessError):
        return any(await together(world.call("hasUnsentInput") for world in tab.frames.worlds()))
    return False
