"""What this process has counted, for /metrics. Plain numbers, so that no start waits for a library."""

import re
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from harness.activity.entries import CallEntry
from harness.calls.outcome import Decision, Status
from harness.calls.supervisor import Refusals
from harness.policy.permissions import TOOL_NAMES

BUCKET_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
OTHER = "other"
_TOOLS = frozenset({*TOOL_NAMES, "ask_person"})
# The guard has about 20. They come from a workspace's server, which must not be able to add series at will.
_MAX_REASONS = 50
_REASON = re.compile(r"[a-z-]{1,30}")


@dataclass
class Durations:
    """`counts` has one for each of `BUCKET_SECONDS`, and one for longer times."""

    counts: list[int] = field(default_factory=lambda: [0] * (len(BUCKET_SECONDS) + 1))
    total: float = 0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BUCKET_SECONDS, seconds)] += 1
        self.total += seconds


# The keys are the values of the labels. Those that start at zero can be alerted on from the first one.
calls = Counter[tuple[str, ...]]()
call_durations = defaultdict[tuple[str, ...], Durations](Durations)
errors = Counter[tuple[str, ...]]({(each.value,): 0 for each in (Status.FAILED, Status.INVALID)})
refused_calls = Counter[tuple[str, ...]](
    {(each,): 0 for each in ("permissions", Decision.DENIED.value, Decision.UNANSWERED.value, OTHER)}
)
refused_connections = Counter[tuple[str, ...]]()
start_durations = defaultdict[tuple[str, ...], Durations](Durations)


def count_call(entry: CallEntry, is_offered: Callable[[str], bool]) -> None:
    """One that has ended. `is_offered` says whether its team may call a tool at all."""
    tool = entry.tool if entry.tool in _TOOLS else OTHER
    calls[tool, entry.outcome] += 1
    call_durations[(tool,)].add(entry.seconds or 0)
    if entry.outcome in (Status.FAILED, Status.INVALID):
        errors[(entry.outcome,)] += 1
    elif entry.outcome == Status.REFUSED:
        if entry.decision in (Decision.DENIED, Decision.UNANSWERED):
            refused_calls[(str(entry.decision),)] += 1
        else:
            refused_calls[(OTHER if is_offered(entry.tool) else "permissions",)] += 1


def count_connections(refusals: Refusals) -> None:
    for refusal, count in refusals:
        has_room = (refusal.reason,) in refused_connections or len(refused_connections) < _MAX_REASONS
        reason = refusal.reason if has_room and _REASON.fullmatch(refusal.reason) else OTHER
        refused_connections[(reason,)] += min(max(count, 0), 2**32)


@contextmanager
def timing_start(kind: str) -> Iterator[None]:
    """The block is the start of a `browser` or `computer` server, or of a `pod`."""
    began, outcome = time.monotonic(), "cancelled"
    try:
        yield
        outcome = "started"
    except Exception:
        outcome = "failed"
        raise
    finally:
        start_durations[kind, outcome].add(time.monotonic() - began)


def with_timed_start[T](
    kind: str, run: Callable[[], AbstractAsyncContextManager[T]]
) -> Callable[[], AbstractAsyncContextManager[T]]:
    """For a `Restartable`: entering `run` is the start."""

    @asynccontextmanager
    async def timed() -> AsyncIterator[T]:
        async with AsyncExitStack() as running:
            with timing_start(kind):
                started = await running.enter_async_context(run())
            yield started

    return timed
