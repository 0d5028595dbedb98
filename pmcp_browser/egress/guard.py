"""The server's hold on the guard's process, whose side of the talk is described in `proxy`."""

import json
import math
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio

from harness.calls.supervisor import Refusal
from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.paths import state_folder
from harness.policy.approval import Approval
from harness.policy.project import split_endpoint
from pmcp_browser.egress.failure import Failure
from pmcp_browser.egress.process import GuardProcess, StartGuard, start_guard
from pmcp_browser.egress.upstream import Upstream
from pmcp_browser.policy.rules import Rules

__all__ = ["Failure", "Guard", "Rules", "rules_for", "run_guard"]

START_SECONDS = 25
ANSWER_SECONDS = 8
CHECK_SECONDS = 20


def rules_for(approval: Approval) -> Rules:
    browser = approval.host.browser
    return Rules(
        frozenset(map(split_endpoint, browser.allow_private)),
        frozenset(browser.allow_domains),
        frozenset(browser.deny_domains),
        _daemon_port(),
        approval.directory is not None,
        approval.damaged,
    )


def _daemon_port() -> int | None:
    try:
        return urlsplit(str(json.loads((state_folder() / "control.json").read_bytes())["url"])).port or 80
    except (OSError, ValueError, LookupError, TypeError):
        return None


class Guard:
    """A guard that does not answer in time is killed, so that its owner starts a new one."""

    def __init__(self, process: GuardProcess, rules: Rules, on_failure: Callable[[Failure], None]) -> None:
        self.child = process.child
        self._rules: Rules | None = rules
        self._updating = anyio.Lock(fast_acquire=True)
        self._channel = process.channel
        self._handover = process.handover
        self._on_failure = on_failure
        self.on_refusal: Callable[[Refusal], None] = lambda _: None
        self._outbox, self._unsent = anyio.create_memory_object_stream[dict[str, Any]](math.inf)
        self._outbox.send_nowait(rules.to_json())
        self._numbers = count()
        self._waiting: dict[int, anyio.Event] = {}
        self._answers: dict[int, Failure | None] = {}
        self._started = anyio.Event()
        self._gone = False

    def serve(self, listener: socket.socket) -> Callable[[], None]:
        """Speak SOCKS5 on `listener`, which is the guard's from now on. The result makes it stop."""
        number = next(self._numbers)
        # Our copy is closed: if the guard dies, the browser must be refused, not left waiting.
        with listener:
            try:
                socket.send_fds(self._handover, [b"%d" % number], [listener.fileno()])
            except OSError:
                raise self._death() from None

        def release() -> None:
            with suppress(anyio.ClosedResourceError):
                self._outbox.send_nowait({"id": number, "release": number})

        return release

    async def update(self, rules: Rules) -> None:
        """Return once `rules` are in force, and connections that they forbid are dropped."""
        async with self._updating:
            if rules == self._rules:
                await self.flush()
                return
            self._rules = None  # unknown, if we are cancelled
            await self._ask({"rules": rules.to_json()}, ANSWER_SECONDS)
            self._rules = rules

    async def check(self, host: str, port: int) -> Failure | None:
        """Judge a page that does not come through us. A refusal is audited, but skips `on_failure`."""
        return await self._ask({"check": [host[:1000], port]}, CHECK_SECONDS)

    async def check_outside_ranges(self, host: str, port: int) -> Failure | None:
        """A name that an address range opens fails for its `origin`, unaudited. Any other is kept outside."""
        return await self._ask({"outside": [host, port]}, CHECK_SECONDS)

    async def flush(self) -> None:
        """Return once each failure that the guard has sent so far has reached `on_failure`."""
        self._require_life()
        # Until it has started, it has made no connection, and it reads its rules before it does.
        if self._started.is_set() or self._has_unread():
            await self._ask({}, ANSWER_SECONDS)

    def _has_unread(self) -> bool:
        with suppress(OSError):
            return bool(self._channel.recv(1, socket.MSG_PEEK))
        return False

    async def _ask(self, request: dict[str, Any], seconds: float) -> Failure | None:
        self._require_life()
        number = next(self._numbers)
        answered = self._waiting[number] = anyio.Event()
        self._outbox.send_nowait({"id": number, **request})
        try:
            await self._started.wait()
            with anyio.move_on_after(seconds):
                await answered.wait()
            if number in self._answers:
                return self._answers[number]
        finally:
            del self._waiting[number]
            self._answers.pop(number, None)
        await self._end("it did not answer")
        raise self._death()

    def _require_life(self) -> None:
        if self._gone or not self.child.running:
            raise self._death()

    def _death(self) -> HarnessError:
        return HarnessError(
            f"{self.child.ending()}, so the browser could not reach the network.{self.child.quote_output()} "
            "The next call starts a new one."
        )

    async def _end(self, reason: str) -> None:
        if self.child.running:
            self.child.kill(reason)
        with anyio.move_on_after(1):
            await self.child.wait()

    async def _watch_start(self) -> None:
        with anyio.move_on_after(START_SECONDS) as patience:
            await self._started.wait()
        if patience.cancelled_caught:
            await self._end("it did not start in time")

    async def _write(self) -> None:
        with suppress(OSError, anyio.ClosedResourceError):
            async for message in self._unsent:
                data = json.dumps(message).encode() + b"\n"
                while data:
                    try:
                        data = data[self._channel.send(data) :]
                    except BlockingIOError:
                        await anyio.wait_writable(self._channel)

    async def _read(self) -> None:
        partial = b""
        try:
            with suppress(ConnectionError):
                while True:
                    await anyio.wait_readable(self._channel)
                    if not (data := self._channel.recv(65536)):
                        break
                    *lines, partial = (partial + data).split(b"\n")
                    for line in lines:
                        self._receive(json.loads(line))
            await self.child.wait()
        finally:
            self._gone = True
            for event in (self._started, *self._waiting.values()):
                event.set()

    def _receive(self, message: dict[str, Any]) -> None:
        failure = Failure.from_json(message["failure"]) if message.get("failure") else None
        if "ready" in message:
            self._started.set()
        elif "refusal" in message:
            self.on_refusal(Refusal(*message["refusal"]))
        elif "id" not in message and failure:
            self._on_failure(failure)
        elif answered := self._waiting.get(message["id"]):
            self._answers[message["id"]] = failure
            answered.set()


@asynccontextmanager
async def run_guard(
    rules: Rules,
    state: Path,
    on_failure: Callable[[Failure], None],
    upstream: Upstream | None = None,
    start: StartGuard = start_guard,
) -> AsyncIterator[Guard]:
    """Run a guard for the length of the block, which begins at once: connections wait for its imports."""
    async with start() as process, task_group() as tasks:
        guard = Guard(process, rules, on_failure)
        # By the socket, since others could read its password in a command line or a file.
        guard._outbox.send_nowait({"state": str(state), "upstream": upstream and asdict(upstream)})
        tasks.start_soon(guard._read)
        tasks.start_soon(guard._write)
        tasks.start_soon(guard._watch_start)
        with guard._outbox, guard._unsent:
            yield guard
