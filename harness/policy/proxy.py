"""The keys of `[browser]` that describe a company's proxy. No message here quotes what may be a password."""

import re
from contextlib import suppress
from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from harness.common.text import quoted
from harness.policy.hosts import as_address, canonical_host, url_host

_URL = re.compile(r"(https?|socks5)://(\[[^\]]+\]|[^:/\[\]]+):([0-9]{1,5})/?", re.IGNORECASE)


def split_proxy(url: str) -> tuple[str, str, int]:
    """Its scheme, its canonical host and its port."""
    if "@" in url:
        raise ValueError("takes no user or password. Give those as proxy_user and proxy_password")
    if url.strip().lower().startswith("socks5h:"):
        raise ValueError("does not take socks5h://. Write socks5://, and set proxy_resolves = true")
    if (parts := _URL.fullmatch(url.strip())) and 1 <= int(parts[3]) <= 65535:
        with suppress(ValueError):
            return parts[1].lower(), canonical_host(parts[2]), int(parts[3])
    raise ValueError(
        'must be http://, https:// or socks5://, a host and a port. For example: "http://proxy.corp:3128"'
    )


def _url(given: str) -> str:
    scheme, host, port = split_proxy(given)
    return f"{scheme}://{url_host(host)}:{port}"


def _user(given: str) -> str:
    if not re.fullmatch(r"[^:\x00-\x1f\x7f]+", given) or len(given.encode()) > 255:
        raise ValueError("must be a user's name of 1 to 255 bytes, with no colon")
    return given


def _password(given: object) -> str:
    if not isinstance(given, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", given):
        raise ValueError('must be the name of a secret, not the password itself: "proxy" for [secrets.proxy]')
    return given


def _bypass(entry: str) -> str:
    """A name, `*.` and a name, or a range. An address becomes a range of one."""
    written = entry.strip()
    with suppress(ValueError):
        return str(ip_network(written.removeprefix("[").removesuffix("]")))
    with suppress(ValueError):
        if not as_address(name := canonical_host(written.removeprefix("*."))):
            return f"*.{name}" if written.startswith("*.") else name
    raise ValueError(
        f"{quoted(entry, 80)} is not a host, *. and a domain, or an address range. Give no scheme or port. "
        'For example: ["wiki.corp", "*.corp.example", "10.0.0.0/8"]'
    )


ProxyUrl = Annotated[str, AfterValidator(_url)]
ProxyUser = Annotated[str, AfterValidator(_user)]
ProxyPassword = Annotated[str, BeforeValidator(_password)]
BypassEntry = Annotated[str, AfterValidator(_bypass)]
