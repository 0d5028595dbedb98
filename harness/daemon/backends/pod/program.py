"""`harness pod`: one workspace's local backend, lent to the gateway that made this pod."""

import asyncio
import logging
import signal
import ssl
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from harness.common.errors import BadInput, HarnessError, first_cause
from harness.common.tasks import Signal, task_group
from harness.daemon.backends.interface import (
    KINDS,
    FileContent,
    Kind,
    NoSuchFile,
    ServerProcess,
    Stored,
    StoredFile,
    kind_of,
)
from harness.daemon.backends.local import LocalBackend
from harness.daemon.backends.pod import wire
from harness.daemon.backends.pod.trial import examine
from harness.daemon.backends.pod.wire import Failure, Provision, Request, Tag, Wire, decode, encode
from harness.daemon.failures import explain
from harness.paths import private_folder, write_atomically
from harness.policy.control_file import ControlFile
from harness.process.memory.cap import OF_CONTAINER
from harness.protocol.tabs_file import tabs_stamp

log = logging.getLogger(__name__)

# A pod whose gateway was uninstalled must not run for ever.
ABANDONED_SECONDS = 6 * 3600
_GOODBYE_SECONDS = 5


@dataclass(frozen=True)
class Places:
    """`state` is on the workspace's claim. `settings` goes with the pod, and `tls` is its Secret."""

    state: Path
    settings: Path
    tls: Path


def run_pod(address: str, places: Places) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    anyio.run(_serve, address, places)


def listening_context(tls: Path) -> ssl.SSLContext:
    """It lets in only the gateway."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(tls / wire.AUTHORITY_FILE)
    context.load_cert_chain(tls / wire.KEY_FILE)
    return context


async def _serve(address: str, places: Places) -> None:
    pod, context = _Pod(places), listening_context(places.tls)
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with task_group() as tasks:

            def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
                tasks.start_soon(pod.serve, Wire(reader, writer))

            async def end_when_abandoned() -> None:
                await pod.abandoned()
                log.warning("No gateway has connected for %d hours", ABANDONED_SECONDS // 3600)
                tasks.cancel_scope.cancel()

            listener = await asyncio.start_server(accept, address, wire.PORT, ssl=context)
            tasks.start_soon(end_when_abandoned)
            await anext(signals)
            listener.close()
            await pod.stop_servers()


class _Pod:
    def __init__(self, places: Places) -> None:
        self._places = places
        # The volume's own root belongs to root, and others may read it.
        self._folder = private_folder(places.state / "workspace")
        self._control = ControlFile(places.settings / wire.CONTROL_FILE)
        self._files = LocalBackend(self._folder, (), self._control)
        self._workspace: str | None = None
        self._provided: dict[str, str] = {}
        self._relays: dict[Kind, anyio.CancelScope] = {}
        self._connections = 0
        self._changes = Signal()

    async def abandoned(self) -> None:
        while await self._changes.until(lambda: not self._connections) and await self._changes.until(
            lambda: self._connections, ABANDONED_SECONDS
        ):
            pass

    async def stop_servers(self) -> None:
        for kind in KINDS:  # the browser first, as a headed one dies with its desktop
            await self._stop_server(kind)

    async def serve(self, gateway: Wire) -> None:
        self._connections += 1
        self._changes.notify()
        try:
            with suppress(OSError):
                await self._answer(gateway)
                # Closing first, with a file still on its way, would throw our answer away.
                with anyio.move_on_after(_GOODBYE_SECONDS):
                    while True:
                        await gateway.receive()
        finally:
            gateway.close()
            self._connections -= 1
            self._changes.notify()

    async def _answer(self, gateway: Wire) -> None:
        try:
            await self._do(decode(Request, (await gateway.receive())[1]), gateway)
        except Exception as error:
            await gateway.send(Tag.FAILURE, encode(Failure, _failure(first_cause(error))))

    async def _do(self, request: Request, gateway: Wire) -> None:
        self._workspace = self._workspace or request.workspace
        if request.workspace != self._workspace:
            raise HarnessError("This pod belongs to another workspace.")
        self._provide(request.provision)
        match request.job:
            case "serve":
                await self._run_server(kind_of(request.name), request.provision, gateway)
            case "list":
                await gateway.send(Tag.ANSWER, encode(list[StoredFile], await self._files.list_files()))
            case "get":
                async with self._files.open_file(request.name) as content:
                    await gateway.send(Tag.ANSWER, encode(int, content.size))
                    async for piece in content.chunks:
                        await gateway.send(Tag.DATA, piece)
            case "put":
                content = FileContent(request.size, _asked_for(gateway, request.size))
                await gateway.send(Tag.ANSWER, encode(str, await self._files.add_file(request.name, content)))
            case "examine":
                found = await examine(self._control.path, request.name)
                await gateway.send(Tag.ANSWER, encode(wire.Examined, found))

    def _provide(self, provision: Provision) -> None:
        for name in self._provided.keys() - provision.files.keys():
            (self._places.settings / name).unlink(missing_ok=True)
        for name, content in provision.files.items():
            if self._provided.get(name) != content:
                write_atomically(self._places.settings / name, content.encode("latin-1"))
                self._provided[name] = content
        self._provided = dict(provision.files)

    async def _stop_server(self, kind: Kind) -> None:
        while relay := self._relays.get(kind):
            relay.cancel()
            await self._changes.next()

    async def _run_server(self, kind: Kind, provision: Provision, gateway: Wire) -> None:
        """A server ends with its connection, since only the gateway can log what a browser does."""
        await self._stop_server(kind)  # that of a gateway which has gone without a word
        flags = [f"--config={self._control.path}", f"--memory-max={OF_CONTAINER}"]
        if provision.team:
            flags.append(f"--team={provision.team}")
        elif provision.has_approval:
            flags.append(f"--approved={self._places.settings / wire.APPROVAL_FOLDER}")
        relay = self._relays[kind] = anyio.CancelScope()
        ending = ""
        try:
            async with LocalBackend(self._folder, flags, self._control).start(kind) as server:
                await gateway.send(Tag.ANSWER, encode(None, None))
                with relay:
                    async with task_group() as tasks:
                        tasks.start_soon(self._relay_to_server, gateway, server, relay)
                        await self._relay_to_gateway(server, gateway)
                    ending = await server.ending()
        finally:
            del self._relays[kind]
            self._changes.notify()
        await gateway.send(Tag.STORED, encode(Stored, self._files.stored()))
        await gateway.send(Tag.LOG, server.last_message().encode())
        await gateway.send(Tag.ENDED, ending.encode())

    async def _relay_to_server(self, gateway: Wire, server: ServerProcess, relay: anyio.CancelScope) -> None:
        """Settings that cannot be written end the server, which would go on under the old ones."""
        with suppress(OSError):
            while (frame := await gateway.receive())[0] != Tag.STOP:
                if frame[0] == Tag.PROVISION:
                    self._provide(decode(Provision, frame[1]))
                else:
                    with suppress(OSError):  # the other direction tells of the server's end
                        await server.send(frame[1].decode())
        relay.cancel()

    async def _relay_to_gateway(self, server: ServerProcess, gateway: Wire) -> None:
        told = None
        with suppress(OSError, ValueError):
            async for line in server.lines:
                await gateway.send(Tag.DATA, line)
                if (stamp := tabs_stamp(self._folder)) != told:
                    told = stamp
                    await gateway.send(Tag.STORED, encode(Stored, self._files.stored()))


async def _asked_for(gateway: Wire, size: int) -> AsyncIterator[bytes]:
    """The gateway sends a file only once it has passed the quota."""
    await gateway.send(Tag.ANSWER, encode(None, None))
    async for piece in gateway.pieces(size):
        yield piece


def _failure(error: BaseException) -> Failure:
    if isinstance(error, NoSuchFile):
        return Failure(str(error), "no such file")
    if isinstance(error, HarnessError | OSError):
        return Failure(explain(error), "bad input" if type(error) is BadInput else "refused")
    log.error("A request failed", exc_info=error)
    return Failure(
        f"The workspace's pod failed with {type(error).__name__}. Check that kubernetes.image holds the "
        "gateway's version."
    )
