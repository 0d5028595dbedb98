"""`harness daemon`: start, run, status, stop and restart."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.flags import ApprovedFlag, ConfigFlag, JsonFlag
from harness.common.errors import BadInput, HarnessError
from harness.common.imports import lasting_imports

if TYPE_CHECKING:
    from harness.daemon.options import Options

PortFlag = Annotated[
    int | None,
    typer.Option("--port", min=0, max=65535, help="By default 7878, or a free one if that is taken."),
]
HostFlag = Annotated[
    str | None,
    typer.Option(
        "--host", metavar="H", help="The address to listen on. With --remote, a name that clients use."
    ),
]
RemoteFlag = Annotated[
    bool, typer.Option("--remote", help="Listen on every interface. Unencrypted without --tls-cert.")
]
TokenFlag = Annotated[
    str | None,
    typer.Option(
        "--token", metavar="T", help="The agents' token. By default PMCP_CONTROL_TOKEN, or a random one."
    ),
]
TlsCertFlag = Annotated[
    Path | None,
    typer.Option("--tls-cert", metavar="FILE", help="Use TLS, with this PEM certificate and its chain."),
]
TlsKeyFlag = Annotated[
    Path | None, typer.Option("--tls-key", metavar="FILE", help="That certificate's private key.")
]
ForceFlag = Annotated[bool, typer.Option("--force", help="Stop even while calls are running.")]


def register(app: typer.Typer) -> None:
    verbs = typer.Typer(help="Serve both tool sets to many agents, with a console for people.")
    verbs.callback(invoke_without_command=True)(_bare)
    for verb in (start, run, status, stop, restart):
        verbs.command()(verb)
    app.add_typer(verbs, name="daemon")


def options_of(
    approved: Path | None,
    config: Path | None,
    port: int | None = None,
    host: str | None = None,
    remote: bool = False,
    token: str | None = None,
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
) -> "Options":
    from harness.daemon.announcement import checked_token
    from harness.daemon.options import Options

    files = [
        str(path.expanduser().absolute()) if path else None for path in (approved, config, tls_cert, tls_key)
    ]
    return Options(port, host, remote, None if token is None else checked_token(token, "--token"), *files)


def _with_token_of_environment(options: "Options") -> "Options":
    from dataclasses import replace

    from harness.daemon.announcement import TOKEN_VARIABLE, checked_token
    from harness.daemon.team_tokens import team_with

    if not options.token and (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        options = replace(options, token=checked_token(token, TOKEN_VARIABLE))
    # A shell that has been a team's client may still hold its token.
    if options.token and (team := team_with(options.token)):
        raise BadInput(
            f"That is the token of the team {team}, and cannot be the daemon's own. Give another --token, or "
            f"unset {TOKEN_VARIABLE}."
        )
    return options


def _bare(
    context: typer.Context,
    port: PortFlag = None,
    host: HostFlag = None,
    remote: RemoteFlag = False,
    token: TokenFlag = None,
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
    tls_cert: TlsCertFlag = None,
    tls_key: TlsKeyFlag = None,
) -> None:
    if not context.invoked_subcommand:
        start(port, host, remote, token, approved, config, tls_cert, tls_key)
    elif options_of(approved, config, port, host, remote, token, tls_cert, tls_key).given():
        raise BadInput(f"Put the flags after the verb: harness daemon {context.invoked_subcommand} --…")


def start(
    port: PortFlag = None,
    host: HostFlag = None,
    remote: RemoteFlag = False,
    token: TokenFlag = None,
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
    tls_cert: TlsCertFlag = None,
    tls_key: TlsKeyFlag = None,
) -> None:
    """Start the daemon in the background."""
    _start(
        _with_token_of_environment(options_of(approved, config, port, host, remote, token, tls_cert, tls_key))
    )


def _start(options: "Options") -> None:
    from harness.cli.daemon_text import agents_url, console_link, warning_of
    from harness.daemon import control
    from harness.daemon.announcement import mark_on_demand
    from harness.daemon.options import flag_of

    daemon, started = (found, False) if (found := control.find()) else control.start(options)
    state = control.ask(daemon, "GET", "/api/status")
    print(f"The daemon {'is running' if started else 'is already running'} (pid {daemon.pid}).")
    print(f"Agents:  {agents_url(state)}, or `harness stdio`\nConsole: {console_link(state)}")
    for warning in filter(None, [*state["problems"], warning_of(state)]):
        print(warning, file=sys.stderr)
    in_force = state["flags"] | {
        "token": daemon.token,
        "port": control.port_of(daemon) if options.port else 0,
    }
    if other := [flag_of(name) for name, value in options.given().items() if in_force.get(name) != value]:
        raise HarnessError(
            f"It was started with a different {', '.join(other)}. To change that, give the flags to "
            "`harness daemon restart`."
        )
    mark_on_demand(False)


def run(
    port: PortFlag = None,
    host: HostFlag = None,
    remote: RemoteFlag = False,
    token: TokenFlag = None,
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
    tls_cert: TlsCertFlag = None,
    tls_key: TlsKeyFlag = None,
    detach: Annotated[bool, typer.Option("--detach", hidden=True)] = False,
    on_demand: Annotated[bool, typer.Option("--on-demand", hidden=True)] = False,
) -> None:
    """Run the daemon in the foreground."""
    from harness.daemon.announcement import TOKEN_VARIABLE, mark_on_demand, sole_daemon
    from harness.daemon.options import listen
    from harness.daemon.tls import server_tls
    from harness.paths import installed_program, state_folder
    from harness.policy.config import load_config

    options = options_of(approved, config, port, host, remote, token, tls_cert, tls_key)
    if options.token:
        # Any user can read a command line, so begin again with the token in the environment.
        program = str(installed_program("harness"))
        os.execve(
            program,
            [program, "daemon", "run", *options.flags()],
            os.environ | {TOKEN_VARIABLE: options.token},
        )
    if os.environ.get("PMCP_HOME"):
        os.environ["PMCP_HOME"] = str(state_folder())
    os.chdir("/")  # the folder that it was started in may be deleted or unmounted

    options = _with_token_of_environment(options)
    usual_port = load_config(options.config_file).daemon.port
    tls = server_tls(options)
    # Before the slow imports, so that a refusal is quick, and a client which looks meanwhile waits for us.
    with sole_daemon(), listen(options, usual_port) as listener:
        mark_on_demand(on_demand)
        with lasting_imports():
            from harness.mcp.sdk import load_sdk

            load_sdk()
            from harness.daemon.service import run_daemon

        run_daemon(options, listener, tls, detach)


def status(as_json: JsonFlag = False) -> None:
    """Show what the daemon is doing, and the console's link. Exits 1 if none runs."""
    from harness.cli.daemon_text import console_link, status_text
    from harness.daemon import control
    from harness.daemon.announcement import clear_stale, log_path
    from harness.version import version

    if daemon := control.find():
        state = control.ask(daemon, "GET", "/api/status")
        state |= {"console": console_link(state), "installed_version": version()}
        print(json.dumps(state, indent=2) if as_json else status_text(state))
        return
    stale = clear_stale()
    if as_json:
        print(json.dumps({"running": False, "stale": stale, "log": str(log_path())}, indent=2))
    else:
        print(control.NOT_RUNNING)
        if stale:
            print(
                "The previous daemon did not stop cleanly, and left a stale control.json. "
                f"Its log is {log_path()}."
            )
    raise typer.Exit(1)


def stop(force: ForceFlag = False) -> None:
    """Stop the daemon, and the browsers and desktops that it started."""
    from harness.daemon import control
    from harness.daemon.announcement import clear_stale

    if daemon := control.find():
        control.stop(daemon, force)
        print("The daemon has stopped.")
    else:
        print("The daemon is not running." + " A stale control.json was removed." * clear_stale())


def restart(
    port: PortFlag = None,
    host: HostFlag = None,
    remote: RemoteFlag = False,
    token: TokenFlag = None,
    approved: ApprovedFlag = None,
    config: ConfigFlag = None,
    tls_cert: TlsCertFlag = None,
    tls_key: TlsKeyFlag = None,
    force: ForceFlag = False,
) -> None:
    """Stop the daemon and start it again, with its token and flags unless others are given."""
    from harness.daemon import control

    options = _with_token_of_environment(
        options_of(approved, config, port, host, remote, token, tls_cert, tls_key)
    )
    if daemon := control.find():
        options = control.options_for_restart(daemon, options)
        control.stop(daemon, force)
    _start(options)
