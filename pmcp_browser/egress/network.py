"""The guard's look-ups and dials, each with a deadline."""

import asyncio
import errno
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from ipaddress import ip_address

import psutil
from aiohappyeyeballs import start_connection

from harness.policy.hosts import Address, unwrapped

LOOKUP_SECONDS = 10
BRIEF_LOOKUP_SECONDS = 2
DIAL_SECONDS = 12
HEAD_START_SECONDS = 0.25  # RFC 8305's Connection Attempt Delay
_FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}
# Roomy, since a look-up that has timed out keeps its thread until the resolver gives up too.
_lookups = ThreadPoolExecutor(128, "lookup")


async def look_up(name: str, seconds: float | None = None) -> Sequence[Address]:
    """Every address of `name`, by the host's own resolver; none if it fails."""
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(seconds or LOOKUP_SECONDS):
            answers = await loop.run_in_executor(
                _lookups, socket.getaddrinfo, name.encode(), None, socket.AF_UNSPEC, socket.SOCK_STREAM
            )
    except OSError:
        return ()
    return tuple(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))


async def look_up_briefly(name: str) -> Sequence[Address]:
    """Where DNS may never answer for outside names, and must not hold up each connection."""
    return await asyncio.shield(_lookup_in(name, int(time.monotonic() / 60)))


@lru_cache(maxsize=1024)
def _lookup_in(name: str, _minute: int) -> asyncio.Task[Sequence[Address]]:
    return asyncio.create_task(look_up(name, BRIEF_LOOKUP_SECONDS))


def own_addresses() -> frozenset[Address]:
    return _own_addresses_in(int(time.monotonic()))


@lru_cache(maxsize=1)
def _own_addresses_in(_second: int) -> frozenset[Address]:
    return frozenset(
        unwrapped(ip_address(each.address))
        for interface in psutil.net_if_addrs().values()
        for each in interface
        if each.family in (socket.AF_INET, socket.AF_INET6)
    )


async def dial(addresses: Sequence[Address], port: int) -> socket.socket:
    """Connect to whichever of `addresses` answers first, each having a head start. Raises OSError."""
    # asyncio turns Nagle's algorithm off only for a socket that names its protocol.
    candidates = [
        (_FAMILIES[address.version], socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (str(address), port))
        for address in addresses
    ]
    try:
        async with asyncio.timeout(DIAL_SECONDS):
            return await start_connection(candidates, happy_eyeballs_delay=HEAD_START_SECONDS)
    except OSError as error:
        # A refusal says more than the other family's missing route. The library joins unlike errors as text.
        if error.errno is None and f"[Errno {errno.ECONNREFUSED}]" in str(error):
            raise ConnectionRefusedError from error
        raise
