"""The messages. Each names the type of its answer, and needs nothing but a stream of lines to travel on."""

import hashlib
import secrets
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import Field

from harness.calls.intent import Call, Intent
from harness.calls.keys import Chord, Modifiers, parse_chord
from harness.calls.outcome import Decision, Image, Outcome
from harness.calls.path import Complaint
from harness.calls.redaction import Aim, CallRecord
from harness.calls.supervisor import Refusals
from harness.calls.tool import ToolListing
from harness.common.models import Model
from harness.protocol.tabs_file import SavedTab

# A running daemon may start the servers of a newer installation. It ignores their new fields and
# notifications, so this is raised with any other change here.
VERSION = 2
MAX_PASTE_CHARS = 10_000
MAX_COPY_CHARS = 100_000
MAX_PIECE_CHARS = 1024 * 1024
# How long a person's input waits for a page that is busy.
INPUT_SECONDS = 120


class Message[Answer]:
    pass


class Gesture(Model):
    """What a person does in the live view. docs/console.md says which fields each kind has."""

    kind: Literal[
        "move", "down", "up", "wheel", "key", "text", "paste", "navigate", "back", "accept", "dismiss", "file"
    ]
    x: float = Field(default=0, ge=0, le=1)
    y: float = Field(default=0, ge=0, le=1)
    button: Literal["left", "middle", "right"] | None = None
    count: int = Field(default=1, ge=1, le=3)
    dx: float = Field(default=0, ge=-10_000, le=10_000)
    dy: float = Field(default=0, ge=-10_000, le=10_000)
    key: str = Field(default="", max_length=40)
    modifiers: Modifiers = Field(default_factory=list)
    text: str = Field(default="", max_length=MAX_PASTE_CHARS)
    after: str | None = Field(default=None, max_length=40)
    dialog: str | None = Field(default=None, max_length=40)
    username: str | None = Field(default=None, max_length=MAX_PASTE_CHARS)
    index: int = Field(default=0, ge=0)
    offset: int = Field(default=0, ge=0)
    data: str = Field(default="", max_length=MAX_PIECE_CHARS)

    def chord(self) -> Chord:
        return parse_chord("+".join((*self.modifiers, "Space" if self.key == " " else self.key)))


@dataclass(frozen=True)
class Option:
    """`index` is its place in its `<select>`."""

    index: int
    label: str
    group: str
    disabled: bool


@dataclass(frozen=True)
class Question:
    """What a tab asks of a person, and its picture does not show. docs/console.md lists the kinds."""

    id: str
    kind: str
    message: str
    default: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False


@dataclass(frozen=True)
class Frame:
    """One picture of the live view. `digest` differs whenever the rest does.

    `failure` says why the tab has no page, and `notice` why the picture may be missing or old.
    """

    digest: str
    picture: Image | None
    dialog: Question | None
    failure: str
    notice: str

    @classmethod
    def of(
        cls, jpeg: bytes | None, dialog: Question | None = None, failure: str = "", notice: str = ""
    ) -> Self:
        digest = hashlib.blake2s(repr((dialog, failure, notice)).encode() + (jpeg or b"")).hexdigest()
        return cls(digest, Image(jpeg, "image/jpeg") if jpeg else None, dialog, failure, notice)


@dataclass(frozen=True)
class Copied:
    """What a person has copied. `text` is empty if it is no text or too long, and None if refused."""

    id: str
    text: str | None = field(repr=False)

    @classmethod
    def of(cls, text: str | None) -> Self:
        return cls(secrets.token_hex(8), "" if len(text or "") > MAX_COPY_CHARS else text)


# From the daemon.


@dataclass(frozen=True)
class Hello(Message[None]):
    """The first message. Most fields are those of `Supervisor`. A gateway `keeps_secrets` from its pods."""

    version: int
    can_ask: bool
    keeps_tabs: bool
    stopped_because: str
    replaces_one_in_use: bool
    keeps_secrets: bool = False


@dataclass(frozen=True)
class Ping(Message[None]):
    pass


@dataclass(frozen=True)
class ListTools(Message[list[ToolListing]]):
    """All of them, whatever the permissions are now."""


@dataclass(frozen=True)
class RunCall(Message[Outcome]):
    call: Call


@dataclass(frozen=True)
class CheckCall(Message[Complaint | None]):
    """Whether its tool and arguments are valid. Nothing is run."""

    call: Call


@dataclass(frozen=True)
class Wake(Message[None]):
    """Start or restore that profile's browser, or start the desktop."""

    profile: str = ""


@dataclass(frozen=True)
class NextFrame(Message[Frame]):
    """Answered once the picture differs from the one with the digest `known`."""

    known: str
    profile: str = ""
    tab: str = ""


@dataclass(frozen=True)
class BeginTakeOver(Message[None]):
    """Let go of what the agent holds, and keep the pages' questions for the person."""


@dataclass(frozen=True)
class PersonsInput(Message[None]):
    """Answered once the page or app has taken it. `clipboard` is the text of a paste."""

    gesture: Gesture
    profile: str = ""
    tab: str = ""
    clipboard: str = ""


@dataclass(frozen=True)
class EndTakeOver(Message[list[str]]):
    """Answered with sentences for the agent that say what the person changed."""


@dataclass(frozen=True)
class MarkUnseen(Message[None]):
    """No client knows what is there now. The fields are those of `UnseenChange`."""

    cause: str
    by_person: bool


@dataclass(frozen=True)
class HasUnsavedWork(Message[bool]):
    """Whether stopping this server would lose something: unsent input, or an open app."""


# From a server.


@dataclass(frozen=True)
class ProfileTabs:
    profile: str
    tabs: tuple[SavedTab, ...]
    awake: bool


@dataclass(frozen=True)
class ServerState(Message[None]):
    """Sent at each change.

    `running`: it has a browser or a desktop. `busy`: it is at work outside any call, as on a download.
    `on_desktop`: its browser shows on the workspace's desktop. `dispensable`: it knows nothing that a new
    server would not. `copied` is set only during a take-over.
    """

    running: bool = False
    browser_slots: int = 0
    busy: bool = False
    on_desktop: bool = False
    dispensable: bool = True
    profiles: tuple[ProfileTabs, ...] = ()
    copied: Copied | None = None


@dataclass(frozen=True)
class Confirm(Message[Decision]):
    intent: Intent


@dataclass(frozen=True)
class Progress(Message[None]):
    """A sentence that says what that call waits for now."""

    call_id: int
    text: str


@dataclass(frozen=True)
class Record(Message[None]):
    record: CallRecord


@dataclass(frozen=True)
class RecordAim(Message[None]):
    aim: Aim


@dataclass(frozen=True)
class RecordRefusals(Message[None]):
    refusals: Refusals


@dataclass(frozen=True)
class LookUpSecret(Message[str]):
    """Sent only to a daemon that `keeps_secrets`."""

    name: str


@dataclass(frozen=True)
class FreeBrowserSlot(Message[bool]):
    seconds: float


@dataclass(frozen=True)
class TakeDesktopSlot(Message[None]):
    pass


@dataclass(frozen=True)
class StartDesktop(Message[None]):
    restoring: bool
