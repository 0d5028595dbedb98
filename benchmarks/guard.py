"""What the guard costs: its start, the time that it adds to a new connection, and a large download.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.guard
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

import anyio
import psutil
from anyio.to_thread import run_sync

from pmcp_browser.egress.guard import Rules
from tests.support.lab import PUBLIC, sealed_lab
from tests.support.lab_sites import Response
from tests.support.socks import guard_in, tunnel

MB = 1_000_000
MOST_ADDED_MS = 2
MOST_GROWTH_MB = 10


def fetch(lab, host, path, on_chunk=None):
    """Seconds from the first connect to the last byte, and the bytes of the body. No host: no guard."""
    with lab.socket() as connection:
        start = time.perf_counter()
        if host:
            assert tunnel(connection, host, 80), "The guard refused the connection"
        else:
            connection.connect((PUBLIC, 80))
        connection.sendall(f"GET {path} HTTP/1.0\r\nHost: site.test\r\n\r\n".encode())
        with connection.makefile("rb") as reply:
            while reply.readline().strip():
                pass
            size = 0
            while chunk := reply.read(MB):
                size += len(chunk)
                if on_chunk:
                    on_chunk()
        return time.perf_counter() - start, size


def new_connections(lab, rounds):
    """Median ms of a small request on a new connection. The ways take turns, so that noise hits all alike."""
    times = {None: [], PUBLIC: [], "site.test": []}
    for _, host in itertools.product(range(rounds), times):
        seconds, size = fetch(lab, host, "/")
        assert size == 2
        times[host].append(seconds * 1000)
    return [statistics.median(each) for each in times.values()]


def download(lab, guard, megabytes, pause):
    """MB/s, and by how many MB the guard grew at most. `pause` makes the reader slower than the sender."""
    memory = [guard.memory_info().rss]

    def sample():
        memory.append(guard.memory_info().rss)
        time.sleep(pause)

    seconds, size = fetch(lab, "site.test", "/large", sample)
    assert size == megabytes * MB
    return megabytes / seconds, (max(memory) - memory[0]) / MB


async def measure(rounds, megabytes):
    with sealed_lab() as lab, tempfile.TemporaryDirectory() as state:
        lab.site(
            "site.test", {"/": "ok", "/large": lambda _: Response(itertools.repeat(bytes(MB), megabytes))}
        )
        start = time.perf_counter()
        async with guard_in(lab, Rules(), Path(state), print) as guard:
            assert await guard.check(PUBLIC, 80) is None
            print(f"Start to first verdict: {(time.perf_counter() - start) * 1000:.0f} ms")
            process = psutil.Process(guard.child.pid)
            direct, by_address, by_name = await run_sync(new_connections, lab, rounds)
            print(f"New connection and small request, median of {rounds}: {direct:.2f} ms without the guard")
            print(f"  added by the guard: {by_address - direct:.2f} ms (target: under {MOST_ADDED_MS})")
            print(f"  added with the look-up in the lab's DNS: {by_name - direct:.2f} ms")
            growths = []
            for reader, pause in (("fast", 0), ("slow", 0.01)):
                speed, growth = await run_sync(download, lab, process, megabytes, pause)
                print(f"{megabytes} MB to a {reader} reader: {speed:.0f} MB/s, memory grew {growth:.1f} MB")
                growths.append(growth)
            busy = sum(process.cpu_times()[:2])
            await anyio.sleep(3)
            print(f"CPU in 3 idle seconds: {(sum(process.cpu_times()[:2]) - busy) * 1000:.0f} ms")
            print(f"Memory (PSS): {process.memory_full_info().pss / MB:.0f} MB")
    return by_address - direct < MOST_ADDED_MS and max(growths) < MOST_GROWTH_MB


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--megabytes", type=int, default=400)
    args = parser.parse_args()
    sys.exit(0 if anyio.run(measure, args.rounds, args.megabytes) else "A target was missed.")
