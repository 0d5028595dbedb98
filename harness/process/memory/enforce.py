"""Putting the memory cap in force: by a systemd scope where there is one, or else by the watchdog."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from harness.process.memory.cap import OF_CONTAINER, Cap, MemoryLimiter, limited_by
from harness.process.memory.scope import NoScope, enter_scope
from harness.process.memory.watchdog import Watchdog

log = logging.getLogger(__name__)


@contextmanager
def memory_cap(program: str, size: str, no_scope: bool = False) -> Iterator[None]:
    """Hold all that `spawn` starts within the block under one cap. Enter it once, before anything heavy."""
    if size == OF_CONTAINER:
        yield
        return
    cap = Cap.parse(size)
    limiter: MemoryLimiter | None = None
    try:
        limiter = None if no_scope else enter_scope(program, cap)
    except NoScope as refusal:
        level = logging.WARNING if refusal.cause == "failed" else logging.INFO
        log.log(level, "A watchdog holds the memory cap, as there is no scope: %s", refusal)
    if limiter is None:
        limiter = Watchdog(cap)
    with limited_by(limiter):
        yield
