"""`/api/live`: one open console. It is sent the daemon's state and frames, and sends a person's input."""

import base64
import json
import time
from collections import deque
from contextlib import suppress
from typing import Literal

import anyio
from anyio.abc import TaskGroup
from starlette.websockets import WebSocket, WebSocketDisconnect

from harness.common.errors import HarnessError
from harness.common.models import Model
from harness.common.tasks import Signal, task_group
from harness.daemon.backends.interface import BROWSER, DESKTOP
from harness.daemon.failures import explain
from harness.daemon.state import Daemon
from harness.daemon.timeline import latest
from harness.daemon.workspaces.server import WorkspaceServer
from harness.daemon.workspaces.workspace import Workspace
from harness.protocol.messages import Gesture, NextFrame, PersonsInput

STATE_SECONDS = 0.1
FRAME_SECONDS = 0.07
# The activity log and control.toml can change without a word to us.
LOOK_AGAIN_SECONDS = 2
MAX_QUEUED = 2000


class View(Model):
    """A tab, or without one the workspace's desktop."""

    workspace: str
    profile: str | None = None
    tab: str | None = None

    def server(self, workspace: Workspace) -> WorkspaceServer:
        return workspace.server(BROWSER if self.tab else DESKTOP)


class Order(Model):
    type: Literal["watch", "shown", "take", "release", "wake", "input"]
    view: View | None = None
    gesture: Gesture | None = None


class Console:
    def __init__(self, daemon: Daemon, socket: WebSocket) -> None:
        self._daemon = daemon
        self._socket = socket
        self._orders: deque[Order] = deque()
        self._ordered = Signal()
        self._watching = anyio.CancelScope()
        self._shown = anyio.Event()
        self._pressed: dict[str | None, tuple[View, Gesture]] = {}

    async def run(self) -> None:
        await self._socket.accept()
        try:
            with self._daemon.activity.connection(None):
                async with task_group() as tasks:
                    tasks.start_soon(self._send_states)
                    tasks.start_soon(self._follow_orders)
                    await self._receive(tasks)
        finally:
            with anyio.CancelScope(shield=True):
                await self._hand_back()

    async def _send(self, type: str, **message: object) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the console has gone
            await self._socket.send_text(json.dumps({"type": type, **message}))

    async def _send_states(self) -> None:
        sent = None
        while True:
            state = await latest(self._daemon.workspaces) | self._daemon.status()
            state["yours"] = [each.record.id for each in self._daemon.workspaces if each.person is self]
            if state != sent:
                sent = state
                await self._send("state", now=time.time(), **state)
            else:
                with anyio.move_on_after(LOOK_AGAIN_SECONDS):
                    await self._daemon.activity.changes.next()
            await anyio.sleep(STATE_SECONDS)

    async def _receive(self, tasks: TaskGroup) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            try:
                order = Order.model_validate_json(message.get("text") or "")
            except ValueError:
                # Without the details, which could hold what the person typed.
                await self._send("error", error="The daemon did not understand a message of the console.")
                continue
            if order.type == "shown":
                self._shown.set()
            elif order.type == "watch":
                self._watching.cancel()
                self._watching = anyio.CancelScope()
                if order.view:
                    tasks.start_soon(self._send_frames, order.view, self._watching)
            else:
                if self._orders and _is_move(order) and _is_move(self._orders[-1]):
                    self._orders.pop()
                if len(self._orders) >= MAX_QUEUED:
                    await self._socket.close(1013, "Too much input is waiting.")
                    return
                self._orders.append(order)
                self._ordered.notify()

    async def _send_frames(self, view: View, scope: anyio.CancelScope) -> None:
        """One at a time: the next is asked for when the console has shown the last."""
        known = ""
        with scope:
            while True:
                try:
                    server = view.server(self._daemon.workspaces.find(view.workspace))
                    frame = await server.ask_if_running(NextFrame(known, view.profile or "", view.tab or ""))
                except HarnessError as error:
                    known = ""
                    await self._send("frame", view=view.model_dump(), error=str(error))
                    await anyio.sleep(1)
                    continue
                known, self._shown = frame.digest, anyio.Event()
                jpeg = frame.picture and base64.b64encode(frame.picture.data).decode()
                dialog = frame.dialog and {"kind": frame.dialog.kind, "message": frame.dialog.message}
                await self._send("frame", view=view.model_dump(), jpeg=jpeg, dialog=dialog)
                await anyio.sleep(FRAME_SECONDS)
                await self._shown.wait()

    async def _follow_orders(self) -> None:
        while True:
            await self._ordered.until(lambda: self._orders)
            order = self._orders.popleft()
            try:
                await self._follow(order)
            except (HarnessError, OSError) as error:
                if order.type == "input":  # what came after it would land in the wrong place
                    self._orders = deque(each for each in self._orders if each.type != "input")
                await self._send("error", error=explain(error))

    async def _follow(self, order: Order) -> None:
        if order.type == "release":
            await self._hand_back()
            return
        if not (view := order.view):
            raise HarnessError(f"{order.type} needs a view.")
        workspace = self._daemon.workspaces.find(view.workspace)
        if order.type == "take":
            if workspace.person is not self:
                await self._hand_back()
            workspace.take_over(self)
        elif order.type == "wake":
            await workspace.wake(view.profile)
        elif workspace.person is not self:
            raise HarnessError("Take over this workspace first.")
        elif gesture := order.gesture:
            if gesture.kind == "down":
                self._pressed[gesture.button] = (view, gesture)
            elif gesture.kind == "up":
                self._pressed.pop(gesture.button, None)
            await self._perform(view, gesture)

    async def _perform(self, view: View, gesture: Gesture) -> None:
        server = view.server(self._daemon.workspaces.find(view.workspace))
        await server.ask_if_running(PersonsInput(gesture, view.profile or "", view.tab or ""))

    async def _hand_back(self) -> None:
        while self._pressed:
            _, (view, gesture) = self._pressed.popitem()
            with suppress(HarnessError), anyio.move_on_after(2):
                await self._perform(view, gesture.model_copy(update={"kind": "up"}))
        for workspace in self._daemon.workspaces:
            if workspace.person is self:
                await workspace.hand_back()


def _is_move(order: Order) -> bool:
    return bool(order.gesture and order.gesture.kind == "move")
