"""The objects that a gateway creates: for each workspace a claim, a pod, and that pod's Secret."""

import hashlib
from typing import Any

from lightkube.resources.core_v1 import PersistentVolumeClaim, Pod, Secret
from pydantic.alias_generators import to_camel

from harness.common.workspace_pod import POD_VARIABLE
from harness.daemon.backends.pod.wire import PORT
from harness.policy.kubernetes import KubernetesConfig
from harness.version import version

OWNER_LABEL = "pmcp-harness/workspace"
# In place of a workspace's id.
SPARE, TRIAL = "spare", "trial"
REVISION = "pmcp-harness/revision"
_USER = 1000
_STATE, _SETTINGS, _TLS, _HOME = "/var/lib/pmcp", "/run/pmcp", "/etc/pmcp/tls", "/home/pmcp"
_NOT_IN_A_POD = {"idle_minutes", "spare_pods", "start_seconds", "max_workspaces", "storage", "storage_class"}


def selector(gateway: str) -> dict[str, str]:
    return {
        "app.kubernetes.io/name": "pmcp-harness",
        "app.kubernetes.io/instance": gateway,
        "app.kubernetes.io/component": "workspace",
    }


def revision_of(config: KubernetesConfig, authority: str) -> str:
    """It differs whenever a pod that was made earlier will no longer do."""
    made_of = (version(), authority, config.model_dump_json(exclude=_NOT_IN_A_POD))
    return hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]


def claim(config: KubernetesConfig, name: str, labels: dict[str, str]) -> PersistentVolumeClaim:
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": config.storage}},
        "storageClassName": config.storage_class,
    }
    made = PersistentVolumeClaim.from_dict({"metadata": {"name": name, "labels": labels}, "spec": spec})
    assert isinstance(made, PersistentVolumeClaim)
    return made


def pod(config: KubernetesConfig, name: str, labels: dict[str, str], claim: str, revision: str) -> Pod:
    volumes: dict[str, tuple[str, dict[str, Any]]] = {
        "state": (_STATE, {"persistentVolumeClaim": {"claimName": claim}}),
        "tls": (_TLS, {"secret": {"secretName": name, "defaultMode": 0o440}}),
        "settings": (_SETTINGS, {"emptyDir": {"medium": "Memory"}}),
        "shm": ("/dev/shm", {"emptyDir": {"medium": "Memory"}}),
        "tmp": ("/tmp", {"emptyDir": {}}),
        "home": (_HOME, {"emptyDir": {}}),
    }
    container = {
        "name": "workspace",
        "image": config.image,
        "imagePullPolicy": config.image_pull_policy,
        "args": ["harness", "pod", "--address=$(POD_IP)", f"--settings={_SETTINGS}", f"--tls={_TLS}"],
        "env": [
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": "PMCP_HOME", "value": _STATE},
            {"name": "HOME", "value": _HOME},
            {"name": POD_VARIABLE, "value": "1"},
        ],
        "ports": [{"name": "gateway", "containerPort": PORT}],
        "resources": {
            "requests": {"memory": config.memory, "cpu": config.cpu},
            "limits": {"memory": config.memory},
        },
        "volumeMounts": [{"name": each, "mountPath": path} for each, (path, _) in volumes.items()],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
            # The kernel lets bubblewrap mount a new /proc only where nothing covers a part of the old one.
            "procMount": "Unmasked",
        },
    }
    spec = {
        "containers": [container],
        "volumes": [{"name": each, **source} for each, (_, source) in volumes.items()],
        # So that the cause of an end stays in its status, and the next pod is as good as new.
        "restartPolicy": "Never",
        "hostUsers": False,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "serviceAccountName": config.service_account,
        "imagePullSecrets": [{"name": each} for each in config.image_pull_secrets],
        "runtimeClassName": config.runtime_class,
        "nodeSelector": config.node_selector,
        "tolerations": [{to_camel(key): value for key, value in each} for each in config.tolerations],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "fsGroup": _USER,
            # Otherwise each start would open every file of the profiles to the group.
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": _profile(config.seccomp_profile),
            "appArmorProfile": _profile(config.apparmor_profile) if config.apparmor_profile else None,
        },
    }
    metadata = {"name": name, "labels": labels, "annotations": {REVISION: revision}}
    made = Pod.from_dict({"metadata": metadata, "spec": spec})
    assert isinstance(made, Pod)
    return made


def secret(pod: str, uid: str, labels: dict[str, str], files: dict[str, str]) -> Secret:
    """Its pod owns it, so the cluster deletes it with the pod."""
    owner = {"apiVersion": "v1", "kind": "Pod", "name": pod, "uid": uid}
    metadata = {"name": pod, "labels": labels, "ownerReferences": [owner]}
    made = Secret.from_dict({"metadata": metadata, "immutable": True, "stringData": files})
    assert isinstance(made, Secret)
    return made


def _profile(name: str) -> dict[str, str]:
    return {"type": name} if name == "Unconfined" else {"type": "Localhost", "localhostProfile": name}
