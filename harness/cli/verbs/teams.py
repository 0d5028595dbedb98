"""`harness teams`: list them, and make and revoke their tokens. With or without a daemon."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.flags import ConfigFlag, JsonFlag
from harness.common.errors import HarnessError
from harness.common.text import printable, quoted

if TYPE_CHECKING:
    from harness.policy.control_file import ControlFile

NameArgument = Annotated[str, typer.Argument(help="A team named in control.toml.")]


def register(app: typer.Typer) -> None:
    verbs = typer.Typer()
    verbs.callback(invoke_without_command=True)(show)
    verbs.command()(token)
    verbs.command()(revoke)
    app.add_typer(verbs, name="teams")


def show(context: typer.Context, as_json: JsonFlag = False, config: ConfigFlag = None) -> None:
    """List the teams, and what each one's token gives."""
    if context.invoked_subcommand:
        return
    from harness.daemon.teams import describe_teams

    teams = describe_teams(settings := _settings(config))
    text = "\n".join(line for team in teams for line in _lines(team))
    none = f"There are no teams. Add one as [teams.NAME] in {settings.path}."
    print(json.dumps(teams, indent=2) if as_json else printable(text or none))


def token(name: NameArgument, config: ConfigFlag = None) -> None:
    """Print a new token for a team, once. Its earlier one stops working."""
    from harness.activity.entries import Place
    from harness.activity.log import log_command
    from harness.daemon import team_tokens
    from harness.daemon.teams import require_team

    require_team(_settings(config), name)
    had_one = name in team_tokens.teams_with_tokens()
    print(team_tokens.make_token(name), flush=True)
    print("Only its hash is stored, so it cannot be shown again.", file=sys.stderr)
    replaced = ", in place of its earlier one" * had_one
    log_command("token", f"made a token for the team {name}{replaced}", Place(team=name))
    if had_one:
        print(f"The earlier token of {name} no longer works.{_tell_daemon()}", file=sys.stderr)


def revoke(name: NameArgument) -> None:
    """End a team's token at once, with its calls and connections. Its workspaces are kept."""
    from harness.activity.entries import Place
    from harness.activity.log import log_command
    from harness.daemon import team_tokens

    if not team_tokens.remove_token(name):
        raise HarnessError(f"No team {quoted(name, 80)} has a token. `harness teams` lists them.")
    log_command("revoke-token", f"revoked the token of the team {name}", Place(team=name))
    print(f"The token of {name} was revoked.{_tell_daemon()}")


def _settings(given: Path | None) -> "ControlFile":
    """By default those of the running daemon, which may have a --config."""
    from harness.daemon import control
    from harness.daemon.options import Options
    from harness.policy.control_file import ControlFile

    if not given and (daemon := control.find()):
        given = Options(**control.ask(daemon, "GET", "/api/status")["flags"]).config_file
    return ControlFile(given)


def _tell_daemon() -> str:
    """So that it need not notice by itself. What to add, if it could not be told."""
    from harness.daemon import control

    try:
        if daemon := control.find():
            control.ask(daemon, "POST", "/api/teams/refresh")
    except HarnessError as error:
        return f" Calls that use it may not have been stopped yet: {error}"
    return ""


def _lines(team: dict[str, Any]) -> Iterator[str]:
    made = team["token_created"]
    yield team["name"]
    rows = {
        "Token": time.strftime("made %Y-%m-%d %H:%M", time.localtime(made))
        if made
        else f"none: `harness teams token {team['name']}` makes one"
    }
    if team["configured"]:
        permissions = team["permissions"]
        rules = (f"{key} {', '.join(permissions[key])}" for key in ("allow", "deny") if permissions[key])
        rows |= {
            "Approval": team["approved"] or "none: public sites only, and no apps",
            "Permissions": "; ".join([permissions["mode"], *rules]),
            "Secrets": ", ".join(team["secrets"]),
            "Profiles": ", ".join(team["profiles"]),
            "Workspaces": f"{', '.join(team['workspaces']) or 'none'} (at most {team['max_workspaces']})",
        }
    yield from (f"  {heading:<13}{value or 'none'}" for heading, value in rows.items())
    yield from (f"  {problem}" for problem in team["problems"])
