"""What is done for a server from outside its session: by the daemon, or by what stands in for one."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio

from harness.calls.intent import Intent
from harness.calls.outcome import Decision
from harness.calls.redaction import Aim, CallRecord
from harness.common.tasks import Signal

# A page that is refused all the time must not keep the log busy.
_REST_SECONDS = 0.25


@dataclass(frozen=True)
class Refusal:
    """A connection that the guard `refused`, or `dropped` when the approval changed."""

    outcome: str
    host: str
    port: int
    reason: str


type Refusals = tuple[tuple[Refusal, int], ...]


class Supervisor:
    """This base class stands for no daemon, and keeps no record.

    With `keeps_tabs`, the server saves its tabs and restores them. `stopped_because` is then why the server
    before it ended, as a clause. With `replaces_one_in_use`, that server had a browser or a desktop running.
    """

    can_ask = False
    keeps_tabs = False
    stopped_because = ""
    replaces_one_in_use = False
    ask_for_secret: Callable[[str], Awaitable[str]] | None = None

    def __init__(self) -> None:
        self._refusals = Counter[Refusal]()
        self._refused = Signal()

    async def confirm(self, intent: Intent) -> Decision:
        return Decision.UNANSWERED

    async def record_aim(self, aim: Aim) -> None:
        """A call is about to act."""

    async def record(self, record: CallRecord) -> None:
        """A call has ended."""

    async def record_refusals(self, refusals: Refusals) -> None:
        """Each with the number of times that it happened."""

    def note_refusal(self, refusal: Refusal) -> None:
        self._refusals[refusal] += 1
        self._refused.notify()

    async def flush_refusals(self) -> None:
        if refusals := tuple(self._refusals.items()):
            self._refusals.clear()
            await self.record_refusals(refusals)

    async def keep_flushing_refusals(self) -> None:
        try:
            while True:
                await self._refused.until(lambda: self._refusals)
                await self.flush_refusals()
                await anyio.sleep(_REST_SECONDS)
        finally:
            with anyio.move_on_after(1, shield=True):
                await self.flush_refusals()

    async def free_browser_slot(self, seconds: float) -> bool:
        """Have another workspace give up its browser within `seconds`. False if none did."""
        return False

    async def take_desktop_slot(self) -> None:
        """Raises if as many desktops run as may."""

    async def start_desktop(self, *, restoring: bool) -> None:
        """Start the workspace's desktop, for a headed browser to show on, perhaps with restored pages."""
