"""What tests/guest/kubernetes does once its node is ready. Arguments name the parts to run."""

import asyncio
import base64
import json
import shlex
import socketserver
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.guest.hogs import PAGE_HOG
from tests.harness.daemon.test_workspaces import PAGES
from tests.support.approvals import approve
from tests.support.client import Agent
from tests.support.lab_sites import Site, serve_connection

# The host's end of the link to the guest.
HOST, APPROVED_PORT, OTHER_PORT = "10.0.0.1", 8001, 8002
GATEWAY = "pmcp.agents.svc"
PROJECT = f"""
[host.browser]
allow_private = ["{HOST}:{APPROVED_PORT}"]

[[host.desktop.launch]]
name = "editor"
argv = ["mousepad"]
"""
VALUES = {
    "image": {"repository": "pmcp-harness", "tag": "latest", "pullPolicy": "Never"},
    "control": "[browser.profiles.work]",
    "workspaces": {"cpu": "100m", "memory": "1536Mi"},
    # Both ports, so that it is the guard that refuses the second.
    "networkPolicy": {"allow": [{"cidr": f"{HOST}/32", "ports": [APPROVED_PORT, OTHER_PORT]}]},
}
KUBECTL = "kubectl --namespace agents"
COMPONENT = "app.kubernetes.io/component"
WORKSPACES = f"--selector {COMPONENT}=workspace"
DOCTOR = f"{KUBECTL} exec deploy/pmcp -- harness doctor"


def shell(command, status=0):
    print(f"$ {command}")
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    assert done.returncode == status
    return done.stdout


def get(what):
    return json.loads(subprocess.check_output(shlex.split(f"{KUBECTL} get {what} --output json")))


def workspace_pods():
    return {pod["metadata"]["uid"] for pod in get(f"pods {WORKSPACES}")["items"]}


def secret(name, key):
    return base64.b64decode(get(f"secret {name}")["data"][key]).decode()


class LoudAgent(Agent):
    async def call(self, tool, /, **arguments):
        answer = await super().call(tool, **arguments)
        print(f"{tool}: {answer.text}")
        return answer


@asynccontextmanager
async def agent(workspace):
    """Through the Service, with the chart's token and authority. There is no DNS to give its address."""

    async def name_the_gateway(request):
        request.headers["Host"] = f"{GATEWAY}:7878"
        request.extensions["sni_hostname"] = GATEWAY

    url = f"https://{get('service pmcp')['spec']['clusterIP']}:7878/mcp?workspace={workspace}"
    async with (
        httpx2.AsyncClient(
            verify=ssl.create_default_context(cadata=secret("pmcp-tls", "ca.crt")),
            headers={"Authorization": f"Bearer {secret('pmcp-tokens', 'agents')}"},
            event_hooks={"request": [name_the_gateway]},
            timeout=None,
        ) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield LoudAgent(client)


@contextmanager
def listening(port):
    """A site, and the address of each connection to it."""
    site, peers = Site(HOST, port, PAGES), []

    def serve(connection, peer, _):
        peers.append(peer[0])
        serve_connection(connection, {HOST: site})

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Server((HOST, port), serve) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield site, peers
        finally:
            server.shutdown()


def until_the_gateway_serves():
    shell(f"{KUBECTL} rollout status deploy/pmcp --timeout 20m")
    # kube-proxy learns of it a little later.
    address = get("service pmcp")["spec"]["clusterIP"]
    shell(
        f"curl -fsk --max-time 60 --retry 30 --retry-delay 2 --retry-all-errors https://{address}:7878/readyz"
    )


def change(key, value):
    """Sets a value of the chart, and waits until it has reached the gateway's control.toml."""
    shell(f"helm upgrade pmcp helm --namespace agents --reuse-values --set {key}={value} > /dev/null")
    # A change to a pod makes its kubelet refresh its ConfigMap at once.
    shell(f"{KUBECTL} annotate pods --selector {COMPONENT}=gateway --overwrite at={value}")
    arrived = f"{KUBECTL} exec deploy/pmcp -- grep -q {value} /etc/pmcp/control.toml"
    shell(f"timeout 20m sh -c 'until {arrived} 2> /dev/null; do sleep 5; done'")


async def install():
    with tempfile.TemporaryDirectory() as folder:
        approval = approve(Path(folder, "project"), PROJECT, Path(folder, "state")) / "approval.json"
        values = Path(folder, "values.json")
        values.write_text(json.dumps(VALUES | {"approval": approval.read_text()}))
        shell(f"helm install pmcp helm --namespace agents --create-namespace --values {values}")
    # The guest's clock falls behind, and would find the new certificate not yet valid.
    shell('ssh -F "$NODE_SSH" node date --set "@$(date +%s)"')
    shell("kubectl --namespace kube-system rollout status daemonset/pmcp-seccomp-agents --timeout 20m")
    until_the_gateway_serves()


async def doctor():
    """The runtime's own AppArmor profile forbids the sandbox, and doctor has to say so."""
    assert "apparmor" in shell(DOCTOR, status=1).lower()
    shell('ssh -F "$NODE_SSH" node apparmor_parser --replace < policies/pmcp-workspace.apparmor')
    change("workspaces.apparmorProfile", "pmcp-workspace")
    shell(DOCTOR)


async def login():
    with listening(APPROVED_PORT) as (site, visitors), listening(OTHER_PORT) as (closed, intruders):
        async with agent("ada") as ada:
            await ada.do("browser_navigate", url=site.url("/login"), profile="work")
            await ada.do("browser_navigate", url=site.url("/me"), profile="work")
            assert "Hello who=ada" in await ada.do("browser_snapshot", profile="work")
            assert set(visitors) <= {pod["status"].get("podIP") for pod in get(f"pods {WORKSPACES}")["items"]}

            assert "private" in await ada.refused("browser_navigate", url=closed.url("/news"), profile="work")
            assert not intruders

            before = workspace_pods()
            shell(f"{KUBECTL} delete pods {WORKSPACES}")
            site.requests.clear()
            await ada.do("browser_navigate", url=site.url("/me"), profile="work")
            assert {each.headers["Cookie"] for each in site.requests} == {"who=ada"}
            assert "/login" not in site.paths() and not before & workspace_pods()


async def restart():
    with listening(APPROVED_PORT) as (site, _):
        async with agent("ada") as ada:
            await ada.do("browser_navigate", url=site.url("/me"), profile="work")
        before = workspace_pods()
        shell(f"{KUBECTL} rollout restart deploy/pmcp")
        until_the_gateway_serves()
        async with agent("ada") as ada:
            assert "Hello who=ada" in await ada.do("browser_snapshot", profile="work")
        assert workspace_pods() == before


async def desktop():
    async with agent("ada") as ada:
        await ada.do("computer_open_app", name="editor")
        await ada.do("computer_type", text="Typed in a pod")
        assert "Typed in a pod" in await ada.do("computer_snapshot")
        assert (await ada.call("computer_screenshot")).images


async def memory():
    with listening(APPROVED_PORT) as (site, _):
        async with agent("ada") as ada:
            await ada.do("browser_navigate", url=site.url("/me"), profile="work")
            said = (await ada.call("browser_eval", expression=PAGE_HOG, profile="work")).text
            with anyio.fail_after(1200):
                while "used up its 1536Mi" not in said:
                    await anyio.sleep(10)
                    said = (await ada.call("browser_tabs", profile="work")).text
            shell('ssh -F "$NODE_SSH" node dmesg | grep -m 1 "Memory cgroup out of memory"')
            assert "Hello who=ada" in await ada.do("browser_snapshot", profile="work")


async def eviction():
    async with agent("ada") as ada:
        await ada.do("browser_tabs", profile="work")
        waiting = asyncio.ensure_future(ada.refused("browser_wait", text="Never", timeout=60, profile="work"))
        await anyio.sleep(10)
        drain = f"kubectl drain node --pod-selector {COMPONENT}=workspace --force --delete-emptydir-data"
        await anyio.to_thread.run_sync(shell, drain)
        assert "evicted" in await waiting
        assert "no node can take it" in await ada.refused("browser_tabs", profile="work")
        shell("kubectl uncordon node")
        assert "restored" in await ada.do("browser_tabs", profile="work")


async def uninstall():
    shell("helm uninstall pmcp --namespace agents --wait --timeout 10m")
    assert get("pvc")["items"]
    for kind in ("pods", "pvc"):
        shell(f"{KUBECTL} delete {kind} --selector app.kubernetes.io/instance=pmcp")
    assert not get("pods,pvc,secrets,services,networkpolicies")["items"]


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {
        part.__name__: part
        for part in (install, doctor, login, restart, desktop, memory, eviction, uninstall)
    }
    for name in sys.argv[1:] or parts:
        print(f"\n## {name}")
        began = time.monotonic()
        anyio.run(parts[name])
        print(f"({time.monotonic() - began:.0f} s)")
    print("\nThe node passed.")
