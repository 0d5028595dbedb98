"""What the activity log adds to a call, and how quickly a million entries are read.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.activity
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing

import anyio

from benchmarks.measures import since
from harness.activity.entries import CallEntry, Place
from harness.activity.log import ActivityLog
from harness.activity.store import Store
from harness.calls.intent import Call, Client, Control, Intent
from harness.calls.outcome import Outcome
from harness.calls.redaction import aim_of, redact
from harness.calls.trace import Trace
from harness.common.tasks import task_group
from harness.policy.control_file import ControlFile
from harness.protocol.connection import Connection
from harness.protocol.messages import Record, RecordAim
from tests.support.client import run

MOST_ADDED_MS = 1
MOST_READING_MS = 1000
DAYS = 29


async def added_time(rounds):
    """All that a click costs: its entry, the page, the element and the end, each a write of its own."""
    with closing(ActivityLog(ControlFile(None))) as log:
        lines, received = anyio.create_memory_object_stream(1)
        handled = anyio.Semaphore(0)

        async def directly(message):
            if isinstance(message, RecordAim):
                log.calls[message.aim.call_id].aim(message.aim)
            else:
                log.calls[message.record.call_id].complete(message.record)

        async def handle(message):
            await directly(message)
            handled.release()

        async def by_message(message):
            await server.tell(message)
            await handled.acquire()

        async def click(number, tell):
            start, call = time.perf_counter(), Call(Client("1", "codex"), "browser_click", {"ref": number})
            with log.call(call) as logged:
                intent, trace = (
                    Intent(logged.call),
                    Trace(url=f"https://shop.example/products/{number}?tab=stock"),
                )
                await tell(RecordAim(aim_of(intent, trace)))
                trace.controls[number] = Control(number, "button", "Delete")
                await tell(RecordAim(aim_of(intent, trace)))
                trace.went_to = "https://shop.example/products"
                await tell(Record(redact(intent, None, Outcome("Clicked."), trace)))
            return since(start)

        for number in range(200):  # the masker then has all that it can hold to look for
            with log.call(Call(Client("1", "codex"), "browser_type", {"text": f"typed text {number}"})):
                pass
        server, worst = Connection(lines.send, handle), 0
        with lines, received:
            async with task_group() as tasks:
                tasks.start_soon(Connection(lines.send, handle).peer.run, received)
                for way, tell in (
                    ("a server alone", directly),
                    ("through the daemon's protocol", by_message),
                ):
                    times = [await click(number, tell) for number in range(rounds)]
                    mean, median = statistics.fmean(times), statistics.median(times)
                    figures = f"mean {mean:.2f} ms, median {median:.2f}, worst {max(times):.0f}"
                    print(f"Logging a click, {way}: {figures}")
                    worst = max(worst, mean)
        return worst


def reading_time(entries):
    with closing(Store()) as store:
        for number in range(entries):
            entry = CallEntry(
                place=Place(f"team-{number % 20}", f"ws-{number % 20:08}"),
                time=time.time() - DAYS * 86400 * (1 - number / entries),
                client="codex",
                tool="browser_click",
                arguments={"ref": number % 300},
                target=f'button "Delete {number}"',
                url=f"https://shop.example/products/{number}",
                outcome="done" if number % 5000 else "refused",
                seconds=0.1,
            )
            store.save(entry)
        print(f"{entries:,} entries over {DAYS} days take {store.path.stat().st_size / 1e6:,.0f} MB")
    times = {}
    for flags in (
        "--since=1h",
        "--since=1h --json",
        "--refused",
        "--workspace=team-3",
        "--find=products/5000",
    ):
        start = time.perf_counter()
        lines = run("harness", "log", *flags.split()).stdout.count("\n")
        times[flags] = since(start)
        print(f"harness log {flags}: {lines:,} lines in {times[flags]:,.0f} ms")
        assert lines
    return times["--since=1h"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--entries", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PMCP_HOME"] = f"{folder}/calls"
        added = anyio.run(added_time, args.rounds)
        os.environ["PMCP_HOME"] = f"{folder}/million"
        reading = reading_time(args.entries)
    if added >= MOST_ADDED_MS or reading >= MOST_READING_MS:
        sys.exit(f"Missed: under {MOST_ADDED_MS} ms added, and the last hour within {MOST_READING_MS} ms.")


if __name__ == "__main__":
    main()
