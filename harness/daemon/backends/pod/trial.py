"""What the trial pod of `harness doctor` finds out about itself."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio

from harness.common.errors import HarnessError
from harness.common.text import one_line
from harness.daemon.backends.pod.wire import Examined
from harness.paths import installed_program
from harness.version import version

_CONNECT_SECONDS = 3


async def examine(control: Path, closed_url: str) -> Examined:
    """The NetworkPolicy should keep us from `closed_url`."""
    command = [str(installed_program("harness")), "doctor", "--parts", f"--config={control}"]
    done = await anyio.run_process(command, check=False, stdin=subprocess.DEVNULL)
    if not done.stdout:
        raise HarnessError(f"`harness doctor` failed in it: {one_line(done.stderr.decode(errors='replace'))}")
    return Examined(version(), json.loads(done.stdout), await _reaches(closed_url))


async def _reaches(url: str) -> bool:
    parts = urlsplit(url)
    with anyio.move_on_after(_CONNECT_SECONDS), suppress(OSError):
        async with await anyio.connect_tcp(parts.hostname or "", parts.port or 443):
            return True
    return False
