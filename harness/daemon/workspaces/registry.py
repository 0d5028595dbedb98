"""All the workspaces that a gateway serves."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from harness.activity.entries import Place
from harness.activity.log import LoggedCall
from harness.calls.intent import Client
from harness.common.errors import BadInput, HarnessError
from harness.common.tasks import task_group
from harness.common.text import shorten
from harness.daemon.activity import RECENT_SECONDS, Activity
from harness.daemon.backends.interface import DESKTOP, KINDS, Backend, Pods
from harness.daemon.backends.local import LocalBackend, start_server
from harness.daemon.backends.spare import Spare
from harness.daemon.confirmations.waiting import Confirmations
from harness.daemon.workspaces import store, ties
from harness.daemon.workspaces.listing import mark_last_used
from harness.daemon.workspaces.slots import Slots
from harness.daemon.workspaces.workspace import Services, Workspace
from harness.policy.approval import directory_in_force
from harness.policy.control_file import ControlFile
from harness.policy.teams import MAX_WORKSPACES

# How long a server that runs nothing is kept for the next call.
SPARE_SERVER_SECONDS = 600
# Less than a command waits for the daemon's answer.
STOP_SECONDS = 8
_LOOK_AGAIN_SECONDS = 30
_DELETED = "A person deleted this workspace."
_STOPPING = "The daemon is stopping."


class Workspaces:
    """The arguments are as in `Services`."""

    def __init__(
        self,
        tasks: TaskGroup,
        activity: Activity,
        control: ControlFile,
        confirmations: Confirmations | None,
        backend_for: Callable[[store.Record], Backend],
        pods: Pods | None,
    ) -> None:
        self._activity = activity
        # Pods share no slots: whether there is room for another is for the cluster to say.
        slots = Slots(tuple if pods else self.__iter__)
        self._services = Services(tasks, activity, control, slots, confirmations, backend_for, pods)
        self._open: dict[str, Workspace] = {}
        self._ties: dict[str | None, ties.Ties] = {}
        self._stopped_calls: list[LoggedCall] = []
        self._stopping = False

    def __iter__(self) -> Iterator[Workspace]:
        return iter(list(self._open.values()))

    def pick(self, name_or_id: str | None, project: Path | None = None, team: str | None = None) -> Workspace:
        """Made at first use. None is the default one. Only those of `team`, or of no team, are looked at.

        Only the shell client gives a `project`, which then owns a new one. No other caller gets one of a
        project: a name would then choose an approval.
        """
        if self._stopping:
            raise HarnessError(f"This was not run. {_STOPPING}")
        if project and not name_or_id:
            known = next((each for each in self if each.record.owner == store.Owner(project, True)), None)
            workspace = known or self._opened(store.default_of(project))
        else:
            wanted, creator = name_or_id or store.DEFAULT, store.Owner(project) if project else None
            known = next((each for each in self._of(team) if wanted in (each.name, each.record.id)), None)
            workspace = known or self._opened(store.find_or_create(wanted, creator, team, self._limit(team)))
        name, owner = workspace.record.name, workspace.record.owner
        if workspace.closed:
            raise HarnessError(f"The workspace {name} is being deleted. Try again.")
        if owner and not (project and owner.project == project):
            raise BadInput(
                f"The workspace {name} runs under a project's approval, so only `harness browser` and "
                "`harness computer` in that project can use it, on a daemon without --approved. Name another."
            )
        return workspace

    def pick_for(
        self,
        client: Client,
        name_or_id: str | None,
        seconds: float = ties.CONNECTED_SECONDS,
        project: Path | None = None,
        team: str | None = None,
    ) -> Workspace:
        """As `pick`, but a client keeps its workspace through a rename, until it is silent for `seconds`.

        It is told of a rename or a deletion with its next reply.
        """
        asked = f"{name_or_id or ''} in {project}" if project else name_or_id or store.DEFAULT
        tie = self._ties_of(team).of(client.id, asked)
        old = self._record_of(tie.workspace, team) if tie else None
        workspace = self.pick(old.id if tie and old and tie.holds else name_or_id, project, team)
        if tie:
            seconds = min(seconds, tie.seconds)
            is_misnamed = name_or_id not in (None, workspace.name, workspace.record.id)
            # After a pause it may be a later run of the same program, which has not heard.
            reminds = is_misnamed and seconds < ties.CONNECTED_SECONDS and tie.silence > RECENT_SECONDS
            if news := _news(tie, old, workspace.record, reminds):
                workspace.notices.tell_only(client, news)
        tie = ties.Tie(client.id, asked, workspace.record.id, workspace.name, seconds)
        self._ties_of(team).note(tie, len(self._open))
        return workspace

    def is_old_name(self, name: str, team: str | None) -> bool:
        """Whether some client keeps a renamed workspace under this name."""
        kept = (self._record_of(id, team) for id in self._ties_of(team).workspaces_for(name))
        return any(record and name not in (record.name, record.id) for record in kept)

    def _ties_of(self, team: str | None) -> ties.Ties:
        if team not in self._ties:
            in_daemon = self._services.confirmations is not None
            self._ties[team] = ties.Ties(store.root_of(team) / ties.FILE_NAME if in_daemon else None)
        return self._ties[team]

    def _record_of(self, id: str, team: str | None) -> store.Record | None:
        """None once it has been deleted."""
        exists = (store.root_of(team) / id).is_dir()
        if not (workspace := self._open.get(id)) or workspace.team != team:
            return store.lookup(id, team) if exists else None
        if exists or workspace.closed:
            return workspace.record
        # By another process, as where `harness stdio` runs its own servers.
        del self._open[id]
        self._services.tasks.start_soon(workspace.close, _DELETED)
        return None

    def _of(self, team: str | None) -> Iterator[Workspace]:
        return (each for each in self if each.team == team)

    def _limit(self, team: str | None) -> int:
        config = self._services.control.last_good()
        if team:
            return config.for_team(team).teams[team].max_workspaces
        return config.kubernetes.max_workspaces if self._services.pods else MAX_WORKSPACES

    def find(self, name_or_id: str) -> Workspace:
        return self._open.get(name_or_id) or self._opened(store.find(name_or_id))

    def name_of(self, id: str) -> str:
        return self._open[id].record.name if id in self._open else id

    def name_now(self, place: Place) -> str | None:
        """It may have been renamed since."""
        return self.name_of(place.workspace_id) if place.workspace_id in self._open else place.workspace

    def describe(self) -> list[dict[str, Any]]:
        # From disk, as `harness stdio` makes workspaces too when it runs its own servers.
        return mark_last_used([self._opened(record).describe() for record in store.all_records()])

    def problems(self) -> list[str]:
        return self._services.pods.problems() if self._services.pods else []

    def _opened(self, record: store.Record) -> Workspace:
        if record.id not in self._open:
            self._open[record.id] = Workspace(record, self._services)
            self._activity.changes.notify()
        return self._open[record.id]

    def rename(self, name_or_id: str, name: str) -> None:
        workspace = self.find(name_or_id)
        workspace.record = store.rename(workspace.record, name)
        self._activity.changes.notify()

    async def delete(self, name_or_id: str, force: bool) -> None:
        workspace = self.find(name_or_id)
        record = workspace.record
        if workspace.closed:
            raise HarnessError(f"The workspace {record.label} is being closed already.")
        clients = shorten(", ".join(self._activity.clients_in(record.id)), 300) or "`harness files`"
        uses = {
            f"a client is connected: {clients}": self._activity.is_connected_to(record.id),
            "a call is running": any(
                call.entry.place.workspace_id == record.id for call in self._activity.running
            ),
            "a person has taken over": workspace.person,
            "`harness stdio` runs its own servers in it": workspace.backend.runs_something()
            and not workspace.has_servers,
        }
        if not force and (use := next((use for use, holds in uses.items() if holds), None)):
            raise HarnessError(
                f"The workspace {record.label} is in use: {use}. --force deletes it all the same."
            )
        try:
            with anyio.CancelScope(shield=True):
                await workspace.close(_DELETED)
                await workspace.backend.delete()
                store.forget(record)
        finally:
            del self._open[record.id]
            self._activity.changes.notify()

    async def stop_idle_servers(self) -> None:
        """For as long as the daemon runs. On one host, a browser keeps running until its slot is needed."""
        while True:
            config = self._services.control.last_good()
            desktops = config.computer.idle_minutes
            pods = config.kubernetes.idle_minutes if self._services.pods else 0
            async with anyio.create_task_group() as stopping:
                for workspace in self:
                    if workspace.has_servers:
                        stopping.start_soon(_stop_if_idle, workspace, desktops, pods)
            pauses = (max(minutes * 15, 0.25) for minutes in (desktops, pods) if minutes)
            await anyio.sleep(min([_LOOK_AGAIN_SECONDS, *pauses]))

    def stop_calls(self) -> None:
        self._stopping = True
        for workspace in self:
            workspace.interrupt(_STOPPING)

    def stop_calls_of(self, team: str, why: str) -> None:
        for workspace in self._of(team):
            workspace.interrupt(why)
        earlier = self._stopped_calls
        self._stopped_calls = [
            call for call in self._activity.running if call in earlier or call.entry.place.team == team
        ]

    async def wait_for_stopped_calls(self) -> None:
        """A call that was starting its server ends only once that start is undone."""

        def left() -> list[LoggedCall]:
            return [call for call in self._activity.running if call in self._stopped_calls]

        if not await self._activity.changes.until(lambda: not left(), STOP_SECONDS):
            raise HarnessError(
                f"{len(left())} call(s) had not ended after {STOP_SECONDS} s. "
                "`harness daemon status` lists them."
            )

    async def close(self) -> None:
        self.stop_calls()
        async with anyio.create_task_group() as closing:
            for workspace in self:
                if not workspace.closed:
                    closing.start_soon(workspace.close, _STOPPING)


async def _stop_if_idle(workspace: Workspace, desktop_minutes: float, pod_minutes: float) -> None:
    """A pod is deleted once it has no server left."""
    for kind in KINDS:
        server, idle = workspace.server(kind), workspace.idle_seconds(kind)
        if server.running and 0 < pod_minutes * 60 < min(map(workspace.idle_seconds, KINDS)):
            await workspace.stop(kind, f"it had been idle for {pod_minutes:g} min (kubernetes.idle_minutes)")
        elif server.state is None or server.state.dispensable:
            if server.running and idle > SPARE_SERVER_SECONDS:
                await workspace.stop(kind, "it was not in use")
        elif kind is DESKTOP and 0 < desktop_minutes * 60 < idle:
            await workspace.stop(
                kind, f"it had been idle for {desktop_minutes:g} min (computer.idle_minutes)"
            )


def _news(tie: ties.Tie, old: store.Record | None, new: store.Record, reminds: bool) -> str | None:
    """`old` is the workspace of `tie` as it is now."""
    if not old:
        return (
            f"A person deleted your workspace {tie.name}, with its tabs, logins and downloads. "
            f"You are now in another, called {new.name}."
        )
    if old.id != new.id:
        return f"The workspace that you used before is now called {old.name}. This is another, {new.name}."
    if reminds or tie.name != new.name:
        return (
            f"A person renamed your workspace to {new.name}. You keep it, with its tabs and logins, "
            f"but a new client must ask for {new.name}."
        )
    return None


@asynccontextmanager
async def open_workspaces(
    activity: Activity,
    control: ControlFile,
    confirmations: Confirmations | None,
    flags: Sequence[str],
    pods: Pods | None = None,
) -> AsyncIterator[Workspaces]:
    """`flags` go to each server. An --approved among them comes last, and so wins over a project's."""

    def backend_for(record: store.Record) -> Backend:
        project = record.owner.project if record.owner else None
        approved = directory_in_force(project) if project else None
        if pods:
            return pods.backend_for(record.id, record.team, record.folder, approved)
        if record.team:  # its servers read its approval from control.toml, and follow no other
            return LocalBackend(
                record.folder, [*flags, f"--team={record.team}"], control.of_team(record.team), spare
            )
        return LocalBackend(
            record.folder, [f"--approved={approved}", *flags] if approved else flags, control, spare
        )

    async with task_group() as tasks:
        spare = Spare(control, start_server, tasks)
        if confirmations:  # `harness stdio` alone has one workspace
            tasks.start_soon(spare.keep)
        workspaces = Workspaces(tasks, activity, control, confirmations, backend_for, pods)
        try:
            yield workspaces
        finally:
            with anyio.CancelScope(shield=True):
                await workspaces.close()
            activity.log.close()
