"""What the daemon adds to a call, and whether it serves many clients at once.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.gateway
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

from tests.harness.daemon.support import daemon_in, page
from tests.support.client import serve

MOST_ADDED_MS = 5
WORKSPACES = 2
CALLS = {
    "browser_eval": {"expression": "6 * 7"},
    "computer_cursor_position": {},
    "computer_screenshot": {},
}


async def added_time(daemon, rounds):
    """The most that any way adds to a median. The ways take turns, so that noise hits all alike."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        direct = {
            "browser": await enter(serve("pmcp-browser", "serve", home=daemon.home)),
            "computer": await enter(serve("pmcp-desktop", "serve", home=daemon.home)),
        }
        ways = {
            "HTTP": await enter(daemon.agent()),
            "HTTP with a session": await enter(daemon.agent(mode="legacy")),
            "harness stdio": await enter(daemon.stdio()),
        }
        for agent in (direct["browser"], ways["HTTP"]):
            await agent.do("browser_navigate", url=f"data:text/html,{page('Bench')}")
        worst = 0
        for tool, arguments in CALLS.items():
            agents = {"direct": direct[tool.split("_")[0]], **ways}
            times = {way: [] for way in agents}
            for _ in range(rounds):
                for way, agent in agents.items():
                    start = time.perf_counter()
                    result = await agent.client.call_tool(tool, arguments)
                    times[way].append(1000 * (time.perf_counter() - start))
                    assert not result.is_error, result
            base = statistics.median(times["direct"])
            added = {way: statistics.median(times[way]) - base for way in ways}
            print(
                f"{tool}: {base:.1f} ms direct;", ", ".join(f"{way} {ms:+.1f}" for way, ms in added.items())
            )
            worst = max(worst, *added.values())
        return worst


async def crowd(daemon, clients, calls):
    """The number of calls that failed, or were given another's answer."""

    async def work(number):
        faults = 0
        async with daemon.agent(
            f"crowd-{number % WORKSPACES}", "legacy" if number % 4 < 2 else "auto"
        ) as agent:
            faults += (await agent.call("browser_open")).is_error
            for turn in range(calls):
                answer = await agent.call("browser_eval", expression=f"{number} * 1000 + {turn}")
                faults += answer.is_error or str(number * 1000 + turn) not in answer.text.split()
                faults += (await agent.call("computer_cursor_position")).is_error
        return faults

    start = time.perf_counter()
    faults = sum(await asyncio.gather(*map(work, range(clients))))
    total, seconds = clients * (2 * calls + 1), time.perf_counter() - start
    print(
        f"{clients} clients in {WORKSPACES} new workspaces: {total} calls in {seconds:.1f} s, {faults} errors"
    )
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--clients", type=int, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, daemon_in(Path(folder, "home")) as daemon:
        daemon.start()
        worst = anyio.run(added_time, daemon, args.rounds)
        faults = anyio.run(crowd, daemon, args.clients, 25)
        print(f"The daemon itself: {daemon.process.memory_full_info().pss / 1e6:.0f} MB (PSS)")
    if worst >= MOST_ADDED_MS or faults:
        sys.exit(f"Missed: under {MOST_ADDED_MS} ms added, and no error.")


if __name__ == "__main__":
    main()
