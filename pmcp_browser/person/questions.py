"""What a tab asks of a person and its picture does not show: a dialog, a file, or a choice from a list."""

import math
import secrets
from dataclasses import dataclass, field

import anyio

from harness.calls.keys import Chord
from harness.common.errors import BadInput, HarnessError
from harness.common.text import printable, shorten
from harness.policy.secrets import origin_of
from harness.protocol.messages import MAX_PASTE_CHARS, Gesture, Option, Question
from pmcp_browser.actions.keyboard import send_keys
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.chromium.launch import Exchange
from pmcp_browser.elements.element import Element
from pmcp_browser.forms.upload import chooser_input, require_takes
from pmcp_browser.person.files import ChosenFiles
from pmcp_browser.tab.dialogs import Answer, Dialog
from pmcp_browser.tab.secrecy.concealing import keep_passwords
from pmcp_browser.tab.tab import CHOOSER_NOTICE, PICKER_NOTICE, Tab
from pmcp_browser.tab.world import World

MAX_MESSAGE_CHARS = 2000
CLOSE_SECONDS = 10
_AGAIN_SECONDS = 0.5
_LEAVING = "Changes that you made may not be saved."


def question_of(dialog: Dialog) -> Question:
    message = _LEAVING if dialog.kind == "leave-page" else shorten(dialog.message, MAX_MESSAGE_CHARS)
    return Question(str(dialog.id), dialog.kind, printable(message), dialog.default[:MAX_PASTE_CHARS])


async def answer_dialog(tab: Tab, dialog: Dialog, gesture: Gesture) -> None:
    tab.set_dialog(None)
    if gesture.kind == "dismiss":
        await dialog.answer(Answer(accept=False))
    elif dialog.kind == "sign-in":
        username, password = gesture.username, gesture.text
        if username is None:
            username, _, password = password.partition(":")
        keep_passwords(tab.shared.secrets, [password], origin_of(dialog.origin) or "")
        await dialog.answer(Answer(True, username=username, password=password))
    else:
        await dialog.answer(Answer(True, gesture.text))


@dataclass(frozen=True)
class Picker:
    """The open list of a `<select>`, or the picker of a date or a colour."""

    tab: Tab
    world: World
    field_id: int
    question: Question

    @classmethod
    def of(cls, tab: Tab, world: World, about: Json) -> "Picker":
        options = tuple(Option(**each) for each in about["options"])
        question = Question(secrets.token_hex(8), about["kind"], about["name"], about["value"], options)
        return cls(tab, world, about["id"], question)

    @property
    def is_open(self) -> bool:
        return self.world.alive

    async def close(self) -> None:
        """It would take the next keys, unseen. While it is still opening, it misses an Escape."""
        pressed_at = -math.inf
        with anyio.move_on_after(CLOSE_SECONDS):
            while await self.world.call("isPickerOpen", self.field_id):
                if anyio.current_time() < pressed_at + _AGAIN_SECONDS:  # one too many would reach the page
                    await anyio.sleep(0.02)
                    continue
                await send_keys(self.tab.session, [Chord((), "Escape")])
                pressed_at = anyio.current_time()

    async def answer(self, gesture: Gesture) -> None:
        await self.close()
        if gesture.kind == "dismiss":
            return
        if self.question.kind == "select":
            label = next((each.label for each in self.question.options if each.index == gesture.index), None)
            if not await self.world.call("pickOption", self.field_id, gesture.index, label):
                raise HarnessError(
                    "That option is not available, so nothing was chosen. Open the list again."
                )
        elif gesture.text != self.question.default:
            value = await self.world.call("normalValue", self.field_id, gesture.text)
            await self.world.call("setDirectly", self.field_id, value)


@dataclass
class Chooser:
    """A file chooser. Chromium has cancelled one that has no input behind it, which is only told."""

    tab: Tab
    event: Json
    exchange: Exchange
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def __post_init__(self) -> None:
        self.files = ChosenFiles(self.exchange)

    @property
    def question(self) -> Question:
        kind = "file" if "backendNodeId" in self.event else "folder"
        return Question(self.id, kind, "", multiple=self.event["mode"] == "selectMultiple")

    @property
    def is_open(self) -> bool:
        return self.tab.file_chooser is self.event

    async def answer(self, gesture: Gesture) -> None:
        if self.question.kind == "folder":
            self.forget()
            return
        try:
            field = await self._field()
            if gesture.kind == "dismiss":
                self.forget()
                await field.call("cancelChooser")
                return
            paths = await anyio.to_thread.run_sync(self.files.stage)
            require_takes(field, len(paths))
            handle = await field.world.handle(field.id)
        finally:
            self.forget()
        await field.world.session.send("DOM.setFileInputFiles", objectId=handle, files=list(map(str, paths)))

    def forget(self) -> None:
        self.files.discard()
        if self.is_open:
            self.tab.file_chooser = None
            for notice in (CHOOSER_NOTICE, PICKER_NOTICE):
                self.tab.shared.events.retract(notice)
            self.tab.signal.notify()

    async def _field(self) -> Element:
        """Only the input that asked: never another, as an agent's upload may take."""
        if not (field := await chooser_input(self.tab, self.event)):
            raise BadInput("The field that asked for a file has gone, so nothing was given.")
        return field
