"""The log's entries. Their fields are those of `harness log --json`."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar

FORMAT = 1
# Who has acted, where that was through the console or its routes.
CONSOLE = "console"
UNDER_WAY = ("running", "asking")
# What a call that was under way becomes once the process that would have finished its entry has gone.
INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Place:
    """Where something happened. Outside the daemon, all is None."""

    workspace: str | None = None
    workspace_id: str | None = None
    team: str | None = None


NO_WORKSPACE = Place()


@dataclass(kw_only=True, eq=False)
class Entry:
    """`id` is 0 until it is on disk."""

    kind: ClassVar[str]
    place: Place = NO_WORKSPACE
    id: int = 0
    time: float = field(default_factory=time.time)

    @property
    def details(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("place", "id", "time")}

    def to_json(self) -> dict[str, Any]:
        when = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
        head = {"format": FORMAT, "id": self.id, "time": when, "kind": self.kind}
        return head | vars(self.place) | self.details


@dataclass(kw_only=True, eq=False)
class CallEntry(Entry):
    """`outcome` is a `Status`, or else running, asking, cancelled or interrupted."""

    kind: ClassVar[str] = "call"
    client: str = ""
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    target: str | None = None
    url: str | None = None
    window: str | None = None
    outcome: str = "running"
    cause: str | None = None
    decision: str | None = None
    went_to: str | None = None
    seconds: float | None = None
    tabs: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class ConnectionEntry(Entry):
    """`count` connections within a minute. In a flood, one entry stands for many hosts or ports."""

    kind: ClassVar[str] = "connection"
    outcome: str = "refused"
    host: str = ""
    port: int | None = None
    reason: str = ""
    count: int = 0


@dataclass(kw_only=True, eq=False)
class AdminEntry(Entry):
    """`by` is a user's name, or `CONSOLE`. `action` is one word for programs, and `what` a clause."""

    kind: ClassVar[str] = "admin"
    by: str = ""
    action: str = ""
    what: str = ""


KINDS: dict[str, type[Entry]] = {each.kind: each for each in (CallEntry, ConnectionEntry, AdminEntry)}
