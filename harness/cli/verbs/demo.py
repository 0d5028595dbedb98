"""`harness demo`."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

OutputFlag = Annotated[
    Path | None,
    typer.Option("--output", metavar="DIR", help="The folder for its files. By default ./pmcp-demo."),
]


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(output: OutputFlag = None) -> None:
    """Drive both servers with a real MCP client. It needs no internet, and changes no approval of yours."""
    import anyio

    from harness.demo.tour import run_tour

    if output is None:
        usual = Path("pmcp-demo")
        writable = os.access(usual if usual.exists() else ".", os.W_OK)
        output = usual if writable else Path(tempfile.mkdtemp(prefix="pmcp-demo-"))
    output.mkdir(parents=True, exist_ok=True)
    anyio.run(run_tour, output.absolute())
