"""The part of the gateway's settings that one workspace's pod is given. It holds no secret's value."""

import secrets
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from harness.common.errors import BadFile
from harness.daemon.backends.pod.wire import APPROVAL_FOLDER, CONTROL_FILE, SECRET_VARIABLE, Provision
from harness.policy.approval import APPROVAL_FILE, read_approval
from harness.policy.config import Config
from harness.policy.control_file import ControlFile
from harness.policy.settings import Settings

_MAX_FILE_BYTES = 16 * 1024 * 1024
# Neither can be parsed, so a server refuses what it would refuse on the gateway.
_BAD_CONTROL = "The control.toml of the gateway has an error."
_BAD_APPROVAL = "The approval on the gateway is damaged."


class Provider:
    """`approved` is the approval's directory for a workspace of no team."""

    def __init__(self, whole: ControlFile, team: str | None, approved: Path | None) -> None:
        self._whole = whole
        self._control = whole.of_team(team)
        self._team = team
        self._approved = approved
        self._series, self._numbers = secrets.token_hex(8), count()
        self._edition = 0
        self._last_stamp: object = None

    def require_valid(self) -> None:
        self._control.current()

    def edition(self) -> int:
        """It rises whenever the provision may have changed. Cheap enough for each message.

        A change back counts too, since another connection may have given the pod what was in between.
        """
        if (stamp := self._stamp()) != self._last_stamp:
            self._last_stamp = stamp
            self._edition += 1
        return self._edition

    def provision(self) -> Provision:
        content = self._content()
        self.edition()
        return Provision(self._series, next(self._numbers), self._team, *content)

    def _stamp(self) -> object:
        try:
            config = self._control.current()
        except BadFile:
            return None
        directory = self._approval(config)
        files = [*self._files(config).values(), *([directory / APPROVAL_FILE] if directory else [])]
        return config, [_stamp(path) for path in files]

    def _content(self) -> tuple[bool, dict[str, str]]:
        try:
            config, whole = self._control.current(), self._whole.current()
        except BadFile:
            return True, {CONTROL_FILE: _BAD_CONTROL}
        directory, paths = self._approval(config), self._files(config)
        names = {given: f"files/{index}/{path.name}" for index, (given, path) in enumerate(paths.items())}
        tables = self._tables(config, whole, names)
        files = {CONTROL_FILE: tomlkit.dumps(tables).encode().decode("latin-1")}
        sources = {names[given]: path for given, path in paths.items()}
        if directory and read_approval(directory).damaged:
            files[f"{APPROVAL_FOLDER}/{APPROVAL_FILE}"] = _BAD_APPROVAL
        elif directory:
            sources[f"{APPROVAL_FOLDER}/{APPROVAL_FILE}"] = directory / APPROVAL_FILE
        for name, path in sources.items():
            with suppress(OSError), path.open("rb") as file:  # a server says which one it lacks
                files[name] = file.read(_MAX_FILE_BYTES).decode("latin-1")
        return directory is not None, files

    def _approval(self, config: Config) -> Path | None:
        return self._control.team_approval(config.teams[self._team]) if self._team else self._approved

    def _files(self, config: Config) -> dict[str, Path]:
        """By their paths as control.toml gives them."""
        states = (profile.storage_state for profile in config.browser.profiles.values())
        given = [*config.browser.ca_certificates, *filter(None, states)]
        settings = Settings(config, self._control.path, None, Path())
        return {each: settings.resolve(each) for each in given}

    def _tables(self, config: Config, whole: Config, names: dict[str, str]) -> dict[str, Any]:
        """`config` is narrowed to the team. A server itself joins the team's permissions to the daemon's."""
        as_written: dict[str, Any] = {"exclude_unset": True, "exclude_none": True}
        tables = config.model_dump(include={"browser", "computer", "secrets"}, **as_written)
        tables["permissions"] = whole.permissions.model_dump(**as_written)
        browser = tables.setdefault("browser", {})
        browser["ca_certificates"] = [names[each] for each in config.browser.ca_certificates]
        for profile in browser.get("profiles", {}).values():
            if "storage_state" in profile:
                profile["storage_state"] = names[profile["storage_state"]]
        for secret in tables.get("secrets", {}).values():
            secret.pop("file", None)
            secret.pop("command", None)
            secret["env"] = SECRET_VARIABLE
        if self._team:
            team = config.teams[self._team].model_dump(**as_written)
            tables["teams"] = {
                self._team: team | ({"approved": APPROVAL_FOLDER} if "approved" in team else {})
            }
        return tables


def _stamp(path: Path) -> object:
    try:
        about = path.stat()
    except OSError as error:
        return error.errno, path.is_symlink()
    return about.st_ino, about.st_ctime_ns, about.st_size
