"""The guard alone, inside the lab, and a SOCKS5 client for it."""

import socket
from contextlib import asynccontextmanager
from unittest.mock import patch

from harness.process.spawn import python_module
from pmcp_browser.egress.guard import run_guard

SOCKS_PORT = 1080


@asynccontextmanager
async def guard_in(lab, rules, state, on_failure, command=python_module, upstream=None):
    """`command` makes the guard's command line from the name of its module."""
    with patch("pmcp_browser.egress.process.python_module", lambda module: [*lab.prefix, *command(module)]):
        async with run_guard(rules, state, on_failure, upstream) as guard:
            guard.release = guard.serve(lab.bound("127.0.0.1", SOCKS_PORT))
            yield guard


def tunnel(connection, host, port):
    """Ask the guard, on a new socket of the lab's inside, for a tunnel. Tells whether it was made."""
    connection.settimeout(30)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.connect(("127.0.0.1", SOCKS_PORT))
    connection.sendall(b"\x05\x01\x00")
    assert connection.recv(2) == b"\x05\x00"
    name = host.encode()
    connection.sendall(b"\x05\x01\x00\x03" + bytes([len(name)]) + name + port.to_bytes(2))
    return connection.recv(10).startswith(b"\x05\x00")
