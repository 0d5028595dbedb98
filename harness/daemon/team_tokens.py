"""The teams' tokens. Each team has one, and only its hash is stored."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.common.errors import BadFile, HarnessError
from harness.daemon.announcement import new_token
from harness.paths import state_folder, teams_folder, write_atomically
from harness.policy.teams import TEAM_NAME

_FILE = "token.json"


@dataclass(frozen=True)
class StoredToken:
    sha256: str
    created: float


def hash_of(token: str) -> str:
    """A token has 192 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _path(team: str) -> Path:
    return teams_folder() / team / _FILE


def teams_with_tokens() -> list[str]:
    return sorted(path.parent.name for path in teams_folder().glob(f"*/{_FILE}"))


def read_token(team: str) -> StoredToken | None:
    try:
        found = json.loads(_path(team).read_bytes())
        if found["format"] != 1 or not found["sha256"].isascii():
            raise ValueError
        return StoredToken(found["sha256"], float(found["created"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise BadFile(
            f"{_path(team)} is damaged or cannot be read, so the team {team} cannot connect. "
            f"`harness teams token {team}` makes a new token."
        ) from None


def team_with(token: str) -> str | None:
    for team in teams_with_tokens():
        with suppress(BadFile):
            if (stored := read_token(team)) and stored.sha256 == hash_of(token):
                return team
    return None


def make_token(team: str) -> str:
    """In place of any earlier one."""
    if state_folder().exists() and state_folder().stat().st_uid != os.geteuid():  # as under sudo
        raise HarnessError(
            f"{state_folder()} belongs to another user, whose daemon would not be able to read the token. "
            "Run this as that user."
        )
    token = new_token()
    write_atomically(
        _path(team), json.dumps({"format": 1, **asdict(StoredToken(hash_of(token), time.time()))}) + "\n"
    )
    return token


def remove_token(team: str) -> bool:
    """Whether there was one."""
    if not (TEAM_NAME.fullmatch(team) and _path(team).exists()):
        return False
    _path(team).unlink()
    return True
