"""What a gateway and a pod send each other, inside mutual TLS.

The gateway opens a connection for each job, and begins it with a `Request`. A frame is one byte for its tag,
four for its length, and then its content.
"""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, cast

from harness.common.errors import HarnessError
from harness.daemon.backends.local import MAX_ANSWER_BYTES
from harness.protocol.connection import adapter_of

PORT = 7879
# The names of the files in a pod's Secret.
KEY_FILE, AUTHORITY_FILE = "pod.pem", "gateway.pem"
# Those in a `Provision`.
CONTROL_FILE, APPROVAL_FOLDER = "control.toml", "approved"
_HEAD = struct.Struct("!BI")

type Job = Literal["serve", "list", "get", "put", "examine"]


class Tag(IntEnum):
    REQUEST = 1
    ANSWER = 2
    FAILURE = 3
    DATA = 4  # a server's line, or a piece of a file
    PROVISION = 5
    STOP = 6
    LOG = 7
    STORED = 8
    ENDED = 9


@dataclass(frozen=True)
class Provision:
    """All that a pod knows of the gateway's settings. `files` has Latin-1 for bytes, by relative path."""

    team: str | None
    has_approval: bool
    files: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Request:
    """`name` is a tool set for `serve`, a file for `get` and `put`, and a URL to try for `examine`."""

    job: Job
    workspace: str
    provision: Provision
    name: str = ""
    size: int = 0


@dataclass(frozen=True)
class Failure:
    text: str
    kind: Literal["refused", "bad input", "no such file"] = "refused"


@dataclass(frozen=True)
class Examined:
    """`rows` is the output of `doctor --parts`."""

    version: str
    rows: list[dict[str, Any]]
    reached: bool


class Wire:
    """Sending and receiving fail with OSError once the other end has gone."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        # A node that loses its power says no goodbye.
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in ((socket.TCP_KEEPIDLE, 30), (socket.TCP_KEEPINTVL, 10), (socket.TCP_KEEPCNT, 3)):
            connection.setsockopt(socket.IPPROTO_TCP, option, value)

    def post(self, tag: Tag, content: bytes = b"") -> None:
        """Queue a frame, without a wait in which another could get ahead of it."""
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(_HEAD.pack(tag, len(content)) + content)

    async def send(self, tag: Tag, content: bytes = b"") -> None:
        self.post(tag, content)
        await self._writer.drain()

    async def receive(self) -> tuple[int, bytes]:
        try:
            tag, length = _HEAD.unpack(await self._reader.readexactly(_HEAD.size))
            if length > MAX_ANSWER_BYTES:
                raise ConnectionAbortedError
            return tag, await self._reader.readexactly(length)
        except asyncio.IncompleteReadError:
            raise ConnectionResetError from None

    async def pieces(self, size: int) -> AsyncIterator[bytes]:
        """Those of a file of `size` bytes."""
        while size:
            tag, piece = await self.receive()
            if tag != Tag.DATA or len(piece) > size:
                raise HarnessError("The file did not arrive whole. Try again.")
            size -= len(piece)
            yield piece

    def close(self) -> None:
        self._writer.transport.abort()


def encode(kind: Any, value: object) -> bytes:
    return adapter_of(kind).dump_json(value)


def decode[T](kind: type[T], content: bytes) -> T:
    """Raises ValueError."""
    return cast(T, adapter_of(cast(Any, kind)).validate_json(content))
