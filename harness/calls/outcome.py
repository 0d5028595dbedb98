"""What a call did, as data. Its prose is made last, by `render`."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import Base64Bytes


class Status(StrEnum):
    DONE = "done"
    FAILED = "failed"  # it began to run, and may have taken effect in part
    REFUSED = "refused"  # it was not run
    INVALID = "invalid"  # it was not run, as there is no such tool or its arguments are wrong


class Decision(StrEnum):
    """A person's answer to a call that needed one."""

    ALLOWED = "allowed"
    PERMITTED = "permitted"  # by an earlier answer, which gave a permit
    DENIED = "denied"
    UNANSWERED = "unanswered"

    @property
    def is_yes(self) -> bool:
        return self in (Decision.ALLOWED, Decision.PERMITTED)


@dataclass(frozen=True)
class Image:
    data: Base64Bytes  # base64 on the wire alone
    mime_type: str


# Left, top, width and height, in hundredths of a picture. One of no size marks a point.
type Outline = tuple[float, float, float, float]


@dataclass(frozen=True)
class Evidence:
    """What a report or a card shows of a call. `before` is the page or the screen as its targets were found.

    `faults` are the uncaught errors and the 5xx answers. `nearest` are the controls that are most like what a
    failed step wanted. `own_seconds` went into gathering all this. `caption` says what `before` leaves out,
    or why there is none.
    """

    url: str = ""
    before: Image | None = None
    outlines: tuple[Outline, ...] = ()
    after: Image | None = None
    errors: tuple[str, ...] = ()
    failed_requests: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    nearest: tuple[str, ...] = ()
    own_seconds: float = 0
    caption: str = ""


@dataclass(frozen=True)
class Outcome:
    """`text` is what was done, or what was read.

    `notices` tell what happened before the call, `events` what it set off, and `changes` how the page or the
    desktop differs now. `tabs` are the ids of the tabs that it opened, and `files` the paths that it saved.
    """

    text: str
    images: tuple[Image, ...] = ()
    status: Status = Status.DONE
    notices: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    tabs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    evidence: Evidence | None = None

    @property
    def is_error(self) -> bool:
        return self.status is not Status.DONE
