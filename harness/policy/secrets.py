"""`[secrets]`: where each value comes from, and where it may be used. We store no value."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StrictBool, model_validator

from harness.common.models import Model
from harness.policy.hosts import DEFAULT_PORTS, canonical_host, url_host

_BROWSERS_OWN = (
    "host|cookie2?|set-cookie|origin|referer|connection|keep-alive|content-length|te|trailer|"
    "transfer-encoding|upgrade|(proxy|sec)-.*"
)


def origin_of(url: str) -> str | None:
    """`https://shop.example` or `http://localhost:5173`, in one spelling. None for any other scheme."""
    try:
        parts = urlsplit(url.strip())
        host, port = url_host(canonical_host(parts.hostname or "")), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    return f"{parts.scheme}://{host}" + (
        f":{port}" if port not in (None, DEFAULT_PORTS[parts.scheme]) else ""
    )


def exact_origin(given: str) -> str:
    """Raises ValueError for an address that has more than an origin: a path would promise too much."""
    origin = origin_of(given)
    if not origin or not re.fullmatch(r"\w+://[^/?#@\\]+/?", given.strip()):
        raise ValueError('must be an origin, with no path: "https://shop.example" or "http://localhost:5173"')
    return origin


def _secret_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError("a secret's name has 1 to 64 letters, digits, - and _: [secrets.shop]")
    return name


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
        raise ValueError('must be the name of a header alone: "Authorization" or "X-Api-Key"')
    if re.fullmatch(_BROWSERS_OWN, name, re.IGNORECASE):
        raise ValueError(f"{name} is a header that only the browser itself may set")
    return name


SecretName = Annotated[str, AfterValidator(_secret_name)]


class SecretConfig(Model):
    env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable that holds the value."""
    file: str | None = Field(default=None, min_length=1)
    """The file that holds the value."""
    command: list[str] | None = Field(default=None, min_length=1)
    """A program and its arguments that print the value, such as `["pass", "show", "shop"]`."""
    origins: list[Annotated[str, AfterValidator(exact_origin)]] = Field(default_factory=list)
    """The sites that may receive it, such as `https://shop.example` or `http://localhost:5173`."""
    kind: Literal["password", "totp", "text"] = "password"
    """A `password` goes only into password fields and HTTP sign-ins. A `totp` is a seed, and the current code
    is typed. A `text` goes into any field."""
    header: Annotated[str, AfterValidator(_header_name)] | None = None
    """Sends the value to its origins as this request header, instead of typing it."""
    scripts: StrictBool = False
    """Lets `browser_eval` and `browser_mock` work on its origins, which lets them read the secret."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(each is not None for each in (self.env, self.file, self.command)) != 1:
            raise ValueError("give one of env, file and command, which says where its value comes from")
        if self.header and self.kind == "totp":
            raise ValueError('a secret of the kind "totp" is typed, and cannot be a header')
        return self

    def allows(self, origin: str) -> bool:
        return origin_of(origin) in self.origins


def scripts_are_on(name: str) -> str:
    return (
        f"secrets.{name}.scripts is on, which weakens security: browser_eval and browser_mock can read "
        "that secret."
    )
