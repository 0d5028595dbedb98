"""In the guest: read each server's cap from the kernel, set a hog on it, and see that the server answers.

stdio                      with both servers started by this client
daemon CONTROL_JSON        through a running daemon
approve | approve-system   approve the hogs, and print the daemon's flags
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
from mcp import Client, StdioServerParameters

PROJECT = """
[[host.desktop.launch]]
name = "bystander"
argv = ["xterm", "-T", "Bystander"]

[[host.desktop.launch]]
name = "heap-hog"
argv = ["xterm", "-e", "tail", "/dev/zero"]

[[host.desktop.launch]]
name = "tmpfs-hog"
argv = ["xterm", "-e", "cp", "/dev/zero", "/tmp/zeros"]
"""
PAGE_HOG = "kept = []; setInterval(() => kept.push(new Uint8Array(1 << 26).fill(1)), 1)"
CAPS = {"pmcp-browser": 2 * 1024**3, "pmcp-desktop": 512 * 1024**2}


def approve(*flags):
    project = Path.home() / "hogs"
    project.mkdir(exist_ok=True)
    (project / "pmcp.toml").write_text(PROJECT)

    def host(*words):
        return subprocess.check_output(["harness", "host", *words, *flags], cwd=project)

    status = json.loads(host("status", "--json"))
    host("approve", "--digest", status["digest"])
    return status["directory"]


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.is_error, "\n".join(part.text for part in result.content if part.type == "text")


async def do(client, tool, **arguments):
    failed, text = await call(client, tool, **arguments)
    print(f"{tool}: {text}")
    assert not failed
    return text


def show_cap(program):
    [server] = [each for each in psutil.process_iter(["name"]) if each.info["name"] == program]
    own = Path(f"/proc/{server.pid}/cgroup").read_text().strip().removeprefix("0::")
    folder = Path(f"/sys/fs/cgroup{own}").parent
    names = ("memory.max", "memory.swap.max", "pids.max", "work/memory.high")
    limits = {name: (folder / name).read_text().strip() for name in names}
    print(f"{program} is in {own}\n ", *(f"{name}={value}" for name, value in limits.items()))
    assert list(limits.values())[:3] == [str(CAPS[program]), "0", "4096"]
    return server


async def hear_of_the_cap(client, said, tool, **arguments):
    with anyio.fail_after(60):
        while "--memory-max" not in said:
            await anyio.sleep(2)
            _, said = await call(client, tool, **arguments)
    print(f"With a hog: {said}")
    assert said.count("--memory-max") == 1, "Only the hog may be stopped."


async def hog_the_desktop(client, hogs=("heap-hog", "tmpfs-hog")):
    await do(client, "computer_open_app", name="bystander")
    server = show_cap("pmcp-desktop")
    for hog in hogs:
        _, said = await call(client, "computer_open_app", name=hog)
        await hear_of_the_cap(client, said, "computer_windows")
        assert "Bystander" in await do(client, "computer_windows")
    assert server.is_running()


async def hog_the_browser(client):
    await do(client, "browser_open")
    server = show_cap("pmcp-browser")
    _, said = await call(client, "browser_eval", expression=PAGE_HOG)
    await hear_of_the_cap(client, said, "browser_tabs")
    await do(client, "browser_open")
    assert "42" in await do(client, "browser_eval", expression="6 * 7")
    assert server.is_running()


async def over_stdio():
    args = ["serve", "--approved", approve()]
    for program, hog in (("pmcp-desktop", hog_the_desktop), ("pmcp-browser", hog_the_browser)):
        async with Client(StdioServerParameters(command=program, args=args)) as client:
            await hog(client)


async def through_daemon(announcement):
    with anyio.fail_after(120):
        while not os.path.exists(announcement):
            await anyio.sleep(1)
    control = json.loads(Path(announcement).read_text())
    async with Client(f"{control['url']}?token={control['token']}") as client:
        await hog_the_desktop(client, ["heap-hog"])
        await do(client, "browser_open")
        assert "42" in await do(client, "browser_eval", expression="6 * 7")
        show_cap("pmcp-browser")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    match sys.argv[1:]:
        case ["stdio"]:
            anyio.run(over_stdio)
        case ["daemon", announcement]:
            anyio.run(through_daemon, announcement)
        case ["approve"]:
            print(f"PMCP_FLAGS=--approved {approve()}")
        case ["approve-system"]:
            print(f"PMCP_FLAGS=--approved {approve('--system')}")
