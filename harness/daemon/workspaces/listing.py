"""Workspaces as `harness workspaces --json` lists them."""

from collections.abc import Sequence
from typing import Any

from harness.common.text import shorten
from harness.daemon.backends.interface import Stored
from harness.daemon.backends.local import LocalBackend
from harness.daemon.workspaces.store import Record, all_records
from harness.protocol.messages import ProfileTabs


def sleeping_tabs(stored: Stored) -> tuple[ProfileTabs, ...]:
    return tuple(ProfileTabs(profile, tuple(tabs), awake=False) for profile, tabs in stored.tabs.items())


def describe_workspace(
    record: Record, profiles: Sequence[ProfileTabs], problems: list[str], state: str | None = None
) -> dict[str, Any]:
    """`state` is None while nothing runs in it."""
    tabs = [
        tab.model_dump() | {"url": shorten(tab.url, 2000), "profile": each.profile, "awake": each.awake}
        for each in profiles
        for tab in (tab.without_password() for tab in each.tabs)
    ]
    return {
        "id": record.id,
        "name": record.name,
        "team": record.team,
        "folder": str(record.folder),
        "project": str(record.owner.project or "unknown") if record.owner else None,
        "used": record.last_used(),
        "state": state or ("asleep" if tabs else "empty"),
        "tabs": tabs,
        "problems": problems,
    }


def mark_last_used(described: list[dict[str, Any]]) -> list[dict[str, Any]]:
    last = max(described, key=lambda each: each["used"], default=None)
    return [each | {"last_used": each is last} for each in described]


def describe_from_disk() -> list[dict[str, Any]]:
    """While no daemon runs."""
    found = ((record, LocalBackend(record.folder).stored()) for record in all_records())
    return mark_last_used(
        [describe_workspace(record, sleeping_tabs(each), each.problems) for record, each in found]
    )
