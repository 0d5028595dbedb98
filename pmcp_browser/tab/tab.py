"""One tab: its state as the protocol's events tell it, and the watch over a call that uses it."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio

from harness.calls.intent import Control
from harness.calls.notices import UnseenChange
from harness.common.errors import HarnessError
from harness.common.tasks import Signal, task_group
from harness.common.text import one_line, quoted
from pmcp_browser.chromium.cdp import CdpError, Json, Session
from pmcp_browser.egress.guard import Guard
from pmcp_browser.tab.console import Console
from pmcp_browser.tab.departure import Departure
from pmcp_browser.tab.dialogs import Answer, Dialog
from pmcp_browser.tab.downloads import Download
from pmcp_browser.tab.emulation import Emulation, Emulator, Part
from pmcp_browser.tab.errors import Crashed, DialogOpen, NotAsConfirmed, TabClosed, Trapped
from pmcp_browser.tab.event_queue import EventQueue
from pmcp_browser.tab.frames import Frames
from pmcp_browser.tab.injected.scripts import page_hooks
from pmcp_browser.tab.injected.stand_ins import appear_online, install_stand_ins
from pmcp_browser.tab.injected.webgl import watch_for_webgl
from pmcp_browser.tab.loading import Load, Loading
from pmcp_browser.tab.network import Network
from pmcp_browser.tab.refs import Refs
from pmcp_browser.tab.secrecy.concealing import TakeOver, conceal_in
from pmcp_browser.tab.secrecy.curtain import Curtain
from pmcp_browser.tab.secrecy.secrets import Secrets
from pmcp_browser.tab.silence import BRIEF_SECONDS, Silence
from pmcp_browser.tab.urls import BLANK, shown
from pmcp_browser.tab.world import EXPOSURE_BINDING, MESSAGE_BINDING, PASSWORD_BINDING
from pmcp_browser.traffic.bodies import follow_requests
from pmcp_browser.traffic.masking import Passwords
from pmcp_browser.traffic.mocks import Mocks

CHOOSER_NOTICE = "The page asks for a file. To give it one, call browser_upload with no target."
PICKER_NOTICE = (
    "The page asked for a place to save a file, or for a folder. These tools cannot answer that, so it was "
    "cancelled, and nothing was saved. Look for a download or a file input instead."
)
_WAY_OUT = "Leave it with browser_navigate, or close it with browser_close_tab."


@dataclass(frozen=True)
class SharedState:
    """What the tabs of one browser share. `signal` tells of any change to any of them."""

    events: EventQueue
    guard: Guard
    signal: Signal
    ref_numbers: Iterator[int]
    attached: bool
    passwords: Passwords
    secrets: Secrets
    take_over: TakeOver
    mocks: Mocks
    emulator: Emulator
    lacks_webgl: bool
    tabs: dict[str, "Tab"] = field(default_factory=dict)


@dataclass(frozen=True)
class Paged:
    """A long reply in its pages. `call` is the tool and the arguments that gave it."""

    call: str
    heading: str
    pages: list[str]
    is_of_page: bool = True


@dataclass
class Memory:
    """What was last read from the page, for the next page of it and for telling what has changed."""

    lines: list[str] | None = None
    first_lines: list[str] = field(default_factory=list)
    paged: Paged | None = None
    pdf: Download | None = None


@dataclass(frozen=True)
class Confirmed:
    """What a person has allowed the running call to act on. `controls` are by the target that named each."""

    document: Load
    controls: Mapping[Any, Control | None]


class Tab:
    """`unseen` is set once it was restored or taken over, `confirmed` during a call that had a yes."""

    def __init__(self, tab_id: str, target: Json, session: Session, shared: SharedState) -> None:
        self.id = tab_id
        self.target_id: str = target["targetId"]
        self.opener_id: str | None = target.get("openerId")
        self.title: str = target["title"]
        self.session = session
        self.shared = shared
        self.signal = Signal()
        self.lock = anyio.Lock(fast_acquire=True)
        self.frames = Frames(
            self.target_id, session, target["url"] or BLANK, partial(conceal_in, shared.secrets)
        )
        self.network = Network(self.signal, shared.passwords, shared.mocks)
        self.loading = Loading(self.target_id, session, self.signal)
        self.silence = Silence(session, self.loading, self._tab_with_dialog)
        self.departure = Departure(self.frames, self.loading, self.signal)
        self.console = Console(shared.secrets.guards)
        self.curtain = Curtain()
        self.refs = Refs(shared.ref_numbers)
        self.memory = Memory()
        self.dialog: Dialog | None = None
        self.file_chooser: Json | None = None
        self.unseen: UnseenChange | None = None
        self.confirmed: Confirmed | None = None
        # During a call that is recorded or replayed: given each of its targets, with the element found.
        self.on_aim: Callable[[Any, Any], Awaitable[None]] | None = None
        self._parts: dict[Session, Part] = {}
        self.crashed = self.closed = self.is_popup = self.is_filmed = False
        session.on("Page.javascriptDialogOpening", self._dialog_opened)
        session.on("Page.javascriptDialogClosed", self._dialog_closed)
        session.on("Inspector.targetCrashed", lambda _: self._set_crashed(True))
        session.on("Inspector.targetReloadedAfterCrash", lambda _: self._set_crashed(False))
        session.on("Page.frameNavigated", self._navigated)
        for event in ("Page.navigatedWithinDocument", "Page.domContentEventFired"):  # a new address or title
            session.on(event, lambda _: shared.signal.notify())
        self._follow(session)

    @property
    def url(self) -> str:
        return self.frames.main.url

    def heading(self) -> str:
        title = one_line(self.title, 120)
        is_address = not title or self.url.endswith((self.title, f"{self.title}/"))
        return shown(self.url) if is_address else f"{title} | {shown(self.url)}"

    def require_confirmed_document(self) -> None:
        if self.confirmed and (self.loading.pending or self.loading.document is not self.confirmed.document):
            raise NotAsConfirmed(
                "The tab is leaving the page that a person was shown, so nothing was done there."
            )

    def resize(self, size: tuple[int, int]) -> asyncio.Future[Json]:
        metrics = {"width": size[0], "height": size[1], "screenWidth": size[0], "screenHeight": size[1]}
        device = self.shared.emulator.device
        return self.session.send(
            "Emulation.setDeviceMetricsOverride",
            **metrics,
            deviceScaleFactor=device.pixel_ratio if device else 1,
            mobile=bool(device),
        )

    def emulate(self, before: Emulation) -> list[asyncio.Future[Json]]:
        """Bring the tab, its frames and its workers up to date. Gives the answers of the tab itself."""
        self.memory.lines = self.memory.paged = None
        sent = {each: self.shared.emulator.apply(each, part, before) for each, part in self._parts.items()}
        return sent[self.session]

    def restore_touch(self) -> None:
        """A screenshot that goes beyond the viewport makes Chromium forget it."""
        for session in self.documents() if self.shared.emulator.device else ():
            self.shared.emulator.set_touch(session)

    def restore_mouse(self) -> asyncio.Future[Json]:
        """When touch ends, Chromium forgets the mouse that its flags gave. Such a picture brings it back."""
        speck = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
        return self.session.send("Page.captureScreenshot", clip=speck, captureBeyondViewport=True)

    def reclaim_processes(self) -> None:
        """For when a session has ended, and may have taken its process's overrides with it."""
        for session in () if self.shared.attached else self.documents():
            self.shared.emulator.claim_process(session)
            self.shared.emulator.restate_network(session)

    def documents(self) -> list[Session]:
        return [session for session, part in self._parts.items() if part != "worker"]

    def set_dialog(self, dialog: Dialog | None) -> None:
        self.dialog = dialog
        self.signal.notify()

    def mark_closed(self) -> None:
        self.closed = True
        self.signal.notify()

    async def started(self) -> None:
        """Wait for a new tab's process, since a navigation that overtakes our set-up goes unseen."""
        answer = self.session.send("Runtime.getIsolateId")
        answer.add_done_callback(lambda _: self.signal.notify())
        await self.signal.until(lambda: answer.done() or self.crashed)

    async def answers(self, seconds: float) -> bool:
        return await self.silence.ends_within(seconds)

    def long_read(self) -> AbstractContextManager[None]:
        """While our own script keeps the page's process busy, the page is not to blame."""
        return self.silence.excused()

    @asynccontextmanager
    async def monitored(self) -> AsyncIterator[None]:
        """Interrupts the block as soon as the tab cannot go on, in place of waiting out the deadline."""
        self._require_usable()
        async with task_group() as tasks:
            tasks.start_soon(self._interrupt_on_event)
            tasks.start_soon(self.silence.interrupt)
            try:
                yield
            except Exception:
                self._require_usable()  # the better explanation, where there is one
                raise

    def _require_usable(self) -> None:
        if self.closed:
            raise TabClosed(f"Tab {self.id} has closed. browser_tabs lists the others.")
        if self.crashed:
            raise Crashed(f"The page in tab {self.id} has crashed, perhaps for lack of memory. {_WAY_OUT}")
        if self.dialog:
            raise DialogOpen(self.dialog.describe())

    async def _interrupt_on_event(self) -> None:
        while True:
            self._require_usable()
            if not self.departure.is_trapped:
                await self.signal.next()
            # A page in another process takes its place all the same, and so ends the dialog.
            elif not await self.signal.until(lambda: not self.departure.is_trapped, BRIEF_SECONDS):
                self._require_usable()
                raise Trapped(
                    f"The page opened a dialog as it was leaving for {shown(self.loading.latest.url)}, and "
                    f"Chromium is stuck between the two. {_WAY_OUT}"
                )

    def _tab_with_dialog(self) -> str | None:
        return next((tab.id for tab in self.shared.tabs.values() if tab.dialog), None)

    def _follow(self, session: Session) -> None:
        """Listen to the tab, or to one of its frames in another process."""
        for part in (self.frames, self.network, self.console):
            part.follow(session)
        session.on("Target.attachedToTarget", self._part_attached)
        session.on("Page.fileChooserOpened", self._chooser_opened)
        session.on("Runtime.bindingCalled", self._message_shown)
        session.on("Runtime.bindingCalled", self._secret_exposed)
        session.on("Runtime.bindingCalled", partial(self._password_typed, session))

        def learn_frames(tree: asyncio.Future[Json]) -> None:
            if not tree.cancelled() and not tree.exception():
                self.frames.learn(tree.result()["frameTree"], session)

        send = session.send
        send("Page.enable")
        send("Page.getFrameTree").add_done_callback(learn_frames)
        if self.shared.lacks_webgl:
            watch_for_webgl(session, self.shared.events)
        send("Page.addScriptToEvaluateOnNewDocument", source=page_hooks(), runImmediately=True)
        send("Page.setInterceptFileChooserDialog", enabled=True)
        self.curtain.follow(session)
        follow_requests(session)
        send("Runtime.enable")
        send("Runtime.setCustomObjectFormatterEnabled", enabled=True)  # for console.js; only after that
        install_stand_ins(session, self.shared.events)
        if not self.shared.attached:
            appear_online(session)
        send("Log.enable")
        send("Emulation.setFocusEmulationEnabled", enabled=True)
        self._emulate_in(session, "tab" if session is self.session else "frame")
        _attach_to_parts(session)

    def _emulate_in(self, session: Session, part: Part) -> None:
        self._parts[session] = part
        session.on("Target.detachedFromTarget", self._part_detached)
        self.shared.emulator.apply(session, part)

    def _part_detached(self, event: Json) -> None:
        gone = next((each for each in self._parts if each.id == event["sessionId"]), None)
        if gone and self._parts.pop(gone) == "frame":
            for tab in self.shared.tabs.values():
                tab.reclaim_processes()

    def _part_attached(self, event: Json) -> None:
        session, target = self.session.connection.session(event["sessionId"]), event["targetInfo"]
        if target["type"] == "iframe":
            self.frames.place(target["targetId"], target.get("parentFrameId"), session)
            self._follow(session)
        else:
            self._follow_worker(session)
        session.send("Runtime.runIfWaitingForDebugger")

    def _follow_worker(self, session: Session) -> None:
        self.network.follow(session)
        session.on("Target.attachedToTarget", self._part_attached)
        follow_requests(session)
        self._emulate_in(session, "worker")
        _attach_to_parts(session)

    def _navigated(self, event: Json) -> None:
        if event["frame"]["id"] == self.target_id:
            self.memory, self.file_chooser, self.title = Memory(), None, ""
            self.shared.signal.notify()

    def _set_crashed(self, crashed: bool) -> None:
        self.crashed = crashed
        self.frames.main.end_document()
        self.signal.notify()

    def _chooser_opened(self, event: Json) -> None:
        self.file_chooser = event
        # Without an input behind it, Chromium has cancelled it already.
        self.shared.events.tell(CHOOSER_NOTICE if "backendNodeId" in event else PICKER_NOTICE)
        self.signal.notify()

    def _message_shown(self, event: Json) -> None:
        if event["name"] == MESSAGE_BINDING:
            self.shared.events.tell_message(event["payload"], self.id if len(self.shared.tabs) > 1 else None)

    def _secret_exposed(self, event: Json) -> None:
        self.curtain.exposures += event["name"] == EXPOSURE_BINDING

    def _password_typed(self, session: Session, event: Json) -> None:
        if event["name"] == PASSWORD_BINDING and self.shared.take_over.is_on:
            for world in self.frames.worlds():
                if (world.session, world.context) == (session, event["executionContextId"]):
                    self.shared.take_over.note(
                        self.frames.by_id[world.frame_id], *json.loads(event["payload"])
                    )

    def _dialog_opened(self, event: Json) -> None:
        kind = "leave-page" if event["type"] == "beforeunload" else event["type"]
        default, document = event.get("defaultPrompt", ""), self.loading.document
        what = "An alert" if kind == "alert" else f"A {kind} dialog"
        where = f" in tab {self.id}" if len(self.shared.tabs) > 1 else ""
        message = quoted(event["message"], 600)
        dismissed = f"{what}{where} was dismissed: {message}"

        def note_refusal(sent: asyncio.Future[Json]) -> None:
            # Once the next page is ready, Chromium passes our commands to that one, which has no dialog.
            is_refused = not sent.cancelled() and sent.exception()
            if is_refused and self.loading.pending and not self.departure.is_closing:
                self.departure.note_trapped(document)
                self.shared.events.retract(dismissed)
                self.shared.events.tell(f"{what}{where} opened while the tab was leaving its page: {message}")

        def send(given: Answer) -> asyncio.Future[Json]:
            text = default if given.text is None else given.text
            sent = self.session.send("Page.handleJavaScriptDialog", accept=given.accept, promptText=text)
            sent.add_done_callback(note_refusal)
            return sent

        async def answer(given: Answer) -> None:
            try:
                await send(given)
            except CdpError:
                raise HarnessError(
                    "The tab was already leaving the page, which did not get that answer. "
                    "Look with browser_snapshot."
                ) from None

        is_for_nobody = kind == "alert" and not self.shared.take_over.has_person
        self.departure.note_opened(event.get("frameId", ""))
        if self.departure.is_closing:
            send(Answer(accept=kind == "leave-page"))
        elif is_for_nobody or (kind != "leave-page" and self.departure.is_under_way):
            send(Answer(accept=kind == "alert"))
            self.shared.events.tell(dismissed)
        else:
            self.set_dialog(Dialog(kind, event["message"], answer, default))

    def _dialog_closed(self, _event: Json) -> None:
        if self.dialog and not self.departure.is_closing:
            kind, message = self.dialog.kind, quoted(self.dialog.message, 600)
            self.shared.events.tell(f"The {kind} dialog {message} closed before browser_dialog answered it.")
        self.departure.note_closed()
        self.set_dialog(None)


def _attach_to_parts(session: Session) -> None:
    """Each new frame then waits for us. So do workers and worklets, even those that the filter leaves out."""
    shared = [{"type": kind, "exclude": True} for kind in ("service_worker", "shared_worker", "page", "tab")]
    session.send(
        "Target.setAutoAttach",
        autoAttach=True,
        waitForDebuggerOnStart=True,
        flatten=True,
        filter=[*shared, {}],
    )
