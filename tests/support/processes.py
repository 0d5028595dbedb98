import os
import time
from contextlib import suppress

import anyio
import psutil

MARK = "PMCP_HOME"
PATIENCE = 30


def wait_until(condition, what, timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}"
        time.sleep(0.02)
    return result


async def eventually(condition, what, timeout=PATIENCE):
    return await anyio.to_thread.run_sync(wait_until, condition, what, timeout)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def marked_processes(home):
    """The programs that were started with this PMCP_HOME."""
    found, mark = [], f"\0{MARK}={home}\0".encode()
    for pid in sorted(set(psutil.pids()) - {os.getpid()}):
        # Read as bytes, since this is done after every test, and psutil would parse them all.
        with suppress(OSError, psutil.Error), open(f"/proc/{pid}/environ", "rb") as environment:
            if mark in b"\0" + environment.read() and alive(process := psutil.Process(pid)):
                found.append(process)
    return found
