"""Passing browsers' and desktops' slots from idle workspaces to those that need one.

A browser's slot is the host's, and its server takes it. A desktop's slot is the daemon's to give.
"""

from collections.abc import Callable, Iterable
from typing import Protocol

import anyio

from harness.common.errors import HarnessError
from harness.daemon.backends.interface import BROWSER, DESKTOP, KINDS, Kind

# Calls that follow one another at once belong together, and keep their slot.
IDLE_SECONDS = 1
# How long a browser with unsent input is spared, while one without may yet become idle.
SPARE_SECONDS = 4
DESKTOP_WAIT_SECONDS = 5
_LOOK_SECONDS = 0.1


class Holder(Protocol):
    has_desktop_slot: bool

    @property
    def name(self) -> str: ...

    @property
    def team(self) -> str | None: ...

    def slots_held(self, kind: Kind) -> int: ...

    def idle_seconds(self, kind: Kind) -> float:
        """0 while that server is in use."""

    async def has_unsaved_work(self, kind: Kind) -> bool: ...

    async def stop(self, kind: Kind, because: str) -> None: ...


def _named_for(needy: Holder, holders: list[Holder]) -> str:
    """Only those of its own team by name."""
    names = [each.name for each in holders if each.team == needy.team][:8]
    others = len(holders) - len(names)
    return ", ".join([*names, f"{others} other workspace(s)"] if others else names)


class Slots:
    """Those who need one are served in the order in which they came."""

    def __init__(self, workspaces: Callable[[], Iterable[Holder]]) -> None:
        self._workspaces = workspaces
        self._queues = {kind: anyio.Lock() for kind in KINDS}

    async def free_browser_slot(self, needy: Holder, seconds: float) -> bool:
        """False if no other workspace holds one, or none gave one up in time."""
        spare_until = anyio.current_time() + min(SPARE_SECONDS, seconds / 2)
        with anyio.move_on_after(seconds):
            async with self._queues[BROWSER]:
                held = self._count(BROWSER, needy)
                while held and self._count(BROWSER, needy) >= held:
                    holders = self._holders(BROWSER, needy)
                    all_idle = all(each.idle_seconds(BROWSER) >= IDLE_SECONDS for each in holders)
                    if await self._evict(BROWSER, holders, even_unsaved=False):
                        return True
                    has_no_choice = all_idle or anyio.current_time() >= spare_until
                    if has_no_choice and await self._evict(BROWSER, holders, even_unsaved=True):
                        return True
                    await anyio.sleep(_LOOK_SECONDS)
                return held > 0
        return False

    async def take_desktop_slot(self, needy: Holder, limit: int) -> None:
        """A desktop with an open app is never stopped for this, as its work could not be restored."""
        give_up = anyio.current_time() + DESKTOP_WAIT_SECONDS
        async with self._queues[DESKTOP]:
            while not needy.has_desktop_slot and len(holders := self._holders(DESKTOP, needy)) >= limit:
                if await self._evict(DESKTOP, holders, even_unsaved=False):
                    continue
                if anyio.current_time() >= give_up:
                    raise HarnessError(
                        f"No desktop slot is free: the daemon runs at most {limit} at a time, and these are "
                        f"in use or have apps open: {_named_for(needy, holders)}. Try again "
                        "later, or have a person raise computer.max_running in control.toml."
                    )
                await anyio.sleep(_LOOK_SECONDS)
            needy.has_desktop_slot = True

    def _holders(self, kind: Kind, needy: Holder) -> list[Holder]:
        """The one that has been idle longest comes first."""
        others = (each for each in self._workspaces() if each is not needy and each.slots_held(kind))
        return sorted(others, key=lambda each: -each.idle_seconds(kind))

    def _count(self, kind: Kind, needy: Holder) -> int:
        return sum(each.slots_held(kind) for each in self._holders(kind, needy))

    async def _evict(self, kind: Kind, holders: list[Holder], *, even_unsaved: bool) -> bool:
        def is_idle(holder: Holder) -> bool:
            return holder.idle_seconds(kind) >= IDLE_SECONDS

        for holder in filter(is_idle, holders):
            # A call may have come while it was asked.
            if (even_unsaved or not await holder.has_unsaved_work(kind)) and is_idle(holder):
                with anyio.CancelScope(shield=True):
                    await holder.stop(kind, "another workspace needed its slot")
                return True
        return False
