"""The folders that an app's entry grants, as mounts."""

import os
from contextlib import suppress
from pathlib import Path

from harness.common.errors import HarnessError, describe_os_error
from harness.common.text import one_line
from harness.paths import private_folder
from harness.policy.project import DOWNLOADS, LaunchEntry
from harness.process.launcher import open_without_links
from harness.process.sandbox import Mount


class AppFolders:
    """`downloads` is the folder that `DOWNLOADS` means on this desktop."""

    def __init__(self, downloads: Path) -> None:
        self._downloads = Path(os.path.abspath(downloads))
        # A person may keep the state folder behind a link. That is followed now, and none is later.
        self._real_downloads = downloads.parent.resolve() / downloads.name

    def path(self, folder: str) -> str:
        """Where the app sees it. For the downloads, that is the path in the browser's replies."""
        return str(self._downloads) if folder == DOWNLOADS else folder

    def mounts(self, entry: LaunchEntry) -> list[Mount]:
        """The writable ones first."""
        mounts: dict[str, Mount] = {}
        for folder in (*entry.write, *entry.read):
            writable, target = folder in entry.write, self.path(folder)
            source = self._prepare_downloads(entry) if folder == DOWNLOADS else _prepare(entry, folder)
            mounts.setdefault(target, Mount(source, target, writable, as_owner=True, no_links=True))
        return list(mounts.values())

    def _prepare_downloads(self, entry: LaunchEntry) -> Path:
        """Made even for reading, so that the app sees downloads that come after its start."""
        try:
            os.close(open_without_links(str(private_folder(self._real_downloads))))
        except OSError as error:
            raise HarnessError(
                f"The app {entry.name} cannot be given the downloads, which must be a folder and not a link: "
                f"{one_line(describe_os_error(error), 500)}. A person must fix that."
            ) from None
        return self._real_downloads


def _prepare(entry: LaunchEntry, folder: str) -> Path:
    if folder in entry.write:
        with suppress(OSError):  # told just below
            os.close(open_without_links(folder, create=True))
    if not os.path.exists(folder):
        raise HarnessError(
            f"The app {entry.name} needs {one_line(folder)}, which does not exist. Create it first."
        )
    return Path(folder)
