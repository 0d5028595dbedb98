"""The running daemon as its routes see it, and its status."""

import os
import time
from dataclasses import asdict, dataclass, field
from typing import Any

import anyio

from harness.activity.log import LoggedCall
from harness.common.errors import BadFile, HarnessError
from harness.daemon.activity import Activity
from harness.daemon.announcement import log_path
from harness.daemon.confirmations.permits import PERMIT_SECONDS, Permit
from harness.daemon.confirmations.waiting import Confirmations
from harness.daemon.confirmations.wording import visible
from harness.daemon.gateway import Gateway
from harness.daemon.options import Options
from harness.daemon.teams import Teams, describe_teams
from harness.daemon.timeline import timeline_row
from harness.daemon.workspaces.registry import Workspaces
from harness.daemon.workspaces.store import label_of
from harness.policy.approval import read_approval
from harness.policy.control_file import ControlFile
from harness.version import version


@dataclass
class Daemon:
    """`origin` is its `http://host:port`. A `service` is started and stopped by systemd."""

    options: Options
    origin: str
    exposed: bool
    service: bool
    control: ControlFile
    activity: Activity
    confirmations: Confirmations
    workspaces: Workspaces
    teams: Teams
    gateway: Gateway
    version: str = field(default_factory=version)
    started: float = field(default_factory=time.time)
    stopping: anyio.Event = field(default_factory=anyio.Event)

    def idle_minutes(self) -> float:
        return 0 if self.service else self.control.last_good().daemon.idle_minutes

    def exits_at(self) -> float | None:
        since, minutes = self.activity.idle_since(), self.idle_minutes()
        return since + minutes * 60 if since and minutes else None

    def stop(self, force: bool) -> None:
        if self.activity.running and not force:
            calls = [
                f"{call['tool']} in {label_of(call['workspace'], call['team'])}"
                for call in self._running_calls()
            ]
            raise HarnessError(
                f"{len(calls)} call(s) are running: {', '.join(calls[:5])}. Wait for them, or pass --force."
            )
        self.workspaces.stop_calls()
        self.stopping.set()

    def status(self) -> dict[str, Any]:
        named = self.workspaces.name_of
        return {
            "running": True,
            "version": self.version,
            "pid": os.getpid(),
            "url": f"{self.origin}/mcp",
            "exposed": self.exposed,
            "service": self.service,
            "flags": {name: value for name, value in self.options.given().items() if name != "token"},
            "started": self.started,
            "idle_minutes": self.idle_minutes(),
            "exits_at": self.exits_at(),
            "log": str(log_path()),
            "mode": self.control.last_good().permissions.mode,
            "problems": self._problems(),
            "clients": [
                asdict(each) | {"workspace": named(each.workspace)} for each in self.activity.clients()
            ],
            "consoles": self.activity.connections[None],
            "workspaces": self.workspaces.describe(),
            "calls": self._running_calls(),
            "approvals": self.describe_confirmations(),
            "help_requests": self.describe_help_requests(),
            "permits": self.describe_permits(),
        }

    def describe_call(self, call: LoggedCall) -> dict[str, Any]:
        return timeline_row(call.entry, self.workspaces) | {"sent": call.sent}

    def _running_calls(self) -> list[dict[str, Any]]:
        return [self.describe_call(call) for call in self.activity.running]

    def describe_confirmations(self) -> list[dict[str, Any]]:
        return [
            {
                "id": each.id,
                "workspace": self.workspaces.name_now(each.logged.entry.place),
                "team": each.logged.entry.place.team,
                "client": each.logged.entry.client,
                "tool": each.logged.entry.tool,
                "arguments": each.intent.call.arguments,
                "shown": each.shown,
                "subject": str(each.intent.subject),
                "asked": each.logged.entry.time,
                "expires": each.expires,
                **asdict(each.wording),
                "site": each.intent.subject.site or None,
                "has_picture": bool(each.intent.evidence and each.intent.evidence.before),
                "caption": each.intent.evidence.caption if each.intent.evidence else "",
            }
            for each in self.confirmations.waiting.values()
            if not each.logged.is_complete
        ]

    def describe_help_requests(self) -> list[dict[str, Any]]:
        return [
            {
                "id": each.id,
                "workspace": workspace.name,
                "workspace_id": workspace.record.id,
                "team": workspace.team,
                "client": each.client.name,
                "reason": visible(" ".join(each.reason.split())),
                "asked": each.asked,
                "taken_over": bool(workspace.person),
            }
            for workspace in self.workspaces
            for each in workspace.open_help_requests()
        ]

    def describe_permits(self) -> list[dict[str, Any]]:
        return list(map(self.describe_permit, self.confirmations.permits.in_force()))

    def describe_permit(self, permit: Permit) -> dict[str, Any]:
        return {
            "id": permit.id,
            "workspace": self.workspaces.name_now(permit.place),
            "team": permit.place.team,
            "tool": permit.tool,
            "site": permit.site,
            "given": permit.given,
            "expires": permit.given + PERMIT_SECONDS,
        }

    def _problems(self) -> list[str]:
        problems = [read_approval(self.options.approved_folder).problem, *self.workspaces.problems()]
        if cause := self.activity.log.problem:
            problems.append(f"The activity log cannot be written, so calls that act are refused: {cause}.")
        try:
            problems += self.control.current().permissions.warnings()
            problems += (problem for team in describe_teams(self.control) for problem in team["problems"])
        except BadFile as error:
            problems.append(f"Every call is refused until this is fixed: {error}")
        return list(filter(None, problems))
