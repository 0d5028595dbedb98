"""A workspace whose servers run in a pod, with their state on a volume claim."""

import logging
import math
import resource
import shutil
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import anyio

from harness.calls.progress import waiting_for
from harness.common.errors import BadFile, BadInput, HarnessError
from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.daemon.backends.interface import (
    POD_FOLDER,
    FileContent,
    Kind,
    NoSuchFile,
    ServerProcess,
    Stored,
    StoredFile,
)
from harness.daemon.backends.kubernetes.cluster import CONNECT_SECONDS, Unreachable, open_cluster
from harness.daemon.backends.kubernetes.fleet import Fleet
from harness.daemon.backends.kubernetes.provision import Provider
from harness.daemon.backends.kubernetes.server import PodServer
from harness.daemon.backends.pod.wire import Failure, Job, Request, Tag, Wire, decode, encode
from harness.daemon.metrics import timing_start
from harness.paths import private_folder
from harness.policy.control_file import ControlFile
from harness.protocol.tabs_file import read_tabs, write_tabs

log = logging.getLogger(__name__)


class PodBackends:
    """Those of all workspaces."""

    def __init__(self, fleet: Fleet, control: ControlFile, approved: Path | None) -> None:
        self._fleet = fleet
        self._control = control
        self._approved = approved

    def backend_for(
        self, workspace: str, team: str | None, folder: Path, approved: Path | None
    ) -> "PodBackend":
        provider = Provider(self._control, team, self._approved or approved)
        return PodBackend(self._fleet, workspace, folder, provider)

    def problems(self) -> list[str]:
        return self._fleet.problems()


@asynccontextmanager
async def open_pod_backends(
    control: ControlFile, approved: Path | None, workspaces: Collection[str]
) -> AsyncIterator[PodBackends]:
    """`workspaces` are the ids of those that exist. Pods outlast the block, for the next gateway to adopt."""
    allow_most_descriptors()
    async with open_cluster(control) as cluster, task_group() as tasks:
        fleet = Fleet(cluster, workspaces)
        tasks.start_soon(fleet.tend)
        yield PodBackends(fleet, control, approved)


def allow_most_descriptors() -> None:
    """A container starts with 1,024, and each workspace needs one for each server and client."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class PodBackend:
    """`folder` is the workspace's on the gateway. It keeps a copy of the tabs, to list them without a pod."""

    def __init__(self, fleet: Fleet, workspace: str, folder: Path, provider: Provider) -> None:
        self._fleet = fleet
        self._cluster = fleet.cluster
        self._tenancy = fleet.tenancy(workspace)
        self._folder = folder
        self._copies = folder / POD_FOLDER
        self._provider = provider
        self._servers: dict[Kind, PodServer] = {}
        self._stored: Stored | None = None

    async def prepare(self, kind: Kind) -> None:
        self._provider.require_valid()
        self._tenancy.used = time.monotonic()
        if (server := self._servers.get(kind)) and server.running:
            return
        with self._tenancy.in_use():
            if not self._fleet.can_use(self._tenancy, running=True):
                async with waiting_for("the workspace's pod to start"):
                    with timing_start("pod"):
                        await self._running_pod()

    @asynccontextmanager
    async def start(self, kind: Kind) -> AsyncIterator[ServerProcess]:
        edition = self._provider.edition()
        async with self._connection("serve", kind.tool_set) as (pod, wire):
            await self._answer(pod, wire, type(None))
            server = PodServer(kind, pod, wire, self._cluster, self._provider, edition, self._note_stored)
            self._servers[kind] = server
            try:
                async with server.relaying():
                    yield server
            finally:
                del self._servers[kind]
                self._save_tabs()

    def stored(self) -> Stored:
        if not self._stored:
            self._stored = Stored({}, [])
            with suppress(BadFile):  # only a copy, which the next pod replaces
                self._stored = Stored(read_tabs(self._copies).profiles, [])
        return self._stored

    def runs_something(self) -> bool:
        return bool(self._servers)

    async def list_files(self) -> list[StoredFile]:
        if not self._copies.exists():
            return []
        async with self._connection("list") as (pod, wire):
            return await self._answer(pod, wire, list[StoredFile])

    @asynccontextmanager
    async def open_file(self, name: str) -> AsyncIterator[FileContent]:
        if not self._copies.exists():
            raise NoSuchFile(name)
        async with self._connection("get", name) as (pod, wire):
            size = await self._answer(pod, wire, int, name)
            yield FileContent(size, wire.pieces(size))

    async def add_file(self, name: str, content: FileContent) -> str:
        async with self._connection("put", name, content.size) as (pod, wire):
            await self._answer(pod, wire, type(None))
            async for piece in content.chunks:
                with suppress(OSError):  # the answer says why
                    await wire.send(Tag.DATA, piece)
            return await self._answer(pod, wire, str, seconds=math.inf)

    async def delete(self) -> None:
        await self._fleet.delete(self._tenancy)
        await anyio.to_thread.run_sync(shutil.rmtree, self._folder)

    async def _running_pod(self) -> str:
        seconds, waits_for = self._cluster.config.start_seconds, list[str]()
        with anyio.move_on_after(seconds):
            await self._fleet.ready()
            self._require_claim_kept()
            pod = await self._fleet.give_pod(self._tenancy, waits_for.append)
            private_folder(self._copies)
            await self._cluster.until_running(pod)
            return pod
        if self._tenancy.pod:
            cause = await self._cluster.why_late(self._tenancy.pod)
        elif waits_for:
            cause = (
                f"its last pod, {waits_for[-1]}, has not ended yet. Call again. If it stays so, its node may "
                "be down, and a person must remove that node or pod."
            )
        else:
            cause = "the Kubernetes API server has not answered. Call again later."
        raise HarnessError(f"The workspace's pod has not started within {seconds:g} s: {cause}")

    def _require_claim_kept(self) -> None:
        """An empty workspace must not pass for the one that the agent knows."""
        is_kept = self._fleet.pod_of(self._tenancy) or self._fleet.claim_of(self._tenancy)
        if not is_kept and self._copies.exists():
            shutil.rmtree(self._copies)
            self._stored = None
            raise HarnessError(
                "The workspace's volume claim has been deleted, with its tabs, logins and downloads. Call "
                "again to go on with an empty workspace."
            )

    @asynccontextmanager
    async def _connection(self, job: Job, name: str = "", size: int = 0) -> AsyncIterator[tuple[str, Wire]]:
        with self._tenancy.in_use():
            pod = await self._running_pod()
            try:
                wire = await self._cluster.connect(pod)
            except Unreachable:
                if self._tenancy.users == 1:
                    self._tenancy.pod = None
                raise
            with closing(wire):
                request = Request(job, self._tenancy.workspace, self._provider.provision(), name, size)
                with suppress(OSError):  # the answer says why
                    await wire.send(Tag.REQUEST, encode(Request, request))
                yield pod, wire

    async def _answer[T](
        self, pod: str, wire: Wire, kind: type[T], file: str = "", seconds: float = CONNECT_SECONDS
    ) -> T:
        try:
            with anyio.fail_after(seconds):
                tag, content = await wire.receive()
            if tag == Tag.ANSWER:
                return decode(kind, content)
            failure = decode(Failure, content)
        except (OSError, ValueError):
            ending = await self._cluster.ending_of(pod) or "the connection to the workspace's pod was lost"
            raise HarnessError(f"This did not finish, as {ending}. Try again.") from None
        if failure.kind == "no such file":
            raise NoSuchFile(file)
        raise (BadInput if failure.kind == "bad input" else HarnessError)(one_line(failure.text, 2000))

    def _note_stored(self, stored: Stored) -> None:
        self._stored = stored

    def _save_tabs(self) -> None:
        try:
            if self._stored and self._copies.exists():
                write_tabs(self._copies, self._stored.tabs)
        except OSError as error:  # the pod has its own
            log.warning("The list of tabs in %s was not saved: %s", self._copies, error.strerror)
