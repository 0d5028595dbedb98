"""Workspaces on disk.

`workspaces/<id>/` is a workspace's own state folder, and `workspaces/by-name/<name>` a link to it. So a
rename moves nothing from under a running server, and no damaged file can part a name from its logins.
One that a shell command made in a project has a `project.json`, and runs under that project's approval.
"""

import json
import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.activity.entries import Place
from harness.common.errors import BadInput, HarnessError, did_you_mean
from harness.common.text import quoted
from harness.paths import private_folder, state_folder, write_atomically

DEFAULT = "default"
MAX_WORKSPACES = 256
_OWNER_FILE = "project.json"
_ID = re.compile(r"ws-[0-9a-f]{8}")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


@dataclass(frozen=True)
class Owner:
    """`project` is None where the file is damaged. `is_default`: its commands need no --workspace."""

    project: Path | None
    is_default: bool = False


@dataclass(frozen=True)
class Record:
    id: str
    name: str

    @cached_property
    def folder(self) -> Path:
        return _root() / self.id

    @cached_property
    def owner(self) -> Owner | None:
        try:
            found = json.loads((self.folder / _OWNER_FILE).read_bytes())
            return Owner(Path(found["project"]), found["default"]) if found["format"] == 1 else Owner(None)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError):
            return Owner(None)

    @property
    def place(self) -> Place:
        return Place(self.name, self.id)

    def renaming(self, name: str) -> tuple[str, str, Place]:
        """As the activity log takes it."""
        return "rename", f"renamed the workspace {self.name} to {name}", self.place

    def deletion(self) -> tuple[str, str, Place]:
        return "delete", f"deleted the workspace {self.name}", self.place

    def mark_used(self) -> None:
        # The kernel's own time stamps are too coarse to put two calls in order.
        with suppress(OSError):
            os.utime(f"{self.folder}/last-used", ns=(now := time.time_ns(), now))

    def last_used(self) -> float:
        try:
            return (self.folder / "last-used").stat().st_mtime
        except FileNotFoundError:
            return 0


def _root() -> Path:
    return state_folder() / "workspaces"


def _link(name: str) -> Path:
    return _root() / "by-name" / name


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise BadInput(
            f"{quoted(name, 80)} cannot name a workspace. A name has 1 to 64 letters, digits, -, _ and dots, "
            "and starts with a letter or a digit."
        )
    return name


def _new_name(name: str) -> str:
    if _ID.fullmatch(checked_name(name)):
        raise BadInput(f"{name} has the form of an id, and cannot be a new name. See `harness workspaces`.")
    return name


def records() -> list[Record]:
    """By name. A folder that has lost its link goes by its id."""
    names = {link.readlink().name: link.name for link in _root().glob("by-name/*") if link.is_symlink()}
    ids = [folder.name for folder in _root().glob("ws-*") if _ID.fullmatch(folder.name) and folder.is_dir()]
    return sorted((Record(id, names.get(id, id)) for id in ids), key=lambda record: record.name)


def lookup(name_or_id: str) -> Record | None:
    return next((record for record in records() if name_or_id in (record.name, record.id)), None)


def find(name_or_id: str) -> Record:
    if record := lookup(name_or_id):
        return record
    offer = did_you_mean(name_or_id, (record.name for record in records()))
    raise HarnessError(
        f"There is no workspace {quoted(name_or_id, 80)}.{offer} `harness workspaces` lists them."
    )


def default_of(project: Path) -> Record:
    """Found by its owner, since it may have been renamed, and any client can take a name."""
    owner = Owner(project, is_default=True)
    if record := next((record for record in records() if record.owner == owner), None):
        return record
    stem = re.sub(r"[^A-Za-z0-9]+", "-", project.name).strip("-")[:40] or "project"
    return find_or_create(f"{stem}-{secrets.token_hex(3)}", owner)


def find_or_create(name_or_id: str, owner: Owner | None = None) -> Record:
    """`owner` is for a new one."""
    if record := lookup(name_or_id):
        return record
    if len(records()) >= MAX_WORKSPACES:
        raise HarnessError(
            f"There are {MAX_WORKSPACES} workspaces already. `harness workspaces delete` frees one."
        )
    record = Record(f"ws-{secrets.token_hex(4)}", _new_name(name_or_id))
    (private_folder(record.folder) / "last-used").touch(mode=0o600)
    if owner:
        content = {"format": 1, "project": str(owner.project), "default": owner.is_default}
        try:
            write_atomically(record.folder / _OWNER_FILE, json.dumps(content) + "\n")
        except OSError:
            shutil.rmtree(record.folder)
            raise
    if _claim(record):
        return record
    shutil.rmtree(record.folder)  # another process made it at the same moment
    return find(name_or_id)


def _claim(record: Record) -> bool:
    link = _link(record.name)
    private_folder(link.parent)
    if link.is_symlink() and not link.exists():
        link.unlink(missing_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(Path("..", record.id))
        return True
    return False


def rename(record: Record, name: str) -> Record:
    renamed = Record(record.id, _new_name(name))
    if renamed != record:
        if not _claim(renamed):
            raise HarnessError(f"There is already a workspace {name}. Choose another name.")
        _link(record.name).unlink(missing_ok=True)
    return renamed


def forget(record: Record) -> None:
    """Free the name of a workspace whose folder has been deleted."""
    _link(record.name).unlink(missing_ok=True)
