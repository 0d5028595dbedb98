"""A company's proxy, as the server describes it to the guard."""

from dataclasses import dataclass, field

PROXY_RESOLVES = (
    "The proxy resolves names (browser.proxy_resolves), which weakens security: if a name resolves to a "
    "private address only at the proxy, only the proxy's own rules can block it."
)
PLAIN_HTTP_BY_NAME = (
    "Plain http:// goes to the proxy by name, and the proxy resolves it again. If that answer differs from "
    "the one that was checked here, only the proxy's own rules keep it from a private address."
)


@dataclass(frozen=True)
class Upstream:
    """The last three are what an https proxy is verified with: PEM text, and OpenSSL's file and folder."""

    url: str
    user: str | None = None
    password: str = field(default="", repr=False)
    bypass: list[str] = field(default_factory=list)
    resolves: bool = False
    authorities: str = ""
    ca_file: str | None = None
    ca_folder: str | None = None

    @property
    def is_socks(self) -> bool:
        return self.url.startswith("socks5:")

    @property
    def sign_in(self) -> tuple[bytes, bytes] | None:
        return (self.user.encode(), self.password.encode(errors="surrogateescape")) if self.user else None

    @property
    def weakness(self) -> str | None:
        """What the guard cannot promise behind it."""
        return PROXY_RESOLVES if self.resolves else None if self.is_socks else PLAIN_HTTP_BY_NAME
