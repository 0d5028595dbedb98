"""Which pod serves which workspace: adopting pods, keeping spares, and removing what nobody needs."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio
from lightkube.resources.core_v1 import PersistentVolumeClaim, Pod

from harness.common.errors import HarnessError
from harness.common.text import shorten
from harness.daemon.backends.kubernetes.api import NoAnswer
from harness.daemon.backends.kubernetes.cluster import Cluster
from harness.daemon.backends.kubernetes.manifests import SPARE, TRIAL
from harness.daemon.backends.kubernetes.status import Seen, SeenPod

log = logging.getLogger(__name__)

# A `doctor` that was killed leaves its pod behind.
_TRIAL_SECONDS = 3600
_REST_SECONDS = 0.5
_RETRY_SECONDS = 5
_SPARE_RETRY_SECONDS = 30


@dataclass(eq=False)
class Tenancy:
    """A workspace's hold on a pod. `users` counts its connections, and those who wait for one.

    `claim` is chosen before it is asked for, so that an answer which is lost cannot lead to a second one.
    """

    workspace: str
    pod: str | None = None
    claim: str | None = None
    users: int = 0
    used: float = field(default_factory=time.monotonic)
    changing: anyio.Lock = field(default_factory=anyio.Lock)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        self.used = time.monotonic()
        try:
            yield
        finally:
            self.users -= 1


class Fleet:
    """A pod that is neither a tenancy's nor a spare is deleted. A claim goes only with its workspace."""

    def __init__(self, cluster: Cluster, workspaces: Collection[str]) -> None:
        self.cluster = cluster
        self._tenancies = {each: Tenancy(each) for each in workspaces}
        self._spares: set[str] = set()
        self._deleted: set[str] = set()
        self._adopted = False
        self._spare_problem: str | None = None
        self._spares_again = 0.0

    def tenancy(self, workspace: str) -> Tenancy:
        return self._tenancies.setdefault(workspace, Tenancy(workspace))

    def problems(self) -> list[str]:
        cluster = self.cluster
        found = [cluster.pods.problem or cluster.claims.problem, self._spare_problem]
        known = {SPARE, TRIAL, *self._tenancies}
        claims = (each for each in cluster.claims.all() if self._is_there(each))
        if strays := [each.name for each in claims if each.owner not in known]:
            found.append(
                f"{len(strays)} volume claim(s) belong to workspaces that this gateway does not know. They "
                f"may hold logins, and are kept until a person deletes them: {shorten(' '.join(strays), 500)}"
            )
        return list(filter(None, found))

    async def ready(self) -> None:
        """Only a pod that runs is adopted, as one that does not may never have been given its Secret."""
        await self.cluster.require_listed()
        if not self._adopted:
            self._adopted, revision = True, self.cluster.revision()
            for pod in self.cluster.pods.all():
                if pod.address and _is_good(pod, revision):
                    claim = self.cluster.claims.get(pod.claim)
                    if pod.owner in self._tenancies:
                        self._tenancies[pod.owner].pod = pod.name
                    elif claim and claim.owner == pod.owner == SPARE:
                        self._spares.add(pod.name)

    def pod_of(self, tenancy: Tenancy) -> SeenPod | None:
        pod = self.cluster.pods.get(tenancy.pod or "")
        return pod if pod and not pod.ending else None

    def claim_of(self, tenancy: Tenancy) -> str | None:
        return next(
            (each.name for each in self.cluster.claims.of(tenancy.workspace) if not each.leaving), None
        )

    async def give_pod(self, tenancy: Tenancy, waits_for: Callable[[str], None]) -> str:
        """The name of its pod, which may not run yet. `waits_for` is told of an old one in its way."""
        async with tenancy.changing:
            pod = self.pod_of(tenancy)
            # New settings wait until they cost nobody a page.
            if pod and (pod.revision == self.cluster.revision() or (pod.address and tenancy.users > 1)):
                return pod.name
            tenancy.pod = None
            if not self.claim_of(tenancy):
                await self._give_claim(tenancy)
            if not tenancy.pod:
                await self._until_claim_is_free(tenancy, waits_for)
                await self._create_pod(tenancy)
            assert tenancy.pod
            return tenancy.pod

    async def delete(self, tenancy: Tenancy) -> None:
        """The cluster keeps a claim until its pod has gone."""
        await self.ready()
        async with tenancy.changing:
            for claim in self.cluster.claims.of(tenancy.workspace):
                await self._delete(PersistentVolumeClaim, claim.name)
            tenancy.pod = None
            del self._tenancies[tenancy.workspace]

    async def _give_claim(self, tenancy: Tenancy) -> None:
        """A spare's, with its pod, or else a new one."""
        cluster, owner = self.cluster, tenancy.workspace
        if not tenancy.claim and (spare := self._take_spare()):
            tenancy.claim, tenancy.pod = spare.claim, spare.name
        tenancy.claim = tenancy.claim or cluster.new_name(owner)
        try:
            if cluster.claims.get(tenancy.claim):
                await cluster.hand_over(PersistentVolumeClaim, tenancy.claim, owner)
            else:
                await cluster.create_claim(tenancy.claim, owner)
            tenancy.claim = None
            if tenancy.pod:
                await cluster.hand_over(Pod, tenancy.pod, owner)
        except BaseException:
            tenancy.pod = None
            raise

    def _take_spare(self) -> SeenPod | None:
        revision = self.cluster.revision()
        spares = (pod for name in self._spares if (pod := self.cluster.pods.get(name)))
        if spare := next((pod for pod in spares if pod.address and _is_good(pod, revision)), None):
            self._spares.remove(spare.name)
        return spare

    async def _until_claim_is_free(self, tenancy: Tenancy, waits_for: Callable[[str], None]) -> None:
        """Two pods on one node can mount the same claim, and the old one may still be saving its logins."""
        pods, claim = self.cluster.pods, self.claim_of(tenancy)
        for name in [
            each.name for each in (*pods.of(tenancy.workspace), *pods.of(SPARE)) if each.claim == claim
        ]:
            changes = pods.changes_of(name)
            await self._delete(Pod, name)
            waits_for(name)
            while (old := pods.get(name)) and not old.finished:
                await changes.next()

    async def _create_pod(self, tenancy: Tenancy) -> None:
        if not (claim := self.claim_of(tenancy)):
            raise HarnessError("The workspace's volume claim was deleted just now. Call again.")
        tenancy.pod = self.cluster.new_name(tenancy.workspace)
        try:
            await self.cluster.create_pod(tenancy.pod, tenancy.workspace, claim)
        except BaseException:
            tenancy.pod = None
            raise

    async def _delete(self, kind: type[Pod | PersistentVolumeClaim], name: str) -> None:
        if (key := _key(kind is Pod, name)) not in self._deleted:
            await self.cluster.api.delete(kind, name)
            self._deleted.add(key)

    def _is_there(self, seen: Seen) -> bool:
        return not seen.leaving and _key(isinstance(seen, SeenPod), seen.name) not in self._deleted

    async def tend(self) -> None:
        """For as long as the gateway runs. It reads the watched copy, and so polls no server."""
        while True:
            try:
                await self.ready()
                self._let_idle_pods_go()
                await self._remove_unwanted()
                await self._add_spares()
            except HarnessError as error:
                if not (isinstance(error, NoAnswer) or self.cluster.pods.problem):  # the watch tells of that
                    log.warning("%s", error)
                await anyio.sleep(_RETRY_SECONDS)
            await anyio.sleep(_REST_SECONDS)

    def _let_idle_pods_go(self) -> None:
        pods, config, revision = self.cluster.pods, self.cluster.config, self.cluster.revision()
        for tenancy in self._tenancies.values():
            is_idle = 0 < config.idle_minutes * 60 < time.monotonic() - tenancy.used
            if not tenancy.users and (is_idle or not self.pod_of(tenancy)):
                tenancy.pod = None
        spares = [pod for name in self._spares if (pod := pods.get(name))]
        if failed := next((pod.ending for pod in spares if pod.finished and not pod.leaving), None):
            self._note_spare_problem(f"A spare pod has ended: {failed}.")
        good = sorted((pod for pod in spares if _is_good(pod, revision)), key=lambda pod: not pod.address)
        self._spares = {pod.name for pod in good[: config.spare_pods]}

    async def _remove_unwanted(self) -> None:
        pods, claims = self.cluster.pods.all(), self.cluster.claims.all()
        self._deleted &= {_key(isinstance(each, SeenPod), each.name) for each in (*pods, *claims)}
        wanted = {*self._spares, *(each.pod for each in self._tenancies.values())}
        held = {each.claim for each in self._tenancies.values()}
        held |= {each.claim for each in pods if each.name in wanted}
        unwanted: list[tuple[type[Pod | PersistentVolumeClaim], Seen]] = [
            *((Pod, each) for each in pods if each.name not in wanted),
            *((PersistentVolumeClaim, c) for c in claims if c.owner in (SPARE, TRIAL) and c.name not in held),
        ]
        for kind, seen in unwanted:
            if self._is_there(seen) and (seen.owner != TRIAL or time.time() - seen.created > _TRIAL_SECONDS):
                await self._delete(kind, seen.name)

    async def _add_spares(self) -> None:
        cluster = self.cluster
        while len(self._spares) < cluster.config.spare_pods and time.monotonic() >= self._spares_again:
            name = cluster.new_name(SPARE)
            try:
                await cluster.create_claim(name, SPARE)
                await cluster.create_pod(name, SPARE, name)
            except HarnessError as error:
                self._note_spare_problem(f"No spare pod was made. {error}")
            else:
                self._spares.add(name)
                self._spare_problem = None

    def _note_spare_problem(self, problem: str) -> None:
        log.warning("%s", problem)
        self._spare_problem, self._spares_again = problem, time.monotonic() + _SPARE_RETRY_SECONDS


def _is_good(pod: SeenPod, revision: str) -> bool:
    return pod.revision == revision and not pod.ending


def _key(is_pod: bool, name: str) -> str:
    return f"{'pod' if is_pod else 'claim'}/{name}"
