"""One of the chart's containers, run in bubblewrap with its rendered environment and mounts."""

import json
import socket
import ssl
import subprocess
from base64 import b64decode
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from harness.paths import installed_program, write_atomically
from tests.support.cluster import ROOT
from tests.support.processes import wait_until

_ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"


class Container:
    """`release` is where its ConfigMaps and Secrets are. Each volume is a folder in `folder`."""

    def __init__(self, release, pod, spec, folder):
        self._release, self._pod, self._spec, self._folder = release, pod, spec, folder
        self.write_volumes()
        # What the image sets, and then the pod.
        self._env = {
            "PATH": f"{installed_program('harness').parent}:/usr/bin:/bin",
            "PMCP_HOME": "/var/lib/pmcp",
        }
        self._env |= {each["name"]: self._value_of(each) for each in spec.get("env", ())}
        self._sandbox = ["bwrap", "--unshare-user"]
        self._sandbox += ["--uid", "1000", "--gid", "1000", "--die-with-parent", "--dev", "/dev"]
        # Those that get a mount point are rebuilt from their entries.
        rebuilt = [Path(each) for each in ("/", "/etc", "/var", "/var/lib")]
        for entry in (entry for each in rebuilt for entry in each.iterdir()):
            if entry.is_symlink():
                self._sandbox += ["--symlink", entry.readlink(), entry]
            elif entry not in rebuilt and str(entry) not in ("/dev", "/run", "/etc/pmcp", "/var/lib/pmcp"):
                self._sandbox += ["--ro-bind-try", entry, entry]
        for mount in spec["volumeMounts"]:
            how = "--ro-bind" if mount.get("readOnly") else "--bind"
            self._sandbox += [how, folder / mount["name"], mount["mountPath"]]
        if pod["automountServiceAccountToken"]:
            authority = release.cluster.authority.read_text()
            for name, text in {
                "token": release.token,
                "namespace": release.namespace,
                "ca.crt": authority,
            }.items():
                write_atomically(folder / "account" / name, text)
            self._sandbox += ["--ro-bind", folder / "account", _ACCOUNT]
            self._env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
            self._env["KUBERNETES_SERVICE_PORT"] = str(release.cluster.port)
        self._sandbox += ["--ro-bind", ROOT, ROOT, "--remount-ro", "/", "--chdir", "/"]  # it may lie in /tmp

    def _secret(self, name):
        return {key: b64decode(text) for key, text in self._release.get(f"secrets/{name}")["data"].items()}

    def _value_of(self, variable):
        source = variable.get("valueFrom", {}).get("secretKeyRef")
        return self._secret(source["name"])[source["key"]].decode() if source else variable.get("value", "")

    def write_volumes(self):
        """As the kubelet does, at the start and after each change."""
        for volume in self._pod["volumes"]:
            (folder := self._folder / volume["name"]).mkdir(exist_ok=True)
            files = self._secret(volume["secret"]["secretName"]) if "secret" in volume else {}
            if source := volume.get("configMap"):
                data = self._release.get(f"configmaps/{source['name']}")["data"]
                files = {each["path"]: data[each["key"]] for each in source["items"]}
            for path, content in files.items():
                write_atomically(folder / path, content)

    def run(self, *command, status=0):
        done = subprocess.run([*self._sandbox, *command], env=self._env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def serving(self, host, authority):
        """The gateway's own command, but on a free port of loopback. Gives a way to request it as `host`."""
        everywhere = {"--remote", f"--port={self._spec['ports'][0]['containerPort']}"}
        assert everywhere <= set(self._spec["args"])
        command = [*(each for each in self._spec["args"] if each not in everywhere), "--port=0"]
        announcement = self._folder / "state/pmcp/control.json"
        tls = ssl.create_default_context(cadata=authority)

        def request(method, path, token=None, body=None):
            port = urlsplit(json.loads(announcement.read_text())["url"]).port
            with closing(HTTPConnection(host, 7878)) as connection:
                plain = socket.create_connection(("127.0.0.1", port), 60)
                connection.sock = tls.wrap_socket(plain, server_hostname=host)
                headers = {
                    "Content-Type": "application/json",
                    "Accept": "application/json, text/event-stream",
                }
                headers |= {"Authorization": f"Bearer {token}"} if token else {}
                connection.request(method, path, body and json.dumps(body), headers)
                response = connection.getresponse()
                return response.status, response.read().decode()

        with subprocess.Popen([*self._sandbox, *command], env=self._env) as process:
            try:
                wait_until(lambda: announcement.exists() or process.poll() is not None, "the gateway", 120)
                assert process.poll() is None
                yield request
                psutil.Process(process.pid).children()[0].terminate()
                assert process.wait(60) == 0
            finally:
                process.kill()
