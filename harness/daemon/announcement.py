"""The daemon's own files: its lock, `control.json`, the console's token and the log."""

import fcntl
import json
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.common.errors import BadFile, BadInput, HarnessError
from harness.paths import daemon_folder, private_folder, state_folder, write_atomically
from harness.process.scratch import in_use

PERSON_HEADER = "X-Harness-User"
TOKEN_VARIABLE = "PMCP_CONTROL_TOKEN"
_LOCK_PATIENCE_SECONDS = 0.3


@dataclass(frozen=True)
class Announcement:
    """What `control.json` holds. `url` is the MCP endpoint, and `token` the agents' token.

    `certificate` is the daemon's own, as PEM, where it speaks TLS.
    """

    url: str
    token: str
    pid: int
    version: str
    certificate: str | None = None


def log_path() -> Path:
    return state_folder() / "daemon.log"


def _announcement_path() -> Path:
    return state_folder() / "control.json"


def mark_on_demand(on_demand: bool) -> None:
    """A daemon that a shell command started has no settings that a person chose for all clients."""
    if on_demand:
        (daemon_folder() / "on-demand").touch(mode=0o600)
    else:
        (daemon_folder() / "on-demand").unlink(missing_ok=True)


def is_on_demand() -> bool:
    return (daemon_folder() / "on-demand").exists()


def daemon_runs() -> bool:
    """Judged by the lock, which the kernel drops at any death. A pid or a port may be another's by now."""
    return in_use(daemon_folder())


@contextmanager
def try_lock(patience: float = 0) -> Iterator[bool]:
    """Whether we hold the daemon's lock in this block. Its holder alone writes `control.json`."""
    descriptor = os.open(private_folder(daemon_folder()), os.O_RDONLY | os.O_DIRECTORY)
    deadline = time.monotonic() + patience
    try:
        while not (held := _take(descriptor)) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield held
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@contextmanager
def sole_daemon() -> Iterator[None]:
    # Patient, since a command that only asks whether a daemon runs holds the lock for an instant.
    with try_lock(_LOCK_PATIENCE_SECONDS) as held:
        if not held:
            other = read_announcement()
            where = f" (pid {other.pid}, {other.url})" if other else ""
            raise HarnessError(f"A daemon is already running{where}. `harness daemon stop` ends it.")
        _announcement_path().unlink(missing_ok=True)
        try:
            yield
        finally:
            _announcement_path().unlink(missing_ok=True)


def announce(announcement: Announcement) -> None:
    content = {key: value for key, value in asdict(announcement).items() if value is not None}
    write_atomically(_announcement_path(), json.dumps(content, indent=2) + "\n")


def read_announcement() -> Announcement | None:
    """That of the running daemon. None if none runs, or if it has not yet begun to listen."""
    if not daemon_runs():
        return None
    try:
        found = json.loads(_announcement_path().read_bytes())
        return Announcement(
            str(found["url"]),
            str(found["token"]),
            int(found["pid"]),
            str(found["version"]),
            found.get("certificate"),
        )
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise BadFile(
            f"{_announcement_path()} is damaged, though a daemon is running. End its `harness daemon run` "
            "process with SIGTERM, then run `harness daemon start`."
        ) from None


def clear_stale() -> bool:
    """Remove a `control.json` that a killed daemon left. Whether there was one."""
    if not _announcement_path().exists():
        return False
    with try_lock() as held, suppress(FileNotFoundError):
        if held:
            _announcement_path().unlink()
            return True
    return False


def checked_token(token: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", token):
        raise BadInput(f"{source} must be 1 to 512 printable ASCII characters, without spaces.")
    return token


def new_token() -> str:
    return secrets.token_hex(24)


def console_token(create: bool = False) -> str:
    """The people's token. It is kept, so that a bookmark of the console outlasts a restart."""
    path = daemon_folder() / "console-token"
    if create and not path.exists():
        write_atomically(path, new_token() + "\n")
    return checked_token(path.read_text(errors="replace").strip(), f"The token in {path}")
