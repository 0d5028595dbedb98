"""`harness pod`, which only a gateway's pods run."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command(hidden=True)(pod)


def pod(
    address: Annotated[str, typer.Option()],
    settings: Annotated[Path, typer.Option()],
    tls: Annotated[Path, typer.Option()],
) -> None:
    """Run one workspace's servers for the gateway that made this pod."""
    from harness.daemon.backends.pod.program import Places, run_pod
    from harness.paths import state_folder

    run_pod(address, Places(state_folder(), settings, tls))
