"""`pmcp.toml`: a project's servers, and the `[host]` table that a person must approve."""

import os
import re
from collections.abc import Callable
from ipaddress import ip_interface
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, field_validator

from harness.common.models import Model
from harness.common.text import quoted
from harness.common.tomlfile import read_model
from harness.paths import AUTO, SERVERS
from harness.policy.hosts import (
    Ports,
    as_address,
    as_network,
    canonical_host,
    is_all_metadata,
    is_metadata,
    unwrapped,
    url_host,
)

PROJECT_FILE = "pmcp.toml"
OUR_PROGRAMS = ("harness", *SERVERS)
MAX_ENTRIES = 10_000
MAX_FOLDERS = 100
# In an app's `read` or `write`. It is approved as this word, since each workspace has another such folder.
DOWNLOADS = "@downloads"
_ENDPOINTS = (
    'allow_private = ["localhost:5173", "localhost:3000-3999", "[::1]:*", "*.corp.example:443", '
    '"10.0.4.0/24:443", "[fd00:1::/64]:443"]'
)
_DOMAINS = '["example.com", "*.example.com"]'
_FOLDERS = '["./fixtures"]'


def split_endpoint(entry: str) -> tuple[str, Ports]:
    """The hosts of an `allow_private` entry (one, `*.domain` or `address/prefix`), and its ports."""
    parts = re.fullmatch(
        r"(\[[^\]]+\]|[0-9.]+/[0-9]+|[^:/\[\]]+):(\*|[0-9]{1,5}(?:-[0-9]{1,5})?)", entry.strip()
    )
    if not parts:
        raise ValueError("is not host:port, with no scheme or path")
    ports = _ports(parts[2])
    return _range(parts[1]) if "/" in parts[1] else _host_pattern(parts[1]), ports


def _ports(written: str) -> Ports:
    if written == "*":
        return None
    first, last = int(written.partition("-")[0]), int(written.rpartition("-")[2])
    if not (1 <= first <= 65535 and 1 <= last <= 65535):
        raise ValueError("has a port outside 1 to 65535")
    if first > last:
        raise ValueError("has a range of ports that ends before it begins")
    return first if first == last else None if (first, last) == (1, 65535) else (first, last)


def _range(written: str) -> str:
    try:
        given = ip_interface(written.strip("[]"))
    except ValueError:
        raise ValueError("is not a range of addresses, such as 10.0.4.0/24 or [fd00:1::/64]") from None
    network = given.network
    if "%" in written:
        raise ValueError("has an IPv6 zone, which a range cannot have")
    if given.ip != network[0]:
        raise ValueError(f"is not the start of its range, which is {url_host(str(network))}")
    # Such an address is judged by the IPv4 address inside, so this range would match nothing.
    if {unwrapped(network[end]).version for end in (0, -1)} == {4} != {network.version}:
        raise ValueError("is a range of IPv4 addresses in IPv6's spelling. Write it as IPv4")
    return str(network)


def _host_pattern(written: str) -> str:
    name = written.removeprefix("*.")
    host = _host(name)
    if name != written and as_address(host):
        raise ValueError("puts *. before an address")
    return host if name == written else f"*.{host}"


def _host(written: str) -> str:
    try:
        host = canonical_host(written)
    except ValueError:
        raise ValueError("does not name one host") from None
    # 010.0.0.1 is 8.0.0.1, which nobody who approves it would expect.
    if as_address(host) and ":" not in written and host != written and not is_metadata(host):
        raise ValueError(f"is an unusual spelling of {host}")
    return host


def _endpoint(entry: str) -> str:
    try:
        hosts, ports = split_endpoint(entry)
        network = as_network(hosts)
        # A wider range may hold metadata addresses. They stay closed, and the rest of it opens.
        if is_all_metadata(network) if network else is_metadata(hosts):
            raise ValueError("is a cloud metadata address, which can never be approved")
    except ValueError as error:
        raise ValueError(f"{quoted(entry)} {error}. For example: {_ENDPOINTS}") from None
    return f"{url_host(hosts)}:{'-'.join(map(str, ports)) if isinstance(ports, tuple) else ports or '*'}"


def _domain(entry: str) -> str:
    try:
        return _host_pattern(entry.strip())
    except ValueError as error:
        advice = f"Give no scheme, port or path. For example: {_DOMAINS}"
        raise ValueError(f"{quoted(entry)} {error}. {advice}") from None


def _folder(entry: str) -> str:
    if not entry.strip() or len(entry) > 4096 or re.search(r"[\x00-\x1f\x7f]", entry):
        raise ValueError(f"{quoted(entry)} is not the path of a folder. For example: {_FOLDERS}")
    return entry


def _means_downloads(entry: str) -> bool:
    return bool(re.fullmatch(r"@downloads?(/.*)?", entry.strip(), re.IGNORECASE))


def _app_folder(entry: str) -> str:
    if entry.rstrip("/") == DOWNLOADS:
        return DOWNLOADS
    if _means_downloads(entry):
        raise ValueError(
            f'{quoted(entry)} is not known. Write "{DOWNLOADS}" for the whole downloads folder, or put ./ '
            "before the name of a folder in the project"
        )
    return _folder(entry)


def _upload_folder(entry: str) -> str:
    if _means_downloads(entry):
        raise ValueError(
            f"{quoted(entry)} is for an app's read and write. Leave it out: the browser can always upload "
            "its downloads"
        )
    return _folder(entry)


def _strings(example: str, most: int = MAX_ENTRIES) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ValueError(f"must be a list of quoted strings. For example: {example}")
        if len(value) > most:
            raise ValueError(f"has more than the limit of {most:,} entries")
        return value

    return BeforeValidator(check)


Endpoints = Annotated[list[Annotated[str, AfterValidator(_endpoint)]], _strings(_ENDPOINTS)]
Domains = Annotated[list[Annotated[str, AfterValidator(_domain)]], _strings(_DOMAINS)]
UploadFolders = Annotated[
    list[Annotated[str, AfterValidator(_upload_folder)]], _strings(_FOLDERS, MAX_FOLDERS)
]
AppFolders = Annotated[list[Annotated[str, AfterValidator(_app_folder)]], _strings(_FOLDERS, MAX_FOLDERS)]


class BrowserPolicy(Model):
    allow_private: Endpoints = Field(default_factory=list)
    """Private hosts, and ports other than 80 and 443, that the browser may reach: `localhost:5173`,
    `localhost:3000-3999`, `staging.corp:*`, `*.corp.example:443`, `10.0.4.0/24:443`, `[fd00:1::/64]:*`."""
    allow_domains: Domains = Field(default_factory=list)
    """If this is not empty, only these public hosts can be reached: `example.com`, `*.example.com`."""
    deny_domains: Domains = Field(default_factory=list)
    """Hosts that are always refused, written in the same way."""
    upload: UploadFolders = Field(default_factory=list)
    """Folders whose files `browser_upload` may send to a page."""

    @property
    def has_domain_lists(self) -> bool:
        return bool(self.allow_domains or self.deny_domains)


class LaunchEntry(Model):
    # The defaults are refused like any bad value, so that a missing key gets an example too.
    name: str = Field(default="", validate_default=True)
    """The name that `computer_open_app` takes: up to 48 small letters, digits and hyphens."""
    argv: Annotated[list[str], _strings('argv = ["mousepad"]')] = Field(default=[], validate_default=True)
    """The program and its arguments. No shell is involved."""
    network: StrictBool = False
    """With `true`, the app has the host's whole network, including loopback. The guard does not apply."""
    read: AppFolders = Field(default_factory=list)
    """Folders that the app may read. `"@downloads"` stands for the browser's downloads folder."""
    write: AppFolders = Field(default_factory=list)
    """Folders that the app may read and write. This also takes `"@downloads"`."""

    @field_validator("name", mode="before")
    @classmethod
    def _plain_name(cls, name: Any) -> Any:
        if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,47}", name):
            raise ValueError(
                "must have 1 to 48 characters from a-z, 0-9 and -, and cannot start with -. "
                'For example: name = "editor"'
            )
        return name

    @field_validator("argv")
    @classmethod
    def _names_a_program(cls, argv: list[str]) -> list[str]:
        if not argv or not argv[0].strip() or any("\0" in word for word in argv):
            raise ValueError('needs a program, then its arguments. For example: argv = ["mousepad"]')
        return argv

    @field_validator("network", mode="before")
    @classmethod
    def _true_or_false(cls, network: Any) -> Any:
        if not isinstance(network, bool):
            raise ValueError("must be true or false, without quotes. For example: network = false")
        return network


class DesktopPolicy(Model):
    launch: list[LaunchEntry] = Field(default_factory=list)
    """An [app](desktop.md#apps) that the desktop may start. Repeat the table for each app."""

    @field_validator("launch", mode="before")
    @classmethod
    def _tables(cls, launch: Any) -> Any:
        if not isinstance(launch, list):
            raise ValueError("each app needs a table of its own, in two brackets: [[host.desktop.launch]]")
        return launch

    @field_validator("launch")
    @classmethod
    def _distinct_names(cls, launch: list[LaunchEntry]) -> list[LaunchEntry]:
        names: set[str] = set()
        for entry in launch:
            if entry.name in names:
                raise ValueError(f'two apps are named "{entry.name}". For example: name = "{entry.name}-2"')
            names.add(entry.name)
        return launch


class HostPolicy(Model):
    browser: BrowserPolicy = Field(default_factory=BrowserPolicy)
    desktop: DesktopPolicy = Field(default_factory=DesktopPolicy)

    def folders(self) -> list[str]:
        """The paths that it grants. `DOWNLOADS` is not one."""
        granted = (folder for app in self.desktop.launch for folder in (*app.read, *app.write))
        return [*self.browser.upload, *(folder for folder in granted if folder != DOWNLOADS)]

    def with_folders(self, change: Callable[[list[str]], list[str]]) -> Self:
        """A copy in which each list of folders has gone through `change`."""
        browser = self.browser.model_copy(update={"upload": change(self.browser.upload)})
        launch = [
            app.model_copy(update={"read": change(app.read), "write": change(app.write)})
            for app in self.desktop.launch
        ]
        desktop = self.desktop.model_copy(update={"launch": launch})
        return self.model_copy(update={"browser": browser, "desktop": desktop})


class ServerEntry(Model):
    command: str = Field(min_length=1)
    """The program that the client starts."""
    args: Annotated[list[str], _strings('args = ["serve"]')] = Field(default_factory=list)
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict)
    """Environment variables to set for it."""

    @property
    def is_ours(self) -> bool:
        return os.path.basename(self.command) in OUR_PROGRAMS

    @property
    def approved(self) -> str | None:
        """The value of its --approved."""
        values = [self.args[index].removeprefix("--approved=") for index in self._approved_at()]
        return values[-1] if values else None

    def with_approval(self, directory: Path) -> Self:
        """With `directory` in place of `auto`, since a client may start it in any folder."""
        args = list(self.args)
        for index in self._approved_at() if self.is_ours else ():
            if args[index] in (AUTO, f"--approved={AUTO}"):
                args[index] = args[index].removesuffix(AUTO) + str(directory)
        return self.model_copy(update={"args": args})

    def _approved_at(self) -> list[int]:
        words = enumerate(zip(["", *self.args], self.args, strict=False))
        return [
            at for at, (before, word) in words if before == "--approved" or word.startswith("--approved=")
        ]


class ProjectFile(Model):
    mcp: dict[str, ServerEntry] = Field(default_factory=dict)
    """A server that `harness init` and `harness project` write into each [MCP client's file](clients.md)."""
    host: HostPolicy = Field(default_factory=HostPolicy)


def read_project(project: Path) -> ProjectFile:
    """The `pmcp.toml` in the folder `project`. Raises BadFile."""
    return read_model(project / PROJECT_FILE, ProjectFile)
