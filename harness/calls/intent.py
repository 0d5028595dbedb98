"""A call as it arrives, and what it is about to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.calls.outcome import Evidence
from harness.common.text import control_line, quoted


@dataclass(frozen=True)
class Client:
    """`id` tells it from the others. With `shared`, several that cannot be told apart may have that id."""

    id: str
    name: str
    shared: bool = False


@dataclass(frozen=True)
class Replay:
    """How a step of a flow is run. Its selectors must fit one element, which has `patience` seconds to come.

    With `awaits_answers` it waits for requests that are under way, as no later step would see them fail.
    """

    patience: float
    pictures: bool
    awaits_answers: bool


@dataclass(frozen=True)
class Call:
    """`id` is its number in the activity log. `unlogged` is why it is not written there, as a clause.

    On `permitted_sites` nobody is likely to be asked, so no picture is taken. They allow nothing.
    """

    client: Client
    tool: str
    arguments: Mapping[str, Any]
    id: int = 0
    unlogged: str = ""
    replay: Replay | None = None
    permitted_sites: tuple[str, ...] = ()


@dataclass(frozen=True)
class Control:
    """An element of a page or an app. Its ref is never given to another.

    For a card, `target` counts which of the call's targets it is, and `frame` is its site if not its page's.
    """

    ref: int
    role: str
    name: str
    target: int = field(default=0, compare=False)
    frame: str = field(default="", compare=False)

    def __str__(self) -> str:
        return control_line(self.ref, self.role, self.name)


@dataclass(frozen=True)
class Page:
    """`document` differs after each load. `heading` is the title and the address, for a person."""

    tab: str
    document: str
    url: str
    heading: str = field(compare=False)  # a title often counts unread messages
    title: str = field(default="", compare=False)


@dataclass(frozen=True)
class Dialog:
    """`id` tells it from a later one with the same words."""

    id: int
    kind: str
    message: str


@dataclass(frozen=True)
class Window:
    """`area` is given for a call that aims at a point, whose meaning changes when the window moves."""

    number: int
    title: str
    area: tuple[int, int, int, int] | None = None
    menu_open: bool = False

    def __str__(self) -> str:
        return f"window {self.number} {quoted(self.title)}{', with a menu open' * self.menu_open}"


@dataclass(frozen=True)
class Subject:
    """What a call acts on. Two are equal when the call would hit the same things.

    `site` is the origin of all that it acts on. It is empty if there are several, or one is not known.
    """

    page: Page | None = None
    windows: tuple[Window, ...] = ()
    dialog: Dialog | None = None
    controls: tuple[Control, ...] = ()
    site: str = ""

    def __str__(self) -> str:
        things = [*map(str, self.controls)]
        if self.dialog:
            things.append(f"the {self.dialog.kind} dialog {quoted(self.dialog.message, 600)}")
        places = [f"on {self.page.heading}"] if self.page else [f"in {window}" for window in self.windows]
        return f"{', '.join(things)} {' and '.join(places)}".strip()


@dataclass(frozen=True)
class Intent:
    """A valid call and its subject. A person who is shown it allows exactly that, and no more.

    For that person, `arguments` are the call's as its tool has read them, and `evidence` has a picture.
    """

    call: Call
    subject: Subject = Subject()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    evidence: Evidence | None = None
