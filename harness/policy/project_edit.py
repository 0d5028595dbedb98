"""What `harness init` and `harness host allow` add to `pmcp.toml`. Nothing is written until `save`."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.common.editing import file_within, rewrite, set_in_toml
from harness.common.errors import BadFile, BadInput, HarnessError
from harness.common.text import quoted
from harness.common.tomlfile import read_text
from harness.paths import AUTO, SERVERS
from harness.policy.hosts import DEFAULT_PORTS, as_address, lists_domain
from harness.policy.project import (
    PROJECT_FILE,
    BrowserPolicy,
    ProjectFile,
    ServerEntry,
    read_project,
    split_endpoint,
)

# After a scheme, a slash begins a path. Without one, 10.0.4.0/24 is a range.
_TYPED = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?P<host>\[[^\]]*\]|^[0-9.]+/[^:/?#]+|[^:/?#]*)"
    r"(?::(?P<port>[^/?#]*))?(?:[/?#].*)?"
)
_EXAMPLES = (
    "For example: localhost:5173, https://staging.corp, localhost:3000-3999, '*.corp.example:443', "
    "10.0.4.0/24:443 or '[fd00:1::/64]:*'."
)


@dataclass(frozen=True)
class Grant:
    """A canonical entry for one of the lists of `[host.browser]`."""

    key: str
    entry: str


def grant_for(typed: str, browser: BrowserPolicy) -> Grant:
    """An address as people type or paste it. A bare name is a public site, where those are listed."""
    parts = _TYPED.fullmatch(typed.strip())
    if "@" in re.split(r"[/?#]", typed.partition("://")[2] or typed)[0]:
        raise BadInput(f"Give the address without a user name or password. {_EXAMPLES}")
    scheme = (parts["scheme"] or "").lower() if parts else ""
    if not parts or (scheme and scheme not in DEFAULT_PORTS):
        raise BadInput(f"{quoted(typed)} is not a host and port, or a web address. {_EXAMPLES}")
    host, port = parts["host"], parts["port"] or DEFAULT_PORTS.get(scheme)
    if "/" in host and not port:
        raise BadInput(f"{quoted(typed)} needs a port. {_EXAMPLES}")
    key, entry = ("allow_private", f"{host}:{port}") if port else ("allow_domains", host)
    try:
        [entry] = getattr(BrowserPolicy.parse({key: [entry]}), key)
    except ValueError:
        raise BadInput(f"{quoted(typed)} {_fault_of(entry)}. {_EXAMPLES}") from None
    name = split_endpoint(entry)[0] if port else entry
    if not port and (not browser.allow_domains or "." not in name or as_address(name)):
        raise BadInput(f"{quoted(typed)} needs a port. {_EXAMPLES}")
    if lists_domain(browser.deny_domains, name):
        raise HarnessError(
            f"{name} is in deny_domains, which overrides the other lists. "
            f"Remove it from {PROJECT_FILE} first."
        )
    return Grant(key, entry)


def _fault_of(entry: str) -> str:
    try:
        split_endpoint(entry)
    except ValueError as error:
        return str(error)
    return "is a cloud metadata address, which can never be approved"


def with_grants(browser: BrowserPolicy, grants: Sequence[Grant]) -> BrowserPolicy:
    for grant in grants:
        if grant.entry not in (entries := getattr(browser, grant.key)):
            browser = browser.model_copy(update={grant.key: [*entries, grant.entry]})
    return browser


class ProjectDraft:
    """The `pmcp.toml` of `folder`, which need not exist. Raises BadFile."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if os.path.lexists(folder / PROJECT_FILE):
            read_project(folder)  # for its complaints, which name the file
        self._text = self._saved = self._read()

    @property
    def content(self) -> ProjectFile:
        try:
            return ProjectFile.parse(tomllib.loads(self._text))
        except ValueError as error:
            raise BadFile(f"{self.folder / PROJECT_FILE}: {error}") from None

    @property
    def is_changed(self) -> bool:
        return self._text != self._saved

    def allow(self, typed: Sequence[str]) -> list[Grant]:
        browser = self.content.host.browser
        grants = [grant_for(each, browser) for each in typed]
        wider = with_grants(browser, grants)
        for key in dict.fromkeys(grant.key for grant in grants):
            if new := getattr(wider, key)[len(getattr(browser, key)) :]:
                written = tomllib.loads(self._text).get("host", {}).get("browser", {}).get(key, [])
                self._set(("host", "browser", key), [*written, *new])
        return grants

    def add_servers(self) -> None:
        """Both, unless the file has chosen among ours. Those that it has are given its approval."""
        servers = self.content.mcp
        ours = {name: server for name, server in servers.items() if server.is_ours}
        for name, server in ours.items():
            if server.approved is None:
                self._set(("mcp", name, "args"), [*server.args, "--approved", AUTO])
        for program in () if ours else SERVERS:
            if program not in servers:
                server = ServerEntry(command=program, args=["serve", "--approved", AUTO])
                self._set(("mcp", program), server.model_dump(exclude_defaults=True))

    def save(self) -> None:
        if not self.is_changed:
            return
        if self._read() != self._saved:
            raise HarnessError(f"Nothing was changed: {PROJECT_FILE} was edited meanwhile. Run this again.")
        rewrite(file_within(self.folder, PROJECT_FILE), self._text)
        self._saved = self._text

    def _read(self) -> str:
        path = self.folder / PROJECT_FILE
        return read_text(path) if os.path.lexists(path) else ""

    def _set(self, path: tuple[str, ...], value: Any) -> None:
        try:
            self._text = set_in_toml(self._text, path, value)
        except ValueError as error:
            raise BadFile(f"{PROJECT_FILE} cannot be given {'.'.join(path)} = {value}: {error}") from None
