"""`[teams]`: what each team's token gives."""

import re
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from harness.common.errors import did_you_mean
from harness.common.models import Model
from harness.common.text import quoted
from harness.paths import AUTO
from harness.policy.permissions import Permissions

# On one host, and the most that any setting allows.
MAX_WORKSPACES, MOST_WORKSPACES = 256, 10_000
TEAM_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def _team_name(name: str) -> str:
    if not TEAM_NAME.fullmatch(name):
        raise ValueError(
            "a team's name has 1 to 64 letters, digits, - and _, and starts with a letter or a digit: "
            "[teams.sales]"
        )
    return name


def _approval_directory(path: str) -> str:
    if path.strip() in ("", AUTO) or "\0" in path:
        raise ValueError("must be the directory that `harness host status` prints in the team's project")
    return path


TeamName = Annotated[str, AfterValidator(_team_name)]


class TeamConfig(Model):
    approved: Annotated[str, AfterValidator(_approval_directory)] | None = None
    secrets: list[str] = Field(default_factory=list)
    profiles: list[str] = Field(default_factory=list)
    max_workspaces: StrictInt = Field(default=8, ge=1, le=MOST_WORKSPACES)
    permissions: Permissions = Field(default_factory=Permissions)

    def permissions_under(self, daemons: Permissions, name: str) -> Permissions:
        """The daemon's `allow` is made for the daemon's mode, so a team with its own does not inherit it."""
        own, given = self.permissions, self.permissions.model_fields_set
        merged = Permissions(
            mode=own.mode if "mode" in given else daemons.mode,
            allow=own.allow if given & {"mode", "allow"} else daemons.allow,
            deny=[*daemons.deny, *own.deny],
        )
        return merged.of_team(name) if given & {"mode", "allow"} else merged

    def require_known(self, name: str, secrets: Collection[str], profiles: Collection[str]) -> None:
        """Raises ValueError."""
        for key, listed, known, table in (
            ("secrets", self.secrets, secrets, "secrets"),
            ("profiles", self.profiles, ["default", *profiles], "browser.profiles"),
        ):
            for each in listed:
                if each not in known:
                    raise ValueError(
                        f"teams.{name}.{key}: there is no {quoted(each, 80)} in [{table}]."
                        + did_you_mean(each, known, likeness=0.6)
                    )
