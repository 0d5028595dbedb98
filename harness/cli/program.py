"""What the three programs share: `--version`, `doctor`, and errors without a traceback."""

import os
import sys
from typing import Annotated

import typer

from harness.cli.doctor import add_doctor
from harness.common.errors import HarnessError, describe_os_error, first_cause
from harness.common.text import printable


def new_program(name: str, summary: str, checks: str) -> typer.Typer:
    """`checks` is the module whose `examine` gives the rows of `doctor`."""
    app = typer.Typer(
        name=name, help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )

    def show_version(asked: bool) -> None:
        if asked:
            from harness.version import version

            print(name, version())
            raise typer.Exit

    @app.callback()
    def options(
        _version: Annotated[
            bool, typer.Option("--version", callback=show_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        pass

    add_doctor(app, name, checks)
    return app


def run_program(app: typer.Typer) -> None:
    # The search for them reads every installed package's metadata, and a plugin would see all that we check.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    try:
        app()
    except Exception as error:
        cause = first_cause(error)
        if isinstance(cause, FileNotFoundError) and not cause.filename and not os.stat(".").st_nlink:
            message = "The working folder has been deleted. Change to another, then run the command again."
        elif isinstance(cause, OSError):
            message = f"{describe_os_error(cause)}. Fix that, then run the command again."
        elif isinstance(cause, HarnessError):
            message = str(cause)
        else:
            message = f"Unexpected {type(cause).__name__}: {cause}"
        print(f"{app.info.name}: {printable(message)}", file=sys.stderr)
        sys.exit(cause.exit_status if isinstance(cause, HarnessError) else 1)
