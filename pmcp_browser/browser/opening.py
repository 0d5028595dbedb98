"""All that one browser stands on, started side by side and ended together."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from harness.calls.supervisor import Supervisor
from harness.common.errors import HarnessError
from harness.common.tasks import Signal, task_group
from harness.paths import shipped
from harness.policy.secrets import scripts_are_on
from harness.policy.settings import Settings
from harness.process.scratch import scratch_folder
from pmcp_browser.browser.browser import Browser, Parts
from pmcp_browser.chromium.authorities import authorities
from pmcp_browser.chromium.executable import find_executable
from pmcp_browser.chromium.flags import WEBGL_IS_ON
from pmcp_browser.chromium.launch import Exchange, Launch, launch, make_exchange
from pmcp_browser.chromium.profile import open_profile
from pmcp_browser.chromium.slots import Slots
from pmcp_browser.egress.guard import Guard, Rules, run_guard
from pmcp_browser.egress.process import StartGuard, start_guard
from pmcp_browser.egress.upstream_settings import upstream_for
from pmcp_browser.tab.emulation import Emulator
from pmcp_browser.tab.event_queue import EventQueue
from pmcp_browser.tab.secrecy.concealing import TakeOver
from pmcp_browser.tab.secrecy.secrets import Secrets
from pmcp_browser.tab.tab import SharedState
from pmcp_browser.traffic.masking import Passwords
from pmcp_browser.traffic.mocks import Mocks

if TYPE_CHECKING:
    from harness.process.display import XDisplay

UNCONFINED = (
    "This browser is NOT confined (--unconfined): it has no sandbox, runs as this user and can read this "
    "user's files. Only Chromium's own flags keep it behind the guard."
)
ATTACHED = (
    "This browser was started by someone else and is NOT confined: it has no sandbox or memory cap of ours. "
    "Its navigations are checked against the approval, but not the other requests that its pages make, "
    "and it resolves names by itself."
)
ATTACHED_WITHOUT_PROXY = "browser.proxy does not apply to it: it connects as its own settings say."


@dataclass(frozen=True)
class Options:
    """The flags of `serve` that shape a browser."""

    unconfined: bool = False
    viewport: tuple[int, int] = (1280, 720)
    headed: bool = False
    display: str | None = None
    xauthority: Path | None = None
    start_guard: StartGuard = start_guard


@dataclass(frozen=True)
class Opening:
    """`tell` takes notices that must reach the agent even if the browser has gone by then."""

    settings: Settings
    options: Options
    supervisor: Supervisor
    slots: Slots
    profile: str
    restoring: bool
    rules: Rules
    signal: Signal
    ref_numbers: Iterator[int]
    tell: Callable[[str], None]
    passwords: Passwords
    secrets: Secrets
    take_over: TakeOver
    mocks: Mocks
    emulator: Emulator


@asynccontextmanager
async def open_browser(opening: Opening) -> AsyncIterator[Browser]:
    settings, events = opening.settings, EventQueue()
    listed = settings.config.browser.profiles.get(opening.profile)
    upstream = None if listed and listed.cdp_url else await upstream_for(settings, authorities(settings))
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_folder(settings.state, "browser"))
        guard = await stack.enter_async_context(
            run_guard(
                opening.rules, settings.audit, events.record_failure, upstream, opening.options.start_guard
            )
        )
        guard.on_refusal = opening.supervisor.note_refusal
        if listed and listed.cdp_url:
            parts = await _attach(stack, settings, listed.cdp_url, scratch)
            events.tell(ATTACHED)
            if settings.config.browser.proxy:
                events.tell(ATTACHED_WITHOUT_PROXY)
        else:
            parts = await _launch(stack, opening, guard, scratch)
        attached, webgl = parts.chromium is None, settings.config.browser.webgl
        opening.mocks.forget_requests()
        shared = SharedState(
            events,
            guard,
            opening.signal,
            opening.ref_numbers,
            attached,
            opening.passwords,
            opening.secrets,
            opening.take_over,
            opening.mocks,
            opening.emulator,
            lacks_webgl=not (attached or webgl),
        )
        browser = Browser(parts, shared, await stack.enter_async_context(task_group()))
        await browser.start(opening.rules)
        if not browser.attached and _is_headed(opening):
            await _require_managed_policy(browser)
        if not browser.attached and opening.options.unconfined:
            events.tell(UNCONFINED)
        if not browser.attached and webgl:
            events.tell(WEBGL_IS_ON)
        if upstream and upstream.weakness:
            events.tell(upstream.weakness)
        for name in (name for name, each in settings.config.secrets.items() if each.scripts):
            events.tell(scripts_are_on(name))
        try:
            yield browser
        finally:
            await browser.save_logins(closing=True)


async def _attach(stack: AsyncExitStack, settings: Settings, url: str, scratch: Path) -> Parts:
    from pmcp_browser.chromium.attach import attach

    exchange = make_exchange(scratch)
    connection = await stack.enter_async_context(attach(url))
    return Parts(connection, None, Exchange(exchange, exchange), settings, viewport=None)


async def _launch(stack: AsyncExitStack, opening: Opening, guard: Guard, scratch: Path) -> Parts:
    settings, options, config = opening.settings, opening.options, opening.settings.config.browser
    headed, is_stored = _is_headed(opening), opening.profile in config.profiles
    # A stored profile always has full Chromium where there is one, so that it opens headed too.
    executable = find_executable(settings, prefer_shell=not (headed or is_stored))
    if headed and executable.is_shell:
        raise HarnessError(
            f"--headed needs full Chromium, and {executable.path} has no window. Change browser.executable, "
            "or install Chromium: `pmcp-browser setup --plan` prints the step."
        )
    display = await _display(opening) if headed else None
    stored = (
        await stack.enter_async_context(open_profile(settings, opening.profile, opening.tell))
        if is_stored
        else None
    )
    await stack.enter_async_context(opening.slots.take(f"profile {opening.profile}"))
    if stored and opening.rules.ranges:
        await anyio.to_thread.run_sync(stored.drop_cached_pages)
    folder = stored.folder if stored else None
    plan = Launch(settings, executable, folder, scratch, options.viewport, display, options.unconfined)
    if stored and (source := config.profiles[opening.profile].storage_state):
        from pmcp_browser.chromium.seeding import seed

        await seed(stored, settings.resolve(source), plan, opening.tell)
    chromium = await stack.enter_async_context(launch(plan))
    guard.serve(chromium.proxy_listener)
    viewport = None if headed else options.viewport
    return Parts(chromium.connection, chromium.child, chromium.exchange, settings, viewport, stored)


def _is_headed(opening: Opening) -> bool:
    return (
        opening.options.headed
        or bool(opening.options.display)
        or not opening.settings.config.browser.headless
    )


async def _display(opening: Opening) -> "XDisplay":
    from harness.process.display import given_display, newest_desktop

    if opening.options.display:
        return given_display(opening.options.display, opening.options.xauthority)
    if opening.settings.config.computer.enabled:
        await opening.supervisor.start_desktop(restoring=opening.restoring)
    if display := newest_desktop(opening.settings.state):
        return display
    raise HarnessError(
        "A headed browser needs a display, and no pmcp-desktop of this user has one running. Call "
        "computer_screenshot to start it, or restart this server with --display :N."
    )


async def _require_managed_policy(browser: Browser) -> None:
    """With a window, the desktop's keyboard reaches the address bar, which only the policy guards."""
    if not await browser.blocks("chrome://version"):
        raise HarnessError(
            "A headed browser is refused: Chromium's managed policy is not in force, so desktop input "
            "could open local files and settings. Leave out --unconfined, or install the policy as root: "
            f"`install -D -m 644 {shipped('policies/chromium.json')} "
            "/etc/chromium/policies/managed/pmcp.json`."
        )
