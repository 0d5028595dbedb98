"""A real daemon as a gateway: under the chart's service account and settings, with a stand-in kubelet."""

import secrets
import tomllib
from contextlib import contextmanager

import psutil

from tests.harness.daemon.support import Daemon
from tests.support.kubelet import Kubelet
from tests.support.processes import alive


class Gateway(Daemon):
    def __init__(self, home, kubelet):
        self.kubelet = kubelet
        self.release = kubelet.release
        self._from_chart = tomllib.loads(self.release.control_toml)
        super().__init__(home)

    def configure(self, **tables):
        tables["daemon"] = {"backend": self._from_chart["daemon"]["backend"]} | tables.get("daemon", {})
        tables["kubernetes"] = self._from_chart["kubernetes"] | tables.get("kubernetes", {})
        super().configure(**tables)

    def run(self, *args, env=None, cwd=None):
        return super().run(*args, env={"KUBECONFIG": str(self.release.kubeconfig)} | (env or {}), cwd=cwd)

    def servers(self, program=""):
        found = (
            each for pod in self.kubelet.running() for each in psutil.Process(pod.process.pid).children()
        )
        return [each for each in found if alive(each) and program in " ".join(each.cmdline())]

    def pod_of(self, workspace):
        """The one that runs, if any does."""
        id = self.workspace(workspace)["id"]
        return next((pod for pod in self.kubelet.running() if pod.owner == id), None)

    def folder_of(self, workspace):
        return next(pod.state for pod in self.kubelet.running() if pod.owner == workspace["id"])

    def listed(self, kind):
        """By name, with the workspace that each belongs to."""
        found = (each["metadata"] for each in self.release.get(kind)["items"])
        return {each["name"]: each["labels"].get("pmcp-harness/workspace") for each in found}


@contextmanager
def gateway_in(cluster, home, level="baseline", kubelet=Kubelet):
    """Not yet started, in a namespace of its own."""
    home.mkdir(mode=0o700, exist_ok=True)
    release = cluster.install(f"test-{secrets.token_hex(4)}", level=level)
    with kubelet(release, home.with_name(f"{home.name}-node")).serving() as node:
        gateway = Gateway(home, node)
        try:
            yield gateway
        finally:
            gateway.end()
