"""Where a daemon is, here or at `control.url`, with the token and the trust that reach it."""

import http.client
import os
import ssl
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from harness.common.errors import BadInput, HarnessError
from harness.common.text import one_line
from harness.daemon.announcement import Announcement
from harness.daemon.tls import handshake_failure, trusting_only, trusting_system_and

if TYPE_CHECKING:
    from harness.policy.config import RemoteConfig

WRONG_TOKEN = (
    "The token is not that daemon's, or was revoked. The daemon's own token is in its control.json, and "
    "`harness teams token` makes one for a team. Put the token in the file that control.token_file names "
    "and call again, or put it in the environment variable and restart this server."
)
_ENCRYPTED = {"http": False, "https": True, "ws": False, "wss": True}


class Unreachable(HarnessError):
    """No daemon answers now. One that is restarting will soon."""


@dataclass(frozen=True)
class Address:
    """`path` and `query` are those of the MCP endpoint. `shown` is safe to print."""

    netloc: str
    path: str
    query: dict[str, str]
    token: str = field(repr=False)
    shown: str
    tls: ssl.SSLContext | None = None

    @property
    def websocket_url(self) -> str:
        return f"{'wss' if self.tls else 'ws'}://{self.netloc}{self.path}?{urlencode(self.query)}"

    def http_connection(self, seconds: float) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection(self.netloc, timeout=seconds, context=self.tls)
        return http.client.HTTPConnection(self.netloc, timeout=seconds)

    def failure(self, error: Exception) -> HarnessError:
        """The words for a connection that could not be made."""
        if isinstance(error, ssl.SSLError) and (lasting := handshake_failure(error, self.shown)):
            return lasting
        hung_up = isinstance(error.__cause__ or error, EOFError | ConnectionResetError)
        hint = " If it uses TLS, its address must begin with https://." if hung_up and not self.tls else ""
        return Unreachable(f"The daemon at {self.shown} cannot be reached: {one_line(str(error))}.{hint}")


def local_address(
    daemon: Announcement, workspace: str | None = None, client_id: str | None = None
) -> Address:
    address = _parse(daemon.url, workspace, client_id)
    return replace(
        address, token=daemon.token, tls=trusting_only(daemon.certificate) if daemon.certificate else None
    )


def remote_address(
    remote: "RemoteConfig", config_path: Path, workspace: str | None, client_id: str | None = None
) -> tuple[Address, str]:
    """That of `control.url`, with its token, and any warning about how that is kept."""
    from harness.daemon.remote_token import remote_token

    address = _parse(remote.url or "", workspace, client_id)
    token = remote_token(remote, config_path, address.token)
    authorities = (config_path.parent / os.path.expanduser(each) for each in remote.ca_certificates)
    tls = trusting_system_and(authorities) if _ENCRYPTED[urlsplit(address.shown).scheme] else None
    return replace(address, token=token.value, tls=tls), token.warning


def _parse(url: str, workspace: str | None, client_id: str | None) -> Address:
    """By `client_id` the daemon gives a client that comes back its own current tab again."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in _ENCRYPTED or not parts.hostname or parts.port == 0 or parts.username:
            raise ValueError
    except ValueError:
        raise BadInput(
            'control.url is not the address of a daemon, such as "http://127.0.0.1:7878/mcp".'
        ) from None
    given = {"workspace": workspace, "client": client_id}
    query = dict(parse_qsl(parts.query)) | {key: value for key, value in given.items() if value}
    path, token = parts.path.rstrip("/") or "/mcp", query.pop("token", "")
    return Address(parts.netloc, path, query, token, f"{parts.scheme}://{parts.netloc}{path}")
