"""What the commands do to the daemon: find, ask, start and stop it."""

import http.client
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from harness.common.errors import BadInput, HarnessError
from harness.daemon.address import local_address
from harness.daemon.announcement import (
    PERSON_HEADER,
    TOKEN_VARIABLE,
    Announcement,
    clear_stale,
    console_token,
    daemon_runs,
    log_path,
    read_announcement,
)
from harness.daemon.options import Options, listen
from harness.daemon.tls import server_tls
from harness.paths import installed_program
from harness.process.identity import user_name
from harness.process.spawn import open_pidfd
from harness.shell.client import connect

PATIENCE_SECONDS = 45
ANSWER_SECONDS = 10
NOT_RUNNING = "The daemon is not running. `harness daemon start` starts it."


class NoAnswer(HarnessError):
    """The daemon holds its lock, but is frozen or already stopping."""


def find() -> Announcement | None:
    """The running daemon. One that is starting is waited for."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (daemon := read_announcement()) and daemon_runs():
        if time.monotonic() > deadline:
            raise HarnessError(
                f"A daemon holds the lock, but has written no control.json. See {log_path()}, and end its "
                "`harness daemon run` process with SIGTERM."
            )
        time.sleep(0.05)
    return daemon


def require() -> Announcement:
    if daemon := find():
        return daemon
    raise HarnessError(NOT_RUNNING)


def ask(
    daemon: Announcement, method: str, path: str, body: object = None, patience: float = ANSWER_SECONDS
) -> Any:
    """One request to the console's API. A refusal is raised with the daemon's own words."""
    headers = {"Authorization": f"Bearer {console_token()}", "Content-Type": "application/json"}
    headers[PERSON_HEADER] = quote(user_name())
    try:
        with closing(local_address(daemon).http_connection(patience)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NoAnswer(
            f"The daemon (pid {daemon.pid}) does not answer at {daemon.url}: {error}. See {log_path()}; "
            "`harness daemon stop --force` ends it."
        ) from None
    if response.status >= 400:
        raise (BadInput if response.status == 400 else HarnessError)(answer["error"])
    return answer


def ensure_for_shell() -> Announcement:
    """The running daemon, or a new one. One that is stopping has closed its socket, and is waited out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (daemon := find()) and _is_stopping() and time.monotonic() < deadline:
        time.sleep(0.05)
    return daemon or start(Options(), on_demand=True)[0]


def _is_stopping() -> bool:
    try:
        connect().close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def start(options: Options, on_demand: bool = False) -> tuple[Announcement, bool]:
    """Run a daemon in the background. The second value is False if another came up first.

    If it cannot start, this process ends with its message and its exit status.
    """
    token = {TOKEN_VARIABLE: options.token} if options.token else {}
    child = subprocess.Popen(
        [
            installed_program("harness"),
            "daemon",
            "run",
            "--detach",
            *["--on-demand"] * on_demand,
            *options.flags(),
        ],
        env=os.environ | token,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert child.stderr
    # It closes its standard error once it listens, or says there why it cannot.
    with child.stderr:
        if not select.select([child.stderr], [], [], PATIENCE_SECONDS)[0]:
            child.kill()
        complaint = child.stderr.read().decode(errors="replace")
    if daemon := find():
        return daemon, daemon.pid == child.pid
    if not complaint:
        raise HarnessError(f"The daemon did not start. See {log_path()}.")
    sys.stderr.write(complaint)
    sys.exit(max(child.wait(), HarnessError.exit_status))


def stop(daemon: Announcement, force: bool) -> None:
    """Returns once its process has ended."""
    with open(open_pidfd(daemon.pid), "rb", buffering=0) as process:
        patience: float = PATIENCE_SECONDS
        try:
            ask(daemon, "POST", "/api/stop", {"force": force})
        except NoAnswer:
            # The pid may be of another namespace, and so name some other process here.
            if not force or b"harness" not in Path(f"/proc/{daemon.pid}/cmdline").read_bytes():
                raise
            patience = 0
        if not select.select([process], [], [], patience)[0]:
            if not force:
                raise HarnessError(
                    "The daemon has not stopped in time. `harness daemon stop --force` kills it."
                )
            os.kill(daemon.pid, signal.SIGKILL)
            select.select([process], [], [], PATIENCE_SECONDS)
            clear_stale()


def port_of(daemon: Announcement) -> int | None:
    return urlsplit(daemon.url).port


def options_for_restart(daemon: Announcement, given: Options) -> Options:
    """`given`, over what the daemon runs with. What would keep a new one from starting is raised now."""
    from harness.policy.config import load_config

    state = ask(daemon, "GET", "/api/status")
    if state["service"]:
        raise HarnessError(
            "This daemon is a service. Restart it with systemctl, or in a pod with `kubectl rollout restart`."
        )
    same_port = {"port": port_of(daemon)} if "port" in state["flags"] else {}
    options = given.over(Options(**state["flags"] | same_port, token=daemon.token))
    load_config(options.config_file)
    server_tls(options)
    listen(replace(options, port=0) if options.port == port_of(daemon) else options, 0).close()
    return options
