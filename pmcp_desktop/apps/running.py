"""Approved apps, each in a sandbox with just what its entry grants."""

import re
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio
import psutil
from anyio.abc import TaskGroup

from harness.common.errors import HarnessError
from harness.common.tasks import Held, hold, task_group
from harness.common.text import quoted
from harness.common.workspace_pod import step_on_kubernetes
from harness.policy.approval import Approval
from harness.policy.project import LaunchEntry
from harness.process.display import XDisplay
from harness.process.sandbox import Confined, confine, setup_failure
from harness.process.spawn import Child
from pmcp_desktop.apps.folders import AppFolders
from pmcp_desktop.apps.sandbox import app_command, app_sandbox
from pmcp_desktop.x11.windows import Window, Windows

MAX_APPS = 16
WINDOW_SECONDS = 20
_KILLED = "computer_window killed it"


def approved_names(approval: Approval) -> str:
    names = ", ".join(entry.name for entry in approval.host.desktop.launch)
    return f"Approved: {names}." if names else "No app is approved."


def how_to_approve(approval: Approval) -> str:
    unnamed = (
        ", then starts this server with --approved, or sets `approved` for its team "
        "(see `harness host status`)"
    )
    step = step_on_kubernetes()
    flag = "" if approval.directory or step else unnamed
    return (
        "To add an app, a person writes a [[host.desktop.launch]] entry in pmcp.toml and runs "
        f"`harness host approve`{flag}.{step}"
    )


def approved_entry(approval: Approval, name: str) -> LaunchEntry:
    for entry in approval.host.desktop.launch:
        if entry.name == name.strip().lower():
            return entry
    raise HarnessError(
        f"{quoted(name, 60)} is not an approved app. {approved_names(approval)} {how_to_approve(approval)}"
    )


def how_to_end(name: str) -> str:
    return f'computer_window action="kill" app="{name}"'


def still_approved(running: LaunchEntry, approval: Approval) -> bool:
    """Whether the approval grants all that an app was started with."""
    return any(
        (entry.name, entry.argv) == (running.name, running.argv)
        and entry.network >= running.network
        and set(entry.write) >= set(running.write)
        and {*entry.read, *entry.write} >= set(running.read)
        for entry in approval.host.desktop.launch
    )


@dataclass(frozen=True)
class App:
    """`ref` tells it from a later app of the same name, where a person confirms its end."""

    ref: int
    entry: LaunchEntry
    held: Held[Confined]

    @property
    def child(self) -> Child:
        return self.held.value.child

    def ending(self) -> str:
        """Bubblewrap reports a death by signal as a status of 128 and the signal's number."""
        number = (self.child.status or 0) - 128
        if number in signal.valid_signals() and not self.child.kill_reason:
            return f"{self.child.name} was killed by signal {number} ({signal.strsignal(number)})"
        return self.child.ending()

    def owns(self, window: Window) -> bool:
        with suppress(psutil.Error):
            parents = psutil.Process(window.pid).parents() if window.pid else []
            return any(parent.pid == self.child.pid for parent in parents)
        return False


class Apps:
    def __init__(
        self,
        tasks: TaskGroup,
        display: XDisplay,
        windows: Windows,
        folders: AppFolders,
        refs: Iterator[int],
        tell: Callable[[str], None],
    ) -> None:
        self._tasks = tasks
        self._display = display
        self._windows = windows
        self.folders = folders
        self._refs = refs
        self._tell = tell
        self.running: list[App] = []

    def owner_of(self, window: Window) -> App | None:
        return next((app for app in self.running if app.owns(window)), None)

    async def kill(self, window: Window) -> None:
        """End the app that shows `window`, without asking it."""
        app = self.owner_of(window)
        if not app:
            raise HarnessError(
                f"The app of {window} was not opened with computer_open_app, so it can only be asked to "
                "close."
            )
        app.child.kill(_KILLED)
        await app.child.wait()
        await self.report_ends()

    def windowless(self, windows: Sequence[Window]) -> list[App]:
        """The running apps that have none of `windows`."""
        owners = [self.owner_of(window) for window in windows]
        return [app for app in self.running if app.child.running and app not in owners]

    async def windowless_named(self, name: str) -> list[App]:
        """Raises if there is none. An app with a window may hold unsaved work, so a name never means it."""
        name, windows = name.strip().lower(), await self._windows.listed()
        windowless = self.windowless(windows)
        if named := [app for app in windowless if app.entry.name == name]:
            return named
        for window in windows:
            if (owner := self.owner_of(window)) and owner.entry.name == name:
                raise HarnessError(
                    f"Nothing was ended: the app {name} has {window}, and `app` is only for an app without "
                    f"a window. Give window={window.number} instead."
                )
        raise HarnessError(
            f"No app named {quoted(name, 60)} is running. Apps without a window: "
            f"{tally(windowless) or 'none'}. computer_windows lists the others."
        )

    async def kill_windowless(self, apps: Sequence[App]) -> None:
        for app in apps:
            app.child.kill(_KILLED)
        for app in apps:
            await app.child.wait()
            await self._remove(app)

    async def open(self, entry: LaunchEntry) -> App:
        """Start `entry`, and wait for its first window."""
        before = await self._windows.listed()
        if len(self.running) >= MAX_APPS:
            raise self._at_the_limit(before)
        known = {window.number for window in before}
        sandbox = self._display.grant(app_sandbox(entry, self.folders))
        held = await hold(self._tasks, confine(f"The app {entry.name}", app_command(entry), sandbox))
        app = App(next(self._refs), entry, held)
        self.running.append(app)

        def is_its_first(window: Window) -> bool:
            return window.visible and window.number not in known and (not window.pid or app.owns(window))

        async def stop_waiting_at_its_end(waiting: anyio.CancelScope) -> None:
            await app.child.wait()
            waiting.cancel()

        with anyio.move_on_after(WINDOW_SECONDS) as waiting:
            async with task_group() as tasks:
                tasks.start_soon(stop_waiting_at_its_end, waiting)
                await self._windows.wait_for(lambda windows: any(map(is_its_first, windows)))
                # No window manager, or one that guards the focus, would leave it elsewhere.
                if (
                    first := next(filter(is_its_first, await self._windows.listed()), None)
                ) and not first.focused:
                    await self._windows.focus(first)
                return app
        await self.require_running(app)
        raise HarnessError(
            f"The app {entry.name} is running, but has shown no window within {WINDOW_SECONDS} s."
            f"{app.child.quote_output()} One may still appear: see computer_windows. "
            f"{how_to_end(entry.name)} ends it."
        )

    def _at_the_limit(self, windows: Sequence[Window]) -> HarnessError:
        windowless = self.windowless(windows)
        parts = [f"{MAX_APPS} apps are already running, which is the limit."]
        if windowless:
            example = how_to_end(windowless[0].entry.name)
            parts.append(f"Without a window: {tally(windowless)}. End those by name: {example}.")
        if others := [app for app in self.running if app not in windowless]:
            parts.append(f"With a window: {tally(others)}. Close one with computer_window.")
        return HarnessError(" ".join(parts))

    async def require_running(self, app: App) -> None:
        """Raise, with its last output, if an app that was just started has ended."""
        if not app.child.running:
            await self._remove(app)
            raise _early_end(app)

    async def follow(self, approval: Approval) -> None:
        """Stop each app that has more than `approval` grants."""
        for app in self.running[:]:
            if app.child.running and not still_approved(app.entry, approval):
                app.child.kill("its approval was withdrawn or changed, and unsaved work in it is lost")
                await app.child.wait()
        await self.report_ends()

    async def report_ends(self) -> None:
        for app in self.running[:]:
            if app in self.running and not app.child.running:
                crashed = app.child.status and not app.child.kill_reason
                self._tell(f"{app.ending()}.{app.child.quote_output(300) if crashed else ''}")
                await self._remove(app)

    async def _remove(self, app: App) -> None:
        self.running = [other for other in self.running if other is not app]
        await app.held.close()


def tally(apps: Sequence[App]) -> str:
    """Their names, as in `editor (3 times), viewer`."""
    counts = Counter(app.entry.name for app in apps)
    return ", ".join(name if count == 1 else f"{name} ({count} times)" for name, count in counts.items())


def _early_end(app: App) -> HarnessError:
    child = app.child
    if re.search(r"bwrap: execvp|dbus-run-session: failed to exec", child.output()):
        return HarnessError(
            f"The app {app.entry.name} could not be started: {quoted(app.entry.argv[0])} is not installed, "
            "or is not a program. Install it; a program outside /usr also needs its folder in the entry's "
            f"`read`.{child.quote_output()}"
        )
    if child.output().startswith("bwrap:"):
        return setup_failure(child)
    hint = (
        " If it puts itself in the background, give it the flag that keeps it in the foreground."
        if not child.status
        else ""
    )
    return HarnessError(f"{app.ending()} as it started.{child.quote_output()}{hint}")
