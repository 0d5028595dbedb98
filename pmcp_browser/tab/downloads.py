"""Downloads: out of the sandbox's folder into one of ours, under safe names and within a limit."""

import errno
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from harness.calls.saving import files_in, quota_excess
from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import describe_os_error
from harness.common.sizes import MIB
from harness.common.tasks import Signal
from harness.common.text import one_line, printable, quoted
from harness.paths import private_folder
from harness.policy.settings import Settings
from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.event_queue import EventQueue

KEPT_DOWNLOADS = 500
_MAX_NAME_BYTES = 150
_TEXT_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".har", ".txt", ".log", ".md", ".xml")


@dataclass
class Download:
    """`state` is running, finished, or why it failed."""

    name: str
    url: str
    frame_id: str
    started: float
    size: int = 0
    state: str = "running"
    path: Path | None = None

    def describe(self) -> str:
        if self.path:
            return f"Downloaded {one_line(str(self.path), 1000)} ({self.size:,} bytes)"
        if self.state == "running":
            return f"Downloading {quoted(self.name)}: {self.size:,} bytes so far"
        return f"The download of {quoted(self.name)} failed: {self.state}"


def safe_name(suggested: str) -> str:
    """One visible path component, with nothing that a shell or a terminal would act on."""
    name = re.sub(r"[^\w.+,@=-]+", "_", printable(suggested)).lstrip("._-") or "download"
    stem, suffix = os.path.splitext(name)
    return stem.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") + suffix[:16]


def is_named_as_text(name: str) -> bool:
    return name.lower().endswith(_TEXT_ENDINGS)


def listing(folder: Path, downloads: Iterable[Download]) -> list[str]:
    """A line for each of these downloads, then for the folder's other files, the newest first."""
    downloads = list(downloads)
    listed = {each.path.name for each in downloads if each.path}
    files = sorted(files_in(folder).items(), key=lambda file: -file[1].st_mtime)
    return [each.describe() for each in downloads] + [
        f"File {one_line(str(folder / name), 1000)} ({about.st_size:,} bytes)"
        for name, about in files
        if stat.S_ISREG(about.st_mode) and name not in listed and not name.startswith(".")
    ]


class Downloads:
    """The quota counts what lies in the folder, so it outlasts a launch, and all profiles share it."""

    def __init__(
        self,
        root: Session,
        events: EventQueue,
        signal: Signal,
        incoming: Path,
        settings: Settings,
        tasks: TaskGroup,
    ) -> None:
        self._tasks = tasks
        self.folder = settings.downloads
        self.all: dict[str, Download] = {}
        self._root = root
        self._events = events
        self._signal = signal
        self._incoming = incoming
        self._settings = settings
        root.on("Browser.downloadWillBegin", self._began)
        root.on("Browser.downloadProgress", self._progressed)

    @property
    def running(self) -> list[Download]:
        return [each for each in self.all.values() if each.state == "running"]

    def since(self, time: float) -> list[Download]:
        return [each for each in self.all.values() if each.started >= time]

    def _began(self, event: Json) -> None:
        name = safe_name(event["suggestedFilename"])
        download = Download(name, event["url"][:2000], event["frameId"], anyio.current_time())
        ended = [guid for guid, each in self.all.items() if each.state != "running"]
        for guid in ended[:-KEPT_DOWNLOADS]:
            del self.all[guid]
        self.all[event["guid"]] = download
        if excess := self._excess(0):
            self._root.send("Browser.cancelDownload", guid=event["guid"])
            self._end(download, excess)
        self._signal.notify()

    def _progressed(self, event: Json) -> None:
        arrived = self._incoming / Path(event["guid"]).name
        download = self.all.get(event["guid"])
        if not download or download.state != "running":
            if event["state"] == "completed":
                arrived.unlink(missing_ok=True)
            return
        download.size = max(download.size, int(event["receivedBytes"]))
        if excess := self._excess(max(0, event["totalBytes"] - download.size)):
            self._root.send("Browser.cancelDownload", guid=event["guid"])
            arrived.unlink(missing_ok=True)
            self._end(download, excess)
        elif event["state"] == "canceled":
            self._end(download, self._why_cancelled(max(download.size, event["totalBytes"])))
        elif event["state"] == "completed" and KNOWN_SECRETS:
            self._tasks.start_soon(self._finish_unless_secret, download, arrived)
        elif event["state"] == "completed":
            self._finish(download, arrived)

    async def _finish_unless_secret(self, download: Download, arrived: Path) -> None:
        try:
            if await anyio.to_thread.run_sync(_holds_secret, arrived, abandon_on_cancel=True):
                arrived.unlink()
                self._end(download, "it held a secret, so it was deleted")
            else:
                self._finish(download, arrived)
        except OSError as error:
            self._end(download, self._why_not_kept(error))

    def _finish(self, download: Download, arrived: Path) -> None:
        try:
            download.path = self._keep(arrived, download.name)
            self._end(download, "finished")
        except OSError as error:
            self._end(download, self._why_not_kept(error))

    def _end(self, download: Download, state: str) -> None:
        download.state = state
        self._events.tell(download.describe())
        if download.path and is_named_as_text(download.path.name):
            self._events.tell(f"browser_read file={quoted(download.path.name)} gives its text.")
        self._signal.notify()

    def _excess(self, bytes_to_come: int) -> str | None:
        """Which limit the folder would pass with the running downloads, as a clause."""
        sizes = [each.size for each in self.running]
        sizes[-1] += bytes_to_come
        return quota_excess(self._settings, sizes)

    def _why_cancelled(self, size: int) -> str:
        """Chromium does not say. It has deleted what it wrote, so a full disk has that much room again."""
        disk = os.statvfs(self._incoming)
        if disk.f_flag & os.ST_RDONLY:
            return _cannot_write(self.folder, errno.EROFS)
        if _is_write_protected(self._incoming):
            return _cannot_write(self._incoming, errno.EACCES)
        if disk.f_bavail * disk.f_frsize < size + MIB:
            return _cannot_write(self.folder, errno.ENOSPC)
        return "it was cut off or refused"

    def _keep(self, arrived: Path, name: str) -> Path:
        # Moved out of the browser's reach before it is examined: that could have left a link.
        held = private_folder(self.folder) / f".{arrived.name}"
        try:
            arrived.rename(held)
            return _publish(held, name)
        finally:
            for leftover in (arrived, held):
                with suppress(OSError):
                    leftover.unlink()

    def _why_not_kept(self, error: OSError) -> str:
        """The error itself names a file of our own, which is gone by now."""
        if error.errno:
            blocked = self._incoming if _is_write_protected(self._incoming) else self.folder
            return _cannot_write(blocked, error.errno)
        return str(error)


def _holds_secret(path: Path) -> bool:
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return KNOWN_SECRETS.finds_in_file(file)


def _is_write_protected(folder: Path) -> bool:
    """By its mode, since the browser is its owner and has no privilege, even where we are root."""
    return folder.stat().st_mode & 0o300 != 0o300


def _cannot_write(folder: Path, cause: int) -> str:
    described = describe_os_error(OSError(cause, os.strerror(cause), str(folder)))
    return f"it could not be saved: {described}. A person must fix that"


def _publish(held: Path, name: str) -> Path:
    """Make `held` ours, and give it a free name like `name` in its folder.

    An app that may write the downloads can put a link or a pipe in its place at any moment.
    """
    swapped = OSError("something other than a regular file took its place")
    try:
        descriptor = os.open(held, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise swapped if error.errno in (errno.ELOOP, errno.ENXIO) else error from None
    try:
        about = os.fstat(descriptor)
        if not stat.S_ISREG(about.st_mode):
            raise swapped
        os.fchown(descriptor, os.geteuid(), os.getegid())
        os.fchmod(descriptor, 0o600)
        path = _link_under_free_name(held, name)
        if not os.path.samestat(about, path.lstat()):
            path.unlink()
            raise swapped
        return path
    finally:
        os.close(descriptor)


def _link_under_free_name(held: Path, name: str) -> Path:
    stem, suffix = os.path.splitext(name)
    numbers = count(2)
    while True:
        try:
            os.link(held, held.with_name(name), follow_symlinks=False)
            return held.with_name(name)
        except FileExistsError:
            name = f"{stem}-{next(numbers)}{suffix}"
