"""`[kubernetes]`: the pods that a gateway makes for its workspaces."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictInt

from harness.common.models import Model
from harness.policy.teams import MOST_WORKSPACES


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(given: str) -> str:
        if not re.fullmatch(pattern, given):
            raise ValueError(f"must be {wanted}")
        return given

    return AfterValidator(check)


_Name = Annotated[
    str, _matching(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", "1 to 40 small letters, digits and inner hyphens")
]
_Word = Annotated[str, _matching(r"\S+", "a name without spaces")]
_Size = Annotated[
    str, _matching(r"[0-9]+(\.[0-9]+)?[MGT]i?", 'a size as Kubernetes writes it, such as "2Gi"')
]
_Cores = Annotated[str, _matching(r"[0-9]+(m|\.[0-9]+)?", 'a number of cores, such as "1" or "500m"')]


class Toleration(Model):
    key: str | None = None
    """The taint's key."""
    operator: Literal["Equal", "Exists"] | None = None
    """How the taint's value is compared."""
    value: str | None = None
    """The taint's value."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    """The taint's effect."""
    toleration_seconds: StrictInt | None = None
    """How long a pod stays on a node that gets a `NoExecute` taint."""


class KubernetesConfig(Model):
    image: _Word | None = None
    """The image of a workspace's pod. It must hold the same version as the gateway."""
    name: _Name = "pmcp"
    """Begins the names of pods and claims. Each gateway in a namespace needs its own. Read at the start."""
    namespace: _Word | None = None
    """Where pods and claims are made. By default the gateway's own. Read at the start."""
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    """When a node pulls the image."""
    image_pull_secrets: list[_Word] = Field(default_factory=list)
    """Names of Secrets that sign in to the image's registry."""
    service_account: _Word | None = None
    """The pods' service account. Its token is never mounted."""
    memory: _Size = "3Gi"
    """A pod's memory request and limit."""
    cpu: _Cores = "500m"
    """A pod's CPU request."""
    storage: _Size = "2Gi"
    """The size of a new workspace's volume claim."""
    storage_class: _Word | None = None
    """The class of new claims. By default the cluster's default class."""
    runtime_class: _Word | None = None
    """The pods' `runtimeClassName`."""
    node_selector: dict[str, str] = Field(default_factory=dict)
    """Labels that a pod's node must have."""
    tolerations: list[Toleration] = Field(default_factory=list)
    """Taints that the pods tolerate."""
    seccomp_profile: _Word = "pmcp-harness/seccomp.json"
    """Our seccomp profile's path under the kubelet's seccomp folder, or `Unconfined`."""
    apparmor_profile: _Word | None = None
    """The name of an AppArmor profile on the nodes, or `Unconfined`. By default the runtime chooses."""
    idle_minutes: float = Field(default=15, ge=0, strict=True)
    """After this long without a call, a workspace's pod is deleted and its claim is kept. 0 means never."""
    spare_pods: StrictInt = Field(default=0, ge=0, le=1000)
    """How many unused pods are kept running, so that a new workspace does not wait for one."""
    start_seconds: float = Field(default=45, gt=0, le=3600, strict=True)
    """How long a call waits for its pod to start. The next call goes on waiting for the same pod."""
    max_workspaces: StrictInt = Field(default=1000, ge=1, le=MOST_WORKSPACES)
    """How many workspaces the daemon's own token may have. Each team has a limit of its own."""
