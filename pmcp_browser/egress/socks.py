"""mitmproxy's SOCKS5 core, with our addon and nothing else.

There is no `Master`: it imports every stock addon, which doubles the start-up time, and it lets a
connection go on when a hook raises. These are mitmproxy's internals, so its minor version is pinned.
"""

import asyncio
import inspect
import logging
from contextlib import suppress
from typing import Any

from mitmproxy.options import Options
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.modes import Socks5Proxy
from mitmproxy.proxy.layers.tcp import TCPLayer
from mitmproxy.proxy.mode_specs import ProxyMode
from mitmproxy.proxy.server import LiveConnectionHandler

from pmcp_browser.egress.addon import Dialled, Egress
from pmcp_browser.egress.link import MAX_HEAD_BYTES

log = logging.getLogger(__name__)
# A quiet WebSocket, such as a dev server's, must outlast mitmproxy's usual ten minutes.
IDLE_SECONDS = 24 * 3600


class SealedLoop(asyncio.SelectorEventLoop):
    """mitmproxy can use a connection that the addon has made, and can make none of its own."""

    async def create_connection(self, protocol_factory: Any, host: Any = None, *_: Any, **given: Any) -> Any:
        if given.get("sock"):  # ours, to a company's proxy
            return await super().create_connection(protocol_factory, **given)
        if not isinstance(host, Dialled):
            raise PermissionError("not judged by the guard")
        return await super().create_connection(protocol_factory, sock=host.connection)


class Tunnel(TCPLayer):
    """Passes bytes on and keeps none. Only a plain GET to a private host waits for the addon's word."""

    def __init__(self, context: Context, egress: Egress) -> None:
        super().__init__(context, ignore=True)
        self._egress = egress
        self._head: bytes | None = b""

    def relay_messages(self, event: events.Event) -> CommandGenerator[None]:
        client = self.context.client
        if isinstance(event, events.ConnectionClosed) and event.connection is client:
            # A browser never half-closes, and a server that ignored it would hold the tunnel open.
            yield commands.CloseConnection(client)
        elif self._head is not None and isinstance(event, events.DataReceived) and event.connection is client:
            self._head = head = self._head + event.data
            if b"GET ".startswith(head[:4]) and self._egress.is_private(client):
                headers, ended, _ = head.partition(b"\r\n\r\n")
                if not ended and len(head) <= MAX_HEAD_BYTES:
                    return
                if not ended or not self._egress.admits(client, headers):
                    yield commands.CloseConnection(client)
                    return
            self._head = None
            yield commands.SendData(self.context.server, head)
        else:
            yield from super().relay_messages(event)


class Socks5ToTunnel(Socks5Proxy):
    def __init__(self, context: Context, egress: Egress) -> None:
        super().__init__(context)
        self._egress = egress

    def finish_start(self) -> CommandGenerator[str | None]:
        self.child_layer = Tunnel(self.context, self._egress)
        return super().finish_start()


class Connection(LiveConnectionHandler):
    """One connection from the browser."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, options: Options, egress: Egress
    ) -> None:
        super().__init__(reader, writer, options, ProxyMode.parse("socks5"))
        self.layer = Socks5ToTunnel(self.layer.context, egress)
        self._egress = egress

    async def handle_hook(self, hook: commands.StartHook) -> None:
        if method := getattr(self._egress, hook.name, None):
            try:
                if inspect.isawaitable(result := method(*hook.args())):
                    await result
            except Exception:
                log.exception("The %s hook failed", hook.name)
                self.drop()

    def drop(self) -> None:
        """Close both sides now, with whatever they still had to send."""
        for side in self.transports.values():
            if isinstance(side.writer, asyncio.StreamWriter):
                with suppress(OSError):
                    side.writer.transport.abort()
            if side.handler:
                side.handler.cancel()


def proxy_options() -> Options:
    options = Options(tcp_timeout=IDLE_SECONDS)
    # Eager, so that a refusal is the answer to the SOCKS request itself.
    options.add_option("connection_strategy", str, "eager", "")
    return options
