"""The guard's side of its talk with the server.

Descriptor 3 carries lines of JSON. The server sends its rules first, then the `state` folder and the
company's proxy, then requests that each have an `id` and may have `rules`, `check`, `outside` or `release`.
We send `ready`, an answer for each `id`, and each `failure` and `refusal`.
Listening sockets arrive on descriptor 4, each with its number.
"""

import asyncio
import json
import os
import resource
import socket
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pmcp_browser.egress.addon import Egress
from pmcp_browser.egress.audit import AuditLog
from pmcp_browser.egress.failure import Failure
from pmcp_browser.egress.socks import Connection, SealedLoop, proxy_options
from pmcp_browser.egress.upstream import Upstream
from pmcp_browser.policy.rules import Rules

MAX_REQUEST_BYTES = 16 * 1024 * 1024
MAX_UNREAD_BYTES = 1024 * 1024


class Proxy:
    def __init__(
        self, rules: Rules, state: Path, server: asyncio.StreamWriter, upstream: Upstream | None
    ) -> None:
        self._server = server
        audit = AuditLog(state, os.getppid(), self._report_refusal)
        self._egress = Egress(rules, audit, self._report, upstream)
        self._options = proxy_options()
        self._connections: dict[str, Connection] = {}
        self._listeners: dict[int, asyncio.Server] = {}
        self._handover = socket.socket(fileno=4)
        self._handover.setblocking(False)

    async def run(self, requests: asyncio.StreamReader) -> None:
        """Until the server goes. Any fault here ends the process, and with it every connection."""
        async with asyncio.TaskGroup() as tasks:
            loop = asyncio.get_running_loop()
            loop.add_reader(self._handover, lambda: tasks.create_task(self._take_listeners()))
            self._send({"ready": True})
            while line := await requests.readline():
                tasks.create_task(self._answer(json.loads(line)))
            os._exit(0)  # an orderly exit would wait for the threads of slow look-ups

    async def _take_listeners(self) -> None:
        while True:
            try:
                number, received, _, _ = socket.recv_fds(self._handover, 32, 1)
            except BlockingIOError:
                return
            if not received:
                os._exit(0)
            listener = socket.socket(fileno=received[0])
            server = await asyncio.start_server(
                self._accept, sock=listener, backlog=1024, start_serving=False
            )
            self._listeners[int(number)] = server
            await server.start_serving()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(reader, writer, self._options, self._egress)
        self._connections[connection.client.id] = connection
        try:
            await connection.handle_client()
        finally:
            del self._connections[connection.client.id]
            writer.close()

    async def _answer(self, request: dict[str, Any]) -> None:
        failure = None
        if "rules" in request:
            for client in self._egress.update(Rules.from_json(request["rules"])):
                if connection := self._connections.get(client):
                    connection.drop()
        if "check" in request:
            failure = await self._egress.check(*request["check"])
        if "outside" in request:
            failure = await self._egress.check_outside_ranges(*request["outside"])
        if "release" in request:
            await self._take_listeners()
            if listener := self._listeners.pop(request["release"], None):
                listener.close()
        self._send({"id": request["id"], "failure": failure and asdict(failure)})

    def _report(self, failure: Failure) -> None:
        self._send_unless_behind({"failure": asdict(failure)})

    def _report_refusal(self, *refusal: object) -> None:
        self._send_unless_behind({"refusal": refusal})

    def _send_unless_behind(self, message: dict[str, Any]) -> None:
        # A page can fail faster than a busy server reads. The audit log still has each one.
        if self._server.transport.get_write_buffer_size() < MAX_UNREAD_BYTES:
            self._send(message)

    def _send(self, message: dict[str, Any]) -> None:
        self._server.write(json.dumps(message).encode() + b"\n")


async def serve() -> None:
    reader, writer = await asyncio.open_unix_connection(sock=socket.socket(fileno=3), limit=MAX_REQUEST_BYTES)
    rules = Rules.from_json(json.loads(await reader.readline()))
    given = json.loads(await reader.readline())
    upstream = given["upstream"] and Upstream(**given["upstream"])
    await Proxy(rules, Path(given["state"]), writer, upstream).run(reader)


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    asyncio.run(serve(), loop_factory=SealedLoop)
