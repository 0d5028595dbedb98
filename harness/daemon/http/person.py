"""The person at one console: what they have taken over, and their input. This outlasts a lost connection."""

from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.common.errors import HarnessError
from harness.common.tasks import Signal, task_group
from harness.daemon.backends.interface import KINDS, Kind
from harness.daemon.failures import explain
from harness.daemon.http.input_queue import MAX_QUEUED, Input, InputQueue
from harness.daemon.http.orders import Order, View
from harness.daemon.state import Daemon
from harness.daemon.workspaces.workspace import Workspace
from harness.protocol.messages import Copied, Gesture, PersonsInput

# How long a hand-back waits for input that a busy page has yet to take.
DRAIN_SECONDS = 10
RELEASE_SECONDS = 2
MAX_UNSENT = 100


class Person:
    """`outbox` has messages for the console, and `signal` tells of one. `received` is an order's number."""

    def __init__(self, daemon: Daemon) -> None:
        self.outbox: deque[dict[str, Any]] = deque(maxlen=MAX_UNSENT)
        self.signal = Signal()
        self.received = 0
        self._daemon = daemon
        self._orders: deque[Order] = deque()
        self._queues: dict[View, InputQueue] = {}
        self._pressed: dict[str | None, tuple[View, Gesture]] = {}
        self._copies: dict[Kind, Copied] = {}
        self._copied: Copied | None = None

    @property
    def held(self) -> list[Workspace]:
        return [each for each in self._daemon.workspaces if each.person is self]

    @property
    def is_kept_waiting(self) -> bool:
        return any(queue.is_stalled and queue.has_substance for queue in self._queues.values())

    def take(self, order: Order) -> None:
        if order.number and order.number <= self.received:
            return
        self.received = order.number or self.received
        if len(self._orders) >= MAX_QUEUED:
            self._complain("Too much input is waiting, so this was not taken.", order.number)
        else:
            self._orders.append(order)
            self.signal.notify()

    async def follow_orders(self) -> None:
        """Until it is cancelled, which hands back."""
        try:
            async with task_group() as tasks:
                tasks.start_soon(self._follow_copies)
                while await self.signal.until(lambda: self._orders):
                    order = self._orders[0]
                    try:
                        await self._follow(order, tasks)
                    except (HarnessError, OSError) as error:
                        self._complain(explain(error), order.number)
                    self._orders.popleft()
                    self.signal.notify()
        finally:
            with anyio.CancelScope(shield=True):
                await self._hand_back()

    async def finish(self) -> None:
        """Give what was ordered before the console closed its time to arrive."""
        await self.signal.until(lambda: not (self._orders or self._has_input()), DRAIN_SECONDS)

    async def _follow(self, order: Order, tasks: TaskGroup) -> None:
        if order.type == "release":
            await self._release()
            return
        if not (view := order.view):
            raise HarnessError(f"{order.type} needs a view.")
        workspace = self._daemon.workspaces.find(view.workspace)
        if order.type == "take":
            if workspace.person is not self:
                await self._release()
            await workspace.take_over(self)
        elif order.type == "wake":
            await workspace.wake(view.profile)
        elif workspace.person is not self:
            raise HarnessError("Take over this workspace first.")
        elif order.gesture:
            # One for each tab, so that a frozen page holds up no other.
            if view not in self._queues:
                self._queues[view] = InputQueue(partial(self._perform, view), self._report, self.signal)
                tasks.start_soon(self._empty_queue, view)
            self._queues[view].add(Input(order.gesture, order.number))

    async def _empty_queue(self, view: View) -> None:
        await self._queues[view].run()
        del self._queues[view]
        self.signal.notify()

    async def _perform(self, view: View, gesture: Gesture) -> None:
        server = view.server(self._daemon.workspaces.find(view.workspace))
        if gesture.kind == "down":
            self._pressed[gesture.button] = (view, gesture)
        elif gesture.kind == "up":
            self._pressed.pop(gesture.button, None)
        clipboard = self._text_to_paste(gesture) if gesture.kind == "paste" else ""
        await server.ask_if_running(PersonsInput(gesture, view.profile or "", view.tab or "", clipboard))

    def _text_to_paste(self, gesture: Gesture) -> str:
        """A quick paste overtakes its copy, and would bring whatever the person's clipboard had before."""
        self._note_copies()
        if self._copied and gesture.after not in (None, self._copied.id):
            return self._copied.text or ""
        return gesture.text

    async def _follow_copies(self) -> None:
        while True:
            self._note_copies()
            await self._daemon.activity.changes.next()

    def _note_copies(self) -> None:
        for workspace in self.held:
            for kind in KINDS:
                state = workspace.server(kind).state
                if state and state.copied and state.copied != self._copies.get(kind):
                    self._copied = self._copies[kind] = state.copied
                    self._tell("copied", id=state.copied.id, text=state.copied.text)

    def _has_input(self) -> bool:
        return any(not each.is_stalled or each.has_substance for each in self._queues.values())

    async def _release(self) -> None:
        await self.signal.until(lambda: not self._has_input(), DRAIN_SECONDS)
        for queue in self._queues.values():
            while not queue.is_empty:
                queue.abandon("The page was still not responding when you handed back.")
        await self._hand_back()

    async def _hand_back(self) -> None:
        while self._pressed:
            _, (view, gesture) = self._pressed.popitem()
            with suppress(HarnessError), anyio.move_on_after(RELEASE_SECONDS):
                await self._perform(view, gesture.model_copy(update={"kind": "up"}))
        for workspace in self.held:
            await workspace.hand_back()
        self._copied, self._copies = None, {}

    def _report(self, done: Input | None, error: str) -> None:
        if error:
            self._complain(error, done.number if done else None)
        elif done and done.number and done.gesture.kind == "file":
            self._tell("done", number=done.number)

    def _complain(self, error: str, number: int | None) -> None:
        self._tell("error", error=error, **({"number": number} if number else {}))

    def _tell(self, type: str, **message: object) -> None:
        self.outbox.append({"type": type, **message})
        self.signal.notify()
