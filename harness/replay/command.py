"""`harness replay` from start to end."""

import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from harness.calls.saving import files_in
from harness.common.text import unused_name
from harness.flows.flow import Flow
from harness.flows.report import Run, report_html
from harness.replay.junit import junit_xml
from harness.replay.progress import Progress
from harness.replay.runner import Rules, check_flow, run_flow
from harness.replay.servers import Servers, Setup, fresh_servers


async def replay_flows(
    flows: Sequence[Flow], setup: Setup, rules: Rules, junit: Path | None, reports: Path | None
) -> bool:
    """Gives whether all passed. No step runs unless every step of every flow is valid."""
    progress, runs, names = Progress(), list[tuple[Flow, Run]](), set[str]()
    for flow in flows:
        async with fresh_servers(setup) as servers:
            if not runs:
                for each in flows:
                    await check_flow(each, servers)
                _make_room(junit, reports)
            run = await run_flow(flow, servers, rules, progress)
            progress.end_flow(flow, run)
            runs.append((flow, run))
            if reports:
                names.add(name := unused_name(flow.name, names))
                progress.say(f"Report: {_write_report(run, servers, reports, name)}")
    if junit:
        junit.write_text(junit_xml(runs), encoding="utf-8")
    failed = sum(bool(run.failed_at) for _, run in runs)
    if len(runs) > 1:
        progress.say(f"{len(runs) - failed} of {len(runs)} flows passed.", "bold")
    return not failed


def _make_room(junit: Path | None, reports: Path | None) -> None:
    """Now, so that no run is wasted, and no result of an earlier one stays if this one is killed."""
    for folder in filter(None, (junit and junit.parent, reports)):
        folder.mkdir(parents=True, exist_ok=True)
    if junit:
        junit.write_bytes(b"")


def _write_report(run: Run, servers: Servers, folder: Path, name: str) -> Path:
    """With what the flow has downloaded or saved. An app may have left links there, which stay behind."""
    (report := folder / f"{name}.html").write_text(report_html(run), encoding="utf-8")
    for file, about in files_in(servers.downloads).items():
        if stat.S_ISREG(about.st_mode):
            (files := folder / f"{name}-files").mkdir(exist_ok=True)
            shutil.copyfile(servers.downloads / file, files / file, follow_symlinks=False)
    return report
