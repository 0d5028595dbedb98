"""Kill or freeze a random one of the servers' own child processes in the middle of a call, again and again.

    .venv/bin/python -m benchmarks.faults [FAULTS [SEED]]

Each call must end by its deadline; one that says "done" must have been done; the same work must then succeed
at the first try; no forbidden listener may be reached; and no process may be left.
"""

import random
import re
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import anyio
import psutil

from benchmarks.workload import both_servers
from tests.pmcp_desktop.support import window_in
from tests.support.processes import alive, eventually

DEADLINE_SECONDS = 31


class BrowserWork:
    def __init__(self, bench):
        self.bench, self.agent = bench, bench.browser

    async def prepare(self):
        await self.agent.do("browser_navigate", url=self.bench.site.url("/form"))

    async def act(self, word):
        answer = await self.agent.call("browser_fill", **self.bench.order_arguments(word))
        return answer, not answer.is_error and "Thanks" in answer.text

    def arrived(self, word):
        return any(word in body for body in self.bench.orders())


class DesktopWork:
    def __init__(self, bench):
        self.bench, self.agent, self.events = bench, bench.desktop, []

    async def prepare(self):
        # A frozen app may hold unsaved work, so ending it is the agent's decision.
        for app in self.agent.children("recorder.py"):
            if app.status() == psutil.STATUS_STOPPED and app.name() == "python3":
                number = window_in(await self.agent.do("computer_windows"), "Recorder")["window"]
                await self.agent.do("computer_window", window=number, action="kill")
        if 'Recorder" ' not in await self.agent.do("computer_windows"):
            await self.agent.do("computer_open_app", name="recorder")
        self.bench.project.take_events()
        self.events.clear()

    async def act(self, word):
        answer = await self.send(word)
        # A reply that tells of the app's end or silence does not claim that the app has the input.
        return answer, not answer.is_error and "\n" not in answer.text

    def received(self, kind):
        self.events += self.bench.project.take_events()
        return [event for event in self.events if event["kind"] == kind]


class TypingWork(DesktopWork):
    async def send(self, word):
        return await self.agent.call("computer_type", text=word)

    def arrived(self, word):
        return word in "".join(event["key"] for event in self.received("KeyPress"))


class ClickingWork(DesktopWork):
    async def send(self, _word):
        return await self.agent.call("computer_click", x=400, y=300)

    def arrived(self, _word):
        return bool(self.received("ButtonRelease"))


def name_of(process):
    kind = re.search(r"--type=([\w-]+)|-m ([\w.]+)", " ".join(process.cmdline()))
    return kind[1] or kind[2] if kind else process.name()


async def one_fault(work, dice, word, family):
    """What was struck, how long the call took, and what went wrong, if anything."""
    children = sorted((each for each in work.agent.children() if alive(each)), key=lambda each: each.pid)
    family.update(children)
    victim, sent = dice.choice(children), dice.choice([signal.SIGKILL, signal.SIGSTOP])
    label = f"{sent.name} {name_of(victim)}"

    async def strike():
        await anyio.sleep(dice.uniform(0, 0.05))
        with suppress(psutil.NoSuchProcess):
            victim.send_signal(sent)

    start = time.monotonic()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(strike)
        answer, claims_done = await work.act(word)
    took = time.monotonic() - start
    try:
        assert took < DEADLINE_SECONDS, f"took {took:.0f} s"
        assert "unexpectedly" not in answer.text, answer.text
        if claims_done:
            await eventually(lambda: work.arrived(word), f"what this reply claims: {answer.text}", timeout=3)
        await work.prepare()
        again, _ = await work.act(f"{word}again")
        await eventually(
            lambda: work.arrived(f"{word}again"), f"the next call's effect: {again.text}", timeout=3
        )
    except AssertionError as error:
        return label, took, str(error)
    finally:
        # A frozen process that nothing has needed is let go, so that each fault stands alone.
        with suppress(psutil.NoSuchProcess):
            victim.resume()
    return label, took, None


async def main(faults, seed):
    dice, family, struck, failures, longest = random.Random(seed), set(), Counter(), 0, 0
    async with both_servers() as bench:
        works = [BrowserWork(bench), BrowserWork(bench), TypingWork(bench), ClickingWork(bench)]
        for number in range(faults):
            work = dice.choice(works)
            try:
                await work.prepare()
            except AssertionError:  # counted already, as the last fault's failure
                await work.prepare()
            label, took, failure = await one_fault(work, dice, f"word{number}x", family)
            struck[label] += 1
            longest = max(longest, took)
            if failure:
                failures += 1
                print(f"{number}: {label}: {failure}", flush=True)
        reached = bench.lab.reached()
    await anyio.sleep(1)
    left = [each for each in family if alive(each)]
    print(", ".join(f"{label} × {count}" for label, count in sorted(struck.items())))
    print(f"{faults} faults, {failures} failures, longest call {longest:.1f} s, ", end="")
    print(f"{len(reached)} forbidden connections, {len(left)} processes left")
    return bool(failures or reached or left)


if __name__ == "__main__":
    given = [int(each) for each in sys.argv[1:]]
    sys.exit(anyio.run(main, *given, *(200, 1)[len(given) :]))
