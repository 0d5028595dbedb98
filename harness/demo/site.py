"""The demo's shop, on a free port of the loopback."""

import html
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import parse_qsl

_FILES = Path(__file__).parent


class Shop(ThreadingHTTPServer):
    """It keeps what it has received, so that the demo is judged by that and not by the replies."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"localhost:{self.server_port}"
        self.connections = 0
        self.orders: list[dict[str, str]] = []

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections += 1
        super().process_request(request, client_address)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops its spare connections without a word."""


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        name, kind = ("style.css", "css") if self.path == "/style.css" else ("order.html", "html")
        self._send((_FILES / name).read_text(), kind)

    def do_POST(self) -> None:
        order = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.orders.append(order)
        page = Template((_FILES / "thanks.html").read_text())
        self._send(page.safe_substitute({key: html.escape(value) for key, value in order.items()}), "html")

    def _send(self, text: str, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def open_shop() -> Iterator[Shop]:
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
