"""The user's own files: the state folder, `pmcp.toml` and its approval."""

import os
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from harness.clients.commands import resolve_command
from harness.common.errors import BadFile
from harness.common.text import quoted
from harness.doctor.rows import Fix, Row, Step
from harness.paths import SERVERS, state_folder
from harness.policy.approval import Status, approval_status
from harness.policy.project import PROJECT_FILE, HostPolicy, ServerEntry, read_project

_STATE = "state folder"
_SECRETS = ("control.json", "audit.jsonl")


def check_state_folder() -> Row:
    folder = state_folder()
    place = shlex.quote(str(folder))
    elsewhere = Fix("Set PMCP_HOME to a folder of your own.")
    if not os.path.isdir(folder):
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK):
            return Row(_STATE, "ok", f"{folder} will be made at first use.")
        return Row(_STATE, "fail", f"{folder} cannot be made: {nearest} is not a writable folder.", elsewhere)
    about = folder.stat()
    mode = about.st_mode & 0o777
    if about.st_mode & stat.S_ISVTX:
        return Row(_STATE, "fail", f"{folder} is a folder that users share.", elsewhere)
    if about.st_uid != os.geteuid():
        found = f"{folder} belongs to another user (uid {about.st_uid})."
        advice = "Run this as that user, give the folder to yourself with chown -R, or set PMCP_HOME."
        return Row(_STATE, "fail", found, Fix(advice))
    if mode != 0o700:
        grave = mode & stat.S_IWOTH or mode & 0o700 != 0o700
        found = f"{folder} has mode {mode:04o}, not 0700. It holds logins, tokens and approvals."
        return Row(_STATE, "fail" if grave else "warn", found, Fix(steps=[Step(f"chmod 700 {place}", False)]))
    if not os.access(folder, os.W_OK):
        return Row(_STATE, "fail", f"{folder} is on a read-only file system.", elsewhere)
    if loose := [
        path for name in _SECRETS if (path := folder / name).is_file() and path.stat().st_mode & 0o77
    ]:
        step = Step(shlex.join(["chmod", "600", *map(str, loose)]), root=False)
        return Row(_STATE, "warn", f"{loose[0]} does not have mode 0600.", Fix(steps=[step]))
    return Row(_STATE, "ok", f"{folder} is private to you.")


def check_project(project: Path) -> Iterator[Row]:
    path = project / PROJECT_FILE
    if not os.path.lexists(path):
        yield Row(
            PROJECT_FILE, "ok", f"There is none in {project}. One is needed for private hosts and apps."
        )
        return
    try:
        servers = read_project(project).mcp
        status = approval_status(project)
    except BadFile as error:
        yield Row(PROJECT_FILE, "fail", str(error), Fix(f"Correct {path}."))
        return
    yield Row(PROJECT_FILE, "ok", f"{path} is valid.")
    yield _check_approval(status)
    for name, server in servers.items():
        yield _check_command(name, server, project)
        if status.state != "unapproved" and _misses_approval(server, status.directory):
            found = "This server is not given the project's approval, so the approval has no effect on it."
            advice = f'Put "--approved", "auto" in its args in {PROJECT_FILE}, then run `harness project`.'
            yield Row(f"mcp.{name} --approved", "warn", found, Fix(advice))


def _check_approval(status: Status) -> Row:
    approve = Fix("A person reviews it and runs `harness host approve` in this folder.")
    if status.damage:
        return Row("approval", "fail", status.damage, approve)
    if status.state == "approved":
        return Row("approval", "ok", f"[host] is approved, in {status.directory}.")
    if status.is_narrowed:
        return Row(
            "approval", "warn", "Its grants were revoked; only the domain lists are in force.", approve
        )
    if status.state == "differs":
        return Row(
            "approval",
            "warn",
            "[host] differs from its approval; the approved version is still in force.",
            approve,
        )
    if status.proposal.host == HostPolicy():
        return Row("approval", "ok", "[host] asks for nothing.")
    return Row("approval", "warn", "[host] is unapproved, and has no effect.", approve)


def _check_command(name: str, server: ServerEntry, project: Path) -> Row:
    found = resolve_command(server.command, project)
    if not found.problem:
        return Row(f"mcp.{name}", "ok", f"{quoted(server.command)} resolves to {found.command}.")
    advice = f"Install it, or give its absolute path as `command` in {PROJECT_FILE}."
    return Row(f"mcp.{name}", "fail", f"{quoted(server.command)} {found.problem}.", Fix(advice))


def _misses_approval(server: ServerEntry, directory: Path) -> bool:
    ours = os.path.basename(server.command) in SERVERS
    given = server.with_approval(directory).approved
    return ours and (given is None or Path(os.path.expanduser(given)) != directory)
