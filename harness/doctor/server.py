"""The checks that both servers share, followed by one server's own."""

import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from pathlib import Path

import anyio

from harness.common.errors import BadFile
from harness.doctor.exam import Exam
from harness.doctor.files import check_project, check_state_folder
from harness.doctor.fonts import check_fonts
from harness.doctor.namespaces import check_sandbox
from harness.doctor.rows import Fix, Row
from harness.doctor.scopes import check_scope
from harness.policy.config import Config, config_path, load_config


def check_control(given: Path | None) -> tuple[Config, Row]:
    path = config_path(given)
    try:
        config = load_config(given)
        found = f"{path} is valid." if path.exists() else f"There is no {path}, so the defaults apply."
        config_row = Row("control.toml", "ok", found)
        if warnings := config.permissions.warnings():
            fix = Fix(f"Correct the rule in {path}. A rule is a tool's own name, or a glob of such names.")
            config_row = Row("control.toml", "warn", " ".join(warnings), fix)
    except (BadFile, OSError) as error:
        config, config_row = Config(), Row("control.toml", "fail", str(error), Fix(f"Correct {path}."))
    return config, config_row


def examine_server(
    section: str, own_checks: Callable[[Exam], Awaitable[None]], given: Path | None
) -> list[Row]:
    """`section` is the server's table in control.toml, and `given` the value of --config."""
    path = config_path(given)
    config, config_row = check_control(given)

    async def try_things(exam: Exam) -> None:
        await exam.attempt(["sandbox"], lambda: check_sandbox(exam))
        await check_fonts(exam)
        if getattr(config, section).enabled:
            await own_checks(exam)
        else:
            exam.add(Row(section, "ok", f"Not tried: {section}.enabled is false in {path}."))

    # python-xlib prints its warnings.
    with tempfile.TemporaryDirectory(prefix="pmcp-doctor-") as folder, redirect_stdout(sys.stderr):
        exam = Exam(config, path, Path(folder))
        exam.add(config_row, check_state_folder(), *check_project(Path.cwd()), *check_scope())
        anyio.run(try_things, exam)
    return exam.rows
