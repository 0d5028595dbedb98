"""`control.toml`, followed as it changes."""

import os
from pathlib import Path

from harness.common.errors import BadFile
from harness.policy.config import Config, config_path, load_config
from harness.policy.teams import TeamConfig


class ControlFile:
    """`given` is the file of `--config`."""

    def __init__(self, given: Path | None) -> None:
        self._given = given
        self.path = config_path(given)
        self._last: tuple[object, Config] | None = None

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

    def of_team(self, team: str | None) -> "ControlFile":
        """The same file, with only what that team is given."""
        return _TeamsView(self, team) if team else self

    def team_approval(self, team: TeamConfig) -> Path | None:
        """Its directory. A relative one starts at this file's folder."""
        return self.path.parent / os.path.expanduser(team.approved) if team.approved else None

    def withheld_variables(self) -> set[str]:
        """Those that hold secrets which these settings are not given."""
        return set()

    def _load(self) -> Config:
        return load_config(self._given)


class _TeamsView(ControlFile):
    def __init__(self, whole: ControlFile, team: str) -> None:
        super().__init__(whole._given)
        self._whole = whole
        self._team = team

    def withheld_variables(self) -> set[str]:
        return _secret_variables(self._whole.last_good()) - _secret_variables(self.last_good())

    def _load(self) -> Config:
        try:
            config = self._whole.current()
        except BadFile:  # its words may name another team, or that team's secrets
            raise BadFile(
                "The daemon's control.toml has an error. `harness daemon status` shows it to a person."
            ) from None
        return config.for_team(self._team)


def _secret_variables(config: Config) -> set[str]:
    return {secret.env for secret in config.secrets.values() if secret.env}
