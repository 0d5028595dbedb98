"""Who is connected and what they call: for `status`, the activity log, the metrics and the idle exit."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

from harness.activity.entries import NO_WORKSPACE, Place
from harness.activity.log import ActivityLog, LoggedCall
from harness.calls.intent import Call
from harness.calls.supervisor import Refusals
from harness.common.tasks import Signal
from harness.daemon import metrics
from harness.policy.config_changes import describe_changes
from harness.policy.control_file import ControlFile

log = logging.getLogger(__name__)

# HTTP has no goodbye, so such a client is taken to be there for this long after a request.
RECENT_SECONDS = 60
_MAX_RECENT = 500


@dataclass(frozen=True)
class ConnectedClient:
    """`workspace` is an id."""

    name: str
    transport: Literal["http", "websocket", "socket"]
    address: str
    workspace: str
    team: str | None = None


class _CountingLog(ActivityLog):
    def refused(self, refusals: Refusals, place: Place = NO_WORKSPACE) -> None:
        metrics.count_connections(refusals)
        super().refused(refusals, place)


class Activity:
    def __init__(self, control: ControlFile) -> None:
        self.changes = Signal()
        self.log = _CountingLog(control)
        # Open connections by workspace id; those of consoles are under None, and those of /mcp under "".
        self.connections = Counter[str | None]()
        self._clients: dict[object, tuple[ConnectedClient, float]] = {}
        self._control = control
        self._settings = control.last_good()
        self._last_work = time.time()

    @property
    def running(self) -> list[LoggedCall]:
        return list(self.log.calls.values())

    @contextmanager
    def track(self, place: Place, call: Call) -> Iterator[LoggedCall]:
        self.note_settings()
        logged = None
        try:
            with self.log.call(call, place) as logged:
                self.touch()
                yield logged
        finally:
            if logged:
                metrics.count_call(logged.entry, partial(self._is_offered, place.team))
            self.touch()

    def _is_offered(self, team: str | None, tool: str) -> bool:
        return self._control.of_team(team).last_good().offers(tool)

    def note(self, by: str, action: str, what: str, place: Place = NO_WORKSPACE) -> None:
        """Log what a person has done."""
        if problem := self.log.admin(by, action, what, place):
            log.warning("Not in the activity log yet (%s): %s %s", problem, by, what)
        self.touch()

    def note_settings(self, by: str = "someone") -> None:
        """Log how control.toml has changed. Who edited the file is not known."""
        before, self._settings = self._settings, self._control.last_good()
        if before is not self._settings and (changes := describe_changes(before, self._settings)):
            self.note(by, "settings", f"changed control.toml: {', '.join(changes)}")

    @contextmanager
    def connection(self, workspace: str | None) -> Iterator[None]:
        self.connections[workspace] += 1
        self.touch()
        try:
            yield
        finally:
            self.connections[workspace] -= 1
            self.touch()

    def saw(self, key: object, client: ConnectedClient, seconds: float = RECENT_SECONDS) -> None:
        earlier = self._clients[key][1] if key in self._clients else 0
        self._clients[key] = (client, max(earlier, time.time() + seconds))
        if len(self._clients) > _MAX_RECENT:
            del self._clients[min(self._clients, key=lambda each: self._clients[each][1])]
        self.touch()

    def named(self, key: object) -> str | None:
        return self._clients[key][0].name if key in self._clients else None

    def forget(self, key: object) -> None:
        self._clients.pop(key, None)
        self.touch()

    def clients(self) -> list[ConnectedClient]:
        return [client for client, until in self._clients.values() if until > time.time()]

    def clients_in(self, workspace: str) -> list[str]:
        """As a person is told of them."""
        return [f"{each.name} ({each.address})" for each in self.clients() if each.workspace == workspace]

    def is_connected_to(self, workspace: str) -> bool:
        """Now, which one that has only called lately is not."""
        lasting = (each.workspace for each, until in self._clients.values() if until == math.inf)
        return workspace in lasting or bool(self.connections[workspace])

    def idle_since(self) -> float | None:
        """None while a call runs, or a client or a console is connected."""
        return None if self.running or self.connections.total() else self._last_work

    def touch(self) -> None:
        self._last_work = time.time()
        self.changes.notify()
