"""`harness files`: list, fetch and add a workspace's downloads."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import JsonFlag
from harness.common.errors import BadInput, HarnessError
from harness.common.text import one_line, printable

WorkspaceFlag = Annotated[
    str | None,
    typer.Option("--workspace", metavar="NAME", help="By default the one that `harness browser` uses here."),
]


def register(app: typer.Typer) -> None:
    verbs = typer.Typer()
    verbs.callback(invoke_without_command=True)(show)
    verbs.command()(get)
    verbs.command()(put)
    app.add_typer(verbs, name="files")


def show(context: typer.Context, workspace: WorkspaceFlag = None, as_json: JsonFlag = False) -> None:
    """List a workspace's downloads, the newest first. The daemon may be on another machine."""
    if context.invoked_subcommand:
        return
    from harness.daemon.client.files import files_of

    files = files_of(workspace).listing()
    lines = (
        f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(each['modified']))}  {each['size']:>13,}  "
        + printable(each["name"])
        for each in files
    )
    print(json.dumps(files, indent=2) if as_json else "\n".join(lines) or "That workspace has no files.")


def get(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="As `harness files` lists it.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", metavar="PATH", help="A file to replace, a folder, or - for standard output."
        ),
    ] = None,
    workspace: WorkspaceFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Fetch a file, by default into the working folder."""
    from harness.daemon.client.files import files_of, write_whole

    if "/" in name or name in ("", ".", ".."):
        raise BadInput("Give the file's name without a folder, as `harness files` lists it.")
    path = Path(output or ".")
    if (
        output != "-"
        and (path.is_dir() or str(output).endswith("/"))
        and os.path.lexists(path := path / name)
    ):
        raise HarnessError(f"{path} exists already. To replace it, name it with --output.")
    workspace, as_json = _given(context, workspace, as_json)
    with files_of(workspace).fetch(name) as chunks:
        if output == "-":
            sys.stdout.buffer.writelines(chunks)
            return
        write_whole(path, chunks)
    print(
        json.dumps({"name": name, "path": str(path.absolute())})
        if as_json
        else printable(str(path.absolute()))
    )


def put(
    context: typer.Context,
    path: Annotated[
        Path,
        typer.Argument(
            readable=False, help="The file to send. The workspace must have no file of that name."
        ),
    ],
    workspace: WorkspaceFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a file, which browser_upload can then give to a page."""
    from harness.daemon.client.files import files_of, open_to_send

    workspace, as_json = _given(context, workspace, as_json)
    with open_to_send(path) as file:
        saved = files_of(workspace).put(path.name, file)
    print(
        json.dumps(saved)
        if as_json
        else f"Saved as {one_line(saved['path'], 1000)} ({saved['size']:,} bytes)"
    )


def _given(context: typer.Context, workspace: str | None, as_json: bool) -> tuple[str | None, bool]:
    """The flags may come before the verb too."""
    before = context.parent.params if context.parent else {}
    return before["workspace"] if workspace is None else workspace, as_json or before["as_json"]
