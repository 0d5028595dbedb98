"""What the daemon and its console do with the browsers: follow their tabs, show them, and pass input on."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

import anyio

from harness.calls.keys import parse_chord
from harness.calls.notices import UnseenChange
from harness.common.errors import HarnessError
from harness.common.tasks import together
from harness.policy.secrets import origin_of
from harness.protocol.messages import (
    Frame,
    Gesture,
    MarkUnseen,
    NextFrame,
    PersonsInput,
    ProfileTabs,
    ServerState,
    Wake,
)
from pmcp_browser.actions.keyboard import chords_for, modifier_bits, send_keys
from pmcp_browser.actions.pointer import mouse
from pmcp_browser.browser.browser import Browser
from pmcp_browser.session.saved_tabs import describe_tabs
from pmcp_browser.session.session import BrowserSession
from pmcp_browser.tab.concealing import keep_passwords
from pmcp_browser.tab.dialogs import Answer
from pmcp_browser.tab.screencast import screencast, viewport_of
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK, addresses_to_try

INPUT_SECONDS = 3
_LOOK_SECONDS = 1
_MOUSE_EVENTS = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}
_BUTTON_BITS = {None: 0, "left": 1, "right": 2, "middle": 4}


class Remote:
    def __init__(self, session: BrowserSession) -> None:
        self._session = session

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
        with screencast(tab) as cast:
            await tab.signal.until(lambda: cast.picture, timeout=1)  # behind a dialog, none may come
            while self._find(request.profile, request.tab)[1] is tab:
                if cast.picture or tab.dialog:
                    frame = Frame.of(cast.picture, tab.dialog.subject if tab.dialog else None)
                    if frame.digest != request.known:
                        return frame
                await tab.signal.next()
        raise HarnessError("The tab is starting afresh.")

    async def take_input(self, request: PersonsInput) -> None:
        (_, tab), gesture = self._find(request.profile, request.tab), request.gesture
        async with self._session.browser(request.profile):  # which also follows the approval
            self._session.take_over.is_on = True
            if gesture.kind in ("key", "text", "accept"):
                self._end_videos(was_filmed=False)
            if gesture.kind in ("accept", "dismiss"):
                await _answer(tab, gesture)
            elif gesture.kind == "navigate":
                tab.session.send("Page.navigate", url=addresses_to_try(gesture.text)[0])
            elif tab.dialog:
                if gesture.kind not in ("move", "up"):
                    raise HarnessError("The page waits for an answer to its dialog.")
            else:
                if gesture.kind in ("key", "text"):
                    await _watch_passwords(tab)
                await _until_taken(tab, _go_back(tab) if gesture.kind == "back" else _dispatch(tab, gesture))

    def _end_videos(self, *, was_filmed: bool) -> None:
        for video in filter(None, (each.video for each in self._session.recordings.values())):
            video.end_for_person(was_filmed=was_filmed)

    def _tabs(self) -> list[Tab]:
        return [tab for browser in self._session.running().values() for tab in browser.tabs]

    def _find(self, profile: str, wanted: str) -> tuple[Browser, Tab]:
        """Unlike an agent's way to a tab, this launches nothing and changes nobody's current tab."""
        browser = self._session.running().get(profile)
        found = next((tab for tab in browser.tabs if tab.id == wanted), None) if browser else None
        if not browser or not found or found.crashed:
            raise HarnessError("The page has crashed." if found else "This tab has closed.")
        return browser, found


async def _has_unsent_input(tab: Tab) -> bool:
    # Our script sees only the documents that an agent has read, so a person's input may have passed it by.
    if tab.dialog or (tab.unseen and tab.unseen.by_person and not tab.unseen.seen_by):
        return True
    with anyio.move_on_after(_LOOK_SECONDS), suppress(HarnessError):
        return any(await together(world.call("hasUnsentInput") for world in tab.frames.worlds()))
    return False


async def _watch_passwords(tab: Tab) -> None:
    """Our script tells of what is typed into password fields, in the documents that have it."""
    with anyio.move_on_after(_LOOK_SECONDS):
        for frame in list(tab.frames.by_id.values()):
            if not (frame.current_world or frame.failed or tab.loading.pending):
                with suppress(HarnessError):
                    await frame.world()


async def _answer(tab: Tab, gesture: Gesture) -> None:
    if dialog := tab.dialog:
        tab.set_dialog(None)
        username, _, password = gesture.text.partition(":")
        if dialog.kind == "sign-in":
            keep_passwords(tab.shared.secrets, [password], origin_of(dialog.origin) or "")
        await dialog.answer(Answer(gesture.kind == "accept", gesture.text, username, password))


async def _go_back(tab: Tab) -> None:
    history = await tab.session.send("Page.getNavigationHistory")
    if earlier := history["entries"][: history["currentIndex"]]:
        await tab.session.send("Page.navigateToHistoryEntry", entryId=earlier[-1]["id"])


def _dispatch(tab: Tab, gesture: Gesture) -> Awaitable[object]:
    if gesture.kind == "key":
        return send_keys(tab.session, [parse_chord("+".join((*gesture.modifiers, gesture.key)))])
    if gesture.kind == "text":
        if len(gesture.text) == 1:
            return send_keys(tab.session, chords_for(gesture.text))
        return tab.session.send("Input.insertText", text=gesture.text)
    width, height = viewport_of(tab)
    point, held = (gesture.x * width, gesture.y * height), modifier_bits(gesture.modifiers)
    if gesture.kind == "wheel":
        return mouse(tab, "mouseWheel", point, deltaX=gesture.dx, deltaY=gesture.dy, modifiers=held)
    return mouse(
        tab,
        _MOUSE_EVENTS[gesture.kind],
        point,
        button=gesture.button or "none",
        buttons=0 if gesture.kind == "up" else _BUTTON_BITS[gesture.button],
        clickCount=0 if gesture.kind == "move" else gesture.count,
        modifiers=held,
    )


async def _until_taken(tab: Tab, sending: Awaitable[object]) -> None:
    """An event that opens a dialog is not acknowledged before the dialog has closed."""
    sent = asyncio.ensure_future(sending)
    # Nobody may be waiting by then, and a failure that is never looked at would be logged.
    sent.add_done_callback(lambda _: sent.cancelled() or sent.exception())
    sent.add_done_callback(lambda _: tab.signal.notify())
    if not await tab.signal.until(lambda: sent.done() or tab.dialog or tab.closed, INPUT_SECONDS):
        raise HarnessError("The page is not responding.")
    if sent.done() and not tab.closed:
        sent.result()
