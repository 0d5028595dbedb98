"""Every route of the daemon, with every kind of token. A route that is not in the table fails the test."""

import http.client
import json
from contextlib import closing
from unittest.mock import Mock

import pytest
from starlette.routing import WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness.daemon.http.access import Access
from harness.daemon.http.app import routes
from tests.harness.daemon.test_gateway import HELLO

AGENTS = {"the daemon's own", "a team's", "another team's"}
PEOPLE = {"the console's"}
SCRAPERS = {"the metrics'"}
NOBODY = {"none", "wrong", "revoked", "replaced", "of a team that has gone", "a team's hash"}
# Its path is the secret, since a page cannot send a token for its files.
ANYONE = AGENTS | PEOPLE | SCRAPERS | NOBODY

# Who is let in, and the status that they then get. Paths name what is not there, and bodies are wrong, so
# that nothing is stopped or deleted.
TABLE = {
    **{
        f"{method} {path}": (AGENTS, status)
        for path in ("/mcp", "/mcp/")
        for method, status in {"POST": 200, "GET": 400, "DELETE": 400, "WEBSOCKET": 101}.items()
    },
    "GET /files": (AGENTS, 200),
    "GET /files/{name}": (AGENTS, 404),
    "PUT /files/{name}": (AGENTS, 400),
    "GET /healthz": (ANYONE, 200),
    "GET /readyz": (ANYONE, 200),
    "GET /metrics": (SCRAPERS, 200),
    "GET /": (PEOPLE, 200),
    "GET /assets": (ANYONE, 200),
    "WEBSOCKET /api/live": (PEOPLE, 101),
    "GET /api/status": (PEOPLE, 200),
    "POST /api/stop": (PEOPLE, 400),
    "GET /api/timeline": (PEOPLE, 200),
    "GET /api/log": (PEOPLE, 200),
    "GET /api/approvals": (PEOPLE, 200),
    "POST /api/approvals/{id}": (PEOPLE, 400),
    "GET /api/approvals/{id}/picture": (PEOPLE, 409),
    "GET /api/permits": (PEOPLE, 200),
    "DELETE /api/permits/{id}": (PEOPLE, 409),
    "GET /api/workspaces": (PEOPLE, 200),
    "PATCH /api/workspaces/{name}": (PEOPLE, 400),
    "DELETE /api/workspaces/{name}": (PEOPLE, 400),
    "GET /api/workspaces/{workspace}/files": (PEOPLE, 409),
    "GET /api/workspaces/{workspace}/files/{name}": (PEOPLE, 409),
    "PUT /api/workspaces/{workspace}/files/{name}": (PEOPLE, 400),
    "POST /api/teams/refresh": (PEOPLE, 200),
    "GET /api/settings": (PEOPLE, 200),
    "PATCH /api/settings": (PEOPLE, 400),
    # It would examine the whole host, as the console's tests have it do.
    "GET /api/doctor": (PEOPLE, None),
}


@pytest.fixture
def tokens(shared):
    shared.configure(teams={name: {} for name in ("red", "blue", "revoked")})
    tokens = {"replaced": shared.team_token("red")} | {
        "the daemon's own": shared.announced["token"],
        "the console's": shared.console_token,
        "the metrics'": (shared.home / "daemon/metrics-token").read_text().strip(),
        "a team's": shared.team_token("red"),
        "another team's": shared.team_token("blue"),
        "revoked": shared.team_token("revoked"),
        "of a team that has gone": shared.team_token("gone"),
        "a team's hash": json.loads((shared.home / "teams/red/token.json").read_text())["sha256"],
        "wrong": "0" * 48,
        "none": "",
    }
    shared.do("teams", "revoke", "revoked")
    return tokens


def real_routes(daemon):
    """Each as its row in the table, its method, and a path that reaches it."""
    assets = Access("", daemon.console_token, "", Mock(), Mock(), None, False).assets_path
    for route in routes(Mock(), Mock(), assets):
        path = route.path_format.format_map(dict.fromkeys(route.param_convertors, ".missing"))
        shape = "/assets" if path.startswith(assets) else route.path_format
        for method in ["WEBSOCKET"] if isinstance(route, WebSocketRoute) else route.methods:
            yield f"{method.replace('HEAD', 'GET')} {shape}", method, path


def status_of(daemon, method, path, headers):
    if method == "WEBSOCKET":
        try:
            with connect(f"ws://127.0.0.1:{daemon.port}{path}", additional_headers=headers, proxy=None):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as connection:
        connection.request(method, path, None if method in ("GET", "HEAD") else json.dumps(HELLO), headers)
        return connection.getresponse().status


def test_every_route_with_every_kind_of_token(shared, tokens):
    real = list(real_routes(shared))
    assert {row for row, *_ in real} == TABLE.keys() and tokens.keys() == ANYONE
    wrong = []
    for row, method, path in real:
        let_in, status = TABLE[row]
        status = 405 if method == "HEAD" and "/mcp" in path else status
        for kind, token in tokens.items():
            if expected := status if kind in let_in else 401:
                found = [
                    status_of(shared, method, path, {"Authorization": f"Bearer {token}"} if token else {}),
                    status_of(shared, method, f"{path}?token={token}", {}),
                ]
                wrong += [(method, path, kind, expected, found)] * (found != [expected] * 2)
    assert wrong == []


@pytest.mark.parametrize(
    "path",
    [
        "/files/../api/status",
        "/files/%2e%2e/api/status",
        "/mcp/../api/status",
        "/filesx",
        "/healthz/../api/status",
        "/assets/x/main.js",
    ],
)
def test_an_agents_path_does_not_lead_to_the_console(shared, path):
    shared.configure(teams={"red": {}})
    assert shared.request("GET", path, token=shared.team_token("red"))[0] in (401, 404)
