"""Kill or freeze a random process of a server or of the daemon in the middle of a job, again and again.

    .venv/bin/python -m benchmarks.faults [--minutes 10] [--seed 1]

Each call must end by its deadline. What a reply claims must be true, unless a reply has told of the loss. A
fault may cost one try at the job, and the next must work. No forbidden listener may be reached, and no
process be left without its owner.
"""

import argparse
import random
import re
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import anyio
import psutil

from benchmarks.jobs import BROWSER_JOBS, tidy_browser
from benchmarks.workload import CallFailed, running_bench

# The longest deadline of these calls is that of one which saves.
DEADLINE_SECONDS = 61
_LOSS = re.compile(
    r"are lost|are gone|was closed when|loaded again|has ended|exited|was killed|not respond|busy or hung"
)


@dataclass
class Tally:
    struck: Counter = field(default_factory=Counter)
    noticed: int = 0
    failures: int = 0


def name_of(process):
    with suppress(psutil.Error):
        command = " ".join(process.cmdline())
        kind = re.search(r"--type=([\w-]+)|-m ([\w.]+)|(pmcp-\w+) |(daemon) run", command)
        return kind[kind.lastindex] if kind else process.name()
    return "a process that had ended"


def victims(worker, job):
    """An MCP client starts no server again, but a shell command does start a daemon."""
    root, *others = worker.family()
    if worker.name != "daemon":
        return others
    program = "pmcp-browser" if job in BROWSER_JOBS else "pmcp-desktop"
    servers = [each for each in root.children() if name_of(each) == program]
    return [root, *servers, *(each for server in servers for each in server.children(recursive=True))]


async def attempt(worker, job, word):
    """None if the job was done, or the reply that says why not. Raises AssertionError for a false one."""
    try:
        await worker.run(job, word)
    except CallFailed as failed:
        return str(failed)
    except AssertionError as error:
        if told := next(filter(_LOSS.search, worker.replies), None):
            return told
        raise AssertionError(f"a false reply: {error!r}, after {worker.replies}") from error
    return None


async def one_fault(worker, job, words, victim, sent, delay):
    """Why a try failed, or None if the fault cost none."""

    async def strike():
        await anyio.sleep(delay)
        with suppress(psutil.NoSuchProcess):
            victim.send_signal(sent)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(strike)
        told = await attempt(worker, job, next(words))
    # One that came too late for this try may show in the next.
    if told := told or await attempt(worker, job, next(words)):
        # Nothing watches the daemon itself. This is what `harness daemon status` advises for a frozen one.
        if sent == signal.SIGSTOP and name_of(victim) == "daemon":
            await anyio.to_thread.run_sync(worker.agent.daemon.do, "daemon", "stop", "--force")
        if "call browser_close," in told:
            await worker.call("browser_close")
        if job in BROWSER_JOBS:
            await tidy_browser(worker)
        again = await attempt(worker, job, next(words))
        assert not again, f"a second failure: {again!r}, after {told!r}"
    return told


async def faults_until(end, bench, worker, dice, tally, verbose):
    words = (f"{worker.name}{number}x" for number in count())
    while time.monotonic() < end:
        job = dice.choice(worker.jobs)
        await worker.call("browser_open" if job in BROWSER_JOBS else "computer_windows")
        bench.note_processes()
        victim, sent = dice.choice(victims(worker, job)), dice.choice([signal.SIGKILL, signal.SIGSTOP])
        label, delay = f"{sent.name} {name_of(victim)}", dice.random() * worker.seconds.get(job, 1)
        tally.struck[label] += 1
        try:
            told = await one_fault(worker, job, words, victim, sent, delay)
            tally.noticed += bool(told)
            if verbose:
                print(f"{worker.name}, {job.__name__}, {label}: {told!r}", flush=True)
        except* (AssertionError, RuntimeError) as errors:
            tally.failures += 1
            print(f"FAILED {worker.name}, {job.__name__}, {label}: {errors.exceptions}", flush=True)
        # A frozen process that nothing has needed is let go, so that each fault stands alone.
        with suppress(psutil.NoSuchProcess):
            victim.resume()


async def main(minutes, seed, verbose):
    tally = Tally()
    async with running_bench() as bench:
        end = time.monotonic() + minutes * 60
        async with anyio.create_task_group() as tasks:
            for worker in bench.workers:
                dice = random.Random(f"{seed} {worker.name}")
                tasks.start_soon(faults_until, end, bench, worker, dice, tally, verbose)
        longest = max(each.longest_call for each in bench.workers)
        calls, reached, orphans = bench.calls, bench.lab.reached(), await bench.orphans()
    print(", ".join(f"{label} × {times}" for label, times in sorted(tally.struck.items())))
    print(*orphans, *bench.left, sep="\n")
    print(
        f"{tally.struck.total()} faults in {calls:,} calls, {tally.noticed} cost a try, {tally.failures} "
        f"failures, longest call {longest:.1f} s, {len(reached)} forbidden connections, {len(orphans)} "
        f"orphans, {len(bench.left)} processes left"
    )
    return bool(tally.failures or longest > DEADLINE_SECONDS or reached or orphans or bench.left)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print what the agent was told of each fault")
    args = parser.parse_args()
    sys.exit(anyio.run(main, args.minutes, args.seed, args.verbose))
