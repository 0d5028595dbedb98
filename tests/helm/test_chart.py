"""The chart, as helm renders it and a real API server takes it."""

import json
import re
import tomllib
from base64 import b64decode
from ipaddress import ip_address, ip_network

import pytest

from harness.policy.config import Config
from harness.policy.hosts import METADATA_RANGES
from harness.version import version
from pmcp_browser.policy.addresses import classify
from tests.helm.containers import Container
from tests.support.approvals import approve
from tests.support.cluster import CHART, IMAGE, ApiError, Cluster, Release, cluster, collection_of, free_ports
from tests.support.processes import wait_until

ODD = "a\"b'c\\d: #e {{ f }}\n---\n[g]\t\x85\u2028é😀 "
CONTROL = f"""\ufeff[daemon]\r
approval_seconds = 20\r
[browser]\r
max_running = 3
webgl = false
[secrets.shop]
command = ["echo", {json.dumps(ODD, ensure_ascii=False)}]
[teams.sales]
"""
EVERYTHING = {
    "image": {"digest": f"sha256:{'0' * 64}", "pullSecrets": ["123"]},
    "control": CONTROL,
    "secrets": {"env": ["true"], "files": ["logins"]},
    "tokens": {"existingSecret": "no"},
    "tls": {"existingSecret": "1.5"},
    "hostNames": ["Agents.example.com"],
    "service": {"type": "LoadBalancer", "port": 443, "annotations": {"note": ODD}},
    "gateway": {"storageClass": "on", "nodeSelector": {"pool": "1"}, "podAnnotations": {"note": ODD}},
    "workspaces": {
        "cpu": 0.5,
        "storageClass": "fast",
        "runtimeClassName": "gvisor",
        "nodeSelector": {"example.com/pool": "true"},
        "tolerations": [{"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}],
        "apparmorProfile": 'a"b\\',
        "idleMinutes": 0,
        "sparePods": 2,
    },
    "networkPolicy": {
        "clusterCidrs": ["10.96.0.0/16", "34.118.224.0/20", "2600:1900::/48"],
        "allow": [
            {"cidr": "0.0.0.0/0", "ports": [8443]},
            {"cidr": "fd00::/8", "ports": ["8000-8999"]},
            {"namespace": "123", "podLabels": {"app": "shop"}, "ports": [3000]},
        ],
        "gatewayFrom": [{"namespaceSelector": {"matchLabels": {"agents": "true"}}}],
    },
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """One that is never started, for what helm does alone."""
    return Cluster(tmp_path_factory.mktemp("offline"), *free_ports(1), None)


@pytest.fixture(scope="module")
def everything(offline):
    """What is rendered with nearly every value set, by kind and name."""
    rendered = offline.render("everything", EVERYTHING)
    return {(each["kind"], each["metadata"]["name"]): each for each in rendered}


@pytest.fixture(scope="module")
def approval(tmp_path_factory):
    folder = tmp_path_factory.mktemp("approval")
    return approve(folder, '[host.browser]\nallow_private = ["wiki.corp:443"]', folder) / "approval.json"


@pytest.fixture(scope="module")
def installed(api, approval):
    """By a real `helm install`, as the guide has it."""
    api.add_namespace("agents")
    files = [f"--set-file={key}={approval}" for key in ("approval", "teamApprovals.sales")]
    notes = api.helm("install", "pmcp", CHART, "--namespace=agents", *files, values={"control": CONTROL})
    assert "kubectl -n agents exec deploy/pmcp -- harness doctor" in notes and "Warning" not in notes
    release = Release(api, "agents")
    wait_until(lambda: release.may("list", "pods"), "the RoleBinding to count")
    return release


def test_the_chart_has_the_packages_version():
    assert re.findall(r"(?m)^(?:appV|v)ersion: (.*)", (CHART / "Chart.yaml").read_text()) == [version()] * 2


def test_the_api_server_takes_every_option_and_the_gateway_is_restricted(api, everything):
    def try_pod(template):
        metadata = template["metadata"] | {"name": "try"}
        api.api("POST", "/api/v1/namespaces/everything/pods?dryRun=All", template | {"metadata": metadata})

    api.add_namespace("everything", "restricted")
    for (kind, _), each in everything.items():
        if kind != "ServiceMonitor":  # the Prometheus Operator brings that kind
            api.api("POST", f"{collection_of(each)}?fieldValidation=Strict", each)
    try_pod(everything["Deployment", "pmcp"]["spec"]["template"])
    installer = everything["DaemonSet", "pmcp-seccomp-everything"]
    assert installer["metadata"]["namespace"] == "kube-system"
    with pytest.raises(ApiError, match="violates PodSecurity"):
        try_pod(installer["spec"]["template"])


def test_values_keep_their_types_and_odd_text_stays_text(everything):
    config = Config.parse(tomllib.loads(everything["ConfigMap", "pmcp-control"]["data"]["control.toml"]))
    assert config.secrets["shop"].command == ["echo", ODD] and list(config.teams) == ["sales"]
    assert (config.browser.max_running, config.daemon.approval_seconds) == (3, 20)
    assert {"pmcp.everything.svc", "agents.example.com"} <= set(config.daemon.host_names)
    assert config.kubernetes.model_dump(exclude_defaults=True) == {
        "image": f"{IMAGE}@sha256:{'0' * 64}",
        "namespace": "everything",
        "image_pull_secrets": ["123"],
        "service_account": "pmcp-workspace",
        "cpu": "0.5",
        "storage_class": "fast",
        "runtime_class": "gvisor",
        "node_selector": {"example.com/pool": "true"},
        "tolerations": [{"key": "a", "operator": "Exists", "effect": "NoExecute", "toleration_seconds": 0}],
        "apparmor_profile": 'a"b\\',
        "idle_minutes": 0,
        "spare_pods": 2,
    }
    assert everything["Service", "pmcp"]["metadata"]["annotations"] == {"note": ODD}
    assert everything["Deployment", "pmcp"]["spec"]["template"]["metadata"]["annotations"] == {"note": ODD}


def test_a_workspace_reaches_what_the_guard_takes_for_public_and_what_is_listed(everything):
    """The policy is only read here. Nothing is dialled."""
    rules = everything["NetworkPolicy", "pmcp-workspace"]["spec"]["egress"]
    assert all(rule["to"] and all(rule["to"]) and rule["ports"] for rule in rules)
    blocks = [(rule, peer["ipBlock"]) for rule in rules for peer in rule["to"] if "ipBlock" in peer]

    def is_open(address, port):
        return any(
            address in ip_network(block["cidr"])
            and not any(address in ip_network(each) for each in block["except"])
            and any(each["port"] <= port <= each.get("endPort", each["port"]) for each in rule["ports"])
            for rule, block in blocks
        )

    own = [ip_network(each) for each in EVERYTHING["networkPolicy"]["clusterCidrs"]]
    ranges = {*METADATA_RANGES, *(ip_network(each) for _, block in blocks for each in block["except"])}
    edges = [each[0] - 1 for each in ranges if int(each[0])] + [each[n] for each in ranges for n in (0, -1)]
    for address in [*edges, *(ip_address(f"{n}.1.1.1") for n in range(256))]:
        is_closed = any(address in each for each in (*METADATA_RANGES, *own))
        is_listed = address.version == 4 or address in ip_network("fd00::/8")
        assert is_open(address, 443) == (not classify(address) and not is_closed), address
        assert is_open(address, 8443) == (is_listed and not is_closed), address
        assert not is_open(address, 22)


def test_the_installer_copies_the_profile(everything, tmp_path):
    pod = everything["DaemonSet", "pmcp-seccomp-everything"]["spec"]["template"]["spec"]
    assert pod["volumes"][0]["hostPath"]["path"] == "/var/lib/kubelet/seccomp/pmcp-harness"
    Container(None, pod, pod["initContainers"][0], tmp_path).run(*pod["initContainers"][0]["args"])
    (copy,) = (tmp_path / "profiles").iterdir()
    assert copy.name == "seccomp.json"
    assert copy.read_bytes() == (CHART.parent / "policies/seccomp.json").read_bytes()


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (
            {
                "replicas": 2,
                "image": {"tag": 1},
                "hostNames": ["https://a.example"],
                "teamApprovals": {"../x": ""},
                "workspaces": {"memory": "3GB", "sparePod": 1, "seccompProfile": "../a.json", "cpu": "fast"},
                "networkPolicy": {"allow": [{"cidr": "10.0.0.0/8", "ports": []}], "clusterCidrs": ["10/8"]},
            },
            "replicas /image/tag /hostNames ../x /memory sparePod /seccompProfile /cpu /allow /clusterCidrs",
        ),
        ({"image": {"repository": ""}}, "image.repository"),
        ({"control": "[daemon"}, "control TOML"),
        ({"control": "[kubernetes]"}, "[kubernetes] workspaces"),
        ({"control": 'daemon.backend = "local"'}, "daemon.backend"),
        ({"approval": "approval.json"}, "--set-file"),
        ({"teamApprovals": {"sales": '{"checksum": "0"}'}}, "[teams.sales]"),
        ({"networkPolicy": {"allow": [{"cidr": "fd00:0ec2::254/128", "ports": [80]}]}}, "metadata"),
    ],
)
def test_bad_values_are_refused_by_name(offline, values, words):
    result = offline.helm("template", "pmcp", CHART, values={"tls": {"enabled": False}} | values, check=False)
    assert result.returncode and [word for word in words.split() if word not in result.stderr] == []


def test_the_role_has_exactly_its_verbs_and_only_in_its_namespace(api, installed):
    def allowed(namespace):
        path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
        rules = api.api("POST", path, {"spec": {"namespace": namespace}}, installed.token)["status"]
        return {
            (resource, verb)
            for rule in rules["resourceRules"]
            for resource in rule["resources"]
            for verb in rule["verbs"]
            if not resource.startswith("selfsubject")  # every account may ask about itself
        }

    verbs = ("create", "list", "watch", "patch", "delete")
    assert allowed("agents") == {
        *((resource, verb) for resource in ("pods", "persistentvolumeclaims") for verb in verbs),
        ("secrets", "create"),
        ("events", "list"),
    }
    assert allowed("kube-system") == set()
    assert api.api("GET", "/api/v1/namespaces/agents/pods", token=installed.token)["items"] == []
    for path in ("namespaces/default/pods", "pods", "namespaces/agents/secrets/pmcp-tokens"):
        with pytest.raises(ApiError, match=r"^403"):
            api.api("GET", f"/api/v1/{path}", token=installed.token)


def test_the_gateway_runs_as_rendered_and_follows_an_upgrade(api, installed, tmp_path):
    def kept():
        secrets = [installed.get(f"secrets/pmcp-{each}")["data"] for each in ("tokens", "tls")]
        return *secrets, installed.get("deployments/pmcp", "apis/apps/v1")["spec"]["template"]

    def upgrade(*flags, **values):
        flags = ["--namespace=agents", "--reset-then-reuse-values", *flags]
        api.helm("upgrade", "pmcp", CHART, *flags, values=values)

    tokens, tls, template = before = kept()
    agents, metrics = (b64decode(tokens[each]).decode() for each in ("agents", "metrics"))
    assert agents not in json.dumps(template) and "pmcp-tokens" not in str(template["spec"]["volumes"])
    (spec,) = template["spec"]["containers"]
    gateway = Container(installed, template["spec"], spec, tmp_path)
    with gateway.serving("pmcp.agents.svc", b64decode(tls["ca.crt"]).decode()) as request:
        for probe in (spec[f"{each}Probe"]["httpGet"] for each in ("startup", "readiness", "liveness")):
            assert probe["scheme"] == "HTTPS" and probe["port"] == spec["ports"][0]["name"]
            assert request("GET", probe["path"]) == (200, "ok\n")
        assert 'pmcp_workspaces{state="idle"} 0' in request("GET", "/metrics", metrics)[1]
        assert [request("GET", "/files", each)[0] for each in (metrics, agents + "x")] == [401, 401]
        assert request("GET", "/mcp", agents)[0] == 400

        # As `kubectl exec` runs it, with the container's environment alone.
        status = json.loads(gateway.run("harness", "daemon", "status", "--json"))
        assert status["problems"] == [] and status["exits_at"] is None
        assert len(gateway.run("harness", "teams", "token", "sales").split()[0]) == 48
        api.add_quota("agents", {"pods": "0"})  # no kubelet would start the trial pod
        rows = json.loads(gateway.run("harness", "doctor", "--json", status=1))
        assert [row["check"] for row in rows if row["status"] == "fail"] == ["trial pod"]
        assert "/etc/pmcp/control.toml" in rows[0]["found"] and "exceeded quota" in str(rows)
        console = status["console"].partition("token=")[2]
        code, text = request("PATCH", "/api/settings", console, {"values": {"permissions.mode": "auto"}})
        assert code == 409 and "ConfigMap" in text and "helm upgrade" in text

        upgrade(control=CONTROL + '[permissions]\ndeny = ["browser_eval"]')
        assert kept() == before
        gateway.write_volumes()
        settings = json.loads(request("GET", "/api/settings", console)[1])
        assert settings["values"]["permissions.deny"] == ["browser_eval"]

    upgrade("--set=approval=,teamApprovals.sales=", hostNames=["agents.example.com"])
    assert list(installed.get("configmaps/pmcp-control")["data"]) == ["control.toml"]
    assert "approv" not in json.dumps(kept()[2]) and "approved" not in installed.control_toml
    assert [now == was for now, was in zip(kept(), before, strict=True)] == [True, False, False]
