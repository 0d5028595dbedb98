"""One gateway's pods and claims: making them, waiting for them, and reaching them."""

import asyncio
import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from lightkube.resources.core_v1 import PersistentVolumeClaim, Pod

from harness.common.errors import BadFile, HarnessError
from harness.common.tasks import task_group
from harness.daemon.backends.kubernetes import manifests
from harness.daemon.backends.kubernetes.api import Api, Watched, open_api
from harness.daemon.backends.kubernetes.authority import Authority
from harness.daemon.backends.kubernetes.status import DELETED, SeenPod, seen_claim, words_of
from harness.daemon.backends.pod.wire import PORT, Wire
from harness.policy.control_file import ControlFile
from harness.policy.kubernetes import KubernetesConfig

CONNECT_SECONDS = 20
# A kubelet reports the end of a container within about two seconds.
_REPORT_SECONDS = 5
_REDIAL_SECONDS = 0.05
_CANNOT_START = "The workspace's pod cannot start"


class Unreachable(HarnessError):
    """A pod that is said to run takes no connection of ours."""


class Cluster:
    def __init__(self, api: Api, control: ControlFile) -> None:
        self.api = api
        self._control = control
        self._gateway = control.current().kubernetes.name
        self._authority = Authority()
        self._labels = manifests.selector(self._gateway)
        self.pods = Watched(api, Pod, self._labels, SeenPod.of)
        self.claims = Watched(api, PersistentVolumeClaim, self._labels, seen_claim)

    @property
    def config(self) -> KubernetesConfig:
        return self._control.last_good().kubernetes

    def revision(self) -> str:
        return manifests.revision_of(self.config, self._authority.certificate)

    def new_name(self, owner: str) -> str:
        # A spare keeps its name when a workspace takes it.
        middle = "ws" if owner == manifests.SPARE else owner
        return f"{self._gateway}-{middle}-{secrets.token_hex(4)}"

    async def require_listed(self) -> None:
        """Until the first listing, a workspace's claim could be taken for missing."""
        for each in (self.pods, self.claims):
            while not each.listed:
                if each.problem:
                    raise HarnessError(each.problem)
                await each.changes.next()

    async def create_claim(self, name: str, owner: str) -> None:
        wanted = manifests.claim(self.config, name, self._labels | {manifests.OWNER_LABEL: owner})
        self.claims.note(await self.api.create(wanted, "the workspace's volume claim"))

    async def create_pod(self, name: str, owner: str, claim: str) -> None:
        """If this fails, a pod that can never start may be left."""
        labels = self._labels | {manifests.OWNER_LABEL: owner}
        wanted = manifests.pod(self.config, name, labels, claim, self.revision())
        made = await self.api.create(wanted, "the workspace's pod")
        self.pods.note(made)
        assert made.metadata and made.metadata.uid
        key = manifests.secret(name, made.metadata.uid, self._labels, self._authority.files_for(name))
        await self.api.create(key, "the Secret of the workspace's pod")

    async def hand_over(self, kind: type[Pod | PersistentVolumeClaim], name: str, owner: str) -> None:
        labelled = await self.api.label(kind, name, {manifests.OWNER_LABEL: owner})
        (self.pods if kind is Pod else self.claims).note(labelled)

    async def until_running(self, name: str) -> None:
        changes = self.pods.changes_of(name)
        while (pod := self.pods.get(name)) and not (pod.address or pod.ending or pod.fault):
            await changes.next()
        if not pod or pod.ending:
            raise HarnessError(
                f"{_CANNOT_START}: {pod.ending if pod else DELETED}. The next call makes a new pod. If that "
                "fails too, a person can run `harness doctor`."
            )
        if pod.fault:
            raise HarnessError(f"{_CANNOT_START}: {pod.fault}")

    async def why_late(self, name: str) -> str:
        """The cause and the next step."""
        if (pod := self.pods.get(name)) and pod.delay:
            return pod.delay
        if self.pods.problem:
            return f"its state is not known. {self.pods.problem}"
        if warning := await self.api.last_warning(name):
            return f"{warning}. Call again. If it stays so, a person can run `harness doctor`."
        return "its node may still be pulling the image. Call again, which goes on waiting for the same pod."

    async def ending_of(self, name: str) -> str | None:
        """Why that pod has ended, for one whose connection has just closed. None if it is said to run."""
        changes = self.pods.changes_of(name)
        with anyio.move_on_after(0 if self.pods.problem else _REPORT_SECONDS):
            while (pod := self.pods.get(name)) and not pod.ending:
                await changes.next()
        return pod.ending if (pod := self.pods.get(name)) else DELETED

    async def connect(self, name: str) -> Wire:
        """A container is said to run a moment before its program listens."""
        cause = "it does not answer"
        with anyio.move_on_after(CONNECT_SECONDS):
            while (pod := self.pods.get(name)) and pod.address and not pod.ending:
                try:
                    context = self._authority.client_context
                    return Wire(
                        *await asyncio.open_connection(pod.address, PORT, ssl=context, server_hostname=name)
                    )
                except ssl.SSLCertVerificationError:
                    raise Unreachable(
                        "Another pod answers at the address of the workspace's pod, and was told nothing. "
                        "The next call makes a new pod."
                    ) from None
                except OSError as error:
                    cause = words_of(str(error) or type(error).__name__)
                await anyio.sleep(_REDIAL_SECONDS)
            await self.until_running(name)  # which says why it does not
        raise Unreachable(
            f"The gateway cannot connect to the workspace's pod on port {PORT}: {cause}. The next call makes "
            "a new pod. If that fails too, a person must check the namespace's NetworkPolicies."
        )

    async def remove(self, kind: type[Pod | PersistentVolumeClaim], name: str) -> None:
        """For what must be cleared away even while its owner is cancelled, if that can be done soon."""
        with anyio.move_on_after(_REPORT_SECONDS, shield=True), suppress(HarnessError):
            await self.api.delete(kind, name)


@asynccontextmanager
async def open_cluster(control: ControlFile) -> AsyncIterator[Cluster]:
    if not (config := control.current().kubernetes).image:
        raise BadFile(f'daemon.backend is "kubernetes", so {control.path} needs kubernetes.image.')
    async with open_api(config.namespace) as api, task_group() as tasks:
        cluster = Cluster(api, control)
        tasks.start_soon(cluster.pods.follow)
        tasks.start_soon(cluster.claims.follow)
        yield cluster
