"""The web sites of the lab."""

import base64
import hashlib
import mimetypes
import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote, urlsplit

import trustme

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes


@dataclass
class Response:
    """A `body` that is an iterable of bytes is streamed, and the connection then closed."""

    body: str | bytes | Iterable[bytes] = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location})


@dataclass
class Site:
    """`pages` maps a path to text, bytes, a Response, or a function from a Request to one of those.

    Other paths come from `folder`. A WebSocket at any path is sent "hello", and is in `websockets` until it
    closes. `certificate` is good, expired, untrusted or misnamed.
    """

    host: str
    port: int | None = None
    pages: dict = field(default_factory=dict)
    folder: Path | None = None
    certificate: str = "good"
    requests: list = field(default_factory=list)
    websockets: list = field(default_factory=list)

    def url(self, path="/", scheme="http"):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}{f':{self.port}' if self.port else ''}{path}"

    def paths(self):
        return [request.path for request in self.requests if request.path != "/favicon.ico"]

    def respond(self, request):
        page = self.pages.get(request.path)
        if page is None and self.folder:
            file = Path(self.folder, unquote(request.path).lstrip("/"))
            file = file / "index.html" if file.is_dir() else file
            page = file.read_bytes() if ".." not in file.parts and file.is_file() else None
        page = page(request) if callable(page) else page
        if page is None:
            return Response("Not found", 404)
        return page if isinstance(page, Response) else Response(page)


@cache
def authority(_name="trusted"):
    return trustme.CA()


@cache
def tls_context(host, certificate):
    issuer = authority("unknown") if certificate == "untrusted" else authority()
    dates = {"not_before": datetime(2020, 1, 1), "not_after": datetime(2020, 2, 1)}
    name = "another.test" if certificate == "misnamed" else host
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(name, **(dates if certificate == "expired" else {})).configure_cert(context)
    return context


def serve_connection(connection, sites):
    """Speak HTTP or HTTPS, whichever the client does, for the `sites` (by host) that share a port."""
    with suppress(OSError), connection:
        if connection.recv(1, socket.MSG_PEEK) != b"\x16":  # a TLS handshake starts with 22
            _Handler(connection, ("lab", 0), sites)
            return

        def choose_certificate(tls, name, _):
            site = _site_named(sites, name)
            tls.context = tls_context(site.host, site.certificate)

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = choose_certificate
        with context.wrap_socket(connection, server_side=True) as tls:
            _Handler(tls, ("lab", 0), sites)


def _site_named(sites, host):
    return sites.get((host or "").removesuffix(".")) or next(iter(sites.values()))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = _site_named(self.server, urlsplit(f"//{self.headers['Host']}").hostname)
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, query, self.headers, self._body())
        site.requests.append(request)
        if self.headers["Upgrade"] == "websocket":
            self._hold_websocket(site, request)
        else:
            self._send(site.respond(request), path)

    do_POST = do_PUT = do_DELETE = do_OPTIONS = do_HEAD = do_GET

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def _send(self, response, path):
        body = response.body.encode() if isinstance(response.body, str) else response.body
        kind = mimetypes.guess_type(path)[0] or "text/html"
        headers = {"Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind}
        headers |= {"Content-Length": len(body)} if isinstance(body, bytes) else {"Connection": "close"}
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def _hold_websocket(self, site, request):
        proof = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(proof).decode())
        self.close_connection = True
        site.websockets.append(request)
        try:
            self.end_headers()
            self.wfile.write(b"\x81\x05hello")
            self.rfile.read(1)
        finally:
            site.websockets.remove(request)

    def log_message(self, *_):
        pass
