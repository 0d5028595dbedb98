"""What the gateway keeps of each pod and claim, and the words for what has gone wrong with a pod."""

from dataclasses import dataclass
from typing import Self

from lightkube.models.core_v1 import ContainerState, PodStatus
from lightkube.models.meta_v1 import ObjectMeta
from lightkube.resources.core_v1 import PersistentVolumeClaim, Pod

from harness.common.text import one_line
from harness.daemon.backends.kubernetes.manifests import OWNER_LABEL, REVISION

DELETED = "the workspace's pod was deleted"
_PULL_FAULTS = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
_CREATE_FAULTS = {"CreateContainerError", "CreateContainerConfigError", "RunContainerError"}


@dataclass(frozen=True, slots=True)
class Seen:
    """`owner` is a workspace's id, `SPARE` or `TRIAL`. One that is `leaving` is being deleted."""

    name: str
    version: int
    owner: str
    created: float
    leaving: bool


@dataclass(frozen=True, slots=True)
class SeenPod(Seen):
    """`address` is set while its container runs. `finished`: that has run, and runs no more.

    `ending` is a clause that says why it serves no more. `fault` is why it cannot start, and `delay` why it
    has not yet: each has the cause and the next step.
    """

    claim: str
    revision: str
    address: str | None
    finished: bool
    ending: str | None
    fault: str | None
    delay: str | None

    @classmethod
    def of(cls, pod: Pod) -> Self:
        assert pod.metadata and pod.spec
        status = pod.status or PodStatus()
        state = next((each.state for each in status.containerStatuses or () if each.state), ContainerState())
        finished = bool(state.terminated) or status.phase in ("Failed", "Succeeded")
        claims = (each.persistentVolumeClaim for each in pod.spec.volumes or ())
        return cls(
            *_common(pod.metadata),
            claim=next((each.claimName for each in claims if each), ""),
            revision=(pod.metadata.annotations or {}).get(REVISION, ""),
            address=status.podIP if state.running and not finished else None,
            finished=finished,
            ending=_ending(pod, status, state),
            fault=_fault(state),
            delay=_delay(status),
        )


def seen_claim(claim: PersistentVolumeClaim) -> Seen:
    assert claim.metadata
    return Seen(*_common(claim.metadata))


def _common(about: ObjectMeta) -> tuple[str, int, str, float, bool]:
    assert about.name and about.resourceVersion and about.creationTimestamp
    owner, leaving = (about.labels or {}).get(OWNER_LABEL, ""), bool(about.deletionTimestamp)
    return about.name, int(about.resourceVersion), owner, about.creationTimestamp.timestamp(), leaving


def words_of(message: str | None) -> str:
    """The cluster's own, for the middle of a sentence."""
    return one_line(message or "no reason was given", 500).rstrip(".")


def _ending(pod: Pod, status: PodStatus, state: ContainerState) -> str | None:
    assert pod.metadata and pod.spec
    ended = state.terminated
    if ended and ended.reason == "OOMKilled":
        resources = pod.spec.containers[0].resources
        limit = ((resources and resources.limits) or {}).get("memory")
        return f"the workspace's pod used up its {limit} of memory (a person can raise kubernetes.memory)"
    for condition in status.conditions or ():
        if (condition.type, condition.status) == ("DisruptionTarget", "True"):
            return f"the workspace's pod was evicted from its node ({words_of(condition.message)})"
    if status.reason == "Evicted":
        return f"the workspace's pod was evicted from its node ({words_of(status.message)})"
    if pod.metadata.deletionTimestamp:
        return DELETED
    if ended:
        last_words = f" ({words_of(ended.message[-500:])})" if ended.message else ""
        return f"the workspace's pod ended with status {ended.exitCode}{last_words}"
    if status.phase in ("Failed", "Succeeded"):
        return f"the workspace's pod was ended by its node ({words_of(status.message or status.reason)})"
    return None


def _fault(state: ContainerState) -> str | None:
    if not (waiting := state.waiting):
        return None
    if waiting.reason in _PULL_FAULTS:
        return (
            f"its image cannot be pulled ({words_of(waiting.message or waiting.reason)}). A person must "
            "check kubernetes.image and kubernetes.image_pull_secrets."
        )
    if waiting.reason in _CREATE_FAULTS:
        return (
            f"its node cannot create the container ({words_of(waiting.message)}). A person must check that "
            "the node has our seccomp profile. `harness doctor` says what the cluster lacks."
        )
    return None


def _delay(status: PodStatus) -> str | None:
    for condition in status.conditions or ():
        if (condition.type, condition.status) == ("PodScheduled", "False"):
            return (
                f"no node can take it ({words_of(condition.message)}). Call again later, or have a person "
                "add a node or check the volume claim, kubernetes.memory, cpu and node_selector."
            )
    return None
