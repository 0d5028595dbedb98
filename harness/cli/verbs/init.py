"""`harness init`: from nothing to a project whose agents reach its dev server."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.flags import YesFlag
from harness.cli.verbs.project import write_client_files
from harness.common.errors import BadFile
from harness.common.text import printable

if TYPE_CHECKING:
    from harness.clients.formats import Client

ClientFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--client",
        metavar="NAME",
        help="claude, codex, gemini, cursor, vscode or opencode; by default those found. May be repeated.",
    ),
]
AllowFlag = Annotated[
    list[str] | None,
    typer.Option("--allow", metavar="ENTRY", help="Such as localhost:5173 or 10.0.4.0/24:443. Repeatable."),
]


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(names: ClientFlag = None, entries: AllowFlag = None, yes: YesFlag = False) -> None:
    """Set up this project: write and approve ./pmcp.toml, add the servers to your MCP clients, run doctor."""
    from harness.clients.formats import CLIENTS, client_named
    from harness.doctor.combined import examine
    from harness.doctor.report import print_rows

    folder = Path.cwd()
    found = (client for client in CLIENTS.values() if client.is_present(folder))
    clients = list(dict.fromkeys(map(client_named, names) if names else found))
    _write_and_approve(folder, names or [], entries or [], yes)
    print(flush=True)
    status = max(write_client_files(clients, folder, check=False), _write_skills(clients, folder))
    print("\nChecking this host:", flush=True)
    rows = examine(None)
    print_rows(rows, "harness")
    failed = any(row.status == "fail" for row in rows)
    _tell_next_steps(clients, failed)
    raise typer.Exit(max(status, failed))


def _write_and_approve(folder: Path, names: Sequence[str], entries: Sequence[str], yes: bool) -> None:
    from harness.cli import consent
    from harness.policy.approval import approval_status
    from harness.policy.grants import visible
    from harness.policy.project import HostPolicy
    from harness.policy.project_edit import ProjectDraft

    draft = ProjectDraft(folder)
    draft.add_servers()
    grants = draft.allow(entries)
    found = approval_status(folder, written=draft.content.host)
    consent.show(found)
    commands = (
        shlex.join([*(f"{name}={value}" for name, value in server.env.items()), server.command, *server.args])
        for server in draft.content.mcp.values()
    )
    consent.section("Your clients will run", [*map(visible, commands)])
    grants_nothing = found.state == "unapproved" and not found.damage and found.proposal.host == HostPolicy()
    if not (found.is_in_force or grants_nothing):
        flags = [*(f"--client={name}" for name in names), *(f"--allow={grant.entry}" for grant in grants)]
        consent.obtain(found, grants, yes, ["init", *flags])
    elif draft.is_changed and consent.has_terminal() and not yes:
        consent.ask("or pass --yes")
    print()
    outcome = "Written" if draft.is_changed else "Up to date"
    draft.save()
    print(f"{outcome}: pmcp.toml")
    if not found.is_in_force:
        consent.put_in_force(found)
    print("Approved already." if found.is_in_force else "Approved.", end="")


def _write_skills(clients: Sequence["Client"], folder: Path) -> int:
    from harness.clients.skill import skill_file, update_skill

    status = 0
    for skills in dict.fromkeys(client.skills for client in clients):
        try:
            print(f"{'Written' if update_skill(folder, skills) else 'Kept'}: {skill_file(skills)}")
        except BadFile as error:
            print(f"Left untouched: {printable(str(error))}", file=sys.stderr)
            status = error.exit_status
    return status


def _tell_next_steps(clients: Sequence["Client"], failed: bool) -> None:
    from harness.cli.consent import section
    from harness.paths import installed_program

    steps = ["Fix what failed above."] if failed else []
    if not shutil.which("harness"):
        folder = shlex.quote(os.path.dirname(installed_program("harness")))
        steps.append(f'So that agents find `harness` in their shell: export PATH="$PATH":{folder}')
    steps += [f"{client.title}: {client.next_step}" for client in clients] or [
        "No MCP client was found. Install one and run `harness init` again, or name it with --client. "
        "From a shell, `harness browser navigate URL` works without one."
    ]
    section("Still to do", steps)
