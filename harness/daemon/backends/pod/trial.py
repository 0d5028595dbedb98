"""What the trial pod of `harness doctor` finds out about itself."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio

from harness.common.errors import HarnessError
from harness.common.text import one_line
from harness.daemon.backends.pod.wire import SECRET_VARIABLE, Examined, Request
from harness.paths import installed_program
from harness.version import version

_CONNECT_SECONDS = 3


async def examine(control: Path, request: Request) -> Examined:
    """The NetworkPolicy should keep us from the URL that the request names."""
    command = [str(installed_program("harness")), "doctor", "--parts", f"--config={control}"]
    env = os.environ | {SECRET_VARIABLE: request.proxy_password}
    done = await anyio.run_process(command, env=env, check=False, stdin=subprocess.DEVNULL)
    if not done.stdout:
        raise HarnessError(f"`harness doctor` failed in it: {one_line(done.stderr.decode(errors='replace'))}")
    return Examined(version(), json.loads(done.stdout), await _reaches(request.name))


async def _reaches(url: str) -> bool:
    parts = urlsplit(url)
    with anyio.move_on_after(_CONNECT_SECONDS), suppress(OSError):
        async with await anyio.connect_tcp(parts.hostname or "", parts.port or 443):
            return True
    return False
