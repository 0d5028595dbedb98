"""The API server: requests whose failures name the next step, and a watched copy of our own objects."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from weakref import WeakValueDictionary

import anyio
import httpx2
from lightkube import ApiError, AsyncClient, ConfigError
from lightkube.core.resource import NamespacedResource
from lightkube.resources.core_v1 import Event
from lightkube.types import PatchType

from harness.common.errors import HarnessError
from harness.common.tasks import Signal
from harness.daemon.backends.kubernetes.status import Seen, words_of

log = logging.getLogger(__name__)

# A watch whose connection has died without a word is noticed no later than this.
_RELIST_SECONDS = 600
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.25, 5
_REQUESTS_AT_ONCE = 16
_DOCTOR = "`harness doctor` says what the cluster lacks."


class NoAnswer(HarnessError):
    """The request may or may not have taken effect."""


class Api:
    def __init__(self, client: AsyncClient) -> None:
        self.client = client
        self._turns = anyio.Semaphore(_REQUESTS_AT_ONCE)

    async def create[R: NamespacedResource](self, wanted: R, what: str) -> R:
        async with self._turns:
            with explained(f"create {what}"):
                return await self.client.create(wanted)

    async def label[R: NamespacedResource](self, kind: type[R], name: str, labels: dict[str, str]) -> R:
        patch = {"metadata": {"labels": labels}}
        async with self._turns:
            with explained(f"label {name}"):
                return await self.client.patch(kind, name, patch, patch_type=PatchType.MERGE)

    async def delete(self, kind: type[NamespacedResource], name: str) -> None:
        async with self._turns:
            with explained(f"delete {name}"):
                try:
                    await self.client.delete(kind, name)
                except ApiError as error:
                    if error.status.code != 404:
                        raise

    async def last_warning(self, name: str) -> str | None:
        """A node that cannot mount a pod's volume, or make its namespaces, says so only in an event."""
        with suppress(HarnessError), explained("list events"), anyio.move_on_after(2):
            listed = self.client.list(Event, fields={"involvedObject.name": name, "type": "Warning"})
            if events := [event async for event in listed]:
                return words_of(events[-1].message)
        return None


@asynccontextmanager
async def open_api(namespace: str | None) -> AsyncIterator[Api]:
    try:
        client = AsyncClient(namespace=namespace)
    except ConfigError as error:
        raise HarnessError(
            f'daemon.backend is "kubernetes", and no cluster was found: {words_of(str(error))}. Run the '
            "daemon in a pod with a service account, or set KUBECONFIG."
        ) from None
    try:
        yield Api(client)
    finally:
        with anyio.move_on_after(1, shield=True):
            await client.aclose()


@contextmanager
def explained(deed: str) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        status = error.status
        kind = HarnessError if (status.code or 500) < 500 else NoAnswer
        advice = _advice(status.code, status.message or "")
        raise kind(f"Kubernetes refused to {deed}: {words_of(status.message)}. {advice}") from None
    except (httpx2.HTTPError, OSError) as error:
        raise NoAnswer(
            f"The gateway cannot {deed}, as the Kubernetes API server does not answer "
            f"({words_of(str(error) or type(error).__name__)}). Workspaces that are running keep working. "
            "Call again later."
        ) from None


def _advice(code: int | None, message: str) -> str:
    """A quota, an admission check and RBAC all answer 403, and differ only in their words."""
    if "exceeded quota" in message:
        return "Call again when another workspace has gone, or have a person raise the namespace's quota."
    if "violates PodSecurity" in message:
        return (
            "A person must lower the namespace's Pod Security level: to `baseline` from Kubernetes 1.35 on, "
            "and to `privileged` before that."
        )
    if code == 401 or " cannot " in message:
        return f"A person must check the gateway's service account and its Role. {_DOCTOR}"
    if code == 429 or (code or 500) >= 500:
        return "Call again later."
    return f"A person must change [kubernetes] in control.toml, or the cluster's policy. {_DOCTOR}"


class Watched[T: Seen]:
    """All objects of one kind with these labels. While the API server is away, they stay as last seen.

    `problem` says why they may be out of date.
    """

    def __init__(
        self, api: Api, kind: type[NamespacedResource], labels: dict[str, str], see: Callable[[Any], T]
    ) -> None:
        self.changes = Signal()
        self.listed = False
        self.problem: str | None = None
        self._api = api
        self._kind = kind
        self._labels: Any = labels
        self._see = see
        self._by_name: dict[str, T] = {}
        self._by_owner: dict[str, dict[str, T]] = {}
        self._signals = WeakValueDictionary[str, Signal]()
        self._version = 0

    def all(self) -> list[T]:
        return list(self._by_name.values())

    def get(self, name: str) -> T | None:
        return self._by_name.get(name)

    def of(self, owner: str) -> list[T]:
        return list(self._by_owner.get(owner, {}).values())

    def changes_of(self, name: str) -> Signal:
        """So that hundreds of calls are not all woken by each event."""
        return self._signals.setdefault(name, Signal())

    def note(self, answer: object) -> T:
        """The answer to a request of ours, which may come before the watch's event or after later ones."""
        if (seen := self._see(answer)).version > self._version:
            self._put(seen)
        return seen

    async def follow(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            began = anyio.current_time()
            try:
                with explained(f"watch its {self._kind.__name__}s"), anyio.move_on_after(_RELIST_SECONDS):
                    await self._list_and_watch()
            except HarnessError as error:
                if self.problem != str(error):
                    log.warning("%s", error)
                self.problem = str(error)
                self.changes.notify()
            has_lasted = anyio.current_time() - began > _LAST_RETRY_SECONDS * 3
            pause = _FIRST_RETRY_SECONDS if has_lasted else min(pause * 2, _LAST_RETRY_SECONDS)
            await anyio.sleep(pause)

    async def _list_and_watch(self) -> None:
        listing = self._api.client.list(self._kind, labels=self._labels, chunk_size=500)
        found = {seen.name: seen async for each in listing if (seen := self._see(each))}
        self._version = int(listing.resourceVersion)
        for seen in self.all():
            if seen.name not in found and seen.version <= self._version:
                self._remove(seen.name)
        for seen in found.values():
            self._put(seen)
        self.listed, self.problem = True, None
        self.changes.notify()
        events = self._api.client.watch(self._kind, labels=self._labels, resource_version=str(self._version))
        try:
            async for change, each in events:
                self._put(seen := self._see(each))
                self._version = seen.version
                if change == "DELETED":
                    self._remove(seen.name)
        except ApiError as error:
            if error.status.code != 410:  # too far behind to go on: the usual reason to list again
                raise

    def _put(self, seen: T) -> None:
        if not (known := self.get(seen.name)) or known.version < seen.version:
            self._remove(seen.name)
            self._by_name[seen.name] = self._by_owner.setdefault(seen.owner, {})[seen.name] = seen

    def _remove(self, name: str) -> None:
        if known := self._by_name.pop(name, None):
            del self._by_owner[known.owner][name]
            if not self._by_owner[known.owner]:
                del self._by_owner[known.owner]
        self.changes.notify()
        if signal := self._signals.get(name):
            signal.notify()
