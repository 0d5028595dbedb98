"""How long a snapshot of a loaded page takes, and how that grows with the page.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.reading [PAGE ...]
CPU time, of the server and all its processes, varies less with the machine's load than the clock does.
"""

import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import anyio
import psutil

from tests.support.browsing import browsing
from tests.support.lab import sealed_lab

RUNS = 5
SHAPES = {
    "rows": ("<table>", "<tr><td>{n}<td>Name {n}<td>{n}.50<td><a href=/{n}>Open</a>", (5000, 50_000)),
    "fields": ("", "<p><label>Field {n} <input></label>", (300, 3000)),
    "listeners": ("", "<p onclick=0>Item {n}", (500, 5000)),
    "code": ("<pre>", "<b>line</b> {n}\n", (2000, 20_000)),
    "frames": ("", "<iframe srcdoc='<p>Frame {n}'></iframe>", (20, 200)),
}
PAGES = {
    f"{name}-{size}": "<!doctype html>" + start + "".join(part.format(n=n) for n in range(size))
    for name, (start, part, sizes) in SHAPES.items()
    for size in sizes
}


def cpu_seconds(web):
    total = 0
    for process in (web.process, *web.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


async def timed_snapshot(web):
    cpu, clock = cpu_seconds(web), time.perf_counter()
    await web.snapshot()
    return 1000 * (time.perf_counter() - clock), 1000 * (cpu_seconds(web) - cpu)


async def main(names, home):
    with sealed_lab() as lab:
        async with browsing(lab, home) as web:
            site = web.site(
                {f"/{name}": page for name, page in PAGES.items()}, folder="/usr/share/doc/python3/html"
            )
            print(f"{'ms':18}{'first':>8}{'its CPU':>8}{'later':>8}{'its CPU':>8}")
            for name in names:
                await web.do("browser_navigate", url=site.url(f"/{name}"))
                first, *later = [await timed_snapshot(web) for _ in range(RUNS)]
                figures = [*first, *map(statistics.median, zip(*later, strict=True))]
                print(f"{name:18}" + "".join(f"{each:8.0f}" for each in figures), flush=True)


with tempfile.TemporaryDirectory() as folder:
    anyio.run(main, sys.argv[1:] or ["library/json.html", *PAGES], Path(folder))
