"""The limit on a named profile's folder, which pages fill through their storage."""

import json
import os
from contextlib import suppress
from pathlib import Path

import anyio

from harness.common.errors import HarnessError
from harness.common.sizes import MIB, format_size
from harness.common.text import one_line
from harness.paths import write_atomically

FORMAT = 1
# About as fast as a page can write, in bytes a second.
_FASTEST_GROWTH = 300 * MIB
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 2.0


class ProfileSizeLimit:
    """A profile that was larger than `limit` when we first saw it, such as a clone, may grow by `limit`."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._limit = self._ceiling = limit

    def require_room(self) -> None:
        size = disk_usage(self._folder)
        if (first := self._first_size(size)) > self._limit:
            self._ceiling = first + self._limit
        if size > self._ceiling:
            raise HarnessError(self.explain())

    async def wait_until_exceeded(self) -> None:
        room, free = 0, None
        while room >= 0:
            await anyio.sleep(min(max(room / _FASTEST_GROWTH, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            # A walk takes milliseconds, so it is left out while nothing on that disk changes.
            with suppress(OSError):
                if free != (free := os.statvfs(self._folder).f_bfree):
                    room = self._ceiling - await anyio.to_thread.run_sync(disk_usage, self._folder)

    def explain(self) -> str:
        largest = max(self._folder.glob("Default/*"), key=disk_usage, default=self._folder)
        return (
            f"The profile {self._folder.name} is over its disk limit of {format_size(self._limit)}. A "
            "person can raise browser.max_profile_size in control.toml and restart the server, or delete "
            f"what sites have stored in {one_line(str(largest), 1000)}."
        )

    def _first_size(self, now: int) -> int:
        record = self._folder.with_name(f"{self._folder.name}.size.json")
        if not record.exists():
            write_atomically(record, json.dumps({"format": FORMAT, "first_size": now}))
        with suppress(ValueError, LookupError, TypeError):  # a damaged record grants nothing
            return int(json.loads(record.read_bytes())["first_size"])
        return 0


def disk_usage(path: Path) -> int:
    """The bytes of disk that a file or a tree takes. Links are not followed."""
    total = 0
    for folder, _, files in path.walk() if path.is_dir() else [(path.parent, [], [path.name])]:
        for name in files:
            with suppress(OSError):  # it was deleted just now
                total += os.lstat(f"{folder}/{name}").st_blocks * 512
    return total
