"""A flow recorded in Django's admin: its replay beside Playwright's test runner, and how often it passes.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.replay
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import anyio

from benchmarks.contenders import PEERS, install
from benchmarks.measures import since
from benchmarks.running import usual_chromium
from harness.paths import installed_program
from tests.support.approvals import approve
from tests.support.client import serve
from tests.support.django_flow import HISTORY, record_in_django
from tests.support.django_shop import PASSWORD, running_shop

HOGS_A_CORE = 2


async def record(shop, home, approved):
    (control := home / "control.toml").write_text("browser.max_running = 1000\n")
    async with serve("pmcp-browser", "serve", "--approved", approved) as agent:
        await record_in_django(agent, shop)
    secret = f'[secrets.localhost-password]\nenv = "SHOP_PASSWORD"\norigins = ["{shop.url("")}"]'
    control.write_text(control.read_text() + secret)
    return home / "downloads/products.flow.toml"


def timed_run(shop, command):
    """Its milliseconds from start to exit, or None unless Django has logged the whole job."""
    shop.reset()
    start = time.perf_counter()
    result = subprocess.run(command, cwd=PEERS, capture_output=True, text=True)
    took = since(start)
    if result.returncode or shop.history() != HISTORY:
        print(result.stdout, result.stderr, file=sys.stderr)
        return None
    return took


def passes(shop, command, runs, hogs):
    with ExitStack() as stack:
        for _ in range(hogs):
            stack.callback(stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"])).kill)
        times = list(filter(None, (timed_run(shop, command) for _ in range(runs))))
    median = f", median {statistics.median(times):,.0f} ms" if times else ""
    print(f"Beside {hogs} busy processes: {len(times)} of {runs} passed{median}", flush=True)
    return len(times) == runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=50)
    args = parser.parse_args()
    install(PEERS)
    with tempfile.TemporaryDirectory() as folder, running_shop(home := Path(folder)) as shop:
        os.environ.update(
            PMCP_HOME=folder, SHOP_PASSWORD=PASSWORD, SHOP_URL=shop.url(), CHROMIUM=usual_chromium()
        )
        approved = approve(home / "project", f'[host.browser]\nallow_private = ["localhost:{shop.port}"]')
        ours = [
            installed_program("harness"),
            "replay",
            anyio.run(record, shop, home, approved),
            "--approved",
            approved,
        ]
        theirs = [
            "node",
            "node_modules/playwright/cli.js",
            "test",
            "products.spec.js",
            f"--output={home}/theirs",
        ]
        # They take turns, so that noise hits both alike. The first round fills the caches.
        rounds = [(timed_run(shop, ours), timed_run(shop, theirs)) for _ in range(args.rounds + 1)][1:]
        mine, playwright = map(statistics.median, zip(*rounds, strict=True))
        print(f"harness replay {mine:,.0f} ms, playwright test {playwright:,.0f} ms: {mine / playwright:.2f}")
        reliable = [passes(shop, ours, args.runs, hogs) for hogs in (0, HOGS_A_CORE * os.cpu_count())]
    if mine > playwright or not all(reliable):
        sys.exit("Missed: no slower than Playwright, and every run passed.")


if __name__ == "__main__":
    main()
