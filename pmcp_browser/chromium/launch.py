"""Starting Chromium with a socket for the guard as its only way out."""

import json
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from harness.common.errors import HarnessError
from harness.policy.settings import Settings
from harness.process.identity import chown_to_sandbox
from harness.process.sandbox import HOME, Mount, Sandbox, confine, setup_failure
from harness.process.spawn import Child, spawn
from pmcp_browser.chromium.authorities import NSS_DATABASE, make_nss_database
from pmcp_browser.chromium.cdp import Connection, Disconnected
from pmcp_browser.chromium.executable import Executable
from pmcp_browser.chromium.flags import chromium_flags
from pmcp_browser.chromium.managed_policy import policy_files
from pmcp_browser.chromium.pipe import over_pipe

if TYPE_CHECKING:
    from harness.process.display import XDisplay

PROXY_PORT = 1080
PROFILE_INSIDE = f"{HOME}/profile"
EXCHANGE_INSIDE = "/run/exchange"
CLOSE_SECONDS = 1.5


@dataclass(frozen=True)
class Launch:
    """`profile` is None for a fresh one. `scratch` is a folder that goes when the browser does."""

    settings: Settings
    executable: Executable
    profile: Path | None
    scratch: Path
    size: tuple[int, int]
    display: "XDisplay | None"
    unconfined: bool

    def command(self, profile: str, proxy_port: int, *more: str) -> list[str]:
        headed = self.display is not None
        flags = chromium_flags(
            profile=profile,
            proxy_port=proxy_port,
            size=self.size,
            headed=headed,
            webgl=self.settings.config.browser.webgl,
        )
        if self.display and self.display.accessibility_bus:
            flags.append("--force-renderer-accessibility")
        return [str(self.executable.path), *flags, *more, "about:blank"]


@dataclass(frozen=True)
class Exchange:
    """The folder that downloads and uploads pass through, as we see it and as the browser does."""

    ours: Path
    theirs: Path


@dataclass(frozen=True)
class Chromium:
    child: Child
    connection: Connection
    proxy_listener: socket.socket
    exchange: Exchange


def make_exchange(scratch: Path) -> Path:
    exchange = scratch / "exchange"
    for folder in (exchange, exchange / "downloads", exchange / "uploads"):
        folder.mkdir(mode=0o700)
    return exchange


@asynccontextmanager
async def launch(plan: Launch) -> AsyncIterator[Chromium]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        start = _unconfined if plan.unconfined else _confined
        started: AbstractAsyncContextManager[tuple[Child, socket.socket, Exchange]] = start(plan, theirs)
        async with started as (child, listener, exchange), over_pipe(ours) as connection:
            theirs.close()
            try:
                yield Chromium(child, connection, listener, exchange)
            except Disconnected:
                await _explain_early_end(child)
                raise
            finally:
                if plan.profile:
                    await _let_it_save(child, connection)


async def _explain_early_end(child: Child) -> None:
    with anyio.move_on_after(2):
        await child.wait()
    if any(sign in child.output() for sign in ("bwrap:", "No usable sandbox", "could not be started")):
        raise setup_failure(child)
    raise HarnessError(
        f"Chromium did not start: {child.ending()}.{child.quote_output()} `pmcp-browser doctor` looks "
        "for the cause."
    )


async def _let_it_save(child: Child, connection: Connection) -> None:
    connection.root.send("Browser.close")
    with anyio.move_on_after(CLOSE_SECONDS, shield=True):
        while child.running:
            await anyio.sleep(0.01)


@asynccontextmanager
async def _confined(
    plan: Launch, pipe: socket.socket
) -> AsyncIterator[tuple[Child, socket.socket, Exchange]]:
    exchange = make_exchange(plan.scratch)
    chown_to_sandbox(exchange)
    mounts = [
        Mount(exchange / "downloads", f"{EXCHANGE_INSIDE}/downloads", writable=True),
        Mount(exchange / "uploads", f"{EXCHANGE_INSIDE}/uploads"),
    ]
    # A fresh profile lies in the sandbox's own tmpfs, and so goes with it whatever happens.
    if plan.profile:
        chown_to_sandbox(plan.profile)
        mounts.append(Mount(plan.profile, PROFILE_INSIDE, writable=True))
    if not plan.executable.path.is_relative_to("/usr"):
        mounts.append(Mount(plan.executable.installation, as_owner=True))
    if plan.executable.is_shell and (database := await make_nss_database(plan.settings, plan.scratch)):
        chown_to_sandbox(database)
        mounts.append(Mount(database, f"{HOME}/{NSS_DATABASE}", writable=True))
    # What other distributions' wrapper scripts read, and the system's own certificate authorities.
    settings = ("/etc/chromium/chromium.conf", "/etc/chromium.d", "/etc/pki/nssdb")
    sandbox = Sandbox(mounts, policy_files(plan.settings), settings)
    if plan.display:
        sandbox = plan.display.grant(sandbox)
    command = plan.command(PROFILE_INSIDE, PROXY_PORT)
    async with confine("Chromium", command, sandbox, fds={3: pipe.fileno(), 4: pipe.fileno()}) as confined:
        try:
            listener = await confined.listen(PROXY_PORT)
        except HarnessError:
            if not confined.child.running:
                await _explain_early_end(confined.child)
            raise
        with listener:
            yield confined.child, listener, Exchange(exchange, Path(EXCHANGE_INSIDE))


@asynccontextmanager
async def _unconfined(
    plan: Launch, pipe: socket.socket
) -> AsyncIterator[tuple[Child, socket.socket, Exchange]]:
    exchange = make_exchange(plan.scratch)
    env = {"HOME": str(plan.scratch)}
    await make_nss_database(plan.settings, plan.scratch)
    if plan.display:
        env |= {"DISPLAY": plan.display.name, "XAUTHORITY": str(plan.display.xauthority or "")}
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        profile = plan.profile or plan.scratch / "profile"
        _turn_leak_check_off(profile)
        command = plan.command(str(profile), listener.getsockname()[1], "--no-sandbox")
        async with spawn(
            "Chromium", command, env=env, expendable=True, fds={3: pipe.fileno(), 4: pipe.fileno()}
        ) as child:
            yield child, listener, Exchange(exchange, exchange)


def _turn_leak_check_off(profile: Path) -> None:
    """For a new profile that gets no managed policy. The warning would take the input after a sign-in."""
    preferences = profile / "Default" / "Preferences"
    if not preferences.exists():
        preferences.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        preferences.touch(mode=0o600)
        preferences.write_text(json.dumps({"profile": {"password_manager_leak_detection": False}}))
