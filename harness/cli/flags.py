"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from harness.paths import AUTO


def _approval_directory(given: str) -> Path:
    if given != AUTO:
        return Path(given)
    from harness.policy.approval import current_project, directory_in_force

    return directory_in_force(current_project())


ApprovedFlag = Annotated[
    Path | None,
    typer.Option(
        "--approved",
        metavar="DIR",
        parser=_approval_directory,
        help="The directory from `harness host status`, or auto to use the nearest pmcp.toml's approval.",
    ),
]
YesFlag = Annotated[
    bool,
    typer.Option("--yes", help="Approve the entries on this command line, and no other, without asking."),
]
ConfigFlag = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Another control.toml.")]
MemoryMaxFlag = Annotated[str, typer.Option("--memory-max", metavar="SIZE", help="The memory cap.")]
NoScopeFlag = Annotated[
    bool, typer.Option("--no-scope", help="Enforce the memory cap with a watchdog, not a systemd scope.")
]
DisplayFlag = Annotated[str | None, typer.Option("--display", metavar=":N", help="An X server to use.")]
XauthorityFlag = Annotated[
    Path | None, typer.Option("--xauthority", metavar="FILE", help="The cookie file of that X server.")
]
WorkspaceFlag = Annotated[Path | None, typer.Option("--workspace-folder", hidden=True)]
AuditFlag = Annotated[Path | None, typer.Option("--audit-folder", hidden=True)]
TeamFlag = Annotated[str | None, typer.Option("--team", hidden=True)]
SupervisedFlag = Annotated[bool, typer.Option("--supervised", hidden=True)]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
