"""Every route of the daemon, in one list, behind the one check of each request."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp

from harness.daemon.http.access import MCP_PATHS, Access
from harness.daemon.http.api import console_routes
from harness.daemon.http.endpoint import Endpoint
from harness.daemon.http.files import file_routes
from harness.daemon.http.monitoring import monitoring_routes
from harness.daemon.http.refusals import refusal_for
from harness.daemon.state import Daemon


def routes(daemon: Daemon, endpoint: Endpoint, assets_path: str) -> list[Route | WebSocketRoute]:
    return [
        *(Route(path, endpoint, methods=["POST", "GET", "DELETE"]) for path in MCP_PATHS),
        *(WebSocketRoute(path, endpoint) for path in MCP_PATHS),
        *file_routes(daemon),
        *monitoring_routes(daemon),
        *console_routes(daemon, assets_path),
    ]


def web_app(daemon: Daemon, endpoint: Endpoint, access: Access) -> ASGIApp:
    listed = routes(daemon, endpoint, access.assets_path)
    return access.guarding(Starlette(routes=listed, exception_handlers={HTTPException: _no_such_route}))


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return refusal_for(request, error.status_code, f"{error.detail}. The daemon's manual lists its routes.")
