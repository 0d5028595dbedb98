"""One end of a connection that may speak HTTP/1.1 first, and carry any bytes afterwards."""

import asyncio

import h11

# Chromium's longest URL is 2 MiB.
MAX_HEAD_BYTES = 4 * 1024 * 1024
CHUNK_BYTES = 256 * 1024


class Link:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        role: type[h11.CLIENT] | type[h11.SERVER],
    ) -> None:
        self.reader = reader
        self.writer = writer
        self.http = h11.Connection(role, MAX_HEAD_BYTES)

    @property
    def has_ended(self) -> bool:
        return self.reader.at_eof() or self.writer.is_closing()

    @property
    def can_be_reused(self) -> bool:
        return self.http.our_state is h11.DONE and self.http.their_state is h11.DONE

    async def receive(self) -> object:
        """h11's next event."""
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(CHUNK_BYTES))
        return event

    async def send(self, event: h11.Event) -> None:
        await self.write(self.http.send(event) or b"")

    async def write(self, data: bytes) -> None:
        self.writer.write(data)
        await self.writer.drain()

    async def pass_body(self, other: "Link") -> None:
        while isinstance(event := await self.receive(), h11.Data):
            await other.send(event)
        await other.send(h11.EndOfMessage())

    async def pass_the_rest(self, other: "Link") -> None:
        await other.write(self.http.trailing_data[0])
        while data := await self.reader.read(CHUNK_BYTES):
            await other.write(data)

    def close(self) -> None:
        self.writer.transport.abort()


def header(message: h11.Request | h11.Response | h11.InformationalResponse, name: bytes) -> bytes:
    """All its values, in lower case."""
    return b", ".join(value for key, value in message.headers if key == name).lower()
