"""The starts that `benchmarks.browser` times beside those of the four browser servers."""

import os
import subprocess
import time

import anyio
import psutil

from benchmarks.contenders import OnDaemon
from benchmarks.measures import since
from benchmarks.running import running
from harness.daemon.backends.spare import REST_SECONDS
from harness.paths import installed_program


async def until_listed(kind, chromium, lab):
    start = time.perf_counter()
    async with running(kind, chromium, lab) as (_, client, _):
        assert (await client.list_tools()).tools
        return since(start)


async def first_snapshot(contender, site):
    await contender.load(site.url("/form"))
    assert "Send" in await contender.snapshot()


async def new_workspace(chromium, lab, site, *, beside_another):
    """From a client's first word to the daemon until its first snapshot, by way of `harness stdio`.

    Another workspace's server, which has started no browser, is what makes the daemon keep a spare one.
    """
    async with running(OnDaemon, chromium, lab) as (contender, client, processes):

        def harness(*words):
            command = [*lab.prefix, installed_program("harness"), *words]
            environment = {"PATH": os.environ["PATH"], **contender.env}
            subprocess.run(command, env=environment, cwd=contender.home, check=True, capture_output=True)

        harness("daemon", "start", "--port=0")
        if beside_another:
            harness("browser", "profiles", "--workspace=another")
            await anyio.sleep(REST_SECONDS)
        await _until_quiet(processes)
        start = time.perf_counter()
        await client.list_tools()
        await first_snapshot(contender, site)
        taken = since(start)
        harness("daemon", "stop", "--force")
        return taken


async def _until_quiet(processes):
    while True:
        await anyio.sleep(0.2)
        if all(each.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE) for each in processes()):
            return
