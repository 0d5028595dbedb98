"""`save`: a tool's result as a new file in the downloads folder, under that folder's quota."""

import errno
import os
import secrets
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import anyio
from pydantic import AfterValidator

from harness.calls.outcome import Outcome
from harness.common.errors import BadInput, HarnessError, describe_os_error
from harness.common.sizes import MIB
from harness.common.text import printable, quoted
from harness.paths import private_folder
from harness.policy.settings import Settings

MAX_NAME_BYTES = 200


class NameTaken(BadInput):
    """The name is a good one, and some file has it."""


def checked_file_name(name: str) -> str:
    if "/" in name or "\\" in name or name in (".", ".."):
        raise ValueError("give a file name without a folder. The file goes into the downloads folder")
    if printable(name) != name or "\n" in name or "\t" in name:
        raise ValueError("a file name cannot contain control or invisible characters")
    if not name or name != name.strip() or name[0] in ".~":
        raise ValueError("a file name cannot be empty, start with a dot, a ~ or a space, or end with a space")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"a file name can have at most {MAX_NAME_BYTES} bytes")
    return name


def picture_format(name: str) -> Literal["png", "jpeg"]:
    if not name.lower().endswith((".png", ".jpg", ".jpeg")):
        raise ValueError("a picture's name must end with .png, .jpg or .jpeg")
    return "png" if name.lower().endswith(".png") else "jpeg"


def _picture_name(name: str) -> str:
    picture_format(name)
    return name


SaveName = Annotated[str, AfterValidator(checked_file_name)]
PictureName = Annotated[SaveName, AfterValidator(_picture_name)]


async def save(settings: Settings, name: str, content: bytes | str, what: str) -> Outcome:
    """Write a new file, whole or not at all. `name` is a `SaveName`; `what` follows "Saved" in the reply."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    path = settings.downloads / name
    async with new_download(settings, name, len(data)) as draft:
        await anyio.to_thread.run_sync(draft.write, data)
    return Outcome(f"Saved {what} as {path} ({len(data):,} bytes)", files=(str(path),))


@asynccontextmanager
async def new_download(settings: Settings, name: str, size: int) -> AsyncIterator[BinaryIO]:
    """A file to write `size` bytes to. It gets its name only if the block ends well."""
    path = settings.downloads / name
    require_room(settings, name, size)
    try:
        with _draft(private_folder(settings.downloads)) as (folder, draft, draft_name):
            yield draft
            await anyio.to_thread.run_sync(_finish, draft)
            # Again, as other files may have come meanwhile.
            require_quota(settings, name, [] if draft_name else [size])
            # By its descriptor: an app that may write the downloads could swap a draft that has a name.
            os.link(f"/proc/self/fd/{draft.fileno()}", name, dst_dir_fd=folder)
    except OSError as error:
        if error.errno == errno.EEXIST and os.path.lexists(path):
            raise _taken(path) from None
        cause = describe_os_error(OSError(error.errno, error.strerror, str(settings.downloads)))
        raise HarnessError(f"{quoted(name)} was not saved: {cause}. A person must fix that.") from None


def require_room(settings: Settings, name: str, size: int = 0) -> None:
    """Raise if the name is taken or the folder is full. `save` does so too; ask early to spare slow work."""
    if os.path.lexists(path := settings.downloads / name):
        raise _taken(path)
    require_quota(settings, name, [size])


def files_in(folder: Path) -> dict[str, os.stat_result]:
    """All that lies in the downloads folder, by name. Links are not followed."""
    found = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                found[entry.name] = entry.stat(follow_symlinks=False)
    return found


def quota_excess(settings: Settings, new_sizes: Sequence[int]) -> str | None:
    """Which limit the downloads folder would pass with files of these sizes, as a clause."""
    limits = settings.config.browser
    sizes = [*new_sizes, *(about.st_size for about in files_in(settings.downloads).values())]
    if len(sizes) > limits.max_downloads:
        limit, key = f"{limits.max_downloads} files", "max_downloads"
    elif sum(sizes) > limits.max_downloads_size:
        limit, key = f"{limits.max_downloads_size // MIB} MiB", "max_downloads_size"
    else:
        return None
    return (
        f"the limit for {settings.downloads} is {limit}. A person can delete files there, or raise "
        f"browser.{key} in control.toml"
    )


def require_quota(settings: Settings, name: str, new_sizes: Sequence[int]) -> None:
    if excess := quota_excess(settings, new_sizes):
        raise HarnessError(f"{quoted(name)} was not saved: {excess}.")


def _taken(path: Path) -> NameTaken:
    return NameTaken(
        f"Nothing was saved: {path} already exists, and is never overwritten. Use another name to save it."
    )


@contextmanager
def _draft(path: Path) -> Iterator[tuple[int, BinaryIO, str | None]]:
    """The folder's descriptor, and a new file in it. That has no name, so not even a crash leaves it behind.

    Only where the file system cannot do that, as on NFS, does it get a hidden name, which comes third.
    """
    folder, name = os.open(path, os.O_PATH | os.O_DIRECTORY), None
    try:
        try:
            descriptor = os.open(".", os.O_WRONLY | os.O_TMPFILE, 0o600, dir_fd=folder)
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
            name = f".{secrets.token_hex(8)}"
            descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        with open(descriptor, "wb") as draft:
            yield folder, draft, name
    finally:
        if name:
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)
        os.close(folder)


def _finish(draft: BinaryIO) -> None:
    os.fchmod(draft.fileno(), 0o600)  # whatever the umask
    draft.flush()
    os.fsync(draft.fileno())
