"""The activity log as the console's routes give it. It is read in a thread, as a search can take a second."""

from typing import Any, Literal

import anyio
from pydantic import Field

from harness.activity.entries import INTERRUPTED, CallEntry, Entry
from harness.activity.store import Query, Trouble, reading
from harness.activity.story import story, summarise_arguments
from harness.common.errors import HarnessError
from harness.common.models import Model
from harness.daemon.workspaces.registry import Workspaces

LATEST_ENTRIES = 200
LATEST_REFUSALS = 50
_STATES = {"refused": "failed", "invalid": "failed", INTERRUPTED: "cancelled"}
_KINDS = ("call", "connection")


class LogSearch(Model):
    workspace: str | None = None
    team: str | None = None
    show: Literal["all", "trouble", "refused", "admin"] = "all"
    find: str = Field(default="", max_length=1000)
    since: float | None = None
    until: float | None = None
    before: int | None = Field(default=None, ge=0, le=10**18)
    limit: int = Field(default=100, ge=1, le=1000)


async def search(asked: LogSearch, workspaces: Workspaces) -> dict[str, Any]:
    """Newest first."""
    known = (each.record.id for each in workspaces if (each.name, each.team) == (asked.workspace, asked.team))
    query = Query(
        workspace=asked.workspace,
        workspace_id=next(known, asked.workspace),
        team=asked.team,
        since=asked.since,
        until=asked.until,
        trouble={"trouble": Trouble.FAILED, "refused": Trouble.REFUSED}.get(asked.show, Trouble.NONE),
        kinds=("admin",) * (asked.show == "admin"),
        find=asked.find,
        before=asked.before,
    )

    def read() -> dict[str, Any]:
        with reading() as store:
            found = store.newest(query, asked.limit + 1)
        entries = [each.to_json() | {"time": each.time, "story": story(each)} for each in found]
        return {"entries": entries[: asked.limit], "more": len(entries) > asked.limit}

    return await anyio.to_thread.run_sync(read)


async def latest(workspaces: Workspaces) -> dict[str, Any]:
    """The last calls and connections, and the last refusals however old. `log_id` rises with each entry."""

    def read() -> tuple[list[Entry], int]:
        with reading() as store:
            entries = store.newest(Query(kinds=_KINDS), LATEST_ENTRIES)
            if len(entries) == LATEST_ENTRIES:
                older = Query(kinds=_KINDS, trouble=Trouble.REFUSED, before=entries[-1].id)
                entries += store.newest(older, LATEST_REFUSALS)
            return entries, store.last_id()

    try:
        entries, last_id = await anyio.to_thread.run_sync(read)
    except HarnessError:  # the console must still open, and its search gives the cause
        entries, last_id = [], -1
    return {"timeline": [timeline_row(each, workspaces) for each in entries], "log_id": last_id}


def timeline_row(entry: Entry, workspaces: Workspaces) -> dict[str, Any]:
    """With the keys that `/api/timeline` has had from the first release on."""
    row = entry.to_json() | {"time": entry.time, "workspace": workspaces.name_now(entry.place)}
    if not isinstance(entry, CallEntry):
        return row
    return row | {
        "profile": entry.arguments.get("profile") or "default",
        "summary": summarise_arguments(entry.arguments),
        "state": _STATES.get(entry.outcome, entry.outcome),
        "sent": entry.outcome not in ("asking", "refused", "invalid"),
        "error": entry.cause or "",
        "subject": " on ".join(filter(None, (entry.target, entry.url or entry.window))),
    }
