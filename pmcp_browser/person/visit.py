"""A person's time with the browsers, from take-over to hand-back."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import anyio

from harness.calls.keys import Chord
from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from harness.common.tasks import task_group, together
from harness.common.text import quoted
from harness.protocol.messages import Copied, Gesture, Question
from pmcp_browser.actions.keyboard import chords_for, modifier_bits, send_keys
from pmcp_browser.actions.navigation import steer, steer_back
from pmcp_browser.actions.pointer import mouse
from pmcp_browser.browser.browser import Browser
from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.elements.target import focused
from pmcp_browser.person.questions import Chooser, Picker, answer_dialog, question_of
from pmcp_browser.session.session import DEFAULT_PROFILE, BrowserSession
from pmcp_browser.tab.dialogs import Answer
from pmcp_browser.tab.errors import Interrupted
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.screencast import viewport_of
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import addresses_to_try
from pmcp_browser.tab.world import PERSON_BINDING

TIDYING_SECONDS = 1
_MOUSE_EVENTS = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}
_BUTTON_BITS = {None: 0, "left": 1, "right": 2, "middle": 4}
_DELIBERATE = ("down", "key", "text", "paste")
_DIALOG_WAITS = "The page is waiting for an answer to its dialog."


class Visit:
    """`copied` is what the person copied last. `troubles` say why a tab's last load was given up."""

    def __init__(self, session: BrowserSession) -> None:
        self.copied: Copied | None = None
        self.troubles: dict[str, str] = {}
        self._session = session
        self._copied_in: object = None
        self._pickers: dict[Tab, Picker] = {}
        self._choosers: dict[Tab, Chooser] = {}
        self._listeners: dict[Session, Callable[[Json], None]] = {}
        self._loads: dict[str, anyio.CancelScope] = {}
        self._found = {(profile, tab.id): tab.url for profile, tab in self._tabs()}
        session.take_over.is_on = session.take_over.has_person = True
        for _, tab in self._tabs():
            for world in tab.frames.worlds():
                world.start("endGuard")  # that of a stopped click would swallow the person's
            tab.signal.notify()

    def question(self, browser: Browser, tab: Tab) -> Question | None:
        if tab.dialog:
            return question_of(tab.dialog)
        asker = self._asker(browser, tab)
        return asker.question if asker else None

    async def perform(self, browser: Browser, tab: Tab, gesture: Gesture, clipboard: str) -> None:
        if gesture.kind in ("navigate", "back"):
            self._leave(browser, tab, gesture)
        elif gesture.kind in ("accept", "dismiss", "file"):
            await self._answer(browser, tab, gesture)
        elif tab.dialog:
            if gesture.kind not in ("move", "up", "wheel"):
                raise HarnessError(_DIALOG_WAITS)
        else:
            if gesture.kind in _DELIBERATE:
                await self._prepare(tab)
            await _until_taken(tab, partial(self._dispatch, tab, gesture, clipboard))

    async def end(self) -> list[str]:
        """Leave the tabs as an agent expects them, and say what has become of them."""
        self._session.take_over.has_person = False
        for session, listener in self._listeners.items():
            session.off("Runtime.bindingCalled", listener)
        for chooser in self._choosers.values():
            chooser.files.discard()
        with anyio.move_on_after(TIDYING_SECONDS):
            await together(self._tidy(tab) for _, tab in self._tabs())
        self._session.end_take_over()  # from here on, the person's passwords are masked
        return [KNOWN_SECRETS.hide(self._session.conceal(each)) for each in self._changes()]

    def _tabs(self) -> list[tuple[str, Tab]]:
        return [(name, tab) for name, browser in self._session.running().items() for tab in browser.tabs]

    def _changes(self) -> list[str]:
        changes = []
        for profile, tab in self._tabs():
            where = f"tab={tab.id}" + (f" profile={profile}" if profile != DEFAULT_PROFILE else "")
            if (profile, tab.id) not in self._found:
                changes.append(f"A new tab opened meanwhile, to be used with {where}: {tab.heading()}")
            elif self._found[profile, tab.id] != tab.url:
                changes.append(f"Tab {tab.id} now shows {tab.heading()}")
        return changes

    async def _tidy(self, tab: Tab) -> None:
        with suppress(HarnessError):
            if (dialog := tab.dialog) and dialog.kind == "alert":
                tab.set_dialog(None)
                tab.shared.events.tell(f"An alert was dismissed: {quoted(dialog.message, 600)}")
                await dialog.answer(Answer(accept=True))
            if picker := self._pickers.pop(tab, None):
                await picker.close()
        tab.signal.notify()

    def _asker(self, browser: Browser, tab: Tab) -> Picker | Chooser | None:
        if tab.file_chooser and not (tab in self._choosers and self._choosers[tab].is_open):
            self._choosers[tab] = Chooser(tab, tab.file_chooser, browser.exchange)
        askers = (self._choosers.get(tab), self._pickers.get(tab))
        return next((each for each in askers if each and each.is_open), None)

    async def _answer(self, browser: Browser, tab: Tab, gesture: Gesture) -> None:
        asked, asker = self.question(browser, tab), self._asker(browser, tab)
        if gesture.dialog and not (asked and asked.id == gesture.dialog):
            raise HarnessError("That question has gone, so the page did not get your answer.")
        if gesture.kind == "file":
            if not isinstance(asker, Chooser):
                raise HarnessError("The page is not asking for a file.")
            await anyio.to_thread.run_sync(asker.files.add, gesture)
        elif tab.dialog:
            await answer_dialog(tab, tab.dialog, gesture)
        elif asker:
            self._pickers.pop(tab, None)
            tab.signal.notify()
            await _until_taken(tab, partial(asker.answer, gesture))

    def _leave(self, browser: Browser, tab: Tab, gesture: Gesture) -> None:
        """In the background, as the person may think better of a slow address."""
        addresses = addresses_to_try(gesture.text) if gesture.kind == "navigate" else None

        async def load(scope: anyio.CancelScope) -> None:
            try:
                with scope, suppress(Interrupted):  # the view shows the dialog, or the crash
                    async with browser.liveness.monitored(), tab.lock:
                        now = browser.successor(tab)
                        await (steer(browser, now, addresses) if addresses else steer_back(browser, now))
            except HarnessError as error:
                self.troubles[tab.id] = str(error)
                browser.successor(tab).signal.notify()

        if earlier := self._loads.get(tab.id):
            earlier.cancel()
        self.troubles.pop(tab.id, None)
        self._loads[tab.id] = anyio.CancelScope()
        self._session.tasks.start_soon(load, self._loads[tab.id])

    async def _prepare(self, tab: Tab) -> None:
        """Our script tells of passwords, copies and lists, in the documents that have it."""
        # The person has turned back to the page, where a list that is still open takes this input.
        self._pickers.pop(tab, None)
        self.troubles.pop(tab.id, None)
        if chooser := self._choosers.pop(tab, None):
            chooser.forget()
        tab.signal.notify()

        async def enter(frame: Frame) -> None:
            if frame.session not in self._listeners:
                self._listeners[frame.session] = partial(self._heard, tab, frame.session)
                frame.session.on("Runtime.bindingCalled", self._listeners[frame.session])
            with suppress(HarnessError):
                if not (frame.current_world or frame.failed) and await tab.frames.answers(frame):
                    await frame.world()

        # Chromium holds our scripts back until a load has its answer.
        await _until_taken(
            tab, lambda: together(map(enter, list(tab.frames.by_id.values()))), lambda: tab.loading.pending
        )
        if tab.dialog:
            raise HarnessError(_DIALOG_WAITS)

    def _heard(self, tab: Tab, session: Session, event: Json) -> None:
        if event["name"] != PERSON_BINDING:
            return
        told = json.loads(event["payload"])
        if "copied" in told:
            self.copied, self._copied_in = Copied.of(told["copied"]), tab.shared
            self._session.signal.notify()
            return
        for world in tab.frames.worlds():
            if (world.session, world.context) == (session, event["executionContextId"]):
                known = self._pickers.get(tab)
                if not (known and (known.world, known.field_id) == (world, told["picker"]["id"])):
                    self._pickers[tab] = Picker.of(tab, world, told["picker"])
                    tab.signal.notify()

    async def _dispatch(self, tab: Tab, gesture: Gesture, clipboard: str) -> None:
        if gesture.kind == "key":
            await send_keys(tab.session, [gesture.chord()])
            if gesture.modifiers:
                await _hear_out(tab)
        elif gesture.kind == "paste":
            await self._paste(tab, gesture, clipboard)
        elif gesture.kind == "text" and len(gesture.text) == 1:
            await send_keys(tab.session, chords_for(gesture.text))
        elif gesture.kind == "text":
            await tab.session.send("Input.insertText", text=gesture.text)
        else:
            await _point(tab, gesture)

    async def _paste(self, tab: Tab, gesture: Gesture, text: str) -> None:
        if self.copied and self.copied.text == text and self._copied_in is tab.shared:
            # The browser's own clipboard has it, with its formats and pictures.
            await send_keys(tab.session, [gesture.chord() if gesture.key else Chord(("ctrl",), "v")])
        elif text:
            for world in tab.frames.worlds():  # the focus may be in a frame, or a closed shadow root
                if frame := tab.frames.by_id.get(world.frame_id):
                    await world.discover([child.id for child in tab.frames.children(frame)])
            if await (await focused(tab)).world.call("offerPaste", text):
                await tab.session.send("Input.insertText", text=text)


async def _hear_out(tab: Tab) -> None:
    """A key is acknowledged by another way than that by which a page tells of its copy."""
    for frame in {each.session: each for each in tab.frames.by_id.values()}.values():
        await tab.frames.answers(frame)
    await _until_taken(tab, partial(tab.answers, TIDYING_SECONDS), lambda: tab.loading.pending)


def _point(tab: Tab, gesture: Gesture) -> Awaitable[object]:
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


async def _until_taken(
    tab: Tab, send: Callable[[], Awaitable[object]], or_until: Callable[[], object] = lambda: False
) -> None:
    """An event that opens a dialog, or closes its tab, is not acknowledged."""

    async def stop_waiting() -> None:
        await tab.signal.until(lambda: tab.dialog or tab.closed or tab.crashed or or_until())
        tasks.cancel_scope.cancel()

    async with task_group() as tasks:
        tasks.start_soon(stop_waiting)
        try:
            await send()
        except HarnessError:
            if not tab.closed:
                raise
