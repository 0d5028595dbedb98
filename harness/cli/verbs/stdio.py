"""`harness stdio`."""

from typing import Annotated

import typer

from harness.cli.flags import ApprovedFlag, ConfigFlag
from harness.cli.verbs.daemon import options_of
from harness.common.imports import lasting_imports


def register(app: typer.Typer) -> None:
    app.command()(stdio)


def stdio(
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace",
            metavar="NAME",
            help="The workspace to use, created at first use. By default `default`.",
        ),
    ] = None,
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Serve both tool sets on stdio: through a daemon, or if there is none, by two servers of its own.

    --approved and --config go to its own servers. A daemon keeps those that it was started with.
    """
    with lasting_imports():
        from harness.mcp.sdk import load_sdk

        load_sdk()
        from harness.daemon.client.bridge import run_bridge
        from harness.daemon.workspaces.store import checked_name

    run_bridge(None if workspace is None else checked_name(workspace), options_of(approved, config))
