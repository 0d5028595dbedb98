"""Whatever the cluster does to a pod, the agent hears the cause and the next step."""

import asyncio

import pytest

from tests.harness.daemon.gateway_support import gateway_in
from tests.harness.daemon.test_files import ask
from tests.support.kubelet import container_status
from tests.support.processes import eventually

pytestmark = [pytest.mark.anyio, pytest.mark.backends("kubernetes")]

NO_NODE = "0/3 nodes are available: 3 Insufficient memory."
UNSCHEDULABLE = {
    "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": NO_NODE}]
}
NO_IMAGE = container_status(waiting={"reason": "ImagePullBackOff", "message": "pull access denied"})
NO_PROFILE = container_status(waiting={"reason": "CreateContainerError", "message": "cannot load seccomp"})
OUT_OF_MEMORY = container_status(terminated={"exitCode": 137, "reason": "OOMKilled"})
EVICTED = {"reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}


async def test_a_pod_that_cannot_start_says_why_and_is_waited_for_again(shared):
    cases = (
        (UNSCHEDULABLE, 3, ["Insufficient memory", "add a node"]),
        (NO_IMAGE, 45, ["pull access denied", "kubernetes.image_pull_secrets"]),
        (NO_PROFILE, 45, ["cannot load seccomp", "harness doctor"]),
    )
    for number, (shared.kubelet.holds, seconds, wanted) in enumerate(cases):
        shared.configure(kubernetes={"start_seconds": seconds})
        async with shared.agent(f"held-{number}") as agent:
            said = await agent.refused("computer_cursor_position")
            assert all(each in said for each in wanted) and "taken effect" not in said, said
    shared.kubelet.holds = None

    shared.configure(kubernetes={"start_seconds": 1})
    waiting = next(
        each for each in shared.kubelet.pods.values() if each.owner == shared.workspace("held-0")["id"]
    )
    shared.kubelet.api("PATCH", f"pods/{waiting.name}/status", {"status": {"conditions": []}})
    about = {"name": waiting.name, "namespace": shared.release.namespace}
    event = {"metadata": about, "involvedObject": about, "type": "Warning", "message": "Multi-Attach error"}
    shared.kubelet.api("POST", "events", event)
    await eventually(
        lambda: "Multi-Attach" in ask(shared, "PUT", "a", "1", "held-0")[1], "the node's warning"
    )

    shared.configure()
    waiting.released.set()
    assert ask(shared, "PUT", "a", "1", "held-0")[0] == 201 and shared.pod_of("held-0") is waiting


async def test_a_call_under_way_is_lost_with_its_pod_and_never_repeated(shared):
    def drain(pod):
        shared.kubelet.api("POST", f"pods/{pod.name}/eviction", {"metadata": {"name": pod.name}})

    cases = (
        (
            lambda pod: pod.kill(OUT_OF_MEMORY),
            "used up its 3Gi of memory (a person can raise kubernetes.memory)",
        ),
        (lambda pod: pod.kill(EVICTED), "evicted from its node (The node was low on resource"),
        (drain, "evicted from its node (Eviction API"),
    )
    async with shared.agent("doomed") as agent:
        for end, cause in cases:
            await agent.do("computer_wait", seconds=0)
            pod = shared.pod_of("doomed")
            waiting = asyncio.ensure_future(agent.refused("computer_wait", seconds=30))
            await eventually(lambda: any(each["sent"] for each in shared.get("status")["calls"]), "the call")
            end(pod)
            said = await waiting
            assert cause in said and "during this call" in said and "A new one takes the next" in said, said
            await eventually(lambda pod=pod: pod.name not in shared.listed("pods"), "the old pod to go")
            assert not shared.pod_of("doomed")


async def test_a_deleted_claim_is_said_before_the_workspace_goes_on_empty(shared):
    assert ask(shared, "PUT", "a", "1", "robbed")[0] == 201
    pod = shared.pod_of("robbed")
    shared.kubelet.api("DELETE", f"persistentvolumeclaims/{pod.state.parent.name}")
    shared.kubelet.api("DELETE", f"pods/{pod.name}")
    await eventually(lambda: pod.name not in shared.listed("pods"), "the pod to go")
    status, text = ask(shared, "GET", workspace="robbed")
    assert status == 409 and "volume claim has been deleted" in text
    assert ask(shared, "PUT", "a", "2", "robbed")[0] == 201


async def test_pod_security_and_a_full_quota_are_named(shared_cluster, pmcp_home):
    with gateway_in(shared_cluster, pmcp_home, level="restricted") as gateway:
        async with gateway.start().agent() as agent:
            said = await agent.refused("browser_open")
            assert "violates PodSecurity" in said and "`baseline`" in said
            labels = {"pod-security.kubernetes.io/enforce": "baseline"}
            gateway.kubelet.api("PATCH", "", {"metadata": {"labels": labels}})
            shared_cluster.add_quota(gateway.release.namespace, {"pods": "1"})
            assert ask(gateway, "PUT", "a", "1", "first")[0] == 201
            said = await agent.refused("browser_open")
            assert "exceeded quota" in said and "raise the namespace's quota" in said
        assert len(gateway.listed("persistentvolumeclaims")) == 2


async def test_a_running_workspace_needs_no_api_server(shared):
    async with shared.agent("running") as running, shared.agent("new") as new:
        await running.do("computer_move", x=3, y=4)
        shared.release.cluster.stop_api_server()
        try:
            await eventually(
                lambda: "does not answer" in str(shared.get("status")["problems"]), "the warning"
            )
            assert "x=3 y=4" in await running.do("computer_cursor_position")
            await running.do("browser_tabs")  # its other server starts, too
            assert "API server does not answer" in await new.refused("computer_cursor_position")
        finally:
            shared.release.cluster.start_api_server()
        await eventually(lambda: not shared.get("status")["problems"], "the watch to be back")
        assert ask(shared, "PUT", "a", "1", "new")[0] == 201
        assert "x=3 y=4" in await running.do("computer_cursor_position")
