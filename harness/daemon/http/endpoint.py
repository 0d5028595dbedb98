"""`/mcp`: the agents' endpoint, over streamable HTTP and WebSocket."""

import hashlib
import math
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import mcp_types as types
from mcp import MCPError
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from harness.activity.entries import CallEntry
from harness.calls.intent import Client
from harness.calls.outcome import Outcome, Status
from harness.calls.tool import ToolListing
from harness.common.errors import BadInput, HarnessError
from harness.common.stdio import MAX_MESSAGE_BYTES
from harness.daemon import metrics
from harness.daemon.activity import RECENT_SECONDS, ConnectedClient
from harness.daemon.failures import explain
from harness.daemon.gateway import INSTRUCTIONS
from harness.daemon.http.access import address_of, credential_of, team_of, workspace_name
from harness.daemon.http.refusals import refusal
from harness.daemon.state import Daemon
from harness.daemon.workspaces import ties
from harness.daemon.workspaces.workspace import Workspace
from harness.mcp.http_reply import HttpReply
from harness.mcp.server import (
    UNNAMED_CLIENT,
    Context,
    client_name,
    progress_token,
    serve_messages,
    tool_server,
)
from harness.shell.command import CLIENT_NAME as SHELL_NAME

NAME = "harness"
# Few clients begin a new session when theirs has expired, so it outlasts a night.
SESSION_SECONDS = 24 * 3600


class Endpoint:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._http = StreamableHTTPSessionManager(
            tool_server(NAME, INSTRUCTIONS, self._list_tools, self._call, _send_progress),
            json_response=True,
            json_cancel_on_disconnect=True,
            session_idle_timeout=SESSION_SECONDS,
            max_request_body_size=MAX_MESSAGE_BYTES,
            # `Access` has judged Host and Origin, as it does for every route and for WebSockets.
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._http.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = WebSocket(scope, receive, send) if scope["type"] == "websocket" else HTTPConnection(scope)
        try:
            self._admit(request)
        except (HarnessError, OSError) as error:
            status = 400 if isinstance(error, BadInput) else 503
            await refusal(status, explain(error))(scope, receive, send)
            return
        with self._daemon.activity.connection(""):
            if isinstance(request, WebSocket):
                await self._serve_socket(request)
            else:
                await self._serve_http(request, receive, send)

    def _admit(self, request: HTTPConnection) -> None:
        """Refuse a workspace that cannot be had, before MCP begins."""
        workspaces, name, team = self._daemon.workspaces, workspace_name(request), team_of(request)
        if request.scope.get("method") == "DELETE":  # a goodbye must not make a deleted workspace anew
            return
        if _has_session(request):
            self._enter(request, _identify(request, UNNAMED_CLIENT))
        elif not workspaces.is_old_name(name, team):  # else only the message says who asks, and so for which
            workspaces.pick(name, team=team)

    def _enter(self, request: HTTPConnection, client: Client) -> Workspace:
        seconds = ties.CONNECTED_SECONDS if _has_session(request) else ties.STATELESS_SECONDS
        workspace = request.scope["workspace"] = self._daemon.workspaces.pick_for(
            client,
            workspace_name(request),
            ties.SHELL_SECONDS if client.name == SHELL_NAME else seconds,
            team=team_of(request),
        )
        return workspace

    async def _serve_http(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        method, in_session = request.scope["method"], "mcp-session-id" in request.headers
        if method == "GET" and in_session:  # the stream that such a client holds open while it lives
            self._note(request, None, math.inf)
        if credential := credential_of(request):
            # The SDK then keeps a session to the token that began it.
            owner = AccessToken(token="", client_id=credential.sha256, scopes=[])
            request.scope["user"] = AuthenticatedUser(owner)
        reply = request.scope["reply"] = HttpReply(request.scope, send)
        try:
            await self._http.handle_request(request.scope, receive, reply.send)
        finally:
            if method != "POST" and in_session:
                self._daemon.activity.forget(_key(request, None))

    async def _serve_socket(self, socket: WebSocket) -> None:
        await socket.accept("mcp" if "mcp" in socket.scope.get("subprotocols", ()) else None)
        server = tool_server(
            NAME,
            INSTRUCTIONS,
            lambda context: self._list_tools(context, socket),
            lambda context, name, arguments: self._call(context, name, arguments, socket),
        )
        self._note(socket, None)

        async def messages() -> AsyncIterator[str]:
            while (message := await socket.receive())["type"] == "websocket.receive":
                yield message.get("text") or (message.get("bytes") or b"").decode(errors="replace")

        async def write(line: str) -> None:
            with suppress(WebSocketDisconnect, RuntimeError):  # the client has gone
                await socket.send_text(line.removesuffix("\n"))

        try:
            await serve_messages(server, messages(), write)
        finally:
            self._daemon.activity.forget(_key(socket, None))

    async def _list_tools(self, context: Context, socket: WebSocket | None = None) -> list[ToolListing]:
        try:
            workspace, _ = self._caller(context, socket)
        except (HarnessError, OSError) as error:
            raise MCPError(types.INTERNAL_ERROR, explain(error)) from None
        return await self._daemon.gateway.list_tools(workspace)

    async def _call(
        self,
        context: Context,
        name: str,
        arguments: Mapping[str, Any],
        socket: WebSocket | None = None,
    ) -> Outcome:
        try:
            workspace, client = self._caller(context, socket)
        except (HarnessError, OSError) as error:
            metrics.count_call(CallEntry(tool=name, outcome=Status.REFUSED.value), lambda _tool: True)
            return Outcome(explain(error), status=Status.REFUSED)
        return await self._daemon.gateway.call(workspace, client, name, arguments)

    def _caller(self, context: Context, socket: WebSocket | None) -> tuple[Workspace, Client]:
        request = socket or cast(HTTPConnection, context.request)
        if credential := credential_of(request):
            self._daemon.teams.require_valid(credential)
        client = _identify(request, client_name(context))
        workspace = self._enter(request, client)
        self._note(request, client.name)
        return workspace, client

    def _note(self, request: HTTPConnection, name: str | None, seconds: float = RECENT_SECONDS) -> None:
        activity, key = self._daemon.activity, _key(request, name)
        over_socket = isinstance(request, WebSocket)
        client = ConnectedClient(
            name or activity.named(key) or UNNAMED_CLIENT,
            "websocket" if over_socket else "http",
            address_of(request),
            request.scope["workspace"].record.id,
            team_of(request),
        )
        activity.saw(key, client, math.inf if over_socket else seconds)


async def _send_progress(context: Context, number: int, message: str) -> None:
    reply: HttpReply = cast(HTTPConnection, context.request).scope["reply"]
    params = {"progressToken": progress_token(context), "progress": number, "message": message}
    await reply.notify("notifications/progress", params)


def _identify(request: HTTPConnection, name: str) -> Client:
    """Stateless HTTP has no session, so only a `?client=` of their own tells two such clients apart."""
    given = request.query_params.get("client")
    # Hashed, as it is saved with the tabs, and a session's id is as good as the session.
    id = hashlib.sha256(repr(given or _key(request, name)).encode()).hexdigest()[:16]
    return Client(id, name, shared=not (given or _has_session(request)))


def _has_session(request: HTTPConnection) -> bool:
    return isinstance(request, WebSocket) or "mcp-session-id" in request.headers


def _key(request: HTTPConnection, name: str | None) -> object:
    """What tells one client from another."""
    if isinstance(request, WebSocket):
        return request.scope.setdefault("connection_id", secrets.token_hex(8))
    key = request.headers.get("mcp-session-id") or (address_of(request), name, workspace_name(request))
    return (team, key) if (team := team_of(request)) else key
