"""The memory cap of a server and all that it starts, held by the kernel or else by a watchdog."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from harness.common.errors import BadInput
from harness.common.sizes import MIB, format_size, parse_size
from harness.common.text import quoted

SMALLEST_CAP = 128 * MIB
LARGEST_CAP = 1024**5
# As the value of --memory-max: the server is in a pod, whose own limit holds.
OF_CONTAINER = "container"


@dataclass(frozen=True)
class Cap:
    """What a server may use in all. Its children get a little less, so that it outlives them."""

    memory: int
    tasks: int = 4096

    @classmethod
    def parse(cls, size: str) -> Self:
        memory = parse_size(size) or 0
        if not SMALLEST_CAP <= memory <= LARGEST_CAP:
            raise BadInput(
                f"--memory-max takes a size of at least 128M, such as 512M or 2G, not {quoted(size, 40)}."
            )
        return cls(memory // MIB * MIB)

    @property
    def memory_of_children(self) -> int:
        return self.memory - min(128 * MIB, self.memory // 4)

    @property
    def tasks_of_children(self) -> int:
        return self.tasks - self.tasks // 16

    @property
    def size(self) -> str:
        return format_size(self.memory)

    @property
    def used_up(self) -> str:
        """Why a child was killed, as a clause."""
        return f"the memory cap of {self.size} was used up (the server's --memory-max flag raises it)"


class Allowance:
    """One child's share of the cap. This one limits nothing: it serves where no cap was asked for."""

    cgroup: Path | None = None

    def started(self, pid: int, kill: Callable[[], None]) -> None:
        """The child runs. `kill` may be called from another thread, until `stopping` has returned."""

    def stopping(self) -> None:
        """The child is about to be reaped."""

    def verdict(self) -> str | None:
        """Why the cap ended the child, if it did."""
        return None


class MemoryLimiter(Protocol):
    def new_allowance(self) -> AbstractContextManager[Allowance]: ...


_limiter: MemoryLimiter | None = None


@contextmanager
def limited_by(limiter: MemoryLimiter) -> Iterator[None]:
    global _limiter
    outer, _limiter = _limiter, limiter
    try:
        yield
    finally:
        _limiter = outer


@contextmanager
def new_allowance() -> Iterator[Allowance]:
    if _limiter is None:
        yield Allowance()
    else:
        with _limiter.new_allowance() as allowance:
            yield allowance
