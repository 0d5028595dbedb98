"""The log on disk: one SQLite file for all of a user's servers, daemons and commands."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from harness.activity.entries import (
    FORMAT,
    INTERRUPTED,
    KINDS,
    UNDER_WAY,
    CallEntry,
    ConnectionEntry,
    Entry,
    Place,
)
from harness.activity.story import story
from harness.common.errors import HarnessError, describe_os_error
from harness.paths import private_folder, state_folder
from harness.process.scratch import locked

LOCK_SECONDS = 5
# After a failure. A frozen process may hold the lock, and every wait for it holds up the whole daemon.
BRIEF_LOCK_SECONDS = 0.05
PAGE_BYTES = 4096
USUAL_ENTRY_BYTES = 600
# So that lowering a limit holds up no call for long.
PRUNE_SECONDS = 0.05
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, kind TEXT, worth INTEGER, trouble INTEGER,
        workspace TEXT, workspace_id TEXT, team TEXT, writer TEXT, words TEXT, details TEXT
    );
    CREATE INDEX IF NOT EXISTS by_time ON entries (time);
    CREATE INDEX IF NOT EXISTS by_trouble ON entries (id) WHERE trouble;
    CREATE INDEX IF NOT EXISTS by_worth ON entries (worth) WHERE kind = 'connection';
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_FIRST_SINCE = "SELECT min(id) FROM entries INDEXED BY by_time WHERE time >= :since"
_COLUMNS = "id, time, kind, workspace, workspace_id, team, writer, details"


class Worth(IntEnum):
    """The lowest goes first when the log is full. A page can cause the first two at will."""

    FLOOD = 0
    CONNECTION = 1
    DEED = 2


class Trouble(IntEnum):
    NONE = 0
    FAILED = 1  # or not ended yet, since a crash leaves it so
    REFUSED = 2


class LogError(HarnessError):
    pass


@dataclass(frozen=True)
class Query:
    """`workspace` is a name, and `workspace_id` that of the workspace which has this name now."""

    workspace: str | None = None
    workspace_id: str | None = None
    team: str | None = None
    since: float | None = None
    until: float | None = None
    trouble: Trouble = Trouble.NONE
    kinds: tuple[str, ...] = ()
    find: str = ""
    after: int | None = None
    before: int | None = None
    id: int | None = None


def log_folder() -> Path:
    return state_folder() / "log"


class Store:
    """Every failure is a LogError."""

    def __init__(self) -> None:
        self.path = log_folder() / "activity.db"
        self._open: tuple[int, sqlite3.Connection] | None = None
        self._patience: float = LOCK_SECONDS

    def close(self) -> None:
        if self._open:
            (_, database), self._open = self._open, None
            with suppress(sqlite3.Error):
                database.close()

    def save(self, entry: Entry, worth: Worth = Worth.DEED) -> None:
        """Add it, or bring it up to date. After this it outlives our death, but maybe not a power cut."""
        is_under_way = isinstance(entry, CallEntry) and entry.outcome in UNDER_WAY
        details = {key: value for key, value in entry.details.items() if value not in (None, [], {})}
        changing = (
            _trouble(entry),
            _identity(os.getpid()) if is_under_way else None,
            _words(entry),
            json.dumps(details, separators=(",", ":")),
        )
        with self._database() as database:
            # By its time too: the file may be a new one, in which another entry has this id.
            update = "UPDATE entries SET trouble=?, writer=?, words=?, details=? WHERE id=? AND time=?"
            if not (entry.id and database.execute(update, (*changing, entry.id, entry.time)).rowcount):
                place = entry.place
                fixed = (entry.time, entry.kind, worth, place.workspace, place.workspace_id, place.team)
                added = database.execute(
                    "INSERT INTO entries (time, kind, worth, workspace, workspace_id, team, trouble, writer, "
                    "words, details) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*fixed, *changing),
                )
                entry.id = added.lastrowid or 0
            if self._patience != LOCK_SECONDS:
                self._patience = LOCK_SECONDS
                database.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")

    def newest(self, query: Query, limit: int) -> list[Entry]:
        """Newest first."""
        return [_entry(*row) for row in self._select(_COLUMNS, query, f"DESC LIMIT {limit:d}")]

    def oldest(self, query: Query, limit: int) -> list[Entry]:
        return [_entry(*row) for row in self._select(_COLUMNS, query, f"LIMIT {limit:d}")]

    def id_before_newest(self, query: Query, count: int) -> int | None:
        """That of the last match that is not among the newest `count`."""
        return next((id for (id,) in self._select("id", query, f"DESC LIMIT 1 OFFSET {count:d}")), None)

    def under_way(self, after: int, last: int) -> set[int]:
        query = Query(after=after, before=last + 1, trouble=Trouble.FAILED)
        return {id for id, writer in self._select("id, writer", query, "") if writer}

    def last_id(self) -> int:
        """The highest that was ever given."""
        return max((id for (id,) in self._rows("SELECT seq FROM sqlite_sequence", {})), default=0)

    def prune(self, keep_days: float, max_bytes: int) -> bool:
        """Delete some of what is too old or too much. Gives whether the log is within its limits now."""
        # The rest is for the write-ahead file, and for what comes before the next pruning.
        room, ahead = max_bytes * 0.7, min(1000, max_bytes // 8 // PAGE_BYTES)
        batch, give_up = max(50, min(2000, max_bytes >> 16)), time.monotonic() + PRUNE_SECONDS
        with self._database() as database:

            def delete(which: str, *values: object) -> int:
                chosen = f"SELECT id FROM entries {which} LIMIT {batch}"
                return database.execute(f"DELETE FROM entries WHERE id IN ({chosen})", values).rowcount

            def number(query: str) -> int:
                return int(database.execute(query).fetchone()[0] or 0)

            database.execute(f"PRAGMA wal_autocheckpoint = {ahead}")
            database.execute(f"PRAGMA journal_size_limit = {ahead * PAGE_BYTES}")
            while time.monotonic() < give_up:
                if not delete("WHERE time < ?", time.time() - keep_days * 86400):
                    if number("PRAGMA page_count") * PAGE_BYTES <= room:
                        return True
                    # Connections never take more than a tenth from what agents and people did.
                    some = "WHERE kind = 'connection' AND worth = ? ORDER BY id"
                    if not delete(some, Worth.FLOOD):
                        connections = number("SELECT count(*) FROM entries WHERE kind = 'connection'")
                        is_crowded = connections * USUAL_ENTRY_BYTES > room / 10
                        if not (delete(some, Worth.CONNECTION) if is_crowded else delete("ORDER BY id")):
                            return True
                database.executescript("PRAGMA incremental_vacuum")
        return False

    def _select(self, columns: str, query: Query, order: str) -> list[Any]:
        conditions = {
            "(workspace = :workspace OR workspace_id = :workspace_id)": query.workspace or query.workspace_id,
            "team = :team": query.team is not None,
            # By id, in which the rows are sorted: a search for a rare one then ends where that time begins.
            f"time >= :since AND id >= ({_FIRST_SINCE})": query.since is not None,
            "time < :until": query.until is not None,
            "trouble AND trouble >= :trouble": query.trouble,
            "kind IN (SELECT value FROM json_each(:kinds))": query.kinds,
            "instr(words, :find)": query.find,
            "id > :after": query.after is not None,
            "id < :before": query.before is not None,
            "id = :id": query.id is not None,
        }
        where = " AND ".join(each for each, applies in conditions.items() if applies) or "1"
        values = vars(query) | {"kinds": json.dumps(query.kinds), "find": _folded(query.find)}
        return self._rows(f"SELECT {columns} FROM entries WHERE {where} ORDER BY id {order}", values)

    def _rows(self, select: str, values: dict[str, Any]) -> list[Any]:
        if not os.path.lexists(self.path):
            return []
        with self._database() as database:
            return database.execute(select, values).fetchall()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            # A person may have moved or deleted the file, and what we wrote there would be lost.
            if self._open and not (self.path.exists() and self.path.stat().st_ino == self._open[0]):
                self.close()
            self._open = self._open or self._connect()
            yield self._open[1]
        except OSError as error:
            raise LogError(describe_os_error(error)) from None
        except sqlite3.Error as error:
            self.close()
            self._patience = BRIEF_LOCK_SECONDS
            raise LogError(self._explain(error)) from None

    def _connect(self) -> tuple[int, sqlite3.Connection]:
        private_folder(self.path.parent)
        # SQLite's other files take this one's mode. One that exists is not opened: a close drops its locks.
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        inode = self.path.stat().st_ino
        database = sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)
        try:
            database.execute("PRAGMA synchronous = NORMAL")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise LogError(
                    f"{self.path} was written by a later release (format {version}). Upgrade pmcp-harness"
                )
            if not version:
                self._create(database)
        except BaseException:
            database.close()
            raise
        return inode, database

    def _create(self, database: sqlite3.Connection) -> None:
        # SQLite does not wait for another process that changes the journal mode at the same time.
        with locked(self.path.parent, fcntl.LOCK_EX):
            database.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(_SCHEMA)

    def _explain(self, error: sqlite3.Error) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return f"{self.path} is damaged. Move its folder away to start a new log"
        with suppress(OSError):
            if code == sqlite3.SQLITE_FULL or not os.statvfs(self.path.parent).f_bavail:
                return f"the disk that holds {self.path} is full"
        return f"{self.path}: {error}"


@contextmanager
def reading() -> Iterator[Store]:
    """A connection of its own, for a command or a thread."""
    try:
        with closing(Store()) as store:
            yield store
    except LogError as error:
        raise HarnessError(f"The activity log cannot be read: {error}.") from None


def _trouble(entry: Entry) -> Trouble:
    if isinstance(entry, ConnectionEntry):
        return Trouble.REFUSED
    if isinstance(entry, CallEntry) and entry.outcome != "done":
        return Trouble.REFUSED if entry.outcome == "refused" else Trouble.FAILED
    return Trouble.NONE


def _words(entry: Entry) -> str:
    """What a search looks in: the story, and whatever text that leaves out."""
    told = story(entry)
    values = [*entry.details.values(), *(entry.arguments.values() if isinstance(entry, CallEntry) else ())]
    return _folded(
        "\n".join([told, *(each for each in values if isinstance(each, str) and each not in told)])
    )


def _folded(text: str) -> str:
    return text.casefold().encode(errors="replace").decode()


def _entry(
    id: int, time: float, kind: str, name: str, workspace_id: str, team: str, writer: str | None, details: str
) -> Entry:
    entry = KINDS[kind](place=Place(name, workspace_id, team), id=id, time=time)
    vars(entry).update(json.loads(details))
    if writer and isinstance(entry, CallEntry) and not _lives(writer):
        entry.outcome = INTERRUPTED
    return entry


@cache
def _identity(pid: int) -> str:
    return f"{pid} {psutil.Process(pid).create_time()}"


def _lives(writer: str) -> bool:
    pid, born = writer.split()
    with suppress(psutil.Error):
        process = psutil.Process(int(pid))
        # The time of a process's start moves with each correction of the clock.
        return abs(process.create_time() - float(born)) < 5 and process.status() != psutil.STATUS_ZOMBIE
    return False
