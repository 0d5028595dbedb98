"""One workspace at work: its two servers, the calls on their way to them, and a person's take-over."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.activity.entries import CONSOLE, NO_WORKSPACE, Place
from harness.activity.log import LoggedCall
from harness.calls.notices import Notices
from harness.calls.outcome import Outcome, Status
from harness.common.errors import HarnessError
from harness.daemon.activity import Activity
from harness.daemon.backends.interface import BROWSER, DESKTOP, KINDS, Backend, Kind, Pods, Stored
from harness.daemon.confirmations.waiting import Confirmations
from harness.daemon.workspaces.help_requests import HelpRequest, HelpRequests
from harness.daemon.workspaces.listing import describe_workspace, sleeping_tabs
from harness.daemon.workspaces.server import Listener, WorkspaceServer
from harness.daemon.workspaces.slots import Slots
from harness.daemon.workspaces.store import DEFAULT, Record
from harness.policy.control_file import ControlFile
from harness.policy.secret_values import secret_value
from harness.policy.settings import Settings
from harness.protocol import messages

log = logging.getLogger(__name__)

TAKEN_OVER = (
    "A person has taken over this workspace in the console. Wait some seconds, then call again: "
    "they will hand it back when they are done."
)
_SINCE_TAKEN_OVER = "A person has taken over since you last looked."
_SINCE_RESTORED = "The pages in the browser's window were loaded again, and what was entered on them is gone."
_ANSWER_SECONDS = 2
_HAND_BACK_SECONDS = 10


@dataclass(frozen=True)
class Services:
    """What all workspaces share. `harness stdio`, when it runs servers of its own, has no `confirmations`.

    Only a gateway has `pods`.
    """

    tasks: TaskGroup
    activity: Activity
    control: ControlFile
    slots: Slots
    confirmations: Confirmations | None
    backend_for: Callable[[Record], Backend]
    pods: Pods | None


@dataclass
class _RunningCall:
    kind: Kind
    logged: LoggedCall
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    interruption: Outcome | None = None


class Workspace:
    """`person` is the console that has taken over. `notices` go to each client with its next reply."""

    def __init__(self, record: Record, services: Services) -> None:
        self.record = record
        self.backend = services.backend_for(record)
        self.control = services.control.of_team(record.team)
        self.notices = Notices()
        self.help = HelpRequests()
        self.person: object | None = None
        self.closed = self.has_desktop_slot = False
        self._services = services
        self._calls: dict[int, _RunningCall] = {}
        self._last_used = dict.fromkeys(KINDS, anyio.current_time())
        self._stored: Stored | None = None
        self._grants = {kind: self._grants_now(kind) for kind in KINDS}
        self._servers = {
            kind: WorkspaceServer(
                kind,
                self.backend,
                services.tasks,
                Listener(self._handle, self._note_change, partial(self._note_death, kind)),
                in_daemon=self.in_daemon,
                in_pod=services.pods is not None,
            )
            for kind in KINDS
        }

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def team(self) -> str | None:
        return self.record.team

    @property
    def place(self) -> Place:
        """Outside the daemon, the workspace that nobody named is none that a person knows of."""
        is_unnamed = not self.in_daemon and self.name == DEFAULT
        return NO_WORKSPACE if is_unnamed else self.record.place

    @property
    def has_servers(self) -> bool:
        return any(server.running for server in self._servers.values())

    @property
    def in_daemon(self) -> bool:
        return self._services.confirmations is not None

    def open_help_requests(self) -> list[HelpRequest]:
        return self.help.open(is_taken_over=bool(self.person))

    def server(self, kind: Kind) -> WorkspaceServer:
        return self._servers[kind]

    async def call(self, kind: Kind, logged: LoggedCall) -> Outcome:
        call = logged.call
        if self.person:
            return Outcome(f"This call was not run. {TAKEN_OVER}", status=Status.REFUSED)
        self.record.mark_used()
        if confirmations := self._services.confirmations:
            call = replace(call, permitted_sites=confirmations.permits.sites(self.place, call.tool))
        running = self._calls[call.id] = _RunningCall(kind, logged)
        try:
            with running.scope:
                await self._follow_grants(kind)
                await self.backend.prepare(kind)
                logged.sent = True
                return await self.server(kind).ask(messages.RunCall(call))
            assert running.interruption
            return running.interruption
        finally:
            del self._calls[call.id]
            self._last_used[kind] = anyio.current_time()

    async def _follow_grants(self, kind: Kind) -> None:
        """A server reads its team's approval, secrets and profiles only once, so a change ends it."""
        if (grants := self._grants_now(kind)) != self._grants[kind]:
            await self.stop(kind, "a person changed what its team is given")
            self._grants[kind] = grants

    def _grants_now(self, kind: Kind) -> object:
        if not (self.team and (team := self.control.last_good().teams.get(self.team))):
            return None
        return (team.approved, set(team.secrets), set(team.profiles)) if kind is BROWSER else team.approved

    def interrupt(self, why: str) -> None:
        """Its agents are sent away, so what they have asked for and been given ends too."""
        self._stop_calls(why)
        self.help.stop(why)
        if confirmations := self._services.confirmations:
            confirmations.permits.end_in(self.place)
        self._services.activity.changes.notify()

    def _stop_calls(self, why: str) -> None:
        for running in self._calls.values():
            if running.logged.sent:
                text, status = "was stopped, and may have taken effect in part", Status.FAILED
            else:
                text, status = "was not run", Status.REFUSED
            running.interruption = Outcome(f"This call {text}. {why}", status=status)
            running.scope.cancel()

    async def wake(self, profile: str | None) -> None:
        """For a person: start that profile's browser, or without one the desktop."""
        kind = BROWSER if profile else DESKTOP
        self.control.current().require_enabled(kind.tool_set)
        await self._follow_grants(kind)
        self._last_used[kind] = float("inf")  # not idle while it starts
        try:
            await self.backend.prepare(kind)
            await self.server(kind).ask(messages.Wake(profile or ""))
        finally:
            self._last_used[kind] = anyio.current_time()

    async def take_over(self, person: object) -> None:
        if self.person not in (None, person):
            raise HarnessError("Another console has taken over this workspace. It must hand it back first.")
        if self.person is None:
            self._services.activity.note(CONSOLE, "take-over", "took over", self.place)
        self.person = person
        # A call that went on could watch what the person types.
        self._stop_calls(TAKEN_OVER)
        self._services.activity.changes.notify()
        for server in self._servers.values():
            # One that misses this begins with the person's first input.
            with anyio.move_on_after(_ANSWER_SECONDS), suppress(HarnessError):
                await server.ask_if_running(messages.BeginTakeOver())

    async def hand_back(self) -> None:
        """What the person changed is among the `notices` afterwards."""
        changes: list[str] = []
        try:
            for server in self._servers.values():
                with anyio.move_on_after(_HAND_BACK_SECONDS, shield=True), suppress(HarnessError):
                    changes += await server.ask_if_running(messages.EndTakeOver())
                with anyio.move_on_after(_ANSWER_SECONDS, shield=True):
                    await server.tell_if_running(messages.MarkUnseen(_SINCE_TAKEN_OVER, by_person=True))
        finally:
            self.person = None
            self.help.note_hand_back()
            self._services.activity.note(CONSOLE, "hand-back", "handed back", self.place)
            self._last_used = dict.fromkeys(KINDS, anyio.current_time())
            self.notices.tell("A person took over this workspace, and has handed it back. Look again.")
            for change in changes:
                self.notices.tell(change)
            self._services.activity.changes.notify()

    def slots_held(self, kind: Kind) -> int:
        return self._state(BROWSER).browser_slots if kind is BROWSER else int(self.has_desktop_slot)

    def idle_seconds(self, kind: Kind) -> float:
        if self.open_help_requests():  # the page must still be there when a person comes
            return 0
        # A headed browser is used through either server, and needs both.
        kinds = KINDS if self._state(BROWSER).on_desktop else (kind,)
        if self.person or self._state(kind).busy or any(call.kind in kinds for call in self._calls.values()):
            return 0
        return max(0, anyio.current_time() - max(self._last_used[each] for each in kinds))

    async def has_unsaved_work(self, kind: Kind) -> bool:
        with anyio.move_on_after(_ANSWER_SECONDS), suppress(HarnessError):
            return await self.server(kind).ask_if_running(messages.HasUnsavedWork())
        return self.server(kind).running

    async def stop(self, kind: Kind, because: str) -> None:
        """End that server, so that it costs no memory. The next call starts another."""
        if kind is DESKTOP and self._state(BROWSER).on_desktop:
            await self.stop(BROWSER, because)
        if self._state(kind).running:
            log.info("Workspace %s: %s is stopped, as %s", self.record.label, kind.program, because)
            if kind is DESKTOP:
                self.notices.tell(
                    f"The desktop was stopped, with any apps on it, when {because}. A new, empty one takes "
                    "the next desktop call."
                )
        await self.server(kind).stop(because)

    async def close(self, why: str) -> None:
        self.closed = True
        self.interrupt(why)
        for server in self._servers.values():
            server.retired = True
        for server in self._servers.values():  # the browser first, as a headed one dies with its desktop
            await server.stop("its workspace was closed")

    def describe(self) -> dict[str, Any]:
        if not self._stored or self._stored.problems:
            self._stored = self.backend.stored()
        browser = self.server(BROWSER).state
        profiles = browser.profiles if browser else sleeping_tabs(self._stored)
        states = {
            "taken over": self.person,
            "busy": self._calls,
            "idle": any(self._state(kind).running for kind in KINDS),
        }
        state = next((state for state, holds in states.items() if holds), None)
        described = describe_workspace(self.record, profiles, self._stored.problems, state)
        return described | {"desktop": self._state(DESKTOP).running}

    def _state(self, kind: Kind) -> messages.ServerState:
        return self.server(kind).state or messages.ServerState()

    async def _handle(self, message: messages.Message[Any]) -> object:
        services = self._services
        match message:
            case messages.Confirm(intent=intent):
                if not (services.confirmations and (running := self._calls.get(intent.call.id))):
                    raise HarnessError("The call has been stopped.")
                seconds = self.control.current().daemon.approval_seconds
                return await services.confirmations.ask(running.logged, intent, seconds)
            case messages.Record(record=record) if running := self._calls.get(record.call_id):
                running.logged.complete(record)
            case messages.RecordAim(aim=aim) if running := self._calls.get(aim.call_id):
                running.logged.aim(aim)
            case messages.RecordRefusals(refusals=refusals):
                services.activity.log.refused(refusals, self.place)
                services.activity.changes.notify()
            case messages.LookUpSecret(name=name):  # only its team's are in these settings
                settings = Settings(self.control.current(), self.control.path, None, self.record.folder)
                return await secret_value(settings, name)
            case messages.FreeBrowserSlot(seconds=seconds):
                return await services.slots.free_browser_slot(self, seconds)
            case messages.TakeDesktopSlot():
                await services.slots.take_desktop_slot(
                    self, services.control.last_good().computer.max_running
                )
            case messages.StartDesktop(restoring=restoring):
                await self.wake(None)
                if restoring:
                    await self.server(DESKTOP).tell_if_running(
                        messages.MarkUnseen(_SINCE_RESTORED, by_person=False)
                    )
        return None

    def _note_change(self) -> None:
        self._stored = None
        self.has_desktop_slot &= self.server(DESKTOP).running
        self._services.activity.changes.notify()

    def _note_death(self, kind: Kind, ending: str) -> None:
        loss = ". A new one takes the next browser call."
        if kind is DESKTOP:
            loss = ", and its apps are gone. A new one takes the next desktop call."
        log.warning("Workspace %s: %s%s", self.record.label, ending, loss)
        self.notices.tell(ending + loss)
