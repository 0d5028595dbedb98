"""Asking a person to approve a `[host]` table."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from harness.activity.log import log_command
from harness.common.errors import HarnessError
from harness.paths import installed_program
from harness.policy.approval import SYSTEM_APPROVALS, Status, grants_the_same, store_approval
from harness.policy.grants import cautions, changes, describe, visible
from harness.policy.project_edit import Grant, with_grants

AGENT_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI"),
    *("OPENCODE", "CURSOR_AGENT", "COPILOT_AGENT", "VSCODE_AGENT", "AI_AGENT"),
)
# Build machines have this variable too, with their own name in it.
_AGENT_VALUES = ("1", "true", "amp", "goose")


def agent_variable() -> str | None:
    generic = "AGENT" if os.environ.get("AGENT", "").lower() in _AGENT_VALUES else None
    return next((name for name in AGENT_VARIABLES if os.environ.get(name)), generic)


def require_person(words: Sequence[str]) -> None:
    """`words` are those of the command, after `harness`."""
    if mark := agent_variable():
        raise HarnessError(
            f"Only a person can approve, and {mark} shows that a coding agent is running this command. "
            f"Ask a person to run `{shlex.join(['harness', *words])}` in {Path.cwd()}, "
            "in a terminal of their own."
        )


def require_root(words: Sequence[str]) -> None:
    if os.geteuid() != 0:
        step = shlex.join(["sudo", str(installed_program("harness")), *words])
        raise HarnessError(
            "Only root can change a system approval, so nothing was changed. Run:\n"
            f"cd {shlex.quote(str(Path.cwd()))} && {step}"
        )


def show(found: Status) -> None:
    print(f"{visible(str(found.proposal.project))}/pmcp.toml, digest {found.digest}")
    section("With this approval", describe(found.proposal.host))
    if found.state != "unapproved":
        changed = changes(found.approval.host, found.proposal.host)
        since = "the grants were revoked" if found.is_narrowed else "the last approval"
        section(f"Changed since {since}", changed or ["Nothing."])
    section("Take care", cautions(found.proposal.host))


def put_in_force(found: Status) -> None:
    store_approval(found.proposal, found.directory)
    changed = " ".join(changes(found.approval.host, found.proposal.host)) or "Nothing has changed."
    log_command("approve", f"approved {found.proposal.project}, with the digest {found.digest}: {changed}")


def section(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{heading}:", *lines, sep="\n  ", flush=True)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask(without_terminal: str) -> None:
    if not has_terminal():
        raise HarnessError(
            "Nothing was approved: there is no terminal to ask for confirmation in. "
            f"Run this in a terminal; {without_terminal}."
        )
    if not typer.confirm("\nApprove?"):
        raise HarnessError("Nothing was approved.")


def obtain(found: Status, grants: Sequence[Grant], yes: bool, words: Sequence[str]) -> None:
    """Return if a person approves what was shown. `--yes` stands for `grants`, and for nothing else."""
    require_person(words)
    if found.directory.is_relative_to(SYSTEM_APPROVALS):
        require_root(words)
    if not yes:
        ask("in a script, --yes approves the entries on the command line")
        return
    if found.approval.damaged:
        raise HarnessError(
            "Nothing was changed: the stored approval is damaged, so --yes cannot tell what else is new. "
            "Run this in a terminal, without --yes."
        )
    approved = found.approval.host
    named = approved.model_copy(update={"browser": with_grants(approved.browser, grants)})
    if not grants_the_same(named, found.proposal.host):
        others = "".join(f"\n  {line}" for line in changes(named, found.proposal.host))
        raise HarnessError(
            "Nothing was changed: --yes approves only the entries on this command line, and [host] has other "
            f"changes that nobody has approved. Run this in a terminal, without --yes, to approve them "
            f"too.{others}"
        )
