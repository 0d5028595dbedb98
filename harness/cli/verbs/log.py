"""`harness log`."""

import json
import re
import signal
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.flags import JsonFlag
from harness.common.errors import BadInput

if TYPE_CHECKING:
    from harness.activity.entries import Entry

USUAL_LIMIT = 500
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def register(app: typer.Typer) -> None:
    app.command()(log)


def log(
    workspace: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this workspace's entries, even if it was deleted."),
    ] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Only that team's entries.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="30m, 2h, 7d, 2026-03-31 or 2026-03-31T14:00.")
    ] = None,
    refused: Annotated[bool, typer.Option("--refused", help="Only refused calls and connections.")] = False,
    find: Annotated[
        str, typer.Option(metavar="TEXT", help="Only entries with this text, ignoring case.")
    ] = "",
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=10**9,
            help=f"Show the last N that match. By default {USUAL_LIMIT}, or all as JSON.",
        ),
    ] = None,
    after: Annotated[
        int, typer.Option(metavar="ID", min=0, max=10**18, help="Only entries with a higher id.")
    ] = 0,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new entries.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what agents did, what was refused, and what people decided. Oldest first."""
    from harness.activity import reader
    from harness.activity.store import Query, Trouble, reading
    from harness.daemon.workspaces.store import lookup

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `| head`
    if workspace and "/" in workspace and team is None:
        team, _, workspace = workspace.partition("/")
    record = lookup(workspace, team) if workspace else None
    query = Query(
        workspace=workspace,
        workspace_id=record.id if record else workspace,
        team=team,
        since=None if since is None else _time(since),
        trouble=Trouble.REFUSED if refused else Trouble.NONE,
        find=find,
        after=after,
    )
    limit = limit or (None if as_json else USUAL_LIMIT)
    with reading() as store:
        if limit and (left_out := store.id_before_newest(query, limit)):
            print(f"Only the last {limit:,} are shown. --limit shows more.", file=sys.stderr)
            query = replace(query, after=left_out)
        entries = reader.follow(store, query) if follow else reader.read_all(store, query)
        if not _print(entries, as_json) and not as_json:
            print("Nothing in the log matches." if store.last_id() else "The log is empty.", file=sys.stderr)


def _print(entries: Iterable["Entry | None"], as_json: bool) -> bool:
    """Gives whether there was any."""
    from harness.activity.story import story

    day, any_printed = date.today(), False
    for entry in entries:
        any_printed = True
        if entry is None:
            sys.stdout.flush()
        elif as_json:
            print(json.dumps(entry.to_json()))
        else:
            when, where = (
                datetime.fromtimestamp(entry.time),
                "/".join(filter(None, (entry.place.team, entry.place.workspace))),
            )
            if when.date() != day:
                print(f"— {(day := when.date()):%A, %Y-%m-%d} —")
            print(f"{when:%H:%M:%S} {story(entry)}{f'  [{where}]' if where else ''}")
    return any_printed


def _time(given: str) -> float:
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", given.strip().lower()):
        return time.time() - float(found[1]) * _UNITS[found[2]]
    try:
        return datetime.fromisoformat(given.strip()).timestamp()
    except (ValueError, OverflowError):
        raise BadInput("--since takes a span such as 30m, 2h or 7d, or a time: 2026-03-31T14:00.") from None
