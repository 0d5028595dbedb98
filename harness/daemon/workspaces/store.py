"""Workspaces on disk.

`workspaces/<id>/` is a workspace's own state folder, and `workspaces/by-name/<name>` a link to it. So a
rename moves nothing from under a running server, and no damaged file can part a name from its logins.
One that a shell command made in a project has a `project.json`, and runs under that project's approval.
A team's lie in the same way under `teams/<team>/`, so no lost or damaged file can give one to another.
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
from harness.common.text import quoted, shorten
from harness.paths import private_folder, state_folder, teams_folder, write_atomically
from harness.policy.teams import MAX_WORKSPACES

DEFAULT = "default"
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
    team: str | None = None

    @property
    def label(self) -> str:
        return label_of(self.name, self.team)

    @cached_property
    def folder(self) -> Path:
        return root_of(self.team) / self.id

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
        return Place(self.name, self.id, self.team)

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


def label_of(name: str, team: str | None) -> str:
    """What a person calls a workspace. Two teams may use one name."""
    return f"{team}/{name}" if team else name


def root_of(team: str | None) -> Path:
    return (teams_folder() / team if team else state_folder()) / "workspaces"


def _link(record: Record) -> Path:
    return root_of(record.team) / "by-name" / record.name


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


def records(team: str | None = None) -> list[Record]:
    """That team's, or those of no team, by name. A folder that has lost its link goes by its id."""
    root = root_of(team)
    names = {link.readlink().name: link.name for link in root.glob("by-name/*") if link.is_symlink()}
    ids = [folder.name for folder in root.glob("ws-*") if _ID.fullmatch(folder.name) and folder.is_dir()]
    return sorted((Record(id, names.get(id, id), team) for id in ids), key=lambda record: record.name)


def all_records() -> list[Record]:
    teams = sorted(folder.parent.name for folder in teams_folder().glob("*/workspaces"))
    return [record for team in (None, *teams) for record in records(team)]


def lookup(name_or_id: str, team: str | None = None) -> Record | None:
    return next((record for record in records(team) if name_or_id in (record.name, record.id)), None)


def find(label_or_id: str) -> Record:
    """For a person: it looks among those of every team, and its refusal may name one."""
    known = all_records()
    if record := next((record for record in known if label_or_id in (record.label, record.id)), None):
        return record
    offer = did_you_mean(label_or_id, (record.label for record in known))
    raise HarnessError(
        f"There is no workspace {quoted(label_or_id, 80)}.{offer} `harness workspaces` lists them."
    )


def default_of(project: Path) -> Record:
    """Found by its owner, since it may have been renamed, and any client can take a name."""
    owner = Owner(project, is_default=True)
    if record := next((record for record in records() if record.owner == owner), None):
        return record
    stem = re.sub(r"[^A-Za-z0-9]+", "-", project.name).strip("-")[:40] or "project"
    return find_or_create(f"{stem}-{secrets.token_hex(3)}", owner)


def find_or_create(
    name_or_id: str, owner: Owner | None = None, team: str | None = None, limit: int = MAX_WORKSPACES
) -> Record:
    """`owner` is for a new one. `limit` counts those of the same team."""
    if record := lookup(name_or_id, team):
        return record
    if _ID.fullmatch(name_or_id):
        raise BadInput(
            f"No workspace has the id {name_or_id}: a person may have deleted it. Ask for one by name."
        )
    if len(known := records(team)) >= limit:
        names = shorten(", ".join(each.name for each in known), 500)
        raise HarnessError(
            f"The team {team} may have {limit} workspace(s), and has {names}. "
            f"Use one of those, or have a person delete one or raise teams.{team}.max_workspaces."
            if team
            else f"There are {limit} workspaces already. `harness workspaces delete` frees one."
        )
    record = Record(_new_id(), _new_name(name_or_id), team)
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
    if winner := lookup(name_or_id, team):
        return winner
    raise HarnessError(f"The workspace {record.name} cannot be made: {_link(record)} is in the way.")


def _new_id() -> str:
    taken = {record.id for record in all_records()}
    while (id := f"ws-{secrets.token_hex(4)}") in taken:
        pass
    return id


def _claim(record: Record) -> bool:
    link = _link(record)
    private_folder(link.parent)
    if link.is_symlink() and not link.exists():
        link.unlink(missing_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(Path("..", record.id))
        return True
    return False


def rename(record: Record, name: str) -> Record:
    renamed = Record(record.id, _new_name(name), record.team)
    if renamed != record:
        if not _claim(renamed):
            raise HarnessError(f"There is already a workspace {name}. Choose another name.")
        _link(record).unlink(missing_ok=True)
    return renamed


def forget(record: Record) -> None:
    """Free the name of a workspace whose folder has been deleted."""
    _link(record).unlink(missing_ok=True)
