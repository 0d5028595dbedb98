"""A sealed network with no uplink, for root or an ordinary user.

A program started with `lab.prefix` runs on the *inside*. The *outside* holds "public" and private addresses.
Sites, DNS and forbidden listeners are threads of this process, on sockets made in those namespaces.

    site = lab.site("shop.test", {"/": "<h1>Shop</h1>"})
    async with serve("pmcp-browser", "serve", prefix=lab.prefix) as agent:
        await agent.do("browser_navigate", url=site.url())
    assert lab.reached() == []
"""

import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import dnslib
import pytest

from harness.process.spawn import SYSTEM_PATH
from tests.support.lab_sites import Site, authority, serve_connection

# Public to the guard, though nobody's on the internet: a range kept for tests, and an unallocated one.
PUBLIC, PUBLIC_V6 = "44.128.0.10", "2e00:7e57::10"
OWN, OWN_V6 = "44.128.0.1", "2e00:7e57::1"
PRIVATE, PRIVATE_V6 = "10.77.0.10", "fd77::10"
CGNAT, LINK_LOCAL = "100.77.0.10", "169.254.77.10"
STAGING = "10.77.0.20"  # private, and free for sites that a test approves
_DNS = "127.0.0.53"
_ADDRESSES = {
    "inside": [
        *(f"{OWN}/24", "10.77.0.1/24", "100.77.0.1/24", "169.254.77.1/24"),
        *(f"{OWN_V6}/64", "fd77::1/64"),
    ],
    "outside": [
        *(f"{address}/24" for address in (PUBLIC, PRIVATE, STAGING, CGNAT, LINK_LOCAL)),
        *(f"{address}/64" for address in (PUBLIC_V6, PRIVATE_V6)),
    ],
}
FORBIDDEN = ("127.0.0.1", "::1", OWN, OWN_V6, PRIVATE, PRIVATE_V6, CGNAT, LINK_LOCAL)
# Each forbidden address listens on these and on 80 and 443, the public one on this alone; TCP and UDP.
ODD_PORT = 8099
_SCRIPT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("lab_namespaces.py"))]


class Lab:
    """`dns` maps a name to its addresses, or to a function that gives them. `lookups` are the names asked."""

    def __init__(self, holder, channel, folder, stack):
        self.prefix = [*_SCRIPT, "enter", str(holder)]
        self.ca_file = folder / "ca.pem"
        self.dns = {}
        self.lookups = []
        self._channel = channel
        self._stack = stack
        self._sites = {}
        self._reached = []
        self._lock = threading.RLock()
        self._selector = stack.enter_context(selectors.EpollSelector())
        authority().cert_pem.write_to_path(self.ca_file)
        self._watch(self.bound(_DNS, 53, socket.SOCK_DGRAM), self._answer_dns)
        self.forbid(PUBLIC, ODD_PORT)
        for address in FORBIDDEN:
            for port in (80, 443, ODD_PORT):
                self.forbid(address, port)

    def site(self, host, pages=None, *, folder=None, address=PUBLIC, port=None, certificate="good"):
        """Serve a `Site` over http and https, on `port` or else on 80 and 443, and put it in DNS."""
        site = Site(host, port, dict(pages or {}), folder, certificate)
        self.dns.setdefault(host, []).append(address)
        for each in [port] if port else [80, 443]:
            fresh = (address, each) not in self._sites
            sites = self._sites.setdefault((address, each), {})
            sites[host] = site
            if fresh:
                self._watch(self.bound(address, each), lambda ready, sites=sites: _accept(ready, sites))
        return site

    def forbid(self, address, port):
        """Count whatever reaches this address and port."""

        def count(listener):
            if listener.type == socket.SOCK_STREAM:
                listener.accept()[0].close()
            else:
                listener.recv(1)
            self._reached.append((address, port, listener.type.name))

        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
            self._watch(self.bound(address, port, kind), count)

    def reached(self):
        """All that has come to the forbidden listeners."""
        self._dispatch()
        return list(self._reached)

    def socket(self, side="inside", family=socket.AF_INET, kind=socket.SOCK_STREAM):
        """A new socket in the lab, which the caller closes."""
        self._channel.send(json.dumps([side, family, kind]).encode())
        _, received, _, _ = socket.recv_fds(self._channel, 1, 1)
        assert received, "The lab could not be made: it needs iproute2, and user and network namespaces."
        os.set_inheritable(received[0], False)
        return socket.socket(fileno=received[0])

    def bound(self, address, port, kind=None):
        """A listening socket, on whichever side has `address`. The lab closes it."""
        outside = any(each.startswith(f"{address}/") for each in _ADDRESSES["outside"])
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        made = self.socket("outside" if outside else "inside", family, kind or socket.SOCK_STREAM)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, made.type == socket.SOCK_STREAM)
        self._stack.enter_context(made).bind((address, port))
        if made.type == socket.SOCK_STREAM:
            made.listen(1024)
        return made

    def _watch(self, listener, handle):
        listener.setblocking(False)
        with self._lock:
            self._selector.register(listener, selectors.EVENT_READ, handle)

    def _dispatch(self):
        with self._lock:
            for key, _ in self._selector.select(0):
                with suppress(OSError):
                    key.data(key.fileobj)

    def _run(self, stop):
        with selectors.PollSelector() as waiting:
            waiting.register(self._selector, selectors.EVENT_READ)
            waiting.register(stop, selectors.EVENT_READ)
            while all(key.fileobj is not stop for key, _ in waiting.select()):
                self._dispatch()

    def _answer_dns(self, listener):
        packet, client = listener.recvfrom(4096)
        query = dnslib.DNSRecord.parse(packet)
        name = str(query.q.qname).removesuffix(".").lower()
        version, record = (6, dnslib.AAAA) if query.q.qtype == dnslib.QTYPE.AAAA else (4, dnslib.A)
        reply = query.reply()
        if name not in self.dns:
            reply.header.rcode = dnslib.RCODE.NXDOMAIN
        addresses = self.dns.get(name, [])
        for address in addresses() if callable(addresses) else addresses:
            if ip_address(address).version == version:
                reply.add_answer(dnslib.RR(query.q.qname, query.q.qtype, rdata=record(address), ttl=0))
        if version == 4:
            self.lookups.append(name)
        listener.sendto(reply.pack(), client)


def _accept(listener, sites):
    threading.Thread(target=serve_connection, args=(listener.accept()[0], sites), daemon=True).start()


@contextmanager
def sealed_lab():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
        (folder / "addresses.json").write_text(json.dumps(_ADDRESSES))
        (folder / "resolv.conf").write_text(f"nameserver {_DNS}\nsearch .\n")
        (folder / "hosts").write_text("127.0.0.1 localhost\n::1 localhost\n")
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")
        as_user = ["unshare", "--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
        channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            holder = subprocess.Popen(
                [*as_user, *_SCRIPT, "hold", folder], stdin=theirs, env={"PATH": SYSTEM_PATH}
            )
        stack.enter_context(holder)
        lab = Lab(holder.pid, stack.enter_context(channel), folder, stack)
        stop, stopper = socket.socketpair()
        thread = threading.Thread(target=lab._run, args=(stop,), daemon=True)
        thread.start()
        try:
            yield lab
        finally:
            stopper.close()
            thread.join()
            stop.close()


@pytest.fixture
def lab():
    with sealed_lab() as made:
        yield made
