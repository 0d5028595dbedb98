"""Whether this is a Kubernetes pod, and what its securityContext needs for a sandbox."""

import os

from harness.doctor.rows import Fix
from harness.paths import shipped


def in_pod() -> bool:
    """The kubelet sets this in every container. containerd leaves no mark of its own."""
    return "KUBERNETES_SERVICE_HOST" in os.environ


def fix_for_pod(detail: str) -> Fix:
    """`detail` is bubblewrap's complaint."""
    cause = (
        "Parts of this pod's /proc are masked, so the kernel refuses a new one."
        if "mount proc" in detail
        else "This pod's seccomp or AppArmor profile forbids namespaces or mounts."
    )
    return Fix(
        f"{cause} The pod needs `hostUsers: false`, and in its container's securityContext:\n"
        "procMount: Unmasked\n"
        "seccompProfile: {type: Localhost, localhostProfile: pmcp-harness/seccomp.json}\n"
        "appArmorProfile: {type: Localhost, localhostProfile: pmcp-workspace}\n"
        f"The seccomp profile is {shipped('policies/seccomp.json').resolve()}, copied to the kubelet's "
        "seccomp folder on each node. The last line is only for nodes with AppArmor. On each of those, copy "
        f"{shipped('policies/pmcp-workspace.apparmor').resolve()} to /etc/apparmor.d and load it with "
        "`apparmor_parser --replace`. The Helm chart installs the seccomp profile by itself. For AppArmor, "
        "set workspaces.apparmorProfile=pmcp-workspace."
    )
