"""`harness approvals`: the calls that wait for a person, and the answer."""

import json
from typing import Annotated

import typer

from harness.cli.flags import JsonFlag

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="From `harness approvals`.")]


def register(app: typer.Typer) -> None:
    verbs = typer.Typer()
    verbs.callback(invoke_without_command=True)(show)
    verbs.command()(allow)
    verbs.command()(deny)
    app.add_typer(verbs, name="approvals")


def show(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the calls that wait for a person's yes."""
    if context.invoked_subcommand:
        return
    from harness.cli.daemon_text import approval_lines
    from harness.daemon import control

    waiting = control.ask(control.require(), "GET", "/api/approvals")
    if as_json:
        print(json.dumps(waiting, indent=2))
    elif waiting:
        print(*approval_lines(waiting), "Answer with `harness approvals allow ID` or `deny ID`.", sep="\n")
    else:
        print("No call is waiting.")


def allow(id: IdArgument) -> None:
    """Let a waiting call run."""
    print(f"Allowed {_answer(id, True)}.")


def deny(id: IdArgument) -> None:
    """Refuse a waiting call."""
    print(f"Denied {_answer(id, False)}.")


def _answer(id: str, allowed: bool) -> str:
    from harness.cli.daemon_text import workspace_of
    from harness.common.errors import BadInput
    from harness.daemon import control

    if not (id.isascii() and id.isalnum()):
        raise BadInput("That is not the id of a call. `harness approvals` lists those that wait.")
    call = control.ask(control.require(), "POST", f"/api/approvals/{id}", {"allow": allowed})
    return f"{call['tool']} in {workspace_of(call)}"
