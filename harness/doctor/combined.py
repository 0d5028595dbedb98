"""The checks of `harness doctor`: those of both servers, which are run side by side as programs."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.common.text import one_line
from harness.daemon.backends.kubernetes import require_extra
from harness.doctor.rows import Fix, Row
from harness.paths import SERVERS, installed_program
from harness.policy.control_file import ControlFile

PATIENCE_SECONDS = 300
_GRAVITY = ("ok", "warn", "fail")


def examine(config: Path | None) -> list[Row]:
    if ControlFile(config).last_good().daemon.backend == "kubernetes":
        require_extra()
        from harness.doctor.cluster import examine_cluster

        return examine_cluster(ControlFile(config))
    with ThreadPoolExecutor() as pool:
        reports = pool.map(lambda program: _rows_of(program, config), SERVERS)
    joined: dict[str, Row] = {}
    for row in (row for report in reports for row in report):
        joined[row.check] = max(joined.get(row.check, row), row, key=lambda each: _GRAVITY.index(each.status))
    return list(joined.values())


def _rows_of(program: str, config: Path | None) -> list[Row]:
    command = [
        str(installed_program(program)),
        "doctor",
        "--parts",
        *([f"--config={config}"] if config else []),
    ]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    else:
        if result.stdout:
            return [Row.from_parts(parts) for parts in json.loads(result.stdout)]
        problem = result.stderr.decode(errors="replace")[-600:]
    fix = Fix("Fix the cause that is named here, or install pmcp-harness again.")
    return [Row(program, "fail", f"`{program} doctor` could not run: {one_line(problem, 600)}", fix)]
