"""`harness approvals`: what waits for a person, the answer, and the permits that answers have given."""

import json
from typing import Annotated, Any

import typer

from harness.cli.flags import JsonFlag

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="From `harness approvals`.")]
HourFlag = Annotated[
    bool, typer.Option("--hour", help="Also permit that tool on that site, in that workspace, for an hour.")
]


def register(app: typer.Typer) -> None:
    verbs = typer.Typer()
    verbs.callback(invoke_without_command=True)(show)
    for verb in (allow, deny, permits, withdraw):
        verbs.command()(verb)
    app.add_typer(verbs, name="approvals")


def show(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the calls that wait for a person's yes or help, and the permits in force."""
    if context.invoked_subcommand:
        return
    from harness.cli.daemon_text import approval_lines, help_request_lines

    state = _ask("GET", "/api/status")
    if as_json:
        print(json.dumps(state["approvals"], indent=2))
        return
    if waiting := state["approvals"]:
        print(*approval_lines(waiting), "Answer with `harness approvals allow ID` or `deny ID`.", sep="\n")
    if wanted := state.get("help_requests"):
        advice = "Take over in the console, or decline with `harness approvals deny ID`."
        print(*help_request_lines(wanted), advice, sep="\n")
    if not (waiting or wanted):
        print("No call is waiting.")
    if state.get("permits"):
        print()
        _print_permits(state["permits"])


def allow(id: IdArgument, hour: HourFlag = False) -> None:
    """Let a waiting call run."""
    call = _ask("POST", f"/api/approvals/{_checked(id)}", {"allow": True} | ({"hour": True} if hour else {}))
    print(f"Allowed {_named(call)}" + (f", and on {call['site']} for an hour." if hour else "."))


def deny(id: IdArgument) -> None:
    """Refuse a waiting call, or decline a request for help."""
    print(f"Denied {_named(_ask('POST', f'/api/approvals/{_checked(id)}', {'allow': False}))}.")


def permits(as_json: JsonFlag = False) -> None:
    """List the tools that are permitted on a site for an hour."""
    in_force = _ask("GET", "/api/status").get("permits", [])
    if as_json:
        print(json.dumps(in_force, indent=2))
    elif in_force:
        _print_permits(in_force)
    else:
        print("No permit is in force.")


def withdraw(id: IdArgument) -> None:
    """End a permit before its hour is over."""
    permit = _ask("DELETE", f"/api/permits/{_checked(id)}")
    print(f"Withdrew the permit for {_named(permit)}, on {permit['site']}.")


def _print_permits(in_force: list[dict[str, Any]]) -> None:
    from harness.cli.daemon_text import permit_lines

    advice = "End one with `harness approvals withdraw ID`."
    print("Permitted without asking:", *permit_lines(in_force), advice, sep="\n")


def _ask(method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    from harness.daemon import control

    return control.ask(control.require(), method, path, body)


def _checked(id: str) -> str:
    from harness.common.errors import BadInput

    if not (id.isascii() and id.isalnum()):
        raise BadInput("That is not the id of a call or a permit. `harness approvals` lists them.")
    return id


def _named(row: dict[str, Any]) -> str:
    from harness.cli.daemon_text import workspace_of

    return f"{row['tool']} in {workspace_of(row)}"
