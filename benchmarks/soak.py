"""Mixed calls over both servers, with memory, descriptors, threads and disk sampled along the way.

.venv/bin/python -m benchmarks.soak [CALLS]
"""

import random
import sys
from contextlib import suppress

import anyio
import psutil

from benchmarks.measures import memory
from benchmarks.workload import both_servers
from tests.support.lab import PRIVATE

SAMPLES = 5


async def round_of_calls(bench, dice):
    """A while of an agent's work. Gives the number of calls that it made."""
    browser, desktop, site, word = bench.browser, bench.desktop, bench.site, f"w{dice.randrange(10**6)}"
    steps = [
        lambda: browser.do("browser_navigate", url=site.url("/form")),
        lambda: browser.do("browser_type", selector="#Name", text="replaced"),
        lambda: browser.do("browser_fill", **bench.order_arguments(word)),
        lambda: browser.do("browser_back"),
        lambda: browser.do("browser_click", selector="#City"),
        lambda: browser.do("browser_new_tab", url=site.url("/table")),
        lambda: browser.do("browser_snapshot", find=f"Item {dice.randrange(200)}"),
        lambda: browser.do("browser_scroll"),
        lambda: browser.do(dice.choice(["browser_screenshot", "browser_read", "browser_network"])),
        lambda: browser.do("browser_eval", expression=f"console.log('{word}')"),
        lambda: browser.refused("browser_navigate", url=f"http://{PRIVATE}/"),
        lambda: browser.do("browser_close_tab"),
        lambda: desktop.do("computer_screenshot"),
        lambda: desktop.do("computer_click", x=dice.randrange(600, 700), y=dice.randrange(380, 460)),
        lambda: desktop.do("computer_type", text=f"{word} é漢"),
        lambda: desktop.do("computer_key", key="enter"),
        lambda: desktop.do("computer_snapshot"),
        lambda: desktop.do("computer_windows"),
        lambda: desktop.do("computer_clipboard", text=word),
        lambda: desktop.refused("computer_open_app", name="unknown"),
    ]
    for step in steps:
        await step()
    assert [word in body for body in bench.orders()] == [True]
    assert bench.project.take_events()
    return len(steps)


def usage(agent):
    family = [agent.process, *agent.children()]
    descriptors = threads = 0
    for process in family:
        with suppress(psutil.Error):
            descriptors, threads = descriptors + process.num_fds(), threads + process.num_threads()
    return f"{memory([agent.process]):.0f} | {memory(family):.0f} | {descriptors} | {threads}"


async def main(calls):
    columns = [
        f"{name}: {what}"
        for name in ("Browser", "Desktop")
        for what in ("server MB", "all MB", "fds", "threads")
    ]
    print(f"| Calls | {' | '.join(columns)} | Disk KB |\n" + "|---" * 10 + "|")
    dice, made = random.Random(1), 0
    async with both_servers() as bench:
        await bench.desktop.do("computer_open_app", name="recorder")
        for sample in range(1, SAMPLES + 1):
            while made < calls * sample / SAMPLES:
                made += await round_of_calls(bench, dice)
            disk = sum(path.lstat().st_size for path in bench.home.rglob("*")) // 1000
            print(f"| {made:,} | {usage(bench.browser)} | {usage(bench.desktop)} | {disk:,} |", flush=True)
        assert bench.lab.reached() == []


if __name__ == "__main__":
    anyio.run(main, int(sys.argv[1]) if sys.argv[1:] else 5000)
