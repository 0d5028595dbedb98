"""Calls that wait for a person's yes. The commands and routes call them approvals."""

import json
import secrets
import time
from dataclasses import dataclass, field

import anyio

from harness.activity.log import LoggedCall
from harness.calls.intent import Intent
from harness.calls.outcome import Decision
from harness.common.errors import HarnessError
from harness.common.tasks import Signal
from harness.common.text import quoted
from harness.daemon.confirmations.permits import Permits
from harness.daemon.confirmations.wording import Wording, word

# For each team, so that none can keep the others from asking.
MAX_WAITING = 50
# Above the most that any tool types. A person is never asked about arguments that they cannot see whole.
MAX_ARGUMENT_CHARS = 120_000


@dataclass
class Confirmation:
    """`shown` is the call's arguments as JSON, in which nothing can hide."""

    id: str
    logged: LoggedCall
    intent: Intent
    wording: Wording
    shown: str
    expires: float
    decision: Decision = Decision.UNANSWERED
    answered: anyio.Event = field(default_factory=anyio.Event)


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


class Confirmations:
    def __init__(self, changes: Signal) -> None:
        self._changes = changes
        self.waiting: dict[str, Confirmation] = {}
        self.permits = Permits()

    async def ask(self, logged: LoggedCall, intent: Intent, seconds: float) -> Decision:
        if intent.subject.site in self.permits.sites(logged.entry.place, logged.call.tool):
            logged.note_decision(Decision.PERMITTED)
            return Decision.PERMITTED
        team = logged.entry.place.team
        if sum(each.logged.entry.place.team == team for each in self.waiting.values()) >= MAX_WAITING:
            raise HarnessError(
                f"{MAX_WAITING} calls are already waiting for a person. This one was not run. "
                "Call again later."
            )
        text = json.dumps(intent.call.arguments, ensure_ascii=False)
        if len(text) > MAX_ARGUMENT_CHARS:
            raise HarnessError(
                f"{intent.call.tool} needs a person's confirmation, and its arguments are too long for a "
                f"person to read ({MAX_ARGUMENT_CHARS:,} characters at most). It was not run."
            )
        id, expires = secrets.token_hex(4), time.time() + seconds
        asked = Confirmation(id, logged, intent, word(intent), _escaped(text), expires)
        self.waiting[asked.id] = asked
        logged.wait_for_person()
        self._changes.notify()
        try:
            with anyio.move_on_after(seconds):
                await asked.answered.wait()
        finally:
            self.waiting.pop(asked.id, None)
            logged.note_decision(asked.decision)
            self._changes.notify()
        return asked.decision

    def find(self, id: str) -> Confirmation:
        asked = self.waiting.get(id)
        if not asked or asked.logged.is_complete:
            raise HarnessError(
                f"No call with the id {quoted(id, 40)} is waiting: it was answered, was cancelled or timed "
                "out. `harness approvals` lists the waiting calls."
            )
        return asked

    def answer(self, id: str, allow: bool, *, for_an_hour: bool = False) -> Confirmation:
        """The first answer wins. `for_an_hour` gives a permit too."""
        asked = self.find(id)
        if for_an_hour:
            tool = asked.logged.call.tool
            if not (site := asked.intent.subject.site):
                raise HarnessError(
                    f"This {tool} call does not act on exactly one known site, so it can be allowed only "
                    "once. It is still waiting."
                )
            self.permits.give(asked.logged.entry.place, tool, site)
        del self.waiting[id]
        asked.decision = Decision.ALLOWED if allow else Decision.DENIED
        asked.answered.set()
        return asked
