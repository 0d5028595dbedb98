"""`/api/live`: one open console. It is sent the daemon's state and frames, and sends a person's input."""

import base64
import json
import math
import time
from contextlib import suppress
from dataclasses import asdict

import anyio
from anyio.abc import TaskGroup
from starlette.websockets import WebSocket, WebSocketDisconnect

from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.daemon.http.orders import Order, View
from harness.daemon.http.person import Person
from harness.daemon.state import Daemon
from harness.daemon.timeline import latest
from harness.protocol.messages import NextFrame

STATE_SECONDS = 0.1
FRAME_SECONDS = 0.07
# The activity log and control.toml can change without a word to us.
LOOK_AGAIN_SECONDS = 2
BEAT_SECONDS = 1
# Longer than the console's own patience, so that it never shows a take-over that has ended.
SILENCE_SECONDS = 15
# The console was closed, or the daemon stops. Any other end is a lost connection.
_DELIBERATE = (1000, 1001, 1012)


class Consoles:
    """One that gives itself an id can come back, and is then the same person."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._latest: dict[str, Console] = {}

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        id = socket.query_params.get("console", "")
        earlier = self._latest.get(id)
        console = Console(self._daemon, socket, earlier.person if earlier else Person(self._daemon), bool(id))
        if id:
            self._latest[id] = console
        if earlier:
            earlier.give_way_to(console)
            await console.run()
            return
        # The first connection's task serves the person through all later ones.
        with self._daemon.activity.connection(None):
            async with task_group() as tasks:
                tasks.start_soon(console.person.follow_orders)
                try:
                    await console.run()
                    while successor := await console.wait_for_successor():
                        console = successor
                finally:
                    self._latest.pop(id, None)
                await console.person.finish()


class Console:
    def __init__(self, daemon: Daemon, socket: WebSocket, person: Person, can_return: bool) -> None:
        self.person = person
        self._daemon = daemon
        self._socket = socket
        self._can_return = can_return
        self._was_closed = False
        self._successor: Console | None = None
        self._running = anyio.CancelScope()
        self._watching = anyio.CancelScope()
        self._shown = anyio.Event()

    async def run(self) -> None:
        try:
            with self._running:
                async with task_group() as tasks:
                    tasks.start_soon(self._send_states)
                    tasks.start_soon(self._send_outbox)
                    if self._can_return:
                        tasks.start_soon(self._send_beats)
                    await self._receive(tasks)
        finally:
            self._running.cancel()
            self.person.signal.notify()
        with anyio.move_on_after(1), suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.close(1011, "The console was silent, or has connected again.")

    def give_way_to(self, successor: "Console") -> None:
        self._successor = successor
        self._running.cancel()
        self.person.signal.notify()

    async def wait_for_successor(self) -> "Console | None":
        """Meanwhile the agent stays held."""
        await self.person.signal.until(lambda: self._running.cancel_called)
        if self._can_return and self.person.held and not self._was_closed:
            seconds = self._daemon.control.last_good().daemon.reconnect_seconds
            await self.person.signal.until(lambda: self._successor, seconds)
        return self._successor

    async def _send(self, type: str, **message: object) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the console has gone
            await self._socket.send_text(json.dumps({"type": type, **message}))

    async def _send_states(self) -> None:
        sent = None
        while True:
            began = time.thread_time()
            state = await latest(self._daemon.workspaces) | self._daemon.status()
            # With hundreds of workspaces, a console must not take the daemon's time from calls.
            rest = max(STATE_SECONDS, (time.thread_time() - began) * 10)
            state["yours"] = [each.record.id for each in self.person.held]
            state["reconnect_seconds"] = self._daemon.control.last_good().daemon.reconnect_seconds
            if state != sent:
                sent = state
                await self._send("state", now=time.time(), **state)
            else:
                with anyio.move_on_after(LOOK_AGAIN_SECONDS):
                    await self._daemon.activity.changes.next()
            await anyio.sleep(rest)

    async def _send_outbox(self) -> None:
        while await self.person.signal.until(lambda: self.person.outbox):
            await self._send(**self.person.outbox.popleft())

    async def _send_beats(self) -> None:
        """The console answers each. Its own timers would not do: a browser slows them in a hidden tab."""
        while True:
            await self._send("beat", received=self.person.received, waiting=self.person.is_kept_waiting)
            await anyio.sleep(BEAT_SECONDS)

    async def _receive(self, tasks: TaskGroup) -> None:
        while True:
            with anyio.move_on_after(SILENCE_SECONDS if self._can_return else math.inf) as silence:
                message = await self._socket.receive()
            if silence.cancelled_caught:
                return
            if message["type"] != "websocket.receive":
                self._was_closed = message.get("code") in _DELIBERATE
                return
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
            elif order.type != "beat":
                self.person.take(order)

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
                await self._send(
                    "frame",
                    view=view.model_dump(),
                    jpeg=frame.picture and base64.b64encode(frame.picture.data).decode(),
                    dialog=frame.dialog and asdict(frame.dialog),
                    failure=frame.failure,
                    notice=frame.notice,
                )
                await anyio.sleep(FRAME_SECONDS)
                await self._shown.wait()
