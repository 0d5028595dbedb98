"""`harness serve`."""

import typer

from harness.cli.verbs.daemon import run


def register(app: typer.Typer) -> None:
    app.command("serve", help="Run the daemon in the foreground: the same as `harness daemon run`.")(run)
