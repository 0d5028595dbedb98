"""Connections to a company's proxy, and tunnels through it. What goes wrong is raised as `Stopped`."""

import asyncio
import re
import ssl
from base64 import b64encode
from collections.abc import Sequence

import h11

from harness.common.text import one_line
from harness.policy.hosts import as_address, url_host
from pmcp_browser.egress import network
from pmcp_browser.egress.failure import Fault, Stopped
from pmcp_browser.egress.link import Link, header
from pmcp_browser.egress.upstream import Upstream
from pmcp_browser.policy.addresses import fixed_addresses

CONNECT_SECONDS = 10
TUNNEL_SECONDS = 15
# The patience with one address, while there is another to try.
ADDRESS_SECONDS = 5
BROKEN_OFF = (OSError, EOFError, h11.RemoteProtocolError)
_SQUID_FOUND_NO_LISTENER = b"err_connect_fail 111"  # ECONNREFUSED
# RFC 1928 and RFC 1929.
_NO_SIGN_IN, _PASSWORD = 0, 2
_ADDRESS_BYTES, _NAME = {1: 4, 4: 16}, 3
_SOCKS_FORBIDDEN, _SOCKS_NO_LISTENER = 2, 5


class Dialler:
    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        from harness.policy.proxy import split_proxy  # only now, as it brings pydantic

        scheme, self._host, self._port = split_proxy(upstream.url)
        self._tls = _tls_context(upstream) if scheme == "https" else None

    @property
    def sign_in_headers(self) -> list[tuple[bytes, bytes]]:
        sign_in = self.upstream.sign_in
        return [(b"Proxy-Authorization", b"Basic " + b64encode(b":".join(sign_in)))] if sign_in else []

    async def connect(self) -> Link:
        """To the proxy itself. control.toml is trusted, so its address is not judged."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                addresses = fixed_addresses(self._host) or await network.look_up(self._host)
                if not addresses:
                    raise Stopped(Fault.PROXY_DOWN, "has a name that does not resolve")
                connection = await network.dial(addresses, self._port)
                streams = await asyncio.open_connection(
                    sock=connection, ssl=self._tls, server_hostname=self._host if self._tls else None
                )
        except ssl.SSLCertVerificationError as error:
            cause = one_line(error.verify_message.removesuffix("."), 120)
            raise Stopped(Fault.PROXY_CERTIFICATE, f"has a certificate that is refused ({cause})") from None
        except (ssl.SSLError, ConnectionResetError):
            raise Stopped(Fault.PROXY_DOWN, "does not speak TLS, so it may need http://") from None
        except ConnectionError:
            raise Stopped(Fault.PROXY_DOWN, "is down: nothing listens there") from None
        except OSError:
            raise Stopped(Fault.PROXY_DOWN, "cannot be reached") from None
        return Link(*streams, h11.CLIENT)

    async def tunnel(self, hosts: Sequence[str], port: int) -> tuple[Link, str]:
        """To the first of `hosts` that the proxy reaches, which is given too."""
        try:
            async with asyncio.timeout(TUNNEL_SECONDS):
                for host in hosts[:-1]:
                    try:
                        return await self._tunnel(host, port, ADDRESS_SECONDS), host
                    except TimeoutError:
                        continue
                    except Stopped as stopped:
                        if stopped.reason not in (Fault.PROXY_FAILED, Fault.CONNECTION_REFUSED):
                            raise
                return await self._tunnel(hosts[-1], port, None), hosts[-1]
        except TimeoutError:
            raise Stopped(Fault.PROXY_TIMEOUT, f"made no connection within {TUNNEL_SECONDS} s") from None

    def fault_in(self, answer: h11.Response) -> Stopped:
        """For an answer that is the proxy's own. Its page may quote our sign-in (CVE-2025-62168)."""
        status, squids = answer.status_code, header(answer, b"x-squid-error")
        if status == 407:
            ways = header(answer, b"proxy-authenticate")
            if ways and b"basic" not in ways:
                return Stopped(
                    Fault.PROXY_SIGN_IN,
                    "answered 407, and does not accept Basic sign-in, the only kind supported",
                )
            return Stopped(Fault.PROXY_SIGN_IN, f"answered 407: it {self._sign_in_problem}")
        if status == 403:
            return Stopped(Fault.PROXY_REFUSED, "answered 403: its own rules forbid this")
        if squids == _SQUID_FOUND_NO_LISTENER:
            return Stopped(Fault.CONNECTION_REFUSED)
        code = re.match(rb"err_[a-z_]{1,40}", squids)
        cause = f" ({code[0].decode().upper()})" if code else ""
        return Stopped(Fault.PROXY_FAILED, f"answered {status}{cause}")

    def broken_off(self) -> Stopped:
        protocol = "SOCKS5" if self.upstream.is_socks else "HTTP"
        return Stopped(Fault.PROXY_DOWN, f"closed the connection, or does not speak {protocol}")

    @property
    def _sign_in_problem(self) -> str:
        return "refused the user and password" if self.upstream.user else "wants a sign-in, and none is set"

    async def _tunnel(self, host: str, port: int, seconds: float | None) -> Link:
        link = await self.connect()
        try:
            async with asyncio.timeout(seconds):
                try:
                    await (self._ask_socks if self.upstream.is_socks else self._ask_http)(link, host, port)
                except BROKEN_OFF:
                    raise self.broken_off() from None
        except BaseException:
            link.close()
            raise
        return link

    async def _ask_http(self, link: Link, host: str, port: int) -> None:
        target = f"{url_host(host)}:{port}".encode()
        headers = [(b"Host", target), *self.sign_in_headers]
        await link.send(h11.Request(method="CONNECT", target=target, headers=headers))
        await link.send(h11.EndOfMessage())
        while not isinstance(answer := await link.receive(), h11.Response):
            if not isinstance(answer, h11.InformationalResponse):
                raise EOFError
        if answer.status_code >= 300:
            raise self.fault_in(answer)

    async def _ask_socks(self, link: Link, host: str, port: int) -> None:
        await self._sign_in_to_socks(link)
        if address := as_address(host):
            destination = (b"\x01" if address.version == 4 else b"\x04") + address.packed
        else:
            destination = b"\x03" + _counted(host.encode())
        await link.write(b"\x05\x01\x00" + destination + port.to_bytes(2))
        version, reply, _, kind = await link.reader.readexactly(4)
        if version != 5 or not (reply or kind in (*_ADDRESS_BYTES, _NAME)):
            raise self.broken_off()
        if reply == _SOCKS_FORBIDDEN:
            raise Stopped(Fault.PROXY_REFUSED, "answered that its own rules forbid this")
        if reply == _SOCKS_NO_LISTENER:
            raise Stopped(Fault.CONNECTION_REFUSED)
        if reply:
            raise Stopped(Fault.PROXY_FAILED, f"answered with SOCKS5 error {reply}")
        length = _ADDRESS_BYTES.get(kind) or (await link.reader.readexactly(1))[0]
        await link.reader.readexactly(length + 2)  # its own address and port

    async def _sign_in_to_socks(self, link: Link) -> None:
        sign_in = self.upstream.sign_in
        await link.write(b"\x05" + _counted(bytes([_NO_SIGN_IN, _PASSWORD] if sign_in else [_NO_SIGN_IN])))
        version, method = await link.reader.readexactly(2)
        if version != 5:
            raise self.broken_off()
        if method == _PASSWORD and sign_in:
            await link.write(b"\x01" + b"".join(map(_counted, sign_in)))
            if (await link.reader.readexactly(2))[1]:
                raise Stopped(Fault.PROXY_SIGN_IN, self._sign_in_problem)
        elif method != _NO_SIGN_IN:
            problem = (
                "does not accept a password, the only kind of sign-in supported"
                if sign_in
                else self._sign_in_problem
            )
            raise Stopped(Fault.PROXY_SIGN_IN, problem)


def _counted(data: bytes) -> bytes:
    return bytes([len(data)]) + data


def _tls_context(upstream: Upstream) -> ssl.SSLContext:
    # Not `create_default_context`, whose strict checks refuse many companies' older authorities.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as in Chromium, a listed one need be no root
    if upstream.ca_file or upstream.ca_folder or upstream.authorities:
        context.load_verify_locations(upstream.ca_file, upstream.ca_folder, upstream.authorities or None)
    return context
