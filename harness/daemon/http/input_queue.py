"""A person's input on its way to one tab or desktop. It waits for a busy page, and none is lost unsaid."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio

from harness.common.errors import HarnessError
from harness.common.tasks import Signal, task_group
from harness.daemon.failures import explain
from harness.protocol.messages import MAX_PIECE_CHARS, Gesture

MAX_QUEUED = 2000
MAX_QUEUED_FILE_CHARS = 8 * MAX_PIECE_CHARS
STALL_SECONDS = 1
_LEAVING = ("navigate", "back")
# These do not rest on the input before them: a dialog is the very reason why that was refused.
_STANDING_ALONE = (*_LEAVING, "accept", "dismiss", "up")
_TRIFLES = ("move", "up", "wheel")


@dataclass(frozen=True)
class Input:
    gesture: Gesture
    number: int | None


class InputQueue:
    """`report` gets each input that is done with, or None, and any error. `signal` tells of each change."""

    def __init__(
        self,
        perform: Callable[[Gesture], Awaitable[None]],
        report: Callable[[Input | None, str], None],
        signal: Signal,
    ) -> None:
        self.is_stalled = False
        self._perform = perform
        self._report = report
        self._signal = signal
        # The first is under way.
        self._inputs: deque[Input] = deque()
        self._under_way = anyio.CancelScope()

    @property
    def has_substance(self) -> bool:
        return any(each.gesture.kind not in _TRIFLES for each in self._inputs)

    @property
    def is_empty(self) -> bool:
        return not self._inputs

    def add(self, given: Input) -> None:
        inputs, gesture = self._inputs, given.gesture
        if len(inputs) > 1 and gesture.kind == inputs[-1].gesture.kind == "move":
            inputs.pop()
        is_full = len(inputs) >= MAX_QUEUED + (gesture.kind in _LEAVING) or (
            gesture.data and sum(len(each.gesture.data) for each in inputs) >= MAX_QUEUED_FILE_CHARS
        )
        if is_full:
            raise HarnessError("Too much input is waiting, so this was not taken.")
        inputs.append(given)
        self._signal.notify()

    def abandon(self, why: str) -> None:
        """Give up on all but a way out of the page, and what follows that. `why` is a sentence."""
        leaves_at = self._way_out() or len(self._inputs)
        lost = [self._inputs.popleft() for _ in range(leaves_at)]
        self._under_way.cancel()
        if number := sum(each.gesture.kind not in _TRIFLES for each in lost):
            self._report(None, f"{why} Your last {number} key(s) or click(s) may not have arrived.")

    async def run(self) -> None:
        """Until it is empty."""
        while self._inputs:
            first, self._under_way = self._inputs[0], anyio.CancelScope()
            with self._under_way:
                error = await self._attempt(first.gesture)
                if not self._under_way.cancel_called:
                    self._finish(error)
            self.is_stalled = False
            self._signal.notify()

    async def _attempt(self, gesture: Gesture) -> str:
        try:
            async with task_group() as tasks:
                tasks.start_soon(self._watch_for_stall)
                await self._perform(gesture)
        except (HarnessError, OSError) as error:
            return explain(error)
        return ""

    def _finish(self, error: str) -> None:
        done = self._inputs.popleft()
        if error:  # what came after it would land in the wrong place
            # Without one of its pieces, a file must not be given.
            kinds = _LEAVING if done.gesture.kind == "file" else _STANDING_ALONE
            lost = [each for each in self._inputs if each.gesture.kind not in (*kinds, *_TRIFLES)]
            self._inputs = deque(each for each in self._inputs if each.gesture.kind in kinds)
            error += f" The {len(lost)} key(s) or click(s) after that were not sent." if lost else ""
        self._report(done, error)

    async def _watch_for_stall(self) -> None:
        await anyio.sleep(STALL_SECONDS)
        self.is_stalled = True
        self._signal.notify()
        await self._signal.until(self._way_out)
        self.abandon("The page was not responding, and is being left.")

    def _way_out(self) -> int:
        """The place of the first such gesture that waits, or 0."""
        return next((at for at, each in enumerate(self._inputs) if at and each.gesture.kind in _LEAVING), 0)
