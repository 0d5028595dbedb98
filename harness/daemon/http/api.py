"""The people's routes: the console's page, and the API that it and the commands use."""

import base64
import json
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import StrictBool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute, request_response
from starlette.websockets import WebSocket

from harness.activity.entries import Place
from harness.common.errors import BadInput, HarnessError
from harness.common.models import Model
from harness.common.stdio import MAX_MESSAGE_BYTES
from harness.daemon.backends.local import server_environment
from harness.daemon.failures import explain
from harness.daemon.http.access import person_of
from harness.daemon.http.live import Consoles
from harness.daemon.http.refusals import refusal
from harness.daemon.http.settings_form import read_form, save_form
from harness.daemon.options import Options
from harness.daemon.state import Daemon
from harness.daemon.timeline import LogSearch, latest, search
from harness.paths import installed_program
from harness.policy.approval import APPROVAL_FILE
from harness.policy.permissions import ASK_PERSON
from harness.process.spawn import spawn

DOCTOR_SECONDS = 90
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Force(Model):
    force: StrictBool = False


class Answer(Model):
    allow: StrictBool
    hour: StrictBool = False


class Rename(Model):
    name: str


class Edit(Model):
    values: dict[str, Any]
    was: dict[str, Any] | None = None


class Api:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._examining = anyio.Lock()
        self._consoles = Consoles(daemon)

    def _note(self, request: Request, action: str, what: str, place: Place) -> None:
        self._daemon.activity.note(person_of(request), action, what, place)

    async def live(self, socket: WebSocket) -> None:
        await self._consoles.serve(socket)

    async def status(self, _request: Request) -> object:
        return self._daemon.status()

    async def stop(self, request: Request) -> object:
        self._daemon.stop((await _body(request, Force)).force)
        return {}

    async def timeline(self, _request: Request) -> object:
        return (await latest(self._daemon.workspaces))["timeline"]

    async def log(self, request: Request) -> object:
        try:
            asked = LogSearch.parse(
                {key: value for key, value in request.query_params.items() if key != "token"}
            )
        except ValueError as error:
            raise BadInput(f"The request's query is wrong: {error}") from None
        return await search(asked, self._daemon.workspaces)

    async def approvals(self, _request: Request) -> object:
        return self._daemon.describe_confirmations()

    async def answer(self, request: Request) -> object:
        id, answer = request.path_params["id"], await _body(request, Answer)
        if answer.hour and not answer.allow:
            raise BadInput("The request's body is wrong: hour goes with allow.")
        for workspace in self._daemon.workspaces:
            if wanted := next((each for each in workspace.open_help_requests() if each.id == id), None):
                if answer.allow:
                    raise HarnessError("That is a request for help, not a call. Take over in the console.")
                wanted.declined = True
                self._note(request, "deny", f"declined to help {wanted.client.name}", workspace.place)
                return {"tool": ASK_PERSON, "workspace": workspace.name, "team": workspace.team}
        asked = self._daemon.confirmations.answer(id, answer.allow, for_an_hour=answer.hour)
        entry, site = asked.logged.entry, asked.intent.subject.site
        action, what = ("allow", "allowed") if answer.allow else ("deny", "denied")
        self._note(request, action, f"{what} {entry.tool} of {entry.client}", entry.place)
        if answer.hour:
            self._note(request, "permit", f"permitted {entry.tool} on {site} for an hour", entry.place)
        return self._daemon.describe_call(asked.logged) | {"site": site or None}

    async def picture(self, request: Request) -> object:
        evidence = self._daemon.confirmations.find(request.path_params["id"]).intent.evidence
        if not (evidence and evidence.before):
            raise HarnessError("That call has no picture.")
        return {"jpeg": base64.b64encode(evidence.before.data).decode(), "outlines": evidence.outlines}

    async def permits(self, _request: Request) -> object:
        return self._daemon.describe_permits()

    async def withdraw(self, request: Request) -> object:
        permit = self._daemon.confirmations.permits.withdraw(request.path_params["id"])
        self._note(request, "withdraw", f"withdrew the permit for {permit}", permit.place)
        return self._daemon.describe_permit(permit)

    async def workspaces(self, _request: Request) -> object:
        return self._daemon.workspaces.describe()

    async def rename(self, request: Request) -> object:
        name = (await _body(request, Rename)).name
        before = self._daemon.workspaces.find(request.path_params["name"]).record
        self._daemon.workspaces.rename(before.id, name)
        self._note(request, *before.renaming(name))
        return {"clients": self._daemon.activity.clients_in(before.id)}

    async def delete(self, request: Request) -> object:
        force = (await _body(request, Force)).force
        record = self._daemon.workspaces.find(request.path_params["name"]).record
        clients = self._daemon.activity.clients_in(record.id)
        await self._daemon.workspaces.delete(record.id, force)
        self._note(request, *record.deletion())
        return {"clients": clients}

    async def refresh_teams(self, _request: Request) -> object:
        self._daemon.teams.refresh()
        await self._daemon.workspaces.wait_for_stopped_calls()
        return {}

    async def settings(self, _request: Request) -> object:
        return read_form(self._daemon.control)

    async def edit_settings(self, request: Request) -> object:
        edit = await _body(request, Edit)
        self._daemon.activity.note_settings()
        save_form(self._daemon.control, edit.values, edit.was)
        self._daemon.activity.note_settings(person_of(request))
        return read_form(self._daemon.control)

    async def doctor(self, _request: Request) -> object:
        options = self._daemon.options
        argv = [
            "env",
            "-C",
            _project_of(options.approved_folder),
            str(installed_program("harness")),
            "doctor",
        ]
        env = server_environment(self._daemon.control)
        argv += ["--json", *Options(config=options.config).flags()]
        with tempfile.TemporaryFile() as output, anyio.move_on_after(DOCTOR_SECONDS):
            async with (
                self._examining,
                spawn("harness doctor", argv, env=env, fds={1: output.fileno()}) as doctor,
            ):
                await doctor.wait()
                try:
                    return json.loads(os.pread(output.fileno(), MAX_MESSAGE_BYTES, 0))
                except ValueError:
                    raise HarnessError(f"{doctor.ending()}.{doctor.quote_output()}") from None
        raise HarnessError(f"harness doctor took more than {DOCTOR_SECONDS} s. Run it in a terminal.")


def _project_of(approved: Path | None) -> str:
    """The folder whose pmcp.toml doctor should look at."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if approved and os.path.isdir(
            project := json.loads((approved / APPROVAL_FILE).read_bytes())["project"]
        ):
            return str(project)
    return "/"


async def _body[M: Model](request: Request, model: type[M]) -> M:
    try:
        return model.parse(json.loads(await request.body() or "{}"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The request's body is wrong: {error}") from None


def _json_route(method: str, path: str, handler: Callable[[Request], Awaitable[object]]) -> Route:
    async def respond(request: Request) -> Response:
        try:
            return JSONResponse(await handler(request), headers=_HEADERS)
        except (HarnessError, OSError) as error:
            return refusal(400 if isinstance(error, BadInput) else 409, explain(error))

    return Route(
        path, RequestBodyLimitMiddleware(request_response(respond), MAX_MESSAGE_BYTES), methods=[method]
    )


def _file_route(path: str, file: Path, assets_path: str) -> Route:
    # Read once, so that the page stays that of this daemon when a newer version is installed.
    content = file.read_text(encoding="utf-8").replace("{assets}", assets_path)

    async def respond(_request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix], headers=_HEADERS)

    return Route(path, respond)


def console_routes(daemon: Daemon, assets_path: str) -> list[Route | WebSocketRoute]:
    api, folder = Api(daemon), Path(__file__).parent.with_name("console")
    assets = (file for file in folder.iterdir() if file.suffix in _MEDIA_TYPES)
    return [
        _file_route("/", folder / "index.html", assets_path),
        *(_file_route(f"{assets_path}/{file.name}", file, assets_path) for file in assets),
        WebSocketRoute("/api/live", api.live),
        _json_route("GET", "/api/status", api.status),
        _json_route("POST", "/api/stop", api.stop),
        _json_route("GET", "/api/timeline", api.timeline),
        _json_route("GET", "/api/log", api.log),
        _json_route("GET", "/api/approvals", api.approvals),
        _json_route("POST", "/api/approvals/{id}", api.answer),
        _json_route("GET", "/api/approvals/{id}/picture", api.picture),
        _json_route("GET", "/api/permits", api.permits),
        _json_route("DELETE", "/api/permits/{id}", api.withdraw),
        _json_route("GET", "/api/workspaces", api.workspaces),
        _json_route("PATCH", "/api/workspaces/{name}", api.rename),
        _json_route("DELETE", "/api/workspaces/{name}", api.delete),
        _json_route("POST", "/api/teams/refresh", api.refresh_teams),
        _json_route("GET", "/api/settings", api.settings),
        _json_route("PATCH", "/api/settings", api.edit_settings),
        _json_route("GET", "/api/doctor", api.doctor),
    ]
