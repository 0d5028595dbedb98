"""`control.toml`, followed as it changes."""

import os
from pathlib import Path

from harness.common.errors import BadFile
from harness.policy.config import Config, config_path, load_config
from harness.policy.teams import TeamConfig


class ControlFile:
    """`given` is the file of `--config`. With a `team`, the settings are only what that team is given."""

    def __init__(self, given: Path | None, team: str | None = None) -> None:
        self._given = given
        self.team = team
        self.path = config_path(given)
        self._last: tuple[object, Config] | None = None
        self._teams: dict[str, ControlFile] = {}

    def of_team(self, team: str | None) -> "ControlFile":
        return self._teams.setdefault(team, ControlFile(self._given, team)) if team else self

    def current(self) -> Config:
        """Raises while the file is bad: no call runs under permissions that cannot be read."""
        try:
            status = self.path.stat()
            stamp: object = (status.st_ino, status.st_ctime_ns, status.st_size)
        except OSError:
            stamp = None
        if not self._last or self._last[0] != stamp:
            self._last = (stamp, self._load())
        return self._last[1]

    def last_good(self) -> Config:
        try:
            return self.current()
        except BadFile:
            return self._last[1] if self._last else Config()

    def team_approval(self, team: TeamConfig) -> Path | None:
        """Its directory. A relative one starts at this file's folder."""
        return self.path.parent / os.path.expanduser(team.approved) if team.approved else None

    def _load(self) -> Config:
        if not self.team:
            return load_config(self._given)
        try:
            config = load_config(self._given)
        except BadFile:  # its words may name another team, or that team's secrets
            raise BadFile(
                "The daemon's control.toml has an error. `harness daemon status` shows it to a person."
            ) from None
        return config.for_team(self.team)
