"""Playwright's file of cookies and local storage. Its values are logins, so no complaint quotes one."""

import hashlib
import json
import posixpath
import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from harness.common.errors import BadFile
from harness.common.sizes import MIB
from harness.policy.hosts import DEFAULT_PORTS, url_host
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.policy.rules import endpoint_of

MAX_BYTES = 16 * MIB
MAX_COOKIES = 3000  # Chromium begins to evict at 3,300
MAX_ORIGINS = 50
_SESSION = -1
_REMEDY = "Save it again with Playwright's `context.storageState({path})`."


def _web_origin(url: str) -> str:
    endpoint = endpoint_of(url)
    if not endpoint or (scheme := urlsplit(url).scheme) not in ("http", "https"):
        raise ValueError("must be an http or https address, such as https://shop.example")
    host, port = endpoint
    return f"{scheme}://{url_host(host)}" + f":{port}" * (port != DEFAULT_PORTS[scheme])


class _Part(BaseModel):
    # Unknown keys pass, since each Playwright may add some.
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Cookie(_Part):
    name: str
    value: str
    url: str = ""
    domain: str = ""
    path: str = ""
    expires: float = Field(default=_SESSION, ge=_SESSION, le=253402300799)  # the end of the year 9999
    http_only: bool = Field(default=False, alias="httpOnly")
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] | None = Field(default=None, alias="sameSite")
    partition_key: str = Field(default="", alias="partitionKey")
    is_cross_site: bool = Field(default=True, alias="_crHasCrossSiteAncestor")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if not (endpoint_of(self.url) if self.url else self.domain and self.path):
            raise ValueError("needs a domain and a path, or a url")
        return self

    @property
    def has_expired(self) -> bool:
        return _SESSION < self.expires <= time.time()

    def for_cdp(self) -> Json:
        cookie: Json = {"name": self.name, "value": self.value, "httpOnly": self.http_only}
        if self.url:
            cookie |= {"url": self.url, "path": posixpath.dirname(urlsplit(self.url).path) or "/"}
        else:
            cookie |= {"domain": self.domain, "path": self.path, "secure": self.secure}
        if self.expires != _SESSION:
            cookie["expires"] = self.expires
        if self.same_site:
            cookie["sameSite"] = self.same_site
        if site := self.partition_key:
            cookie["partitionKey"] = {"topLevelSite": site, "hasCrossSiteAncestor": self.is_cross_site}
        return cookie


class Item(_Part):
    name: str
    value: str


class Origin(_Part):
    origin: Annotated[str, AfterValidator(_web_origin)]
    local_storage: list[Item] = Field(default_factory=list, alias="localStorage")
    indexed_db: Any = Field(default=None, alias="indexedDB")
    opfs: Any = None


class StorageState(_Part):
    cookies: list[Cookie] = Field(default_factory=list, max_length=MAX_COOKIES)
    origins: list[Origin] = Field(default_factory=list, max_length=MAX_ORIGINS)
    credentials: Any = None

    def left_out(self) -> list[str]:
        """What it holds that is not loaded."""
        expired = sum(cookie.has_expired for cookie in self.cookies)
        held = {
            f"{expired} expired cookie(s)": expired,
            "IndexedDB": any(each.indexed_db for each in self.origins),
            "origin-private files": any(each.opfs for each in self.origins),
            "passkeys": self.credentials,
        }
        return [kind for kind, content in held.items() if content]


def read_storage_state(path: Path) -> tuple[StorageState, str]:
    """What the file holds, and its digest. Raises BadFile."""
    content = _read(path)
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        raise _bad(path, f"is not valid JSON, at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise _bad(path, "is not JSON text") from None
    if not isinstance(data, dict) or not data.keys() & {"cookies", "origins"}:
        raise _bad(path, 'is not an object with "cookies" and "origins"')
    try:
        return StorageState.model_validate(data), hashlib.sha256(content).hexdigest()
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        problem = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise _bad(path, f"has an error at {key[1:]}: {problem.removeprefix('Value error, ')}") from None


def _read(path: Path) -> bytes:
    try:
        # Reading a pipe or a device could block for ever.
        if path.exists() and not path.is_file():
            raise _bad(path, "is not a regular file")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadFile(
            f"storage_state: {path} cannot be read: {error.strerror}. Put the file there, or correct its "
            "path in control.toml."
        ) from None
    if len(content) > MAX_BYTES:
        raise BadFile(f"storage_state: {path} is larger than the limit of {MAX_BYTES // MIB} MiB.")
    return content


def _bad(path: Path, problem: str) -> BadFile:
    return BadFile(f"storage_state: {path} {problem}. {_REMEDY}")
