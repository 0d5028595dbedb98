"""What lasts from call to call: the desktop, the latest screenshot's scale, and what the agent was told."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

import anyio
from anyio.abc import TaskGroup

from harness.calls.intent import Client
from harness.calls.notices import UnseenChange
from harness.calls.supervisor import Supervisor
from harness.common.errors import BadInput, HarnessError
from harness.common.tasks import Signal, task_group
from harness.policy.approval import Approval, read_approval
from harness.policy.settings import Settings
from harness.process.display import XDisplay
from harness.process.restart import Restartable
from pmcp_desktop.desktop import Desktop, Numbers, open_desktop
from pmcp_desktop.x11.connection import DisplayLost
from pmcp_desktop.x11.geometry import Geometry, View
from pmcp_desktop.x11.windows import Window, describe_changes
from pmcp_desktop.x11.xvfb import clear_abandoned_sockets

_EXIT_SECONDS = 0.5


class DesktopSession:
    """`signal` tells when the desktop starts or ends. `unseen` is set once it is not as clients saw it."""

    def __init__(
        self, settings: Settings, source: Geometry | XDisplay, supervisor: Supervisor, tasks: TaskGroup
    ) -> None:
        self.settings = settings
        self.approval = Approval()
        self.signal = Signal()
        self.unseen = (
            UnseenChange("The desktop was replaced by a new one.") if supervisor.replaces_one_in_use else None
        )
        # There is one pointer and one keyboard: whoever uses them holds this.
        self.input_turn = anyio.Lock()
        # The latest computer_snapshot call, and its pages.
        self.snapshot_pages: tuple[str, list[str]] = "", []
        self._source = source
        self._supervisor = supervisor
        self._upkeep = anyio.Lock()
        self._desktop = Restartable(
            tasks, self._open, lambda desktop: desktop.alive, explain=_explain_loss, on_loss=self._note_loss
        )
        self._notices: list[str] = []
        self._numbers = Numbers()
        self._told_windows: list[Window] | None = None
        self._shown: dict[int, View] = {}
        self._latest_display = 0

    def conceal(self, text: str) -> str:
        return text  # it never learns which of the typed keys were a password

    async def finish_call(self, client: Client) -> tuple[str, ...]:
        notices, self._notices = self._notices, []
        return tuple(notices)

    def note_seen(self, client: Client) -> None:
        if self.unseen:
            self.unseen.seen_by.add(client.id)

    def tell(self, notice: str) -> None:
        self._notices.append(notice)

    @property
    def running(self) -> Desktop | None:
        """The desktop, without starting one."""
        return self._desktop.running

    async def start(self) -> Desktop:
        """The desktop: started if none runs, fixed where a part has died, and within the approval."""
        async with self._upkeep:
            await self.follow_approval()
            before, desktop = self._desktop.current, await self._desktop.ensure()
            if desktop is not before:
                self.signal.notify()
            if desktop.window_manager:
                await desktop.window_manager.ensure()
            return desktop

    @asynccontextmanager
    async def looking(self) -> AsyncIterator[Desktop]:
        """The desktop for one call of the agent's, who is told what happened since the last."""
        desktop = await self.start()
        try:
            if not self.input_turn.locked():
                self._notices += await self.window_news(desktop)
            yield desktop
        except HarnessError as error:
            if not isinstance(error, DisplayLost) and desktop.alive:
                await desktop.apps.report_ends()
                raise
            await self._desktop.notice_loss()
            raise HarnessError("This call was cut short, as the X server has gone.") from None

    @asynccontextmanager
    async def acting(self, *, needs: Literal["screen", "focus"] | None = None) -> AsyncIterator[Desktop]:
        """The same, with the pointer and keyboard. What was meant for a window that has gone is not done.

        `needs` is `screen` for an action aimed at what was on screen, and `focus` for one of the keyboard.
        """
        async with self.input_turn:
            before = self._desktop.current
            meant = next((window for window in self._told_windows or () if window.focused), None)
            async with self.looking() as desktop:
                self._notices += await self.window_news(desktop)
                if needs and before and before is not desktop and desktop.xvfb:
                    raise HarnessError(
                        "Nothing was done, as the desktop was replaced by a new one. Open the app again."
                    )
                still_open = {window.number for window in self._told_windows or ()}
                if needs == "focus" and meant and meant.number not in still_open:
                    raise HarnessError(
                        f"No key was sent: {meant} had the focus, and has closed. Check the screen first."
                    )
                try:
                    yield desktop
                    # Its death moves the focus, and while it is suspended it holds clicks back.
                    manager = desktop.window_manager
                    if desktop.alive and manager and manager.current is not await manager.ensure():
                        raise HarnessError(
                            "That happened during this action, so its input may have gone to the wrong "
                            "place. Check the screen."
                        )
                except BaseException:
                    for button in desktop.pointer.held:
                        self.tell(f"The {button} button was down, and has been released.")
                    await desktop.pointer.release_all()
                    raise

    async def window_news(self, desktop: Desktop) -> list[str]:
        """What became of the windows since the agent was last told."""
        windows = await desktop.windows.latest()
        told, self._told_windows = self._told_windows, windows
        if told is None:
            return []
        known, visible = {each.number for each in told}, [each for each in windows if each.visible]
        dialogs = [each for each in visible if each.number not in known and (each.dialog or each.modal)]
        return describe_changes(told, windows, await desktop.accessibility.summaries(dialogs, visible))

    async def view(self, desktop: Desktop, index: int | None) -> View:
        """A display as it is now: by default, that of the latest screenshot."""
        views = await desktop.screen.views()
        if index is None:
            index = self._latest_display if self._latest_display < len(views) else 0
        if index >= len(views):
            raise BadInput(
                f"There is no display {index}: the last is {len(views) - 1}. See computer_displays."
            )
        return views[index]

    async def aimed_view(self, desktop: Desktop, index: int | None) -> View:
        """The display that the agent's x and y refer to, which must be as its latest screenshot showed it."""
        view = await self.view(desktop, index)
        if self._shown.get(self._latest_display if index is None else index, view) != view:
            raise HarnessError(
                "The display has changed its size or position since the latest screenshot. Take a new one."
            )
        return view

    def note_screenshot(self, view: View) -> None:
        self._shown[view.index] = view
        self._latest_display = view.index

    async def follow_approval(self) -> Approval:
        """Read the approval anew, and stop the apps that it no longer covers."""
        told, self.approval = self.approval.problem, read_approval(self.settings.approved)
        if self.approval.problem and self.approval.problem != told:
            self.tell(self.approval.problem)
        if desktop := self.running:
            await desktop.apps.follow(self.approval)
        return self.approval

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Desktop]:
        await self._supervisor.take_desktop_slot()
        async with open_desktop(self._source, self.settings, self.tell, self._numbers) as desktop:
            yield desktop

    def _note_loss(self, _desktop: Desktop, loss: str) -> None:
        self._told_windows = None
        self.tell(loss)
        self.signal.notify()


async def _explain_loss(desktop: Desktop) -> str:
    if not desktop.xvfb:
        return f"{desktop.x.lost} Apps opened with computer_open_app have ended. Trying to connect again."
    with anyio.move_on_after(_EXIT_SECONDS):
        await desktop.xvfb.wait()
    return f"{desktop.xvfb.ending()}. Its apps are gone, and a new, empty desktop takes its place."


@asynccontextmanager
async def open_session(
    settings: Settings, source: Geometry | XDisplay, supervisor: Supervisor
) -> AsyncIterator[DesktopSession]:
    clear_abandoned_sockets(settings.state)
    async with task_group() as tasks:
        yield DesktopSession(settings, source, supervisor, tasks)
