"""Pods come and go, and a workspace's tabs, logins and downloads stay."""

import asyncio
import json
from collections import Counter

import pytest

from tests.harness.daemon.support import loopback_site
from tests.harness.daemon.test_files import ask
from tests.harness.daemon.test_workspaces import PAGES
from tests.support.approvals import approve
from tests.support.processes import eventually, wait_until

pytestmark = pytest.mark.anyio

PROFILES = {"profiles": {"work": {}}}


def store_a_file(gateway, workspace):
    """The cheapest use of a pod."""
    status, text = ask(gateway, "PUT", "note.txt", workspace, workspace)
    assert status == 201, text
    return gateway.pod_of(workspace)


async def test_a_login_outlasts_the_gateway_and_the_pod(gateway, tmp_path):
    approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
    gateway.configure(browser=PROFILES)
    gateway.start("--approved", approved)
    with loopback_site(PAGES) as site:
        async with gateway.agent("ada") as ada:
            await ada.client.list_tools()
            assert not gateway.listed("pods")
            await ada.do("browser_navigate", url=site.url("/login"), profile="work")
            await ada.do("browser_navigate", url=site.url("/me"), profile="work")
            await ada.do("browser_snapshot", save="me.txt", profile="work")
            assert "loopback" in await ada.refused(
                "browser_navigate", url=f"http://127.0.0.1:{site.port}/news"
            )
            assert "/news" not in site.paths()
        first = gateway.pod_of("ada")

        gateway.kill()
        await eventually(lambda: not gateway.servers(), "the browser to end with its gateway")
        gateway.start("--approved", approved)
        async with gateway.agent("ada") as ada:
            assert "Hello who=ada" in await ada.do("browser_snapshot", profile="work")
            assert gateway.kubelet.running() == [first]

            gateway.configure(browser=PROFILES, kubernetes={"idle_minutes": 0.001})
            # The daemon looks for idle servers at its own pace, which a restart resets.
            gateway.do("daemon", "restart")
            await eventually(lambda: not gateway.listed("pods"), "the idle pod's deletion")
            listed = gateway.workspace("ada")
            assert listed["state"] == "asleep" and site.url("/me") in str(listed["tabs"])

        site.requests.clear()
        async with gateway.agent("ada") as ada:
            said = await ada.do("browser_snapshot", profile="work")
            assert "restored" in said and "Hello who=ada" in said and "/login" not in site.paths()
            await eventually(lambda: not gateway.listed("pods"), "the deletion of a pod with a browser in it")
    gateway.configure(browser=PROFILES)
    assert "Hello who=ada" in ask(gateway, "GET", "me.txt", workspace="ada")[1]
    assert len(gateway.kubelet.pods) == 3 and len(gateway.listed("persistentvolumeclaims")) == 1

    gateway.do("workspaces", "delete", "ada")
    await eventually(lambda: not gateway.listed("pods"), "the deleted workspace's pod to go")
    assert not gateway.listed("persistentvolumeclaims")


def test_a_spare_serves_one_workspace_and_is_replaced(gateway):
    gateway.configure(kubernetes={"spare_pods": 1})
    gateway.start()
    taken = []
    for name in ("a", "b"):
        (spare,) = wait_until(lambda: [p for p in gateway.kubelet.running() if p.owner == "spare"], "a spare")
        path = f"pods/{spare.name}"
        wait_until(lambda path=path: gateway.release.get(path)["status"]["phase"] == "Running", "its status")
        assert ask(gateway, "GET", workspace=name) == (200, "[]")
        assert store_a_file(gateway, name) is spare
        taken.append(spare)
    assert [ask(gateway, "GET", "note.txt", workspace=name)[1] for name in "ab"] == ["a", "b"]

    gateway.do("workspaces", "delete", "a")
    gateway.configure()
    kept = {taken[1].name: gateway.workspace("b")["id"]}
    for kind in ("pods", "persistentvolumeclaims"):
        wait_until(lambda kind=kind: gateway.listed(kind) == kept, f"the other {kind} to go")


def test_a_restart_removes_orphans_and_outdated_pods_but_no_claim(gateway):
    gateway.start()
    kept, lost = (store_a_file(gateway, name) for name in ("kept", "lost"))
    gateway.do("daemon", "stop")
    refused = gateway.run("workspaces", "delete", "lost")
    assert refused.returncode == 1 and "volume claim" in refused.stderr
    (gateway.home / "workspaces" / lost.owner).rename(gateway.home / "elsewhere")

    gateway.start()
    wait_until(lambda: list(gateway.listed("pods")) == [kept.name], "the orphan's deletion")
    (stray,) = (
        name for name, owner in gateway.listed("persistentvolumeclaims").items() if owner == lost.owner
    )
    assert stray in gateway.get("status")["problems"][0]

    gateway.configure(kubernetes={"memory": "1Gi", "tolerations": [{"key": "agents", "operator": "Exists"}]})
    assert ask(gateway, "GET", "note.txt", workspace="kept") == (200, "kept")
    spec = gateway.pod_of("kept").manifest["spec"]
    assert spec["containers"][0]["resources"]["limits"] == {"memory": "1Gi"} and kept.process.poll() == 0
    assert {"key": "agents", "operator": "Exists"} in spec["tolerations"]


async def test_calls_at_once_share_one_pod_and_ask_the_api_server_nothing_more(gateway):
    gateway.configure(computer={"max_running": 1})  # a limit of one host, which pods do not share
    gateway.start()
    async with gateway.agent("a") as first, gateway.agent("b") as second:
        calls = (each.do("computer_cursor_position") for each in (first, first, first, second))
        await asyncio.gather(*calls)
        assert len(gateway.servers("pmcp-desktop")) == 2
        await first.do("computer_move", x=1, y=2)
    watching = Counter(
        {(verb, kind): 1 for verb in ("list", "watch") for kind in ("pods", "persistentvolumeclaims")}
    )
    made = Counter({("create", kind): 2 for kind in ("pods", "persistentvolumeclaims", "secrets")})
    assert gateway.release.requests() == watching + made


def test_doctor_tries_a_pod_and_clears_it_away(gateway):
    gateway.configure(browser={"enabled": False}, computer={"enabled": False})
    rows = {row["check"]: row for row in json.loads(gateway.do("doctor", "--json"))}
    assert {rows[each]["status"] for each in ("cluster", "trial pod", "image", "sandbox")} == {"ok"}
    # Nothing here enforces one.
    assert rows["network policy"]["status"] == "warn" and "scope" not in rows
    wait_until(lambda: not gateway.listed("pods"), "the trial pod to go")
    assert not gateway.listed("persistentvolumeclaims")

    gateway.release.cluster.add_quota(gateway.release.namespace, {"pods": "0"})
    result = gateway.run("doctor")
    assert result.returncode == 1 and "exceeded quota" in result.stdout
    assert not gateway.listed("persistentvolumeclaims")
