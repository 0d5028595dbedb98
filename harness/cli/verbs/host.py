"""`harness host`: see, approve and revoke what a project's `[host]` table grants."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.flags import JsonFlag, YesFlag
from harness.common.errors import BadFile, HarnessError

if TYPE_CHECKING:
    from harness.policy.approval import Approval

DigestFlag = Annotated[
    str | None,
    typer.Option("--digest", metavar="D", help="For CI: approve without asking, if this is the digest."),
]
KeepListsFlag = Annotated[
    bool, typer.Option("--keep-lists", help="Take away the grants, and keep the domain lists in force.")
]
SystemFlag = Annotated[
    bool, typer.Option("--system", help="Use the system approval, which only root can write.")
]


def register(app: typer.Typer) -> None:
    host = typer.Typer(help="See, extend, approve or revoke what ./pmcp.toml grants.", no_args_is_help=True)
    for command in (status, allow, approve, revoke):
        host.command()(command)
    app.add_typer(host, name="host")


def status(as_json: JsonFlag = False, system: SystemFlag = False) -> None:
    """Tell whether the host table of ./pmcp.toml is approved, and give the value for --approved."""
    from harness.cli.consent import section
    from harness.policy.approval import approval_status
    from harness.policy.grants import changes, describe

    found = approval_status(Path.cwd(), system)
    approval = found.approval
    facts = {"state": found.state, "digest": found.digest, "directory": str(found.directory)}
    if found.damage:
        print(found.damage, file=sys.stderr)
    if as_json:
        # Beside `state`, whose three values scripts rely on.
        unusual = {"damaged": approval.damaged, "narrowed": found.is_narrowed, "problem": found.damage}
        print(json.dumps(facts | {name: value for name, value in unusual.items() if value}))
        return
    if approval.damaged:
        facts["state"] += " (the stored approval is damaged)"
    elif found.is_narrowed:
        facts["state"] += " (its grants were revoked, and its domain lists kept)"
    for name, value in facts.items():
        print(f"{name + ':':<11}{value}")
    section(
        "In force", ["Nothing loads, and no app starts."] if approval.damaged else describe(approval.host)
    )
    if not Path("pmcp.toml").exists():
        print("\nThere is no pmcp.toml in this folder.")
        if approval.damaged:
            print("To remove the damaged approval, a person runs: harness host revoke")
    elif found.state != "approved":
        wanted = found.proposal.host
        section(
            "Not in force until approved",
            describe(wanted) if approval.damaged else changes(approval.host, wanted),
        )
        print("\nTo approve pmcp.toml as it is now, a person runs: harness host approve")


def allow(
    entries: Annotated[
        list[str],
        typer.Argument(
            metavar="ENTRY...", help="Such as localhost:3000, '*.corp.example:443', 10.0.4.0/24:443 or a URL."
        ),
    ],
    yes: YesFlag = False,
) -> None:
    """Let the browser reach a host: add it to the nearest pmcp.toml, show what changes, ask, and approve."""
    from harness.cli import consent
    from harness.policy.approval import approval_status, current_project
    from harness.policy.project_edit import ProjectDraft

    draft = ProjectDraft(current_project())
    grants = draft.allow(entries)
    allowed = list(dict.fromkeys(grant.entry for grant in grants))
    found = approval_status(draft.folder, written=draft.content.host)
    if found.is_in_force:
        draft.save()
        print(f"Approved already: {', '.join(allowed)}.")
        return
    consent.show(found)
    consent.obtain(found, grants, yes, ["host", "allow", *allowed])
    draft.save()
    consent.put_in_force(found)
    print("\nApproved. This project's agents can use it from their next call.")


def approve(digest: DigestFlag = None, system: SystemFlag = False) -> None:
    """Show what the host table of ./pmcp.toml would make reachable, ask, and put it in force."""
    from harness.cli import consent
    from harness.policy.approval import SYSTEM_APPROVALS, approval_status

    consent.require_person(["host", "approve"])
    if not os.path.lexists("pmcp.toml"):
        raise BadFile(
            f"There is no pmcp.toml in {Path.cwd()}. Run this in the project's folder, or write one:\n"
            '[host.browser]\nallow_private = ["localhost:5173"]'
        )
    found = approval_status(Path.cwd(), system)
    if digest is not None and digest.strip().lower() != found.digest:
        raise HarnessError(
            "Nothing was approved: [host] in pmcp.toml does not have the digest that was given. "
            "Review it with `harness host status`, which prints its digest."
        )
    consent.show(found)
    if found.directory.is_relative_to(SYSTEM_APPROVALS):
        consent.require_root(["host", "approve", "--system", *(("--digest", found.digest) if digest else ())])
    if digest is None:
        consent.ask("in CI, pass --digest with the digest that a person has reviewed")
    # What was shown is stored, whatever has happened to the file meanwhile.
    consent.put_in_force(found)
    print(f"\nApproved. It is in force for servers with: --approved {shlex.quote(str(found.directory))}")


def revoke(keep_lists: KeepListsFlag = False) -> None:
    """Withdraw this project's approval. Running servers follow from their next call."""
    from harness.activity.log import log_command
    from harness.cli.consent import require_root, section
    from harness.policy.approval import (
        approval_directory,
        is_stored,
        only_domain_lists,
        read_approval,
        remove_approval,
        store_approval,
    )
    from harness.policy.grants import describe

    project = Path.cwd()
    own, roots = (approval_directory(project, system) for system in (False, True))
    stored = {directory: read_approval(directory) for directory in (own, roots) if is_stored(directory)}
    if not stored:
        print(f"Nothing is approved for {project}.")
        return
    for approval in stored.values():
        _check_revocation(approval, keep_lists)
    for directory, approval in stored.items():
        if directory == roots:
            require_root(["host", "revoke", *["--keep-lists"] * keep_lists])
        if keep_lists and approval.host.browser.has_domain_lists:
            kept = only_domain_lists(project, approval.host)
            store_approval(kept, directory)
            log_command("revoke", f"revoked the grants of {project}, and kept its domain lists")
            had_grants = approval.host != kept.host or approval.problem
            done = "Revoked the grants" if had_grants else "There were no grants to revoke"
            print(f"{done} in {directory}. Its domain lists stay in force.")
            section(
                "For this project's servers, from their next call", [*describe(kept.host), "No app starts."]
            )
        else:
            remove_approval(directory)
            log_command("revoke", f"revoked the approval of {project}")
            _tell_removal(directory, approval, keep_lists)
        sys.stdout.flush()


def _tell_removal(directory: Path, approval: "Approval", keep_lists: bool) -> None:
    print(f"Revoked the approval in {directory}.{' It had no domain lists to keep.' * keep_lists}")
    if _restricts(approval):
        before = (
            "it was damaged, so nothing could load"
            if approval.damaged
            else "its allow_domains and deny_domains no longer apply"
        )
        print(
            f"This widens access: {before}. The browser can now reach every public site. "
            "`harness host approve` puts pmcp.toml in force again, with any domain lists that it has."
        )
    print("From the next call, its browser can reach only public sites and its desktop can start no apps.")


def _restricts(approval: "Approval") -> bool:
    return approval.damaged or approval.host.browser.has_domain_lists


def _check_revocation(approval: "Approval", keep_lists: bool) -> None:
    from harness.cli.consent import agent_variable

    if keep_lists and approval.damaged:
        raise HarnessError(f"Nothing was revoked: the lists to keep cannot be read. {approval.problem}")
    if not keep_lists and _restricts(approval) and (mark := agent_variable()):
        step = approval.problem if approval.damaged else "--keep-lists takes away only the grants."
        raise HarnessError(
            f"Nothing was revoked: that would widen access, which only a person may do, and {mark} shows "
            f"that a coding agent is running this command. {step}"
        )
