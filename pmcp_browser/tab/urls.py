"""Addresses as an agent types them, and as we show them. No I/O."""

import re
from urllib.parse import urlsplit

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import BadInput, HarnessError
from harness.common.text import one_line, quoted
from harness.common.urls import without_password
from harness.policy.hosts import DEFAULT_PORTS
from pmcp_browser.policy.schemes import judge_scheme
from pmcp_browser.policy.verdict import Reason

MAX_URL_CHARS = 2_000_000
BLANK = "about:blank"
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
# Names that cannot have a public certificate, and are nearly always served over plain http.
_PLAIN_HOST = re.compile(r"[^.]*|[\d.]+|.*\.localhost|.*:.*")


def scheme_refusal(url: str) -> HarnessError:
    return HarnessError(
        f"Refused {shown(url, 100)} ({Reason.SCHEME}): only http and https pages can be opened, and this can "
        "never be approved. To look at local files, serve them over http and approve that port."
    )


def addresses_to_try(typed: str) -> list[str]:
    """As an address bar: with no scheme, https and then http."""
    # The URL standard drops these wherever they stand, so they must not hide a scheme from us.
    text = re.sub(r"[\t\r\n]", "", typed).strip("".join(map(chr, range(33))) + "\ufeff\xa0")
    if not text or len(text) > MAX_URL_CHARS:
        raise BadInput(f"Give a URL of at most {MAX_URL_CHARS:,} characters, such as https://example.com.")
    if _SCHEME.match(text):
        if judge_scheme(text, typed=True).refusal:
            raise scheme_refusal(text)
        return [text]
    if text.startswith(("/", "~", "./", "../")) and not text.startswith("//"):
        raise scheme_refusal(f"file:{text}")
    text = text.removeprefix("//")
    host, port = endpoint(f"https://{text}")
    if not host or " " in host:
        raise BadInput(f"{quoted(typed, 100)} is not a URL. Give one such as https://example.com.")
    plain = port != 443 or (_PLAIN_HOST.fullmatch(host) and ":443" not in text)
    return [f"http://{text}"] if plain else [f"https://{text}", f"http://{text}"]


def endpoint(url: str) -> tuple[str, int]:
    """The host and port, or an empty host if there is none."""
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.port or DEFAULT_PORTS.get(parts.scheme, 0)
    except ValueError:
        return "", 0


def shown(url: str, limit: int = 300) -> str:
    """For a reply: on one line, and without a password."""
    return one_line(KNOWN_SECRETS.hide(without_password(url))[: limit * 10], limit)
