"""What the three programs share: `--version`, common flags, `doctor`, and errors without a traceback."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.runtime.errors import HarnessError, first_cause
from harness.runtime.text import printable

ApprovedFlag = Annotated[
    Path | None, typer.Option("--approved", metavar="DIR", help="The directory from `harness host status`.")
]
ConfigFlag = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Another control.toml.")]
MemoryMaxFlag = Annotated[str, typer.Option("--memory-max", metavar="SIZE", help="The memory cap.")]
NoScopeFlag = Annotated[
    bool, typer.Option("--no-scope", help="Hold the memory cap with a watchdog, not a systemd scope.")
]
DisplayFlag = Annotated[str | None, typer.Option("--display", metavar=":N", help="An X server to use.")]
XauthorityFlag = Annotated[
    Path | None, typer.Option("--xauthority", metavar="FILE", help="The cookie file of that X server.")
]
WorkspaceFlag = Annotated[Path | None, typer.Option("--workspace-folder", hidden=True)]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def new_program(name: str, summary: str) -> typer.Typer:
    from harness.cli.doctor import add_doctor  # here, as it uses the flags above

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

    add_doctor(app, name)
    return app


def run_program(app: typer.Typer) -> None:
    try:
        app()
    except Exception as error:
        cause = first_cause(error)
        expected = isinstance(cause, HarnessError | OSError)
        message = str(cause) if expected else f"Unexpected {type(cause).__name__}: {cause}"
        print(f"{app.info.name}: {printable(message)}", file=sys.stderr)
        sys.exit(cause.exit_status if isinstance(cause, HarnessError) else 1)
