"""A server in a pod, as the gateway sees it over one connection."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio

from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.daemon.backends.interface import Kind, Stored
from harness.daemon.backends.kubernetes.cluster import Cluster
from harness.daemon.backends.kubernetes.provision import Provider
from harness.daemon.backends.local import GRACE_SECONDS
from harness.daemon.backends.pod.wire import Failure, Provision, Tag, Wire, decode, encode


class PodServer:
    """`edition` is the provider's for what the pod was last given."""

    def __init__(
        self,
        kind: Kind,
        pod: str,
        wire: Wire,
        cluster: Cluster,
        provider: Provider,
        edition: int,
        on_stored: Callable[[Stored], None],
    ) -> None:
        self.running = True
        self._program = kind.program
        self._pod = pod
        self._wire = wire
        self._cluster = cluster
        self._provider = provider
        self._edition = edition
        self._on_stored = on_stored
        self._ending = self._last_message = ""
        self._arrived, self.lines = anyio.create_memory_object_stream[bytes](16)

    async def send(self, line: str) -> None:
        """A change of the settings goes first, so it holds for the very next call, as it does locally."""
        if (edition := self._provider.edition()) != self._edition:
            self._wire.post(Tag.PROVISION, encode(Provision, self._provider.provision()))
            self._edition = edition
        await self._wire.send(Tag.DATA, line.encode())

    async def ending(self) -> str:
        if self._ending:
            return self._ending
        cause = await self._cluster.ending_of(self._pod) or "the connection to the workspace's pod was lost"
        return f"{self._program} was stopped: {cause}"

    def last_message(self) -> str:
        return self._last_message

    def kill(self, reason: str) -> None:
        self._ending = f"{self._program} was stopped: {reason}"
        self._wire.close()

    @asynccontextmanager
    async def relaying(self) -> AsyncIterator[None]:
        """At the end of the block the server is given time to save its state."""
        receiving = anyio.CancelScope(shield=True)
        async with task_group() as tasks:
            tasks.start_soon(self._receive, receiving)
            tasks.start_soon(self._close_when_pod_has_gone)
            try:
                yield
            finally:
                self.lines.close()
                receiving.deadline = anyio.current_time() + GRACE_SECONDS + 2
                with suppress(OSError):
                    self._wire.post(Tag.STOP)

    async def _receive(self, scope: anyio.CancelScope) -> None:
        with scope, self._arrived, suppress(OSError, ValueError):
            try:
                while (frame := await self._wire.receive())[0] != Tag.ENDED:
                    await self._take(*frame)
                self._ending = one_line(frame[1].decode(), 1000)
            finally:
                self.running = False

    async def _take(self, tag: int, content: bytes) -> None:
        match tag:
            case Tag.DATA:
                with suppress(anyio.BrokenResourceError):  # it is being stopped
                    await self._arrived.send(content)
            case Tag.STORED:
                self._on_stored(decode(Stored, content))
            case Tag.LOG:
                self._last_message = one_line(content.decode(), 1000)
            case Tag.FAILURE:
                cause = one_line(decode(Failure, content).text, 1000).rstrip(".")
                self.kill(cause)

    async def _close_when_pod_has_gone(self) -> None:
        """A node that has failed closes no connection."""
        changes = self._cluster.pods.changes_of(self._pod)
        while (pod := self._cluster.pods.get(self._pod)) and not pod.finished:
            await changes.next()
        self._wire.close()
