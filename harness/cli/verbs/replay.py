"""`harness replay`."""

import re
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import ApprovedFlag, ConfigFlag
from harness.common.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(replay)


def replay(
    paths: Annotated[list[Path], typer.Argument(metavar="FLOW...", help="Flows, or folders of *.flow.toml.")],
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Use this instead of the origin of each flow's first page."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on an uncaught error or a 5xx.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write an HTML report for each flow.")
    ] = None,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, max=60, help="How long a step waits for its target.")
    ] = 10,
) -> None:
    """Run flows without a model, each in a fresh browser. Exits 1 if one fails, and 2 for a bad file."""
    import anyio

    from harness.activity.log import ActivityLog
    from harness.flows.flow import SUFFIX, read_flow
    from harness.policy.control_file import ControlFile
    from harness.policy.secrets import origin_of
    from harness.replay.command import replay_flows
    from harness.replay.runner import Rules
    from harness.replay.servers import Setup

    if base_url is not None and (not origin_of(base_url) or re.search(r"[?#\s]", base_url)):
        raise BadInput(
            "--base-url must be an address such as https://staging.example or http://localhost:8000."
        )
    # A folder that holds none stands for itself, and is refused.
    files = [file for path in paths for file in sorted(path.glob(f"**/*{SUFFIX}")) or [path]]
    flows = [flow.moved_to(base_url) if base_url else flow for flow in map(read_flow, files)]
    control = ControlFile(config)
    control.current()
    paths_given = {"approved": approved, "config": config}
    flags = [f"--{name}={path.expanduser().absolute()}" for name, path in paths_given.items() if path]
    with closing(ActivityLog(control)) as log:
        rules = Rules(timeout, strict, pictures=report is not None)
        if anyio.run(replay_flows, flows, Setup(control, flags, log), rules, junit, report):
            return
    if not approved:
        print("Without --approved, only public sites can be reached. See --approved auto.", file=sys.stderr)
    raise typer.Exit(1)
