"""One gateway with hundreds of workspaces, on a real API server and light stand-in pods.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.fleet
"""

import argparse
import http.client
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.harness.daemon.gateway_support import gateway_in
from tests.support.cluster import cluster
from tests.support.kubelet import Kubelet

MOST_ADDED_MS = 10
MOST_MB_EACH = 1
CLIENTS = 16
TOOLS = ("browser_back", "computer_cursor_position")


class LightPod:
    """In place of a pod's process."""

    def __init__(self):
        self._ended = threading.Event()
        self.terminate = self._ended.set

    def poll(self):
        return 0 if self._ended.is_set() else None

    def wait(self):
        self._ended.wait()
        return 0


def kubelet_of(pods):
    class LightKubelet(Kubelet):
        def launch(self, pod, argv, env):
            pods.stdin.write(f"{pod.address} {pod.folder / 'tls'}\n".encode())
            return LightPod()

    return LightKubelet


def calls(gateway, jobs):
    """Seconds for each workspace and tool, in turn on one connection."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers["Authorization"] = f"Bearer {gateway.announced['token']}"
    times = []
    with closing(http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=120)) as connection:
        for workspace, tool in jobs:
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
            began = time.perf_counter()
            connection.request("POST", f"/mcp?workspace={workspace}", json.dumps(call).encode(), headers)
            reply = connection.getresponse().read()
            times.append(time.perf_counter() - began)
            assert b'"Done."' in reply, reply
    return times


def side_by_side(gateway, jobs):
    """The seconds that all took, and the gateway's CPU seconds."""
    began, cpu = time.perf_counter(), sum(gateway.process.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda first: calls(gateway, jobs[first::CLIENTS]), range(CLIENTS)))
    return time.perf_counter() - began, sum(gateway.process.cpu_times()[:2]) - cpu


def measure(gateway, count):
    names = [f"agent-{number}" for number in range(count)]
    calls(gateway, [(names[0], tool) for tool in TOOLS] * 50)
    first = gateway.process.memory_info().rss
    seconds, _ = side_by_side(gateway, [(name, TOOLS[0]) for name in names])
    print(f"{count} workspaces were made and had their first call in {seconds:.1f} s")
    side_by_side(gateway, [(name, TOOLS[1]) for name in names])
    to_start = gateway.release.requests()

    jobs = [(name, TOOLS[0]) for name in names]
    times = calls(gateway, jobs * 2)
    added, slow = statistics.median(times) * 1000, statistics.quantiles(times, n=100)[-1] * 1000
    print(f"A call takes {added:.1f} ms (median), and {slow:.1f} ms at the 99th percentile")
    seconds, cpu = side_by_side(gateway, jobs * 10)
    print(
        f"{CLIENTS} clients make {count * 10 / seconds:.0f} calls a second, with {cpu / seconds:.0%} of a core"
    )
    began = time.perf_counter()
    gateway.get("status")
    print(f"The status takes {(time.perf_counter() - began) * 1000:.0f} ms")

    whole = gateway.process.memory_info().rss
    each = (whole - first) / (count - 1) / 2**20
    print(
        f"Memory: {first / 2**20:.0f} MB with one workspace, {whole / 2**20:.0f} MB with all, {each:.2f} MB each"
    )
    print("API requests to start them:", dict(to_start))
    print("API requests for all later calls:", (gateway.release.requests() - to_start).total())

    before = gateway.release.requests()
    began = time.perf_counter()
    gateway.do("daemon", "restart")
    side_by_side(gateway, jobs)
    print(f"A restart, and then a call in each: {time.perf_counter() - began:.1f} s")
    print("API requests for that:", dict(gateway.release.requests() - before))
    return added < MOST_ADDED_MS and each < MOST_MB_EACH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspaces", type=int, default=500)
    count = parser.parse_args().workspaces
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    command = [sys.executable, "-m", "benchmarks.light_pods"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as pods,
        cluster(Path(folder, "cluster")) as made,
        gateway_in(made, Path(folder, "home"), kubelet=kubelet_of(pods)) as gateway,
    ):
        gateway.configure(kubernetes={"max_workspaces": count})
        met = measure(gateway.start(), count)
    print("The targets are", "met." if met else "missed.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
