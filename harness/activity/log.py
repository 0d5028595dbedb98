"""Writing the log: calls from before they run until they end, refused connections, and what people do."""

import itertools
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from urllib.parse import unquote

from harness.activity.entries import NO_WORKSPACE, UNDER_WAY, AdminEntry, CallEntry, Entry, Place
from harness.activity.masking import Masker
from harness.activity.refusals import WINDOW_SECONDS, RefusalWindow
from harness.activity.store import LogError, Store, Worth, log_folder
from harness.calls.intent import Call, Intent
from harness.calls.outcome import Decision, Outcome, Status
from harness.calls.redaction import Aim, CallRecord, redact
from harness.calls.supervisor import Refusals
from harness.common.errors import HarnessError
from harness.common.text import one_line, printable, shorten
from harness.policy.control_file import ControlFile
from harness.process.identity import user_name

MAX_UNSAVED = 2000
PRUNE_EVERY_SAVES = 50
PRUNE_EVERY_SECONDS = 600


class ActivityLog:
    """What cannot be saved now is kept, and saved with the next entry. `problem` is then the cause."""

    def __init__(self, control: ControlFile) -> None:
        self._saves = 0
        self.problem = ""
        self.calls: dict[int, LoggedCall] = {}
        self._control = control
        self._store = Store()
        self._unsaved: dict[Entry, Worth] = {}
        self._maskers: dict[str | None, Masker] = {}
        self._windows: dict[Place, RefusalWindow] = {}
        self._prune_at = (0, 0.0)
        self._stand_in_ids = itertools.count(-1, -1)

    def close(self) -> None:
        self.save()
        self._store.close()

    @contextmanager
    def call(self, call: Call, place: Place = NO_WORKSPACE) -> Iterator["LoggedCall"]:
        """The call is on disk before the block begins. If it is not, its `unlogged` says why."""
        masker = self._maskers.setdefault(place.workspace_id, Masker())
        arguments = masker.arguments(call)
        entry = CallEntry(
            place=place, client=call.client.name, tool=one_line(call.tool, 80), arguments=arguments
        )
        entry.url = _asked_url(entry)
        problem = self.save(entry)
        id = entry.id if entry.id and entry.id not in self.calls else next(self._stand_in_ids)
        logged = self.calls[id] = LoggedCall(self, masker, entry, replace(call, id=id, unlogged=problem))
        try:
            yield logged
        finally:
            del self.calls[id]
            logged.end("cancelled")

    def refused(self, refusals: Refusals, place: Place = NO_WORKSPACE) -> None:
        now = time.monotonic()
        self._windows = {
            key: each for key, each in self._windows.items() if now - each.began < WINDOW_SECONDS
        }
        window = self._windows.setdefault(place, RefusalWindow(place, now))
        self._unsaved.update(window.add(refusal, count) for refusal, count in refusals)
        self.save()

    def admin(self, by: str, action: str, what: str, place: Place = NO_WORKSPACE) -> str:
        """Gives what `save` does. A person is not kept from acting: revoking must work on a full disk."""
        return self.save(AdminEntry(place=place, by=by, action=action, what=printable(shorten(what, 2000))))

    def save(self, *entries: Entry) -> str:
        """Gives why that failed, as a clause, or else nothing."""
        self._unsaved.update(dict.fromkeys(entries, Worth.DEED))
        try:
            for entry, worth in list(self._unsaved.items()):
                self._store.save(entry, worth)
                del self._unsaved[entry]
                self._saves += 1
                self._prune_if_due()
        except LogError as error:
            for lost in sorted(self._unsaved, key=self._unsaved.__getitem__)[:-MAX_UNSAVED]:
                del self._unsaved[lost]
            self.problem = str(error)
        else:
            self.problem = ""
        return self.problem

    def _prune_if_due(self) -> None:
        if self._saves > self._prune_at[0] or time.monotonic() > self._prune_at[1]:
            # While the file is bad its limits are unknown, and may be wider than the usual ones.
            with suppress(HarnessError):
                limits = self._control.current().log
                if self._store.prune(limits.keep_days, limits.max_size):
                    self._prune_at = self._saves + PRUNE_EVERY_SAVES, time.monotonic() + PRUNE_EVERY_SECONDS


class LoggedCall:
    """`call` has the id that its server goes by. `sent` is false where it is known not to have run."""

    def __init__(self, log: ActivityLog, masker: Masker, entry: CallEntry, call: Call) -> None:
        self.entry = entry
        self.call = call
        self.sent = False
        self._log = log
        self._masker = masker
        self._began = time.monotonic()

    @property
    def is_complete(self) -> bool:
        return self.entry.outcome not in UNDER_WAY

    def aim(self, aim: Aim) -> None:
        if not self.is_complete and self._take(aim):
            self._log.save(self.entry)

    def wait_for_person(self) -> None:
        self.entry.outcome, self.sent = "asking", False
        self._log.save(self.entry)

    def note_decision(self, decision: Decision) -> None:
        if not self.is_complete:
            self.entry.outcome, self.entry.decision, self.sent = "running", decision, decision.is_yes
            self._log.save(self.entry)

    def complete(self, record: CallRecord) -> None:
        entry, masker = self.entry, self._masker
        self._take(record.aim)
        self.sent = record.status in (Status.DONE, Status.FAILED)
        entry.cause, entry.decision = masker.text(record.error) or None, record.decision or entry.decision
        went_to = masker.url(record.went_to)
        entry.went_to = went_to if _plain(went_to) not in ("", _plain(entry.url or "")) else None
        entry.tabs, entry.files = list(record.tabs), [printable(each) for each in record.files[:20]]
        self.end(record.status.value)

    def complete_without_server(self, outcome: Outcome) -> None:
        """For a call that no server's path has seen to its end."""
        self.complete(redact(Intent(self.call), None, outcome))

    def end(self, outcome: str) -> None:
        if not self.is_complete:
            self.entry.outcome, self.entry.seconds = outcome, round(time.monotonic() - self._began, 4)
            self._log.save(self.entry)

    def _take(self, aim: Aim) -> bool:
        """Whether it was news."""
        entry, masker = self.entry, self._masker
        before = (entry.url, entry.target, entry.window)
        entry.url = _asked_url(entry) or masker.url(aim.url) or entry.url
        entry.target, entry.window = aim.target or entry.target, masker.text(aim.window) or entry.window
        return before != (entry.url, entry.target, entry.window)


def _plain(url: str) -> str:
    """Without what a browser adds to an address that is typed."""
    return unquote(url).removeprefix("https://").removeprefix("http://").rstrip("/")


def _asked_url(entry: CallEntry) -> str | None:
    """The page of a call that loads one is the new one."""
    url = entry.arguments.get("url")
    return url if isinstance(url, str) and entry.tool != "browser_mock" else None


def log_command(action: str, what: str, place: Place = NO_WORKSPACE) -> None:
    """For what a person has done at a shell."""
    folder = next(each for each in (log_folder(), *log_folder().parents) if os.path.exists(each))
    # Under sudo, a log of root's making in a user's folder would have all of that user's calls refused.
    if os.geteuid() == 0 != folder.stat().st_uid and not Store().path.exists():
        problem = f"{folder} belongs to another user"
    else:
        with closing(ActivityLog(ControlFile(None))) as activity:
            problem = activity.admin(user_name(), action, what, place)
    if problem:
        print(f"This is not in the activity log: {problem}.", file=sys.stderr)
