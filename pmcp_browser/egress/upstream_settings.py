"""From `control.toml` to an `Upstream`. The guard never imports this, and so starts without pydantic."""

import ssl

from harness.common.errors import HarnessError
from harness.policy.secret_values import secret_value
from harness.policy.settings import Settings
from pmcp_browser.egress.upstream import Upstream

MAX_SOCKS_PASSWORD_BYTES = 255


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
