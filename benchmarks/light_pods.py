"""Hundreds of pods in one process. Each speaks the real TLS and protocol, and answers a call at once.

Each line of standard input starts one: its address, and the folder of its Secret.
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from harness.calls.intent import Intent
from harness.calls.outcome import Outcome
from harness.calls.redaction import aim_of, redact
from harness.calls.trace import Trace
from harness.daemon.backends.pod.program import listening_context
from harness.daemon.backends.pod.wire import PORT, Tag, Wire, encode
from harness.protocol import messages
from harness.protocol.connection import Connection


async def serve(reader, writer):
    wire = Wire(reader, writer)

    async def lines():
        while (frame := await wire.receive())[0] != Tag.STOP:
            if frame[0] == Tag.DATA:
                yield frame[1]

    async def handle(message):
        if not isinstance(message, messages.RunCall):
            return None
        # All that a real server sends for the log of a call that acts.
        intent, outcome, trace = Intent(message.call), Outcome("Done."), Trace(False)
        await connection.tell(messages.RecordAim(aim_of(intent, trace, str)))
        await connection.tell(messages.Record(redact(intent, None, outcome, trace, str)))
        await connection.tell(messages.ServerState(running=True, dispensable=False))
        return outcome

    connection = Connection(lambda line: wire.send(Tag.DATA, line.encode()), handle)
    with suppress(OSError):
        await wire.receive()
        await wire.send(Tag.ANSWER, encode(None, None))
        await connection.peer.run(lines())
        await wire.send(Tag.ENDED)


async def main():
    while line := await asyncio.to_thread(sys.stdin.readline):
        address, folder = line.rstrip("\n").split(" ", 1)
        await asyncio.start_server(serve, address, PORT, ssl=listening_context(Path(folder)))


if __name__ == "__main__":
    asyncio.run(main())
