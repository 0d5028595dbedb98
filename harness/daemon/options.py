"""The flags of `start`, `run` and `restart`, and the socket that they ask for."""

import errno
import ipaddress
import socket
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from harness.common.errors import BadInput, HarnessError

LOOPBACK = "127.0.0.1"
UNENCRYPTED = (
    "Other machines can reach the daemon, and the traffic is not encrypted: tokens, pages and keystrokes "
    "can be read on the way. Give --tls-cert and --tls-key, or use an SSH tunnel: "
    "ssh -L {port}:127.0.0.1:{port} USER@SERVER"
)


@dataclass(frozen=True)
class Options:
    """None and False stand for a flag that was not given. Paths are absolute."""

    port: int | None = None
    host: str | None = None
    remote: bool = False
    token: str | None = field(default=None, repr=False)
    approved: str | None = None
    config: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None

    @property
    def config_file(self) -> Path | None:
        return Path(self.config) if self.config else None

    @property
    def approved_folder(self) -> Path | None:
        return Path(self.approved) if self.approved else None

    def given(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in asdict(self).items()
            if value not in (None, "") and value is not False
        }

    def over(self, earlier: Self) -> Self:
        """These flags, and the earlier ones for the rest. A new `--host` ends an earlier `--remote`."""
        return replace(replace(earlier, remote=False) if self.host else earlier, **self.given())

    def flags(self) -> list[str]:
        """As a command line, which any user can read: so without the token."""
        given = {name: value for name, value in self.given().items() if name != "token"}
        return [flag_of(name) + ("" if value is True else f"={value}") for name, value in given.items()]

    def server_flags(self) -> list[str]:
        return type(self)(approved=self.approved, config=self.config).flags()


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def listen(options: Options, usual_port: int) -> socket.socket:
    """On the port that was asked for; else on the usual one, or on a free one if that is taken."""
    port = usual_port if options.port is None else options.port
    try:
        try:
            return _bind(options, port)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or options.port is not None:
                raise
            return _bind(options, 0)
    except (socket.gaierror, UnicodeError):
        raise BadInput(f"--host {options.host} is not an address or a known name.") from None
    except OSError as error:
        reason = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise HarnessError(
            f"The daemon cannot listen on {options.host or LOOPBACK} port {port}: {reason}. "
            "Give another --port or --host; --port 0 takes a free port."
        ) from None


def _bind(options: Options, port: int) -> socket.socket:
    if options.remote and socket.has_dualstack_ipv6():
        return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
    host = "0.0.0.0" if options.remote else (options.host or LOOPBACK).strip("[]")
    # IPv4 first, since that is what most clients try for `localhost`.
    family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda row: row[0])
    return socket.create_server(address, family=family)


def is_exposed(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def origin_of(listener: socket.socket, options: Options) -> str:
    """Where a program on this machine reaches `listener`."""
    host, port = listener.getsockname()[:2]
    host = LOOPBACK if options.remote else {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    scheme = "https" if options.tls_cert else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
