"""The teams as the running daemon knows them: whose token a request has, and when that stops counting."""

import hmac
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio

from harness.common.errors import BadFile, HarnessError, did_you_mean
from harness.common.text import quoted
from harness.daemon import team_tokens
from harness.daemon.workspaces import store
from harness.policy.approval import read_approval
from harness.policy.control_file import ControlFile

log = logging.getLogger(__name__)

REVOKED = "The team's token was revoked. A person can make a new one with `harness teams token`."
# A person may take a team out of control.toml without a word to us.
_LOOK_AGAIN_SECONDS = 1


@dataclass(eq=False)
class Credential:
    """One token of a team. It never counts again once it is `revoked`."""

    team: str
    sha256: str = field(repr=False)
    revoked: anyio.Event = field(default_factory=anyio.Event)


class Teams:
    """`stop_calls` is given a team whose token has stopped counting, and the reason."""

    def __init__(self, control: ControlFile, stop_calls: Callable[[str, str], None]) -> None:
        self._control = control
        self._stop_calls = stop_calls
        self._in_use: dict[str, Credential] = {}
        self._first_use = anyio.Event()

    def identify(self, tokens: Iterable[str]) -> Credential | None:
        self.refresh()
        given = list(map(team_tokens.hash_of, tokens))
        for team in self._control.last_good().teams:
            if (stored := self._hash_in_force(team)) and any(
                hmac.compare_digest(stored, each) for each in given
            ):
                self._first_use.set()
                return self._in_use.setdefault(team, Credential(team, stored))
        return None

    def require_valid(self, credential: Credential) -> None:
        self.refresh()
        if credential.revoked.is_set():
            raise HarnessError(f"This was not run. {REVOKED}")

    def refresh(self) -> None:
        """End all that goes on under a token that was revoked or replaced, or whose team has gone."""
        for team, credential in list(self._in_use.items()):
            if self._hash_in_force(team) != credential.sha256:
                log.info(
                    "A token of the team %s is no longer valid. Its calls and connections are ended", team
                )
                del self._in_use[team]
                credential.revoked.set()
                self._stop_calls(team, REVOKED)

    async def follow_changes(self) -> None:
        await self._first_use.wait()
        while True:
            await anyio.sleep(_LOOK_AGAIN_SECONDS)
            self.refresh()

    def _hash_in_force(self, team: str) -> str | None:
        with suppress(BadFile):  # the status tells of it
            if team in self._control.last_good().teams and (stored := team_tokens.read_token(team)):
                return stored.sha256
        return None


def require_team(control: ControlFile, name: str) -> None:
    if name not in (known := control.current().teams):
        raise HarnessError(
            f"There is no team {quoted(name, 80)}.{did_you_mean(name, known, likeness=0.6)} "
            f"Add it as [teams.NAME] in {control.path}."
        )


def describe_teams(control: ControlFile) -> list[dict[str, Any]]:
    """As `harness teams --json` lists them. A token whose team has left the file is listed too."""
    names = dict.fromkeys([*control.current().teams, *team_tokens.teams_with_tokens()])
    return [_describe(control, name) for name in names]


def _describe(control: ControlFile, name: str) -> dict[str, Any]:
    config, token, problems = control.current(), None, []
    try:
        token = team_tokens.read_token(name)
    except BadFile as error:
        problems.append(str(error))
    described = {
        "name": name,
        "configured": name in config.teams,
        "token_created": token and token.created,
        "workspaces": [record.name for record in store.records(name)],
        "problems": problems,
    }
    if not (team := config.teams.get(name)):
        problems.append(
            f"The team {name} is not in control.toml, so its token does not work. It would work again if "
            f"the team were added back: `harness teams revoke {name}` prevents that."
        )
        return described
    approved = control.team_approval(team)
    if problem := read_approval(approved).problem:
        problems.append(f"Team {name}: {problem}")
    problems += team.permissions.of_team(name).warnings()
    return (
        described
        | team.model_dump()
        | {
            "approved": approved and str(approved),
            "permissions": config.for_team(name).permissions.model_dump(),
        }
    )
