"""`harness workspaces`: list, rename and delete. Through the daemon if one runs, else on disk."""

import json
from typing import Annotated, Any

import typer

from harness.cli.flags import JsonFlag
from harness.common.errors import HarnessError


def register(app: typer.Typer) -> None:
    verbs = typer.Typer()
    verbs.callback(invoke_without_command=True)(show)
    verbs.command()(rename)
    verbs.command()(delete)
    app.add_typer(verbs, name="workspaces")


def show(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the workspaces. The last used is marked *."""
    if context.invoked_subcommand:
        return
    from harness.cli.daemon_text import workspace_lines
    from harness.daemon import control
    from harness.daemon.workspaces.listing import describe_from_disk

    daemon = control.find()
    found: list[dict[str, Any]] = (
        control.ask(daemon, "GET", "/api/workspaces") if daemon else describe_from_disk()
    )
    none = "There are no workspaces. One is made when a client first asks for it."
    print(json.dumps(found, indent=2) if as_json else "\n".join(workspace_lines(found)) or none)


def rename(old: Annotated[str, typer.Argument(help="A name, TEAM/NAME or an id.")], new: str) -> None:
    """Give a workspace another name."""
    from harness.activity.log import log_command
    from harness.daemon import control
    from harness.daemon.workspaces import store

    record = store.find(old)
    new = new.removeprefix(store.label_of("", record.team))
    answer = {}
    if daemon := control.find():
        answer = control.ask(daemon, "PATCH", f"/api/workspaces/{record.id}", {"name": new})
    else:
        store.rename(record, new)
        log_command(*record.renaming(new))
    print(f"{record.label} is now called {store.label_of(new, record.team)}.")
    _tell_clients(answer, "They keep it, and are told its new name.")


def delete(
    name: Annotated[str, typer.Argument(help="A name, TEAM/NAME or an id.")],
    force: Annotated[bool, typer.Option("--force", help="Even while it is in use.")] = False,
) -> None:
    """Delete a workspace, with its tabs, logins and downloads."""
    import anyio

    from harness.activity.log import log_command
    from harness.daemon import control
    from harness.daemon.backends.interface import POD_FOLDER
    from harness.daemon.backends.local import LocalBackend
    from harness.daemon.workspaces import store

    record = store.find(name)
    backend = LocalBackend(record.folder)
    answer = {}
    if daemon := control.find():
        answer = control.ask(
            daemon, "DELETE", f"/api/workspaces/{record.id}", {"force": force}, control.PATIENCE_SECONDS
        )
    elif (record.folder / POD_FOLDER).exists():
        raise HarnessError(
            f"The workspace {record.label} has a volume claim, which only the daemon can delete. Start the "
            "daemon, then run this again."
        )
    elif backend.runs_something() and not force:
        raise HarnessError(
            f"`harness stdio` is using the workspace {record.label}. --force deletes it all the same."
        )
    else:
        anyio.run(backend.delete)
        store.forget(record)
        log_command(*record.deletion())
    print(f"{record.label} was deleted.")
    _tell_clients(answer, "They are told at their next call.")


def _tell_clients(answer: dict[str, Any], consequence: str) -> None:
    if clients := answer.get("clients"):
        print(f"Its clients: {', '.join(clients)}. {consequence}")
