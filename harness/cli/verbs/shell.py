"""`harness browser` and `harness computer`, where no running daemon has taken the command from `entry.py`."""

import os
import sys
from typing import TYPE_CHECKING

import typer

from harness.common.errors import HarnessError, describe_os_error
from harness.paths import daemon_folder
from harness.shell import client

if TYPE_CHECKING:
    from harness.shell.command import Command

_IF_SANDBOXED = "If this shell is in a sandbox, run the command outside it, or use the MCP tools."
_SUMMARIES = {
    "browser": "Use the browser from a shell: navigate, snapshot, click, and every other tool.",
    "computer": "Use the desktop from a shell: open-app, screenshot, click, and every other tool.",
}


def register(app: typer.Typer) -> None:
    settings = {"allow_extra_args": True, "ignore_unknown_options": True}
    for tool_set, summary in _SUMMARIES.items():
        app.command(tool_set, help=summary, add_help_option=False, context_settings=settings)(shell)


def shell(context: typer.Context) -> None:
    from pathlib import Path

    from harness.policy.config import load_config
    from harness.shell.command import Command

    # As they were typed: the parser has dropped a `--`.
    line = sys.argv[sys.argv.index(str(context.info_name)) :]
    command = Command.read(line)
    if client.wants_help(line):
        _print_help(command)
        raise typer.Exit(0 if command.words else 2)
    folder = Path.cwd()
    if (config := load_config()).control.url:
        from harness.daemon.client.shell import run_remotely

        raise typer.Exit(run_remotely(command, folder, config))
    raise typer.Exit(_run_in_new_daemon(line))


def _print_help(command: "Command") -> None:
    from harness.calls.shipped_tools import shipped_tools
    from harness.shell.grammar import verb_named
    from harness.shell.help import overview, verb_help

    tools = shipped_tools(command.tool_set)
    if verbs := [word for word in command.words[:2] if not word.startswith("-")]:
        print(verb_help(verb_named(verbs[0], command.tool_set, tools)))
    else:
        print(overview(command.tool_set, tools))


def _run_in_new_daemon(line: list[str]) -> int:
    from harness.daemon import control

    folder = next(each for each in (daemon_folder(), *daemon_folder().parents) if each.exists())
    if not os.access(folder, os.W_OK):
        raise HarnessError(
            f"This was not run: the daemon's folder {folder} cannot be written. {_IF_SANDBOXED} "
            "If not, `harness doctor` gives the fix."
        )
    daemon = control.ensure_for_shell()
    if (status := client.relay(line)) is not None:
        return status
    try:
        client.connect().close()
        cause = "its control.toml has a control.url"
    except FileNotFoundError:
        cause = "it has no socket for the shell, as it is of an earlier version"
    except OSError as error:
        raise HarnessError(
            f"This was not run: the daemon's socket cannot be opened ({describe_os_error(error)}). "
            + _IF_SANDBOXED
        ) from None
    raise HarnessError(
        f"This was not run: the daemon (pid {daemon.pid}) cannot take it, since {cause}. "
        "A person can run `harness daemon restart`."
    )
