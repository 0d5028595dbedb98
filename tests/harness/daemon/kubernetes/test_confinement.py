"""What a pod is allowed, whom it lets in, and what it is given."""

import socket
import ssl
from contextlib import suppress

import pytest
import trustme

from harness.daemon.backends.pod.wire import PORT, Provision, Request, Tag, encode
from tests.harness.daemon.support import loopback_site, page
from tests.harness.daemon.test_files import ask
from tests.support.approvals import approve
from tests.support.processes import eventually

pytestmark = [pytest.mark.anyio, pytest.mark.backends("kubernetes")]


def pod_for(gateway, workspace):
    assert ask(gateway, "PUT", "plans.txt", "Buy", workspace)[0] == 201
    return gateway.pod_of(workspace)


def answer_of(pod, identity, workspace, number=0, control=""):
    """To a request for its list of files, from a client that has the key in the file `identity`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if identity:
        context.load_cert_chain(identity)
    request = encode(
        Request, Request("list", workspace, Provision("test", number, None, False, {"control.toml": control}))
    )
    with (
        suppress(ssl.SSLError, ConnectionError),
        context.wrap_socket(socket.create_connection((pod.address, PORT), 20)) as connection,
    ):
        connection.sendall(bytes([Tag.REQUEST]) + len(request).to_bytes(4) + request)
        return connection.recv(4096)
    return b""


def test_a_pod_has_no_privilege_and_lets_in_only_its_gateway(shared, tmp_path):
    pod, neighbour = pod_for(shared, "one"), pod_for(shared, "other")
    spec = shared.release.get(f"pods/{pod.name}")["spec"]
    (container,) = spec["containers"]
    assert not (spec["hostUsers"] or spec["automountServiceAccountToken"] or spec.get("hostNetwork"))
    assert spec["securityContext"]["runAsNonRoot"] and spec["securityContext"]["runAsUser"] == 1000
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    sources = {key for volume in spec["volumes"] for key in volume}
    assert sources == {"name", "persistentVolumeClaim", "secret", "emptyDir"}
    (owner,) = shared.release.get(f"secrets/{pod.name}")["metadata"]["ownerReferences"]
    assert owner["uid"] == pod.manifest["metadata"]["uid"]

    trustme.CA().issue_cert("gateway").private_key_and_cert_chain_pem.write_to_path(tmp_path / "stranger.pem")
    for identity in (
        None,
        tmp_path / "stranger.pem",
        neighbour.folder / "tls/pod.pem",
        pod.folder / "tls/pod.pem",
    ):
        assert answer_of(pod, identity, pod.owner) == b""
    gateways = shared.home / "daemon/pod-authority.pem"
    assert b"plans.txt" in answer_of(pod, gateways, pod.owner)
    assert b"belongs to another workspace" in answer_of(pod, gateways, neighbour.owner)

    for number, control in ((2, "# new"), (1, "# overtaken")):
        answer_of(pod, gateways, pod.owner, number, control)
    assert (pod.folder / "settings/control.toml").read_text() == "# new"


async def test_a_pod_at_anothers_address_is_told_nothing(shared):
    pod, impostor = pod_for(shared, "moved"), pod_for(shared, "impostor")
    addresses = {"podIP": impostor.address, "podIPs": [{"ip": impostor.address}]}
    shared.kubelet.api("PATCH", f"pods/{pod.name}/status", {"status": addresses})
    await eventually(lambda: "Another pod answers" in ask(shared, "GET", workspace="moved")[1], "the refusal")
    assert ask(shared, "GET", "plans.txt", workspace="moved") == (200, "Buy")


async def test_a_pod_gets_only_its_teams_settings_and_no_secret_before_its_use(shared, tmp_path):
    form = "<input type=password oninput=\"fetch('/typed', {method: 'POST', body: value})\">"
    (tmp_path / "ours").write_text("first-password\n")
    (tmp_path / "ca.pem").write_bytes(authority := trustme.CA().cert_pem.bytes())
    with loopback_site({"/": page("Sign in", form), "/typed": ""}) as site:
        approved = approve(
            tmp_path, f'[host.browser]\nallow_private = ["localhost:{site.port}"]', shared.home
        )
        origins = {"origins": [site.url("")]}
        shared.configure(
            browser={"profiles": {"blue-ledger": {}}, "ca_certificates": [str(tmp_path / "ca.pem")]},
            secrets={
                "ours": {"file": str(tmp_path / "ours")} | origins,
                "blue-key": {"command": ["echo", "blue-password"]} | origins,
            },
            teams={
                "red": {"approved": str(approved), "secrets": ["ours"]},
                "blue": {"secrets": ["blue-key"], "profiles": ["blue-ledger"]},
            },
        )
        async with shared.agent("shop", token=shared.team_token("red")) as red:
            await red.do("browser_navigate", url=site.url())
            await red.refused("browser_type", selector="input", secret="blue-key")
            for value in (b"first-password", b"second-password"):
                (tmp_path / "ours").write_bytes(value)
                assert "-password" not in await red.do("browser_type", selector="input", secret="ours")
                await eventually(
                    lambda value=value: value in [each.body for each in site.requests], "the typing"
                )
    pod = shared.pod_of("shop")
    given = [each.read_bytes() for each in (pod.folder / "settings").rglob("*") if each.is_file()]
    assert authority in given and (approved / "approval.json").read_bytes() in given and len(given) == 3
    everything = str([given, pod.manifest, [each.environ() for each in shared.servers()]])
    assert "blue-" not in everything and "-password" not in everything


@pytest.mark.parametrize("other", ["desktop", "files"])
async def test_a_setting_that_is_put_back_holds_though_another_connection_brought_the_change(shared, other):
    strict = {"mode": "ask", "allow": ["browser_navigate"]}
    with loopback_site({"/": page("Shop"), "/bought": ""}) as site:
        async with shared.agent(other) as agent:
            shared.configure(permissions=strict, daemon={"approval_seconds": 1})
            await agent.do("browser_navigate", url=site.url())
            shared.configure()
            if other == "desktop":
                await agent.do("computer_windows")
            else:
                assert ask(shared, "GET", workspace=other)[0] == 200
            shared.configure(permissions=strict, daemon={"approval_seconds": 1})
            buy = "fetch('/bought').then(() => 1)"
            assert "confirmation" in await agent.refused("browser_eval", expression=buy)
            assert "/bought" not in site.paths()
            shared.configure()
            await agent.do("browser_eval", expression=buy)
            assert "/bought" in site.paths()


async def test_a_refusal_in_a_pod_names_the_step_that_works_there(shared):
    async with shared.agent("steps") as agent:
        host = await agent.refused("browser_navigate", url="http://127.0.0.2:9/")
        assert "teamApprovals" in host and "networkPolicy.allow" in host and "try again" not in host
        assert "teamApprovals" in await agent.refused("computer_open_app", name="editor")
        await agent.do("browser_eval", expression="document.body.innerHTML = '<input type=file>'")
        assert "files put" in await agent.refused("browser_upload", selector="input", paths=["a.txt"])
