"""`harness daemon run`: the daemon, from its socket to its last server's end."""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

import anyio
import uvicorn

from harness.common.errors import BadInput
from harness.common.stdio import MAX_MESSAGE_BYTES
from harness.common.tasks import task_group
from harness.daemon.activity import Activity
from harness.daemon.announcement import (
    Announcement,
    announce,
    console_token,
    log_path,
    new_token,
)
from harness.daemon.backends.interface import Pods
from harness.daemon.backends.kubernetes import require_extra
from harness.daemon.confirmations.waiting import Confirmations
from harness.daemon.gateway import Gateway
from harness.daemon.http.access import Access
from harness.daemon.http.app import web_app
from harness.daemon.http.endpoint import Endpoint
from harness.daemon.options import UNENCRYPTED, Options, is_exposed, origin_of
from harness.daemon.shell import ShellService, shell_socket
from harness.daemon.state import Daemon
from harness.daemon.teams import Teams
from harness.daemon.tls import ServerTls
from harness.daemon.workspaces.registry import open_workspaces
from harness.daemon.workspaces.store import all_records
from harness.policy.control_file import ControlFile

log = logging.getLogger(__name__)

MAX_LOG_BYTES = 4 * 1024 * 1024
# control.toml may shorten the idle time without a word to us.
_LOOK_AGAIN_SECONDS = 30


class _Server(uvicorn.Server):
    """uvicorn, without its signal handlers and its ten wake-ups a second."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.closing = anyio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.closing.wait()


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(
            self.baseFilename, "a", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)
        )


def run_daemon(options: Options, listener: socket.socket, tls: ServerTls | None, detach: bool) -> None:
    """The caller holds the lock. With `detach`, standard error is closed once we serve."""
    # asyncio sets this only on sockets of its own making. Without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    handlers: list[logging.Handler] = [_PrivateLog(log_path(), maxBytes=MAX_LOG_BYTES, backupCount=1)]
    if not detach:
        handlers.append(logging.StreamHandler())
    # The libraries stay at WARNING: below that, uvicorn logs addresses with their tokens.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", handlers=handlers)
    logging.raiseExceptions = False  # on a full disk, each line would print a traceback
    logging.getLogger("harness").setLevel(logging.INFO)
    try:
        anyio.run(_serve, options, ControlFile(options.config_file), listener, tls, detach)
    except Exception:
        if detach:
            log.exception("The daemon failed")
        raise
    log.info("Stopped")


async def _serve(
    options: Options, control: ControlFile, listener: socket.socket, tls: ServerTls | None, detach: bool
) -> None:
    token, peoples_token = options.token or new_token(), console_token(create=True)
    if token == peoples_token:
        raise BadInput("That is the console's token. Agents must have another.")
    activity = Activity(control)
    confirmations = Confirmations(activity.changes)
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with (
            _open_pods(options, control) as pods,
            open_workspaces(activity, control, confirmations, options.server_flags(), pods) as workspaces,
            anyio.create_task_group() as serving,
        ):
            daemon = Daemon(
                options=options,
                origin=origin_of(listener, options),
                exposed=is_exposed(listener),
                service=os.environ.get("PMCP_SERVICE") == "1",
                control=control,
                activity=activity,
                confirmations=confirmations,
                workspaces=workspaces,
                teams=Teams(control, workspaces.stop_calls_of),
                gateway=Gateway(activity),
            )
            endpoint = Endpoint(daemon)
            server = _web_server(
                daemon,
                endpoint,
                Access(token, peoples_token, daemon.teams, options.host, daemon.exposed),
                tls,
            )

            async def stop_at_signal() -> None:
                log.info("Stopping at %s", signal.Signals(await anext(signals)).name)
                daemon.stop(force=True)

            async with endpoint.running(), task_group() as watchers:
                watchers.start_soon(ShellService(daemon).serve, shell_socket())
                # Before any request is served: the guard keeps browsers from the port that this names.
                announce(
                    Announcement(
                        f"{daemon.origin}/mcp",
                        token,
                        os.getpid(),
                        daemon.version,
                        tls.certificate if tls else None,
                    )
                )
                serving.start_soon(server.serve, [listener])
                watchers.start_soon(stop_at_signal)
                watchers.start_soon(_stop_when_idle, daemon)
                watchers.start_soon(workspaces.stop_idle_servers)
                watchers.start_soon(daemon.teams.follow_changes)
                _say_ready(daemon, listener, detach)
                await daemon.stopping.wait()
                await anyio.sleep(0.05)  # for the replies of the calls that were stopped
            server.closing.set()


def _open_pods(options: Options, control: ControlFile) -> AbstractAsyncContextManager[Pods | None]:
    if control.current().daemon.backend == "local":
        return nullcontext()
    require_extra()
    from harness.daemon.backends.kubernetes.backend import open_pod_backends

    return open_pod_backends(control, options.approved_folder, [each.id for each in all_records()])


def _web_server(daemon: Daemon, endpoint: Endpoint, access: Access, tls: ServerTls | None) -> _Server:
    config = uvicorn.Config(
        web_app(daemon, endpoint, access),
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        # Longer than clients keep a connection, so that none sends a call into one that is closing.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=3,
    )
    config.load()
    config.ssl = tls.context if tls else None
    return _Server(config)


def _say_ready(daemon: Daemon, listener: socket.socket, detach: bool) -> None:
    log.info("Version %s listens on %s/mcp, as pid %d", daemon.version, daemon.origin, os.getpid())
    log.info("`harness daemon status` prints the console's link")
    for warning in daemon.control.last_good().permissions.warnings():
        log.warning("%s", warning)
    if daemon.exposed and not daemon.options.tls_cert:
        log.warning("Warning: %s", UNENCRYPTED.format(port=listener.getsockname()[1]))
    if detach:
        with open(os.devnull, "w") as nothing:
            os.dup2(nothing.fileno(), sys.stderr.fileno())


async def _stop_when_idle(daemon: Daemon) -> None:
    while (due := daemon.exits_at()) is None or due > time.time():
        # Work only puts the exit off, so one whole idle time is never too long to sleep.
        wait = due - time.time() if due else daemon.idle_minutes() * 60 or _LOOK_AGAIN_SECONDS
        await anyio.sleep(min(max(wait, 0.05), _LOOK_AGAIN_SECONDS))
    log.info("Stopping after %g idle minutes", daemon.idle_minutes())
    daemon.stop(force=True)
