"""The desktop against its targets: screenshots beside a peer, clicks, typing, idling, and what apps need.

Run from the checkout, on a quiet machine: .venv/bin/python -m benchmarks.desktop
It installs the peer from PyPI into a temporary folder, with uv, and runs it with no network. The peer needs
xrandr (x11-xserver-utils).
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.pmcp_desktop.editors import EDITORS, busy_cores, open_editor, take_text
from tests.pmcp_desktop.support import Project, mixed_text, x_environment
from tests.support.client import Agent, ref_of

PEER = "cua-computer-server==0.3.46"
ASCII = ("The quick brown Fox, <jumps> over 13 lazy dogs!\n" * 30)[:999] + "x"
MB = 1_000_000
missed = []


def show(name, value, unit, most=None):
    verdict = "" if most is None else f"  (target {most:g}: {'met' if value <= most else 'MISSED'})"
    print(f"{name:<58}{value:>9.2f} {unit}{verdict}", flush=True)
    if most is not None and value > most:
        missed.append(name)


async def timed(agent, tool, **arguments):
    """Milliseconds until the client has the reply, which must be no error."""
    start = time.perf_counter()
    result = await agent.client.call_tool(tool, arguments)
    elapsed = (time.perf_counter() - start) * 1000
    assert not result.is_error, result.content
    if tool == "computer_screenshot" or arguments.get("screenshot"):
        assert any(part.type == "image" for part in result.content)
    return elapsed


@asynccontextmanager
async def peer_on(display, environment):
    if not environment.exists():
        subprocess.run(["uv", "venv", "-q", "-p", sys.executable, environment], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "-p", environment, PEER], check=True)
    offline = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    server = [str(environment / "bin/python"), "-m", "computer_server.mcp_server"]
    quiet = {"CUA_TELEMETRY_ENABLED": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}
    parameters = StdioServerParameters(
        command="bwrap", args=offline + server, env=x_environment(display) | quiet
    )
    async with Client(stdio_client(parameters, subprocess.DEVNULL), mode="legacy") as client:
        yield Agent(client)


async def screenshots(project, environment, rounds):
    """Both take turns on one display, on which every row has changed since either last looked."""
    async with project.serve() as ours:
        await ours.do("computer_open_app", name="mousepad")
        await ours.do("computer_window", window=1, action="maximize")
        await ours.do(
            "computer_clipboard",
            text="\n".join(mixed_text(150, seed).replace("\n", " ") for seed in range(300)),
        )
        await ours.do("computer_key", key="ctrl+v")
        async with peer_on(project.display, environment) as peer:
            times = {"ours": [], "again": [], "peer": []}
            for index in range(rounds):
                await ours.do("computer_scroll", x=600, y=400, dy=5 if index % 2 else -5)
                times["ours"].append(await timed(ours, "computer_screenshot"))
                times["again"].append(await timed(ours, "computer_screenshot"))
                times["peer"].append(await timed(peer, "computer_screenshot"))
    changed, again, theirs = map(statistics.median, times.values())
    show("Screenshot of a screen full of text that has scrolled", changed, "ms")
    show("Screenshot of the same screen again", again, "ms")
    show(f"Screenshot by {PEER}", theirs, "ms")
    show("Ours (scrolled) / the peer's", changed / theirs, "", 0.5)


async def clicks(project, rounds):
    async with project.serve() as agent:
        await agent.do("computer_open_app", name="galculator")
        snapshots = [await timed(agent, "computer_snapshot") for _ in range(rounds)]
        seven = ref_of(await agent.do("computer_snapshot"), "button", "7")
        by_ref = [await timed(agent, "computer_click", ref=seven, screenshot=True) for _ in range(3)]
        assert '= "777"' in await agent.do("computer_snapshot")
        x, y = (int(part[2:]) for part in (await agent.do("computer_cursor_position")).split())
        by_point = [await timed(agent, "computer_click", x=x, y=y, screenshot=True) for _ in range(rounds)]
    show("Click with a settled screenshot, in Galculator", statistics.median(by_point), "ms", 300)
    show("The same by ref", statistics.median(by_ref), "ms", 300)
    show("Snapshot of Galculator", statistics.median(snapshots), "ms")


async def typing(project, busy):
    for toolkit in EDITORS:
        async with project.serve("--memory-max", "2G", **EDITORS) as agent:
            await open_editor(agent, project, toolkit)
            for kind, text, most in (("mixed", mixed_text(1000), 3000), ("ASCII", ASCII, 500)):
                times, wrong = [], 0
                for _ in range(3):
                    with busy_cores(2 if busy else 0):
                        times.append(await timed(agent, "computer_type", text=text))
                    wrong += await take_text(agent, project, toolkit) != text
                name = f"1,000 {kind} characters into {toolkit}{', both cores busy' if busy else ''}"
                show(name, statistics.median(times), "ms", None if busy else most)
                if wrong:
                    show(f"{name}: inexact runs of 3", wrong, "", 0)


def memory(processes, *fields):
    """The sum of these fields of smaps_rollup, in MB."""
    lines = (
        line.split()
        for each in processes
        for line in Path(f"/proc/{each.pid}/smaps_rollup").read_text().splitlines()
    )
    return sum(int(line[1]) for line in lines if line[0].rstrip(":") in fields) * 1024 / MB


async def idling(project, seconds):
    async with project.serve() as agent:
        for _ in range(5):
            await agent.do("computer_screenshot")
        await anyio.sleep(1)
        everyone = [agent.process, *agent.children()]
        before = sum(sum(each.cpu_times()[:2]) for each in everyone)
        woken = sum(each.num_ctx_switches().voluntary for each in everyone)
        await anyio.sleep(seconds)
        woken = sum(each.num_ctx_switches().voluntary for each in everyone) - woken
        used = sum(sum(each.cpu_times()[:2]) for each in everyone) - before
        show(f"Idle for {seconds} s: wake-ups of all main threads", woken, "", 2)
        # Without a systemd scope, the memory watchdog's thread has to look now and then.
        show(f"Idle for {seconds} s: CPU, with any memory watchdog", used * 1000, "ms")
        show("Idle: memory of all processes (PSS)", memory(everyone, "Pss"), "MB", 150)


async def needs(project):
    """What counts toward the cap: anonymous and shared memory of all but the server."""
    apps = {**EDITORS, "nano": ["xterm", "-e", "nano"], "gnumeric": ["gnumeric"]}
    for name in (None, "nano", "galculator", "mousepad", "qt", "gnumeric", "chromium"):
        async with project.serve("--memory-max", "2G", **apps) as agent:
            if name:
                await agent.do("computer_open_app", name=name)
                await agent.do("computer_type", text="12345")
            await agent.do("computer_snapshot")
            await anyio.sleep(2)
            show(
                f"Under the cap, with {name or 'no app'}",
                memory(agent.children(), "Pss_Anon", "Pss_Shmem"),
                "MB",
            )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="screenshots, clicks, typing, busy, idle, needs; all by default"
    )
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--peer", type=Path, help="Keep the peer's environment in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        project = Project(folder, folder / "home")
        parts = {
            "screenshots": lambda: screenshots(project, options.peer or folder / "peer", options.rounds),
            "clicks": lambda: clicks(project, options.rounds),
            "typing": lambda: typing(project, busy=False),
            "busy": lambda: typing(project, busy=True),
            "idle": lambda: idling(project, 10),
            "needs": lambda: needs(project),
        }
        for part in options.parts or parts:
            await parts[part]()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(anyio.run(main))
