"""A person's yes to one tool on one site, in one workspace, for an hour. It is kept in memory alone."""

import secrets
import time
from dataclasses import dataclass

from harness.activity.entries import Place
from harness.common.errors import HarnessError
from harness.common.text import quoted

PERMIT_SECONDS = 3600


def _uptime() -> float:
    """Nobody can set it back, and it goes on while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass(frozen=True)
class Permit:
    """`given` is in Unix seconds, and `ends` in those of `_uptime`."""

    id: str
    place: Place
    tool: str
    site: str
    given: float
    ends: float

    def __str__(self) -> str:
        return f"{self.tool} on {self.site}"


class Permits:
    def __init__(self) -> None:
        self._given: list[Permit] = []

    def in_force(self) -> list[Permit]:
        self._given = [each for each in self._given if _uptime() < each.ends]
        return self._given

    def sites(self, place: Place, tool: str) -> tuple[str, ...]:
        return tuple(each.site for each in self.in_force() if _is_for(each, place, tool))

    def give(self, place: Place, tool: str, site: str) -> Permit:
        """It takes the place of an equal one, so that withdrawing it leaves none."""
        permit = Permit(secrets.token_hex(4), place, tool, site, time.time(), _uptime() + PERMIT_SECONDS)
        others = (each for each in self._given if not (_is_for(each, place, tool) and each.site == site))
        self._given = [*others, permit]
        return permit

    def withdraw(self, id: str) -> Permit:
        permit = next((each for each in self.in_force() if each.id == id), None)
        if not permit:
            raise HarnessError(
                f"There is no permit {quoted(id, 40)}: it was withdrawn, or its hour is over. "
                "`harness approvals permits` lists those in force."
            )
        self._given.remove(permit)
        return permit

    def end_in(self, place: Place) -> None:
        self._given = [each for each in self._given if each.place.workspace_id != place.workspace_id]


def _is_for(permit: Permit, place: Place, tool: str) -> bool:
    """By id, as a name can pass to another workspace."""
    return (permit.place.workspace_id, permit.tool) == (place.workspace_id, tool)
