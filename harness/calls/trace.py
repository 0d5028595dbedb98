"""What the running call has come to act on, as its tool finds that out."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from harness.calls.intent import Control, Replay


async def _ignore() -> None:
    pass


@dataclass
class Trace:
    """`url` is the page's address before the call, and `went_to` after it. `controls` are by their target."""

    replay: Replay | None = None
    url: str = ""
    went_to: str = ""
    window: str = ""
    controls: dict[object, Control] = field(default_factory=dict)
    on_aim: Callable[[], Awaitable[None]] = _ignore

    @property
    def patience(self) -> float:
        """How long a step of a flow waits for what it needs."""
        return self.replay.patience if self.replay else 0

    async def aim_at(self, target: object, control: Control) -> None:
        """Await this before any input is sent, so that the log has it whatever happens then."""
        if self.controls.get(target) != control:
            self.controls[target] = control
            await self.on_aim()

    async def aim_in(self, window_title: str) -> None:
        if self.window != window_title:
            self.window = window_title
            await self.on_aim()


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def current_trace() -> Trace:
    """Outside a call, one that nobody reads."""
    return _current.get() or Trace()


@contextmanager
def tracing(trace: Trace) -> Iterator[None]:
    token = _current.set(trace)
    try:
        yield
    finally:
        _current.reset(token)
