"""Carrying one of the browser's connections through a company's proxy.

TLS goes through a tunnel to a judged address. Most HTTP proxies give no tunnel to port 80, and overwrite
`Host` with what the URL says. So plain HTTP goes as `GET http://name/…`, and is judged anew at each request.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

import h11

from harness.policy.hosts import as_address, url_host
from pmcp_browser.egress.dialler import BROKEN_OFF, Dialler
from pmcp_browser.egress.failure import Fault, Stopped
from pmcp_browser.egress.link import CHUNK_BYTES, Link, header
from pmcp_browser.egress.target import Target

HTTPS_PORT = 443
_NO_WEBSOCKET = (
    "refused a tunnel to that port (403), and the WebSocket did not open as a plain request either"
)


class _Near(socket.socket):
    def getpeername(self) -> tuple[str, int]:
        """mitmproxy expects one, for its log."""
        return ("proxy", 0)


class Relay:
    """`judge_again` and `admit` raise unless the target may be reached. `admit` logs it, with its address."""

    def __init__(
        self,
        dialler: Dialler,
        target: Target,
        judge_again: Callable[[], Awaitable[None]],
        admit: Callable[[str | None], None],
        report: Callable[[Exception], None],
    ) -> None:
        self._dialler = dialler
        self._target = target
        self._judge_again = judge_again
        self._admit = admit
        self._report = report
        self._proxy: Link | None = None

    async def start(self) -> tuple[socket.socket, asyncio.Task[None]]:
        """A socket that stands for the target, and the task behind it, which the caller cancels."""
        try:
            # On other ports, only the browser's first bytes tell whether it needs a tunnel.
            if self._dialler.upstream.is_socks or self._target.port == HTTPS_PORT:
                await self._open_tunnel()
            near, far = socket.socketpair()
        except BaseException:
            self._hang_up()
            raise
        return _Near(fileno=near.detach()), asyncio.create_task(self._run(far))

    async def _run(self, far: socket.socket) -> None:
        try:
            browser = Link(*await asyncio.open_unix_connection(sock=far), h11.SERVER)
            try:
                await self._carry(browser)
                await self._see_off(browser)
            finally:
                browser.close()
        finally:
            self._hang_up()

    async def _carry(self, browser: Link) -> None:
        try:
            if self._proxy:
                await _splice(browser, self._proxy)
            elif first := await browser.reader.read(CHUNK_BYTES):
                browser.http.receive_data(first)
                if first[0] < ord(" "):  # no method starts so, and TLS does
                    await _splice(browser, await self._open_tunnel())
                else:
                    await self._forward_requests(browser)
        except BROKEN_OFF:
            pass  # the browser sees its connection end, as it would without a proxy
        except Exception as error:
            self._report(error)

    async def _see_off(self, browser: Link) -> None:
        """To close with its request unread would reset the connection, and lose the end of the answer."""
        self._hang_up()
        with suppress(OSError):
            browser.writer.write_eof()
            while await browser.reader.read(CHUNK_BYTES):
                pass

    def _hang_up(self) -> None:
        if self._proxy:
            self._proxy.close()
            self._proxy = None

    async def _open_tunnel(self) -> Link:
        target = self._target
        # IPv4 first, since few proxies have a route for IPv6.
        addresses = [str(each) for each in sorted(target.addresses or (), key=lambda each: each.version)]
        self._hang_up()
        self._proxy, host = await self._dialler.tunnel(
            [target.host] if self._dialler.upstream.resolves else addresses, target.port
        )
        self._admit(host if as_address(host) else None)
        return self._proxy

    async def _forward_requests(self, browser: Link) -> None:
        while isinstance(request := await browser.receive(), h11.Request):
            # Anything else would change the host of the URL that is made from it.
            if not request.target.startswith(b"/") or request.method == b"CONNECT":
                return
            await self._judge_again()
            if header(request, b"upgrade") and await self._upgrade_in_tunnel(browser, request):
                return
            proxy = await self._forward(browser, request)
            if not (browser.can_be_reused and proxy.can_be_reused):
                return
            browser.http.start_next_cycle()
            proxy.http.start_next_cycle()

    async def _upgrade_in_tunnel(self, browser: Link, request: h11.Request) -> bool:
        """The usual way for a WebSocket. False if the proxy gives no tunnel."""
        try:
            tunnel = await self._open_tunnel()
        except Stopped as stopped:
            if stopped.reason is Fault.PROXY_REFUSED:
                return False
            raise
        await tunnel.write(h11.Connection(h11.CLIENT).send(request))
        await _splice(browser, tunnel)
        return True

    async def _forward(self, browser: Link, request: h11.Request) -> Link:
        proxy, is_reused = self._proxy, True
        if not proxy or proxy.has_ended:
            self._hang_up()
            proxy = self._proxy = await self._dialler.connect()
            is_reused = False
            self._admit(self._target.host if as_address(self._target.host) else None)
        await proxy.send(self._for_proxy(request))
        sending = asyncio.create_task(_send_body(browser, proxy))
        try:
            try:
                while (answer := await _answer_of(proxy)).status_code < 200 and answer.status_code != 101:
                    await browser.send(_for_browser(answer))
            except BROKEN_OFF:
                # It may just have closed an idle connection. The browser then asks again, on a new one.
                if is_reused:
                    raise
                raise self._dialler.broken_off() from None
            if isinstance(answer, h11.InformationalResponse):
                await sending
                await browser.send(_for_browser(answer))
                await _splice(browser, proxy)
            elif answer.status_code == 407 or header(answer, b"x-squid-error"):
                raise self._dialler.fault_in(answer)
            elif header(request, b"upgrade"):
                raise Stopped(Fault.PROXY_WEBSOCKET, _NO_WEBSOCKET)
            else:
                await browser.send(_for_browser(answer))
                await proxy.pass_body(browser)
        finally:
            sending.cancel()
            await asyncio.wait([sending])
        return proxy

    def _for_proxy(self, request: h11.Request) -> h11.Request:
        """The judged host is named, whichever one the request names."""
        host, port = url_host(self._target.host), self._target.port
        authority = (host if port == 80 else f"{host}:{port}").encode()
        headers = [(b"Host", authority), *_passed_on(request), *self._dialler.sign_in_headers]
        return h11.Request(
            method=request.method, target=b"http://" + authority + request.target, headers=headers
        )


async def _answer_of(proxy: Link) -> h11.Response | h11.InformationalResponse:
    if not isinstance(answer := await proxy.receive(), h11.Response | h11.InformationalResponse):
        raise EOFError
    return answer


def _for_browser(answer: h11.Response | h11.InformationalResponse) -> h11.Event:
    return type(answer)(status_code=answer.status_code, reason=answer.reason, headers=_passed_on(answer))


def _passed_on(message: h11.Request | h11.Response | h11.InformationalResponse) -> list[tuple[bytes, bytes]]:
    # RFC 9112, 6.3: the next reader could go by the length, and take the rest of the body for a message.
    dropped = (b"host", b"content-length") if header(message, b"transfer-encoding") else (b"host",)
    headers = message.headers.raw_items()
    return [each for each in headers if each[0].lower() not in dropped and each[0][:6].lower() != b"proxy-"]


async def _send_body(browser: Link, proxy: Link) -> None:
    try:
        await browser.pass_body(proxy)
    except OSError:
        pass  # an answer that came early may say why
    except h11.ProtocolError:
        proxy.close()


async def _splice(browser: Link, proxy: Link) -> None:
    """Until the far side ends. When the browser does, we are cancelled."""

    async def send() -> None:
        with suppress(OSError):
            await browser.pass_the_rest(proxy)

    sending = asyncio.create_task(send())
    try:
        await proxy.pass_the_rest(browser)
    finally:
        sending.cancel()
        await asyncio.wait([sending])
