"""All that the daemon needs of the place where a workspace runs, be that this host or a pod."""

from collections.abc import AsyncIterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.common.errors import HarnessError
from harness.common.text import quoted
from harness.protocol.tabs_file import SavedTab

FILE_CHUNK_BYTES = 256 * 1024
# In a workspace's folder on a gateway, from the moment that it has a volume claim.
POD_FOLDER = "pod"


@dataclass(frozen=True)
class Kind:
    """One of the two servers. `tool_set` is its table in control.toml, and begins the names of its tools."""

    tool_set: str
    program: str


BROWSER = Kind("browser", "pmcp-browser")
DESKTOP = Kind("computer", "pmcp-desktop")
KINDS = (BROWSER, DESKTOP)


def kind_of(tool_set: str) -> Kind:
    return {kind.tool_set: kind for kind in KINDS}[tool_set]


class ServerProcess(Protocol):
    """A started server. What its lines carry is in `harness.protocol`."""

    @property
    def lines(self) -> AsyncIterable[bytes]: ...

    @property
    def running(self) -> bool: ...

    async def send(self, line: str) -> None:
        """Fails with OSError."""

    async def ending(self) -> str:
        """How it ended, as a clause."""

    def last_message(self) -> str:
        """The last line that it logged."""

    def kill(self, reason: str) -> None: ...


@dataclass(frozen=True)
class Stored:
    """What a workspace has on disk. `problems` are sentences for a person."""

    tabs: dict[str, list[SavedTab]]
    problems: list[str]


@dataclass(frozen=True)
class StoredFile:
    name: str
    size: int
    modified: float


@dataclass(frozen=True)
class FileContent:
    """`chunks` has exactly `size` bytes, or raises."""

    size: int
    chunks: AsyncIterable[bytes]


class NoSuchFile(HarnessError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no file {quoted(name)} in that workspace. `harness files` lists them.")


class Backend(Protocol):
    """One workspace's. Its servers alone write their state, but for a download that the daemon adds."""

    async def prepare(self, kind: Kind) -> None:
        """Wait, within a limit of its own, until there is a place for that server to run."""

    def start(self, kind: Kind) -> AbstractAsyncContextManager[ServerProcess]:
        """At the end of the block the server is given time to save its state, and is then killed."""

    def stored(self) -> Stored: ...

    def runs_something(self) -> bool:
        """Whether any server, ours or not, has a browser or a desktop running on this workspace's state."""

    async def list_files(self) -> list[StoredFile]:
        """The regular files among its downloads, the newest first."""

    def open_file(self, name: str) -> AbstractAsyncContextManager[FileContent]:
        """One of those. Any other name, a link too, raises NoSuchFile."""

    async def add_file(self, name: str, content: FileContent) -> str:
        """A new download, whole or not at all, under the quota. Gives its path as the servers see it."""

    async def delete(self) -> None: ...


class Pods(Protocol):
    """A gateway's backends, each with a pod to itself."""

    def backend_for(self, workspace: str, team: str | None, folder: Path, approved: Path | None) -> Backend:
        """`workspace` is an id, and `approved` its project's approval, if it has one."""

    def problems(self) -> list[str]:
        """Sentences for a person."""
