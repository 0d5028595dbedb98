"""The browser beside its three peers: one run, one Chromium, the same work over MCP, in the sealed lab.

    .venv/bin/python -m benchmarks.browser [--chromium PATH] [--rounds 5] [--starts] [--chart FILE.svg]

It needs Node.js 22 on PATH, and installs the peers from npm. Each round starts every server anew, in turn.
"""

import argparse
import re
import statistics
import subprocess
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio

from benchmarks.chart import draw_ratios
from benchmarks.contenders import (
    CONTENDERS,
    PEERS,
    AgentBrowser,
    Desktop,
    OnDaemon,
    Ours,
    Playwright,
    install,
)
from benchmarks.measures import memory, since
from benchmarks.pages import DOCS, FIELDS, FORM, confirm_order, table
from benchmarks.running import running, usual_chromium
from benchmarks.starting import first_snapshot, new_workspace, until_listed
from tests.support.lab import sealed_lab

REPEATS = 3
# The peers take up to nine seconds over it.
ROUNDS_WITH_THE_TABLE = 3


class Row(NamedTuple):
    """Ours may be `target` times what `peer`, or the best one, takes for the same work or for `theirs`."""

    work: str
    name: str
    target: float
    peer: type | None = None
    theirs: str | None = None


STARTS = (
    Row("list", "Start to tools/list: pmcp-browser, ms", 1.0, Playwright),
    Row("desktop's list", "Start to tools/list: pmcp-desktop, ms", 1.0, Playwright, "list"),
    Row("bridge's list", "Start to tools/list: harness stdio, ms", 1.0, Playwright, "list"),
    Row("start", "Start to first snapshot, ms", 1.0, Playwright),
    Row("start", "Start to first snapshot, ms", 2.0, AgentBrowser),
    Row("workspace", "A new workspace's first snapshot, ms", 1.0, AgentBrowser, "start"),
    Row("first workspace", "The same, with no spare server, ms", 1.0, AgentBrowser, "start"),
)
WORK = (
    Row("form", "Load a form, fill four fields, submit, read, ms", 0.7),
    Row("docs", "Load a long docs page and read all of it, ms", 0.7),
    Row("characters", "Characters of that whole snapshot", 0.4),
    Row("table", "Load a table of 5,000 rows, first snapshot, ms", 0.4),
    Row("screenshot", "Screenshot, ms", 0.8),
    Row("memory", "Memory of all processes, PSS MB", 1.0),
    Row("tools", "Characters of tools/list", 0.75),
)


async def order(contender, site):
    await contender.load(site.url("/form"))
    snapshot = await contender.snapshot()
    for name, value in FIELDS.items():
        await contender.fill(contender.ref(snapshot, "textbox", name), value)
    await contender.click(contender.ref(snapshot, "button", "Send"))
    for _ in range(20):  # a peer's click may return before the next page has come
        if "; ".join(FIELDS.values()) in await contender.snapshot():
            return
    raise AssertionError(f"{contender.name} did not place the order")


async def require_nothing_lost(ours, snapshot):
    """Every word that the browser itself says is visible, and as many links."""
    words = set(re.findall(r"\w+", snapshot))
    visible = "[...new Set(document.body.innerText.match(/\\w+/g))].join(' ')"
    lost = set((await ours.call("browser_eval", expression=visible))[0].split()) - words
    assert not lost, f"The snapshot lacks {lost}"
    shown = "link => link.checkVisibility({visibilityProperty: true, opacityProperty: true})"
    links = (await ours.call("browser_eval", expression=f"[...document.links].filter({shown}).length"))[0]
    assert len(re.findall(r'\[\d+\] link "', snapshot)) == int(links)


async def one_round(kind, chromium, lab, site, record, works):
    start = time.perf_counter()
    async with running(kind, chromium, lab) as (contender, client, processes):
        listed = await client.list_tools()
        record("list", since(start))
        await first_snapshot(contender, site)
        record("start", since(start))
        if "form" not in works:
            return
        record(
            "tools", sum(len(tool.model_dump_json(by_alias=True, exclude_none=True)) for tool in listed.tools)
        )
        for _ in range(REPEATS):
            start = time.perf_counter()
            await order(contender, site)
            record("form", since(start))
        for _ in range(REPEATS):
            await contender.load(site.url("/form"))
            start = time.perf_counter()
            await contender.load(site.url("/library/json.html"))
            snapshot = await contender.whole_snapshot()
            record("docs", since(start))
            assert "JSONDecodeError" in snapshot and "Footnotes" in snapshot
            record("characters", len(snapshot))
        if kind is Ours:
            await require_nothing_lost(contender, snapshot)
        for _ in range(2 * REPEATS):
            start = time.perf_counter()
            assert (await contender.screenshot())[1] == 1
            record("screenshot", since(start))
        record("memory", memory(processes()))
        if "table" not in works:
            return
        start = time.perf_counter()
        try:
            await contender.load(site.url("/table"))
            assert "Item 100" in await contender.snapshot()
        except AssertionError as failure:
            if kind is Ours:
                raise
            print(f"Counted as the time until it gave up: {failure}")
        record("table", since(start))


async def our_other_starts(chromium, lab, site, record):
    record("desktop's list", await until_listed(Desktop, chromium, lab))
    record("bridge's list", await until_listed(OnDaemon, chromium, lab))
    record("workspace", await new_workspace(chromium, lab, site, beside_another=True))
    record("first workspace", await new_workspace(chromium, lab, site, beside_another=False))


def report(rows, samples, kinds):
    medians = {key: statistics.median(values) for key, values in samples.items()}
    print(f"| Work | Ours | {' | '.join(kind.name for kind in kinds[1:])} | Beside | Ratio | Target |")
    print("|---" * (len(kinds) + 4) + "|")
    ratios = []
    for row in (row for row in rows if row.peer in (None, *kinds)):
        ours = medians[Ours, row.work]
        peers = {kind: medians[kind, row.theirs or row.work] for kind in kinds[1:]}
        ratio = ours / (peers[row.peer] if row.peer else min(peers.values(), default=ours))
        label = row.name.partition(", ms")[0].partition(", PSS")[0]
        ratios.append((f"{label} ÷ {row.peer.name}" if row.peer else label, ratio, row.target))
        figures = " | ".join(f"{each:,.0f}" for each in (ours, *peers.values()))
        beside = row.peer.name if row.peer else "the best"
        verdict = "met" if ratio <= row.target else "**missed**"
        print(f"| {row.name} | {figures} | {beside} | {ratio:.2f} | ≤ {row.target}: {verdict} |")
    return ratios


async def main(options):
    install(PEERS)
    chromium = options.chromium or usual_chromium()
    kinds = [kind for kind in CONTENDERS if kind is Ours or re.search(options.peers, kind.name)]
    print(
        subprocess.run([chromium, "--version"], capture_output=True, text=True).stdout.strip(), chromium, "\n"
    )
    rows, samples = STARTS if options.starts else STARTS + WORK, defaultdict(list)

    def record(kind, work, value):
        samples[kind, work].append(value)

    with sealed_lab() as lab:
        site = lab.site(
            "bench.test", {"/form": FORM, "/order": confirm_order, "/table": table(5000)}, folder=DOCS
        )
        for number in range(options.rounds):
            works = {row.work for row in rows if row.work != "table" or number < ROUNDS_WITH_THE_TABLE}
            for kind in kinds:
                await one_round(kind, chromium, lab, site, partial(record, kind), works)
            await our_other_starts(chromium, lab, site, partial(record, Ours))
    ratios = report(rows, samples, kinds)
    if options.chart:
        options.chart.write_text(draw_ratios(ratios))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chromium", help="the binary for all four; by default the one that ours would pick")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", default="", help="a pattern for the peers to run; by default all")
    parser.add_argument("--starts", action="store_true", help="only the rows about starting")
    parser.add_argument("--chart", type=Path)
    anyio.run(main, parser.parse_args())
