"""`harness project`: write the `[mcp.*]` servers of `pmcp.toml` into each client's own file."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.common.errors import BadFile, BadInput
from harness.common.text import printable, quoted

if TYPE_CHECKING:
    from harness.clients.formats import Client
    from harness.clients.server import Server
    from harness.clients.update import Move

EXAMPLE = '[mcp.pmcp-browser]\ncommand = "pmcp-browser"\nargs = ["serve", "--approved", "auto"]'
ClientFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--client",
        metavar="NAME",
        help="Only this client: claude, codex, gemini, cursor, vscode or opencode. May be repeated.",
    ),
]
CheckFlag = Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 if a file is out of date.")]


def register(app: typer.Typer) -> None:
    app.command()(project)


def project(names: ClientFlag = None, check: CheckFlag = False) -> None:
    """Write the servers of ./pmcp.toml into the files of your MCP clients."""
    from harness.clients.formats import CLIENTS, client_named

    clients = list(dict.fromkeys(map(client_named, names or CLIENTS)))
    raise typer.Exit(write_client_files(clients, Path.cwd(), check))


def write_client_files(clients: Sequence["Client"], folder: Path, check: bool) -> int:
    """Says what it does, and returns the exit status."""
    from harness.clients.update import update_client

    servers = _servers_of(folder)
    if not servers:
        print(f"pmcp.toml names no server, so there is nothing to write. Add one such as:\n{EXAMPLE}")
        return 0
    status = 0
    moves = []
    for client in clients:
        try:
            update = update_client(client, folder, servers, write=not check)
        except BadFile as error:
            print(f"Left untouched: {printable(str(error))}", file=sys.stderr)
            status = error.exit_status
            continue
        outcome = "Up to date" if not update.was_stale else "Out of date" if check else "Written"
        print(f"{outcome}: {client.file_in(folder)}", flush=True)
        moves += update.moves
        status = max(status, int(update.was_stale and check))
    _tell_moves(moves, check)
    return status


def _servers_of(folder: Path) -> dict[str, "Server"]:
    from harness.clients.commands import resolve_command
    from harness.clients.server import LOCATIONS, server_of
    from harness.daemon.announcement import TOKEN_VARIABLE
    from harness.policy.approval import directory_in_force
    from harness.policy.project import PROJECT_FILE, read_project

    if not os.path.lexists(folder / PROJECT_FILE):
        raise BadFile(
            f"There is no {PROJECT_FILE} in {folder}. `harness init` writes one such as:\n{EXAMPLE}"
        )
    servers = {}
    for name, written in read_project(folder).mcp.items():
        found = resolve_command(written.command, folder)
        entry = written.with_approval(directory_in_force(folder))
        servers[name] = server_of(entry, found.command, TOKEN_VARIABLE)
        if found.problem:
            print(
                f"Unresolved: the command {quoted(found.command)} of {quoted(name)} {found.problem}. "
                "It is kept as written.",
                file=sys.stderr,
            )
        for variable in LOCATIONS:
            if variable not in written.env and "$" in servers[name].env.get(variable, ""):
                raise BadInput(
                    f"No client's file was written: {variable} has a $ in its path. Some clients would "
                    "expand that, and our servers would miss your settings. Use a folder without one."
                )
    return servers


def _tell_moves(moves: Sequence["Move"], check: bool) -> None:
    """Either folder may hold the stricter settings, so the person must know which is in force."""
    was, now = ("is", "would be") if check else ("was", "is now")
    for move in dict.fromkeys(moves):
        variable, old = f"{move.variable} of {quoted(move.server)}", quoted(move.old, 200)
        if move.new is None:
            said = (
                f"Kept: {variable} is {old}, which your shell does not set. That server and your commands "
                "read different settings. If you did not intend that, remove it from the clients' files."
            )
        else:
            said = (
                f"Moved: {variable} {was} {old}, and {now} {quoted(move.new, 200)}. To keep the old folder, "
                "put the variable in the server's env in pmcp.toml, and run `harness project`."
            )
        print(said, file=sys.stderr)
