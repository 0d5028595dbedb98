"""Ownership of background tasks, and of resources that outlive the call that asked for them."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import anyio
from anyio.abc import TaskGroup

from harness.runtime.errors import first_cause

log = logging.getLogger(__name__)


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """Tasks that are cancelled when the block ends. A failure comes out as itself, not in a group."""
    try:
        async with anyio.create_task_group() as tasks:
            yield tasks
            tasks.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        cause = first_cause(group)
        raise cause from cause.__cause__


class Held[T]:
    """A context manager that a task of the session holds open, from one call to a later one."""

    value: T

    def __init__(self) -> None:
        self._scope = anyio.CancelScope()
        self._ready = anyio.Event()
        self._release = anyio.Event()
        self._closed = anyio.Event()
        self.failure: BaseException | None = None

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    async def close(self) -> None:
        """Leave its block in the ordinary way, and wait until that is done."""
        self._release.set()
        await self._closed.wait()

    async def _run(self, manager: AbstractAsyncContextManager[T]) -> None:
        try:
            with self._scope:
                async with manager as self.value:
                    self._ready.set()
                    await self._release.wait()
        except Exception as error:
            self.failure = first_cause(error)
            if self._ready.is_set():
                log.warning("A held resource failed", exc_info=error)
        finally:
            self._ready.set()
            self._closed.set()


async def hold[T](tasks: TaskGroup, manager: AbstractAsyncContextManager[T]) -> Held[T]:
    """Enter `manager` in a task of `tasks`. If the caller is cancelled first, the start is undone."""
    held = Held[T]()
    tasks.start_soon(held._run, manager)
    try:
        await held._ready.wait()
    except BaseException:
        held._scope.cancel()
        with anyio.CancelScope(shield=True):
            await held._closed.wait()
        raise
    if held.failure:
        raise held.failure
    return held
