"""A downloads folder on this host, for `harness files`. An approved app may put anything there."""

import errno
import os
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio

from harness.calls.saving import files_in
from harness.common.errors import HarnessError
from harness.common.text import printable, quoted
from harness.daemon.backends.interface import FILE_CHUNK_BYTES, FileContent, NoSuchFile, StoredFile


def _is_served(name: str) -> bool:
    """Hidden names are those of drafts."""
    return printable(name) == name and name[:1] not in ("", ".") and not set(name) & set("/\n\t")


def list_files(folder: Path) -> list[StoredFile]:
    found = (
        StoredFile(name, about.st_size, about.st_mtime)
        for name, about in files_in(folder).items()
        if stat.S_ISREG(about.st_mode) and _is_served(name)
    )
    return sorted(found, key=lambda file: (-file.modified, file.name))


@contextmanager
def open_file(folder: Path, name: str) -> Iterator[FileContent]:
    if not _is_served(name):
        raise NoSuchFile(name)
    try:
        descriptor = os.open(folder / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ELOOP, errno.ENXIO, errno.ENAMETOOLONG):
            raise NoSuchFile(name) from None
        raise
    try:
        about = os.fstat(descriptor)
        if not stat.S_ISREG(about.st_mode):
            raise NoSuchFile(name)
        yield FileContent(about.st_size, _chunks(descriptor, about.st_size, name))
    finally:
        os.close(descriptor)


async def _chunks(descriptor: int, left: int, name: str) -> AsyncIterator[bytes]:
    while left:
        if not (chunk := await anyio.to_thread.run_sync(os.read, descriptor, min(left, FILE_CHUNK_BYTES))):
            raise HarnessError(f"{quoted(name)} became shorter while it was read.")
        left -= len(chunk)
        yield chunk
