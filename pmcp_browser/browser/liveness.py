"""Whether a browser and its guard are still well, and why not."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
import psutil
from anyio.abc import TaskGroup

from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.process.spawn import Child
from pmcp_browser.chromium.cdp import Connection
from pmcp_browser.egress.guard import Guard

SILENCE_SECONDS = 10
STALL_SECONDS = 1.5


class BrowserGone(HarnessError):
    """Chromium or its guard has ended."""


class Liveness:
    """`chromium` is None for an attached browser. `loss_is_told` once a call has failed with the cause."""

    def __init__(
        self, connection: Connection, chromium: Child | None, guard: Guard, tasks: TaskGroup
    ) -> None:
        self.loss_is_told = False
        self._root = connection.root
        self._chromium = chromium
        self._guard = guard
        self._children = [each for each in (chromium, guard.child) if each]
        self._ending = ""
        self._zygotes: set[bool] = set()
        self._gone = anyio.Event()
        connection.on_close = self._gone.set
        for child in self._children:
            tasks.start_soon(self._end_with, child)

    @property
    def gone(self) -> bool:
        return self._gone.is_set() or not all(child.running for child in self._children)

    async def wait_until_gone(self) -> None:
        await self._gone.wait()

    def name_ending(self, sentence: str) -> None:
        """The first cause that is named is the one that is told."""
        self._ending = self._ending or sentence

    def give_up(self, sentence: str) -> None:
        self.name_ending(sentence)
        self._gone.set()

    async def ending(self) -> str:
        """Why it has gone, as a sentence."""
        with anyio.move_on_after(1):  # the pipe closes a moment before the process has ended
            while self._chromium and not self._ending and all(child.running for child in self._children):
                await anyio.sleep(0.01)
        if ended := [child for child in self._children if child.kill_reason or not child.running]:
            self.name_ending(f"{max(ended, key=lambda child: bool(child.kill_reason)).ending()}.")
        self.name_ending("Chromium has gone." if self._chromium else "The attached browser has gone.")
        return self._ending

    async def check(self) -> None:
        """Find a fault before a call does. A process that was killed a moment ago no longer answers."""
        answer = self._root.send("Browser.getVersion")
        with anyio.move_on_after(0.3), suppress(HarnessError):
            await self._guard.flush()
            await answer
        self.examine()

    @asynccontextmanager
    async def monitored(self) -> AsyncIterator[None]:
        """Interrupts the block if the browser or its guard ends or hangs."""
        try:
            async with task_group() as tasks:
                tasks.start_soon(self._interrupt_when_gone)
                tasks.start_soon(self._give_up_if_hung)
                yield
        except Exception:
            if not self.gone:
                raise
            self.loss_is_told = True
            raise BrowserGone(
                f"{await self.ending()} This call was cut short, and the tabs are lost. "
                "The next call starts a new browser."
            ) from None

    async def _end_with(self, child: Child) -> None:
        await child.wait()
        self._gone.set()

    async def _interrupt_when_gone(self) -> None:
        await self._gone.wait()
        raise BrowserGone

    async def _give_up_if_hung(self) -> None:
        while True:
            await anyio.sleep(STALL_SECONDS)
            self.examine()
            with anyio.move_on_after(SILENCE_SECONDS) as patience:
                await self._root.send("Browser.getVersion")
            if patience.cancelled_caught:
                self.give_up(f"The browser did not answer for {SILENCE_SECONDS} s.")

    def examine(self) -> None:
        """Chromium does not notice that a process of its own is suspended, and cannot replace a zygote."""
        zygotes = set()
        for child in self._children:
            if child.is_suspended():
                self.give_up(f"{child.name} was stopped, as one of its processes had been suspended.")
            for process in child.family():
                with suppress(psutil.Error):
                    if "--type=zygote" in (command := " ".join(process.cmdline())):
                        zygotes.add("--no-zygote-sandbox" in command)
        if zygotes < self._zygotes and not self.gone:
            self.give_up("Chromium was stopped, as its zygote process, which starts the others, had died.")
        self._zygotes = zygotes
