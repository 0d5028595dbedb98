"""A dialog that waits for the agent's answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import count

from harness.calls import intent
from harness.common.text import printable, quoted, shorten


@dataclass(frozen=True)
class Answer:
    accept: bool
    text: str | None = None
    username: str = ""
    password: str = ""


@dataclass(frozen=True)
class Dialog:
    """`kind` is confirm, prompt, leave-page or sign-in, and for a person alert.

    `origin` is the site that asks for a sign-in.
    """

    kind: str
    message: str
    answer: Callable[[Answer], Awaitable[object]]
    default: str = ""
    origin: str = ""
    id: int = field(default_factory=count(1).__next__)

    @property
    def subject(self) -> intent.Dialog:
        return intent.Dialog(self.id, self.kind, shorten(printable(self.message), 600))

    def describe(self) -> str:
        message = f": {quoted(self.message, 600)}" if self.message else ""
        default = f" (default {quoted(self.default)})" if self.default else ""
        more = {"prompt": ", and text", "sign-in": ", and username and password"}.get(self.kind, "")
        return (
            f"A {self.kind} dialog is open{message}{default}. The page is blocked until you call "
            f"browser_dialog, with accept true or false{more}."
        )
