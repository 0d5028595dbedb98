"""CDP over the descriptors of `--remote-debugging-pipe`: JSON messages, each ended by a zero byte."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pmcp_browser.chromium.cdp import Connection

# A page chooses how large an event is, and the server stands outside the browser's memory cap.
MAX_MESSAGE_BYTES = 64 * 1024 * 1024


class _Framing(asyncio.Protocol):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._partial = bytearray()

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message, self._partial = self._partial + end, bytearray()
            if len(message) > MAX_MESSAGE_BYTES:
                self._connection.drop(bytes(message[:40]))
            else:
                self._connection.receive(message.decode(errors="replace"))
        if len(self._partial) <= MAX_MESSAGE_BYTES:
            self._partial += rest

    def connection_lost(self, exc: Exception | None) -> None:
        self._connection.close()


@asynccontextmanager
async def over_pipe(ours: socket.socket) -> AsyncIterator[Connection]:
    connection = Connection()
    loop = asyncio.get_running_loop()
    transport, _ = await loop.create_unix_connection(lambda: _Framing(connection), sock=ours)
    connection.write = lambda text: transport.write(text.encode() + b"\0")
    try:
        yield connection
    finally:
        transport.abort()
