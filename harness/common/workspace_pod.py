"""In a workspace's pod the approval comes from the gateway, so a refusal has another next step."""

import os

POD_VARIABLE = "PMCP_WORKSPACE_POD"


def in_workspace_pod() -> bool:
    return POD_VARIABLE in os.environ


def step_on_kubernetes() -> str:
    """A sentence to follow the way to approve something. Empty outside a workspace's pod."""
    if not in_workspace_pod():
        return ""
    return " The cluster's admin must then give that approval to the Helm chart (approval or teamApprovals)."
