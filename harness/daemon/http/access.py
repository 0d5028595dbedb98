"""The check of every request: its Host, its Origin and its token."""

import hashlib
import hmac
import ipaddress
import re
import socket
from contextlib import suppress
from urllib.parse import unquote

import anyio
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harness.activity.entries import CONSOLE
from harness.common.tasks import task_group
from harness.common.text import one_line
from harness.daemon.announcement import PERSON_HEADER
from harness.daemon.http.monitoring import HEALTH_PATHS, METRICS_PATH, METRICS_TOKEN_VARIABLE
from harness.daemon.http.refusals import refusal, refusal_for
from harness.daemon.teams import REVOKED, Credential, Teams
from harness.daemon.workspaces import store
from harness.policy.control_file import ControlFile

MCP_PATHS = ("/mcp", "/mcp/")
_POLICY_VIOLATION = 1008
# For the replies of the calls that a revocation has stopped.
_LAST_REPLIES_SECONDS = 0.05
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:[0-9]{1,5})?")
_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "[::1]"})


def credential_of(request: HTTPConnection) -> Credential | None:
    """That of an agent's request which `Access` has let in. None for the daemon's own token."""
    credential: Credential | None = request.scope["credential"]
    return credential


def team_of(request: HTTPConnection) -> str | None:
    return credential.team if (credential := credential_of(request)) else None


def person_of(request: HTTPConnection) -> str:
    """Our commands say which user runs them. Whoever has the console's token could say anything."""
    return one_line(unquote(request.headers.get(PERSON_HEADER, "")), 60) or CONSOLE


def address_of(request: HTTPConnection) -> str:
    return request.client.host.removeprefix("::ffff:") if request.client else ""


def workspace_name(request: HTTPConnection) -> str:
    return store.checked_name(request.query_params.get("workspace") or store.DEFAULT)


class Access:
    """`host` is that of `--host`. An `exposed` daemon also answers to any address and this machine's name."""

    def __init__(
        self,
        agent_token: str,
        console_token: str,
        metrics_token: str,
        control: ControlFile,
        teams: Teams,
        host: str | None,
        exposed: bool,
    ) -> None:
        self._control = control
        self._teams = teams
        self._agent_token = agent_token
        self._console_token = console_token
        self._metrics_token = metrics_token
        self._exposed = exposed
        self._names = set(_LOOPBACK_NAMES)
        if host:
            self._names.add(host.lower())
        if exposed:
            self._names |= {socket.gethostname().lower(), socket.getfqdn().lower()}
        # The page's files cannot be sent a token. A cookie would do, but would also go to every other
        # port of this host, such as the agent's dev server. So their path is the secret.
        self.assets_path = "/assets/" + hashlib.sha256(console_token.encode()).hexdigest()[:32]

    def guarding(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if refused := self.refuse(HTTPConnection(scope)):
                await refused(scope, receive, send)
            elif credential := scope.get("credential"):
                await _serve_until_revoked(app, credential, scope, receive, send)
            else:
                await app(scope, receive, send)

        return guarded

    def refuse(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        if path in HEALTH_PATHS:  # a load balancer sends any Host, and they tell nothing
            return None
        hosts = [value.lower() for value in request.headers.getlist("host")]
        host = _AUTHORITY.fullmatch(hosts[0]) if len(hosts) == 1 else None
        if not host or not self._is_our_name(host[1]):
            return refusal_for(
                request,
                421,
                "That Host is not this daemon. Use its address, or add the name to daemon.host_names.",
            )
        if not all(_is_same_origin(origin.lower(), host) for origin in request.headers.getlist("origin")):
            return refusal(403, "Pages of another origin may not call the daemon.")
        if path in MCP_PATHS or path == "/files" or path.startswith("/files/"):
            credential = request.scope["credential"] = self._teams.identify(_tokens_of(request))
            if not (credential or _carries(request, self._agent_token)):
                return refusal(
                    401,
                    "Send the header `Authorization: Bearer TOKEN`, with the token in control.json, or with "
                    "a team's that has not been revoked.",
                )
        elif path == METRICS_PATH:
            if not _carries(request, self._metrics_token):
                return refusal(
                    401,
                    f"The metrics have a token of their own: that of {METRICS_TOKEN_VARIABLE}, or else that "
                    "in daemon/metrics-token in the daemon's state folder.",
                )
        elif not (_carries(request, self._console_token) or _same(path.rpartition("/")[0], self.assets_path)):
            return refusal_for(
                request, 401, "The console has a token of its own. `harness daemon status` prints its link."
            )
        return None

    def _is_our_name(self, name: str) -> bool:
        # DNS rebinding needs a name. An address may be ours through NAT, which we cannot know.
        with suppress(ValueError):
            return ipaddress.ip_address(name.strip("[]")).is_loopback or self._exposed
        return name in self._names or name in self._control.last_good().daemon.host_names


def _is_same_origin(origin: str, host: re.Match[str]) -> bool:
    names = _LOOPBACK_NAMES if host[1] in _LOOPBACK_NAMES else {host[1]}
    return origin in {f"{scheme}://{name}{host[2] or ''}" for scheme in ("http", "https") for name in names}


async def _serve_until_revoked(
    app: ASGIApp, credential: Credential, scope: Scope, receive: Receive, send: Send
) -> None:
    last: Message = {}
    has_length = False

    async def watched(message: Message) -> None:
        nonlocal last, has_length
        await send(message)
        last = message
        has_length |= b"content-length" in dict(message.get("headers") or ())

    async def cut_off(serving: anyio.CancelScope) -> None:
        await credential.revoked.wait()
        await anyio.sleep(_LAST_REPLIES_SECONDS)
        serving.cancel()

    async with task_group() as tasks:
        tasks.start_soon(cut_off, tasks.cancel_scope)
        await app(scope, receive, watched)
        return
    with suppress(OSError, RuntimeError):  # the client has gone
        if not last:
            await refusal(401, REVOKED)(scope, receive, send)
        elif last["type"] in ("websocket.accept", "websocket.send"):
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION, "reason": REVOKED})
        elif not has_length:  # an event stream; a file is left short, and its connection dropped
            await send({"type": "http.response.body"})


def _tokens_of(request: HTTPConnection) -> list[str]:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    return [bearer.strip() if scheme.lower() == "bearer" else "", request.query_params.get("token", "")]


def _carries(request: HTTPConnection, token: str) -> bool:
    return any(_same(given, token) for given in _tokens_of(request))


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
