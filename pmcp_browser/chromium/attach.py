"""CDP over the WebSocket of a browser that someone else started, through pychrome."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import anyio
import pychrome
import websocket

from harness.common.errors import HarnessError
from harness.common.text import one_line
from pmcp_browser.chromium.cdp import Connection

CONNECT_SECONDS = 5


class _Wire(pychrome.Tab):  # type: ignore[misc]
    """pychrome's socket and threads, with whole messages passed through: its own calls know no sessions."""

    def __init__(self, address: str, connection: Connection, call_soon: Callable[..., object]) -> None:
        super().__init__(id="browser", type="browser", webSocketDebuggerUrl=address)
        self._connection = connection
        self._call_soon = call_soon

    def _recv_loop(self) -> None:
        # Validation in Python takes seconds on a screenshot.
        self._ws.cont_frame.skip_utf8_validation = True
        self._ws.settimeout(None)
        with suppress(RuntimeError):  # the server ended first
            with suppress(websocket.WebSocketException, OSError):
                while message := self._ws.recv():
                    self._call_soon(self._connection.receive, message)
            self._call_soon(self._connection.close)

    def _handle_event_loop(self) -> None:
        """Sends, in this thread, so that a browser that has stopped reading cannot block the server."""
        with suppress(websocket.WebSocketException, OSError):
            while (message := self.event_queue.get()) is not None:
                self._ws.send(message)
        self._ws.shutdown()

    def disconnect(self) -> None:
        self.event_queue.put(None)
        with suppress(OSError, AttributeError):
            self._ws.abort()


def _connect(url: str, connection: Connection, call_soon: Callable[..., object]) -> _Wire:
    # Both of pychrome's clients would send this to the user's http_proxy.
    os.environ["no_proxy"] = "*"
    websocket.setdefaulttimeout(CONNECT_SECONDS)
    if urlsplit(url).scheme not in ("ws", "wss"):
        base = url if "://" in url else f"http://{url}"
        url = pychrome.Browser(base.rstrip("/")).version(timeout=CONNECT_SECONDS)["webSocketDebuggerUrl"]
    wire = _Wire(url, connection, call_soon)
    wire.start()
    return wire


@asynccontextmanager
async def attach(url: str) -> AsyncIterator[Connection]:
    connection = Connection()
    call_soon = asyncio.get_running_loop().call_soon_threadsafe
    try:
        wire = await anyio.to_thread.run_sync(_connect, url, connection, call_soon)
    except (OSError, ValueError, KeyError, TypeError, websocket.WebSocketException) as error:
        raise HarnessError(
            f"Could not attach to a browser at the profile's cdp_url ({one_line(str(error), 300)}). Start "
            "one with --remote-debugging-port and a --user-data-dir of its own, or fix cdp_url in "
            "control.toml."
        ) from None
    connection.write = wire.event_queue.put
    try:
        yield connection
    finally:
        wire.disconnect()
