"""Every job again and again, with memory, descriptors, threads and disk sampled along the way.

    .venv/bin/python -m benchmarks.soak [--minutes 20]

No call may fail, no reply be false, no forbidden listener be reached and no process be left. Memory,
descriptors and processes must be flat, which a run can show only if the tab's history of 3,000 requests
fills in the first half. That takes about 8,000 browser calls.
"""

import argparse
import re
import sys
import time
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path

import anyio
import psutil

from benchmarks.workload import CallFailed, running_bench

SAMPLES = 6
# From the first half of the samples to the second. Caches fill in the first.
MOST_GROWTH = 1.1
FLAT = ("own MB", "all MB", "processes", "descriptors")


def anonymous_memory(process):
    """In MB. Its share of mapped files is left out, as that changes with whatever else the machine runs."""
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", rollup))) * 1024 / 1e6


def usage(worker):
    rows = []
    for process in worker.family():
        with suppress(psutil.Error, OSError):
            rows.append((anonymous_memory(process), 1, process.num_fds(), process.num_threads()))
    return dict(zip((*FLAT, "threads"), (rows[0][0], *map(sum, zip(*rows, strict=True))), strict=True))


def growth(name, samples):
    """The least of the later samples counts, since a page's process may linger for a while."""
    for measure in FLAT:
        values = [each[measure] for each in samples]
        early, late = max(values[: SAMPLES // 2]), min(values[SAMPLES // 2 + 1 :])
        if late > early * MOST_GROWTH:
            yield f"{name}: {measure} grew from {early:.0f} to {late:.0f}"


async def work_until(end, worker, jobs, words, problems):
    while time.monotonic() < end:
        job = next(jobs)
        try:
            await worker.run(job, next(words))
        except (AssertionError, CallFailed) as error:
            problems.append(error)
            print(f"FAILED {worker.name}, {job.__name__}: {error!r}, after {worker.replies}", flush=True)


async def main(minutes):
    words, problems, samples = (f"word{number}x" for number in count()), [], {}
    print(
        "| Minutes | Part | Calls | Own MB | All MB | Processes | Descriptors | Threads |\n"
        + "|---" * 8
        + "|"
    )
    async with running_bench() as bench:
        start, jobs = time.monotonic(), {worker.name: cycle(worker.jobs) for worker in bench.workers}
        for sample in range(1, SAMPLES + 1):
            end = start + 60 * minutes * sample / SAMPLES
            async with anyio.create_task_group() as tasks:
                for worker in bench.workers:
                    tasks.start_soon(work_until, end, worker, jobs[worker.name], words, problems)
            bench.note_processes()
            passed = (time.monotonic() - start) / 60
            for worker in bench.workers:
                samples.setdefault(worker.name, []).append(now := usage(worker))
                figures = " | ".join(f"{each:,.0f}" for each in now.values())
                print(f"| {passed:.1f} | {worker.name} | {worker.calls:,} | {figures} |", flush=True)
        disk = sum(path.lstat().st_size for path in bench.folder.rglob("*"))
        calls, reached, orphans = bench.calls, bench.lab.reached(), await bench.orphans()
    grown = [line for name, each in samples.items() for line in growth(name, each)]
    print(*grown, *orphans, *bench.left, sep="\n")
    print(
        f"{calls:,} calls, {len(problems)} failed or false, {len(reached)} forbidden connections, "
        f"{len(orphans)} orphans, {len(bench.left)} processes left, {disk / 1e6:.1f} MB on disk"
    )
    return bool(problems or grown or reached or orphans or bench.left)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20)
    sys.exit(anyio.run(main, parser.parse_args().minutes))
