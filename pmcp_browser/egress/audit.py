"""The audit log: a line of JSON for each connection, shared by all servers with the same state folder."""

import fcntl
import json
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from harness.paths import private_folder

AUDIT_FILE = "audit.jsonl"
OLDER_AUDIT_FILE = "audit.1.jsonl"
MAX_FILE_BYTES = 4 * 1024 * 1024


class AuditLog:
    """`server` is the pid of the server whose browser made the connections.

    `on_refusal` is for the activity log, and is given the outcome, the host, the port and the reason.
    """

    def __init__(
        self,
        state: Path,
        server: int,
        on_refusal: Callable[[str, str, int, str], None] = lambda *_: None,
        max_bytes: int = MAX_FILE_BYTES,
    ) -> None:
        self._on_refusal = on_refusal
        self._path = state / AUDIT_FILE
        self._server = server
        self._max_bytes = max_bytes

    def record(
        self, outcome: str, host: str, port: int, reason: str | None = None, address: str | None = None
    ) -> None:
        """Raises OSError unless the whole line was written."""
        if reason and outcome in ("refused", "dropped"):
            self._on_refusal(outcome, host[:255], port, reason)
        entry = {
            "format": 1,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "server": self._server,
            "outcome": outcome,
            "host": host[:255],
            "port": port,
            "reason": reason,
            "address": address,
        }
        line = json.dumps(entry).encode() + b"\n"
        # Opened for each line, as another server may have moved the file. One append is never interleaved.
        log = self._open()
        try:
            if os.write(log, line) < len(line):
                raise OSError("the disk is full")
            if os.fstat(log).st_size >= self._max_bytes:
                self._rotate(log)
        finally:
            os.close(log)

    def _open(self) -> int:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            return os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            private_folder(self._path.parent)
            return os.open(self._path, flags, 0o600)

    def _rotate(self, log: int) -> None:
        # Whoever holds the lock is doing the same, and a frozen server must not hold up the others.
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(log), self._path.stat()):
                self._path.replace(self._path.with_name(OLDER_AUDIT_FILE))
