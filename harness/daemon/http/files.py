"""`/files`: listing, fetching and adding a workspace's downloads."""

import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from urllib.parse import quote

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from harness.calls.saving import checked_file_name
from harness.common.errors import BadInput, HarnessError
from harness.common.text import quoted
from harness.daemon.backends.interface import FileContent, NoSuchFile
from harness.daemon.failures import explain
from harness.daemon.http.access import address_of, person_of, team_of, workspace_name
from harness.daemon.http.refusals import refusal
from harness.daemon.state import Daemon
from harness.daemon.workspaces import store
from harness.daemon.workspaces.workspace import Workspace

log = logging.getLogger(__name__)

STALL_SECONDS = 60
TRANSFER_SECONDS = 3600
# A download is hostile, and this origin is the console's.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def file_routes(daemon: Daemon) -> list[Route]:
    def of_agent(request: Request) -> Workspace | None:
        name, team = workspace_name(request), team_of(request)
        # Only looking must not use up one of a team's few workspaces.
        is_wanted = request.method == "PUT" or store.lookup(name, team)
        return daemon.workspaces.pick(name, team=team) if is_wanted else None

    def of_person(request: Request) -> Workspace:
        return daemon.workspaces.find(request.path_params["workspace"])

    return [
        route
        for path, files in (
            ("/files", _Files(daemon, of_agent, lambda request: f"an agent at {address_of(request)}")),
            ("/api/workspaces/{workspace}/files", _Files(daemon, of_person, person_of)),
        )
        for route in (
            Route(path, files, methods=["GET"]),
            Route(path + "/{name:path}", files, methods=["GET", "PUT"]),
        )
    ]


class _Files:
    """`find` gives None for a workspace that has not been made, and so has no files. `who` is for the log."""

    def __init__(
        self, daemon: Daemon, find: Callable[[Request], Workspace | None], who: Callable[[Request], str]
    ) -> None:
        self._daemon = daemon
        self._find = find
        self._who = who

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, has_begun = Request(scope, receive), False

        async def reply(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            with anyio.fail_after(TRANSFER_SECONDS):
                if answer := await self._serve(request, reply):
                    await answer(scope, receive, reply)
        except ClientDisconnect:
            pass
        except (HarnessError, OSError) as error:
            cause = (
                "The transfer stalled, or took too long."
                if isinstance(error, TimeoutError)
                else explain(error)
            )
            if has_begun:  # the client finds the reply shorter than its Content-Length
                log.warning("A file was not sent whole: %s", cause)
                return
            status = 404 if isinstance(error, NoSuchFile) else 400 if type(error) is BadInput else 409
            await refusal(status, cause)(scope, receive, send)

    async def _serve(self, request: Request, send: Send) -> Response | None:
        """None where the reply has been sent."""
        name, is_put = request.path_params.get("name"), request.method == "PUT"
        if is_put:
            name, size = _new_name(name or ""), _length(request)
        if not (workspace := self._find(request)):
            if name is not None:
                raise NoSuchFile(name)
            return JSONResponse([], headers=_HEADERS)
        # Nobody is asked: a file that is put does nothing until a call, which may ask, uses it.
        like = "browser_upload" if is_put else "browser_downloads"
        workspace.control.current().permissions.needs_confirmation(like, read_only=not is_put)
        with self._daemon.activity.connection(workspace.record.id):
            if name is None:
                return JSONResponse(list(map(asdict, await workspace.backend.list_files())), headers=_HEADERS)
            if is_put:
                path = await workspace.backend.add_file(name, FileContent(size, _body(request)))
                self._note(request, workspace, "put", f"put the file {quoted(name)} ({size:,} bytes)")
                return JSONResponse({"name": name, "size": size, "path": path}, 201, _HEADERS)
            await self._fetch(request, workspace, name, send)
        return None

    async def _fetch(self, request: Request, workspace: Workspace, name: str, send: Send) -> None:
        async with workspace.backend.open_file(name) as content:
            await send(_head_of(name, content.size))
            deed = "began to fetch"
            if request.method == "GET":
                try:
                    await _send_chunks(content, request, send)
                    deed = "fetched"
                finally:
                    what = f"{deed} the file {quoted(name)} ({content.size:,} bytes)"
                    self._note(request, workspace, "get", what)
        await send({"type": "http.response.body"})

    def _note(self, request: Request, workspace: Workspace, action: str, what: str) -> None:
        self._daemon.activity.note(self._who(request), action, what, workspace.place)


def _new_name(name: str) -> str:
    try:
        if "\ufffd" in name:  # what the web server makes of other bytes
            raise ValueError("a file name must be UTF-8")
        return checked_file_name(name)
    except ValueError as error:
        raise BadInput(f"{quoted(name, 80)} was not saved: {error}.") from None


def _length(request: Request) -> int:
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise BadInput("Send the file with a Content-Length, so that the quota can be checked first.")
    return int(request.headers["content-length"])


async def _body(request: Request) -> AsyncIterator[bytes]:
    chunks = request.stream()
    while True:
        with anyio.move_on_after(STALL_SECONDS) as stall:
            chunk = await anext(chunks, None)
        if stall.cancelled_caught:
            raise HarnessError(f"Nothing was saved, as no more of the file came for {STALL_SECONDS} s.")
        if chunk is None:
            return
        yield chunk


def _head_of(name: str, size: int) -> Message:
    headers = _HEADERS | {
        "Content-Type": "application/octet-stream",
        "Content-Length": str(size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
    }
    return {"type": "http.response.start", "status": 200, "headers": Headers(headers).raw}


async def _send_chunks(content: FileContent, request: Request, send: Send) -> None:
    async for chunk in content.chunks:
        if await request.is_disconnected():
            raise ClientDisconnect
        with anyio.fail_after(STALL_SECONDS):
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
