"""A company's proxy, as the server describes it to the guard."""

import ssl
from dataclasses import dataclass, field

from harness.common.errors import HarnessError
from harness.policy.secret_values import secret_value
from harness.policy.settings import Settings

PROXY_RESOLVES = (
    "The proxy resolves names (browser.proxy_resolves), a weaker mode: a name that leads to a private "
    "address only at the proxy is stopped by nothing but the proxy's own rules."
)
PLAIN_HTTP_BY_NAME = (
    "Plain http:// goes to the proxy by name, and the proxy resolves it again. If that answer differs from "
    "the one that was judged here, only the proxy's own rules keep it from a private address."
)
MAX_SOCKS_PASSWORD_BYTES = 255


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


async def upstream_for(settings: Settings, authorities: list[str]) -> Upstream | None:
    """Reads the password. `authorities` are the certificates of `browser.ca_certificates`."""
    config = settings.config.browser
    if not config.proxy:
        return None
    # It is not quoted, since it may be the password itself.
    if config.proxy_password and config.proxy_password not in settings.config.secrets:
        raise HarnessError(
            f"browser.proxy_password in {settings.config_path} names no secret. It takes the NAME of a "
            "[secrets.NAME] table, not the password itself. A person must fix that."
        )
    system = ssl.get_default_verify_paths()  # here, as the guard has none of our environment
    upstream = Upstream(
        config.proxy,
        config.proxy_user,
        await secret_value(settings, config.proxy_password) if config.proxy_password else "",
        config.proxy_bypass,
        config.proxy_resolves,
        "\n".join(authorities),
        system.cafile,
        system.capath,
    )
    if upstream.is_socks and upstream.sign_in and len(upstream.sign_in[1]) > MAX_SOCKS_PASSWORD_BYTES:
        raise HarnessError(
            f"The secret {config.proxy_password} is longer than the {MAX_SOCKS_PASSWORD_BYTES} bytes that a "
            "SOCKS5 password can have. A person must fix that."
        )
    return upstream
