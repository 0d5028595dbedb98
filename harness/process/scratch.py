"""Folders that last as long as a block, and that the next start clears if their owner was killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.paths import private_folder


@contextmanager
def locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def in_use(folder: Path) -> bool:
    """Whether a living process owns this scratch folder."""
    try:
        with locked(folder, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        return False


def clear_abandoned(state: Path) -> None:
    with suppress(FileNotFoundError), locked(state / "run", fcntl.LOCK_EX):
        for folder in (state / "run").iterdir():
            if not in_use(folder):
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder(state: Path, kind: str) -> Iterator[Path]:
    """A new folder `run/<kind>-…` under `state`. The kernel drops its lock when we die."""
    parent = private_folder(state / "run")
    # The parent's lock keeps another server from clearing the folder before it is locked.
    with locked(parent, fcntl.LOCK_SH):
        folder = Path(tempfile.mkdtemp(prefix=f"{kind}-", dir=parent))
        owner = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(owner, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(owner)
