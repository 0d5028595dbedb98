"""A real etcd and kube-apiserver on loopback, with RBAC and Pod Security on, which take our chart.

There is no controller manager, scheduler or kubelet. So a pod stays Pending, a claim stays unbound, nothing
is collected as garbage, and a namespace is never fully deleted: give each test a new one.
"""

import json
import os
import secrets
import socket
import ssl
import subprocess
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

import trustme
from ruamel.yaml import YAML

from tests.support.processes import wait_until

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / ".tools/kubernetes/bin"
CHART = ROOT / "helm"
IMAGE = "registry.example/pmcp-harness"
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # Noted as they arrive, so that a watch counts once, and a request before its reply is seen.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Cluster:
    """`kubeconfig` is an admin's. `authority` is the file of the certificate that the API server's is from."""

    def __init__(self, folder, port, etcd_url):
        self.folder = folder
        self.port = port
        self.url = f"https://127.0.0.1:{port}"
        self.authority = folder / "ca.crt"
        self._etcd_url = etcd_url
        self._api_server = ExitStack()
        self.admin_token = secrets.token_hex(16)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        certificate.private_key_pem.write_to_path(folder / "accounts.key")
        (folder / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n")
        (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
        self._tls = ssl.create_default_context(cafile=self.authority)
        self.kubeconfig = self.write_kubeconfig("admin", self.admin_token, "default")

    def start_api_server(self):
        """On the same port each time, and with what etcd has kept."""
        flags = {
            "etcd-servers": self._etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",  # it refuses a loopback address
            "secure-port": self.port,
            "permit-address-sharing": "true",
            "tls-cert-file": "server.pem",
            "tls-private-key-file": "server.pem",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": "accounts.key",
            "service-account-signing-key-file": "accounts.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            # No controller would take its finalizer off a deleted claim.
            "disable-admission-plugins": "StorageObjectInUseProtection",
            "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",  # as on OpenShift
            # What `baseline` does by itself from 1.35.
            "feature-gates": "UserNamespacesPodSecurityStandards=true",
            "audit-policy-file": "audit.json",
            "audit-log-path": "audit.log",
            "audit-log-maxsize": 10_000,
        }
        process = self._api_server.enter_context(_running("kube-apiserver", flags, self.folder))

        def is_ready():
            assert process.poll() is None, (self.folder / "kube-apiserver.log").read_text()[-3000:]
            with suppress(OSError, HTTPException, ApiError):
                return self.api("GET", "/readyz") and self.api("GET", "/api/v1/namespaces/kube-system")

        wait_until(is_ready, "the API server", 150)

    def stop_api_server(self):
        self._api_server.close()

    def api(self, method, path, body=None, token=None):
        """A request as the admin, much quicker than kubectl. A PATCH is a merge patch. Raises ApiError."""
        headers = {
            "Authorization": f"Bearer {token or self.admin_token}",
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        with closing(HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self._tls)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read().decode()
        if response.status >= 400:
            raise ApiError(response.status, text)
        return json.loads(text) if text.startswith("{") else text

    def kubectl(self, *args, stdin=None, check=True):
        return self._run("kubectl", args, stdin, check)

    def helm(self, *args, values=None, check=True):
        """`values` are given as a values file is, over an image's name."""
        if values is None:
            return self._run("helm", args, None, check)
        values = values | {"image": {"repository": IMAGE} | values.get("image", {})}
        return self._run("helm", [*args, "--values=-"], json.dumps(values, ensure_ascii=False), check)

    def _run(self, program, args, stdin, check):
        """With `check`, the output of a command that must succeed. Without, the finished process."""
        result = subprocess.run(
            [PROGRAMS / program, f"--kubeconfig={self.kubeconfig}", *args],
            env={"HOME": str(self.folder), "PATH": os.defpath},
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result.stdout if check else result

    def add_namespace(self, name, level="baseline"):
        """With that level of Pod Security enforced, and the account that a controller would make."""
        labels = {"pod-security.kubernetes.io/enforce": level}
        self.api("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        self.api("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})

    def add_quota(self, namespace, hard, name="quota"):
        """Admission adds to its `used`, which starts at nothing. No controller takes anything off again."""
        base, hard = f"/api/v1/namespaces/{namespace}", hard | {"count/podtemplates": "0"}
        path = f"{base}/resourcequotas"
        self.api("POST", path, {"metadata": {"name": name}, "spec": {"hard": hard}})
        status = {"hard": hard, "used": dict.fromkeys(hard, "0")}
        self.api("PATCH", f"{path}/{name}/status", {"status": status})
        pod = {"spec": {"containers": [{"name": "probe", "image": IMAGE}]}}
        probe = {"metadata": {"name": "probe"}, "template": pod}

        def is_in_force():
            try:
                self.api("POST", f"{base}/podtemplates?dryRun=All", probe)
            except ApiError as error:
                return f"exceeded quota: {name}" in str(error)

        wait_until(is_in_force, "the quota to count")

    def render(self, namespace, values=None, name="pmcp"):
        text = self.helm("template", name, CHART, f"--namespace={namespace}", values=values or {})
        return [each for each in YAML(typ="safe").load_all(text) if each]

    def install(self, namespace, values=None, name="pmcp", level="baseline"):
        """The rendered chart, in a new namespace. TLS is off unless asked for, as its keys take a second."""
        self.add_namespace(namespace, level)
        for each in self.render(namespace, {"tls": {"enabled": False}} | (values or {}), name):
            self.api("POST", f"{collection_of(each)}?fieldValidation=Strict", each)
        release = Release(self, namespace, name)
        wait_until(lambda: release.may("list", "pods"), "the RoleBinding to count")
        return release

    def write_kubeconfig(self, user, token, namespace):
        server = {"server": self.url, "certificate-authority": str(self.authority)}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": user, "namespace": namespace}}
            ],
        }
        path = self.folder / f"{user}.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(json.dumps(content))
        return path


@dataclass(frozen=True)
class Release:
    cluster: Cluster
    namespace: str
    name: str = "pmcp"

    @property
    def account(self):
        return f"system:serviceaccount:{self.namespace}:{self.name}-gateway"

    @cached_property
    def token(self):
        """Of the gateway's service account."""
        path = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{self.name}-gateway/token"
        return self.cluster.api("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"]

    @cached_property
    def kubeconfig(self):
        """With that token."""
        return self.cluster.write_kubeconfig(f"{self.namespace}.{self.name}", self.token, self.namespace)

    @property
    def control_toml(self):
        return self.get(f"configmaps/{self.name}-control")["data"]["control.toml"]

    def get(self, what, group="api/v1"):
        """As the admin: `pods`, or `pods/NAME`."""
        return self.cluster.api("GET", f"/{group}/namespaces/{self.namespace}/{what}")

    def may(self, verb, resource):
        asked = {"namespace": self.namespace, "verb": verb, "resource": resource}
        review = {"spec": {"user": self.account, "resourceAttributes": asked}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.cluster.api("POST", path, review)["status"]["allowed"]

    def requests(self):
        """How many the gateway's account has made so far, by verb and resource: `("watch", "pods")`."""
        *lines, _ = (self.cluster.folder / "audit.log").read_text().split("\n")
        return Counter(
            (event["verb"], event.get("objectRef", {}).get("resource", event["requestURI"]))
            for event in map(json.loads, lines)
            if event["user"]["username"] == self.account
        )


def collection_of(manifest):
    version, kind = manifest["apiVersion"], manifest["kind"].lower()
    plural = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
    namespace = manifest["metadata"]["namespace"]
    return f"/{'apis' if '/' in version else 'api'}/{version}/namespaces/{namespace}/{plural}"


@contextmanager
def cluster(folder):
    folder.mkdir(parents=True, exist_ok=True)
    port, client_port, peer_port = free_ports(3)
    client, peer = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
    flags = {
        "data-dir": "etcd",
        "listen-client-urls": client,
        "advertise-client-urls": client,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
        "heartbeat-interval": 20,  # it waits out one election, even alone
        "election-timeout": 100,
        "unsafe-no-fsync": "true",
    }
    made = Cluster(folder, port, client)
    with _running("etcd", flags, folder):
        try:
            made.start_api_server()
            yield made
        finally:
            made.stop_api_server()


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def _running(program, flags, folder):
    """It is killed at the end, since an API server that stops in order waits a minute for its watches."""
    command = [PROGRAMS / program, *(f"--{name}={value}" for name, value in flags.items())]
    with (
        open(folder / f"{program}.log", "a") as log,
        subprocess.Popen(
            command, cwd=folder, env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
