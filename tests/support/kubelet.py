"""A stand-in for one namespace's scheduler and kubelet. It runs each pod's own command as a local process.

A pod gets a loopback address of its own, and a folder for each volume, which takes the place of the volume's
path in its arguments and environment. Nothing confines it, and its security context has no effect.
"""

import base64
import json
import os
import random
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPSConnection

import psutil

from harness.paths import installed_program
from tests.support.cluster import ApiError

_AWAY = (OSError, HTTPException)


def container_status(**state):
    container = {
        "name": "workspace",
        "image": "",
        "imageID": "",
        "ready": "running" in state,
        "restartCount": 0,
    }
    return {"containerStatuses": [container | {"state": state}]}


class Kubelet:
    """While `holds` has a status, each new pod is given that in place of being started."""

    def __init__(self, release, folder):
        self.release = release
        self.folder = folder
        self.holds = None
        self.pods = {}
        self._threads = []
        self._watch = None
        self._stopping = threading.Event()

    def api(self, method, path, body=None):
        return self.release.cluster.api(method, f"/api/v1/namespaces/{self.release.namespace}/{path}", body)

    def claim_folder(self, name):
        return self.folder / "claims" / name

    def running(self):
        return [pod for pod in list(self.pods.values()) if pod.process and pod.process.poll() is None]

    def launch(self, pod, argv, env):
        """The pod's process."""
        with open(pod.folder / "log", "w") as log:
            return subprocess.Popen(argv, env=env, cwd="/", stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @contextmanager
    def serving(self):
        self._in_thread(self._follow)
        try:
            yield self
        finally:
            self._stopping.set()
            with suppress(OSError, AttributeError):
                self._watch.shutdown(socket.SHUT_RDWR)
            self._threads[0].join()
            for pod in self.pods.values():
                pod.end()
            for thread in self._threads:
                thread.join()

    def _in_thread(self, job):
        self._threads.append(threading.Thread(target=job, daemon=True))
        self._threads[-1].start()

    def _follow(self):
        cluster = self.release.cluster
        while not self._stopping.is_set():
            connection = HTTPSConnection(
                "127.0.0.1", cluster.port, context=ssl.create_default_context(cafile=cluster.authority)
            )
            with suppress(*_AWAY, ValueError, KeyError):
                # Without a version it waits for its cache to catch up, which this etcd cannot confirm.
                path = f"/api/v1/namespaces/{self.release.namespace}/pods?watch=true&resourceVersion=0"
                connection.request("GET", path, headers={"Authorization": f"Bearer {cluster.admin_token}"})
                self._watch = connection.sock
                for line in () if self._stopping.is_set() else connection.getresponse():
                    self._see(json.loads(line))
            connection.close()
            self._stopping.wait(0.1)

    def _see(self, event):
        about = event["object"]["metadata"]
        if about["name"] not in self.pods:
            self.pods[about["name"]] = _Pod(self, event["object"])
            self._in_thread(self.pods[about["name"]].live)
        pod = self.pods[about["name"]]
        pod.owner = about["labels"]["pmcp-harness/workspace"]
        if event["type"] == "DELETED" or "deletionTimestamp" in about:
            pod.end()


class _Pod:
    def __init__(self, kubelet, manifest):
        self.kubelet = kubelet
        self.manifest = manifest
        self.name = manifest["metadata"]["name"]
        self.folder = kubelet.folder / "pods" / self.name
        self.address = "127." + ".".join(str(random.SystemRandom().randint(1, 254)) for _ in range(3))
        self.process = self.owner = self.state = None
        self.released = threading.Event()
        self._holds = kubelet.holds
        self._last_status = {}
        self._starting = threading.Lock()
        self._deleted = threading.Event()

    def end(self):
        with self._starting:
            if self.process and not self._deleted.is_set():
                self.process.terminate()
            self._deleted.set()
        self.released.set()

    def kill(self, status):
        """As the kernel or the node would, after which it has this status."""
        self._last_status = status
        whole = psutil.Process(self.process.pid)
        for process in [whole, *whole.children()]:
            process.kill()

    def live(self):
        with suppress(ApiError):  # it has been deleted
            if self._holds:
                self._request("PATCH", f"pods/{self.name}/status", {"status": self._holds})
                self.released.wait()
            target = {"metadata": {"name": self.name}, "target": {"name": "stand-in"}}
            self._request("POST", f"pods/{self.name}/binding", target)
            self._run()
        self._deleted.wait()
        if self.process:
            self.process.wait()
        with suppress(ApiError):
            self._request("DELETE", f"pods/{self.name}?gracePeriodSeconds=0")

    def _run(self):
        argv, env = self._command()
        with self._starting:
            if self._deleted.is_set():
                return
            self.process = self.kubelet.launch(self, argv, env)
        addresses = {"podIP": self.address, "podIPs": [{"ip": self.address}]}
        self._set_status({"phase": "Running"} | addresses | container_status(running={}))
        code = self.process.wait()
        ended = {"exitCode": code if code >= 0 else 128 - code, "reason": "Error" if code else "Completed"}
        if code > 0:
            ended["message"] = (self.folder / "log").read_text()[-2048:]
        phase = {"phase": "Failed" if code else "Succeeded"}
        self._set_status(phase | container_status(terminated=ended) | self._last_status)

    def _command(self):
        (container,) = self.manifest["spec"]["containers"]
        volumes = {each["name"]: self._volume(each) for each in self.manifest["spec"]["volumes"]}
        self.state = volumes["state"] / "workspace"
        places = {each["mountPath"]: str(volumes[each["name"]]) for each in container["volumeMounts"]}
        env = {"PATH": os.defpath, "LANG": "C.UTF-8"}
        for each in container["env"]:
            is_address = each.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath") == "status.podIP"
            env[each["name"]] = self.address if is_address else places.get(each["value"], each["value"])
        places |= {f"$({name})": value for name, value in env.items()}
        program, *args = (each.partition("=") for each in container["args"])
        argv = [flag + sign + places.get(value, value) for flag, sign, value in args]
        return [installed_program(program[0]), *argv], env

    def _volume(self, volume):
        claim = volume.get("persistentVolumeClaim")
        folder = self.kubelet.claim_folder(claim["claimName"]) if claim else self.folder / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        while "secret" in volume and not self._deleted.is_set():
            with suppress(ApiError):
                for name, content in self._request("GET", f"secrets/{volume['secret']['secretName']}")[
                    "data"
                ].items():
                    (folder / name).write_bytes(base64.b64decode(content))
                break
            time.sleep(0.02)
        return folder

    def _set_status(self, status):
        self._request("PATCH", f"pods/{self.name}/status", {"status": status})

    def _request(self, *request):
        while True:
            try:
                return self.kubelet.api(*request)
            except _AWAY:
                if self.kubelet._stopping.wait(0.1):
                    raise ApiError(503, "The API server is away") from None
