"""The routes for probes and scrapers. None counts as work, so none keeps an idle daemon running."""

import os

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from harness.daemon.announcement import checked_token, new_token
from harness.daemon.state import Daemon
from harness.paths import daemon_folder, write_atomically

HEALTH_PATHS = ("/healthz", "/readyz")
METRICS_PATH = "/metrics"
METRICS_TOKEN_VARIABLE = "PMCP_METRICS_TOKEN"


def take_metrics_token() -> str:
    """The variable's, which our servers then do not inherit. Or else one that the first start stores."""
    if given := os.environ.pop(METRICS_TOKEN_VARIABLE, "").strip():
        return checked_token(given, METRICS_TOKEN_VARIABLE)
    path = daemon_folder() / "metrics-token"
    if not path.exists():
        write_atomically(path, new_token() + "\n")
    return checked_token(path.read_text("utf-8-sig", "replace").strip(), f"The token in {path}")


def monitoring_routes(daemon: Daemon) -> list[Route]:
    async def alive(_request: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def ready(request: Request) -> Response:
        """Also with a bad control.toml, or without the API server: a call's reply is what tells of those."""
        return PlainTextResponse("stopping\n", 503) if daemon.stopping.is_set() else await alive(request)

    async def metrics(_request: Request) -> Response:
        from harness.daemon.http.exposition import exposition

        return Response(exposition(daemon), media_type="text/plain; version=0.0.4")

    return [Route("/healthz", alive), Route("/readyz", ready), Route(METRICS_PATH, metrics)]
