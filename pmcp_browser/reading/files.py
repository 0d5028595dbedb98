"""The host's files that an agent may use: the downloads, and those in folders approved for upload."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from harness.common.errors import HarnessError
from harness.common.text import quoted
from harness.common.workspace_pod import in_workspace_pod
from pmcp_browser.policy.files import judge_file


def open_within(name: str, folders: Sequence[Path]) -> BinaryIO:
    """Open a regular file that really lies in one of `folders`. A relative name is tried in each.

    `folders` are not resolved here: one that has been swapped for a link then holds nothing.
    """
    given = Path(name if "\0" in name else os.path.expanduser(name))
    for candidate in (*(folder / given for folder in folders), given):
        try:
            # Only a path so far: opening a pipe or a device can block, or do things.
            handle = os.open(candidate, os.O_PATH)
        except (OSError, ValueError):
            continue
        try:
            # The kernel's word on where it lies, with each link followed. No swap can come after this.
            opened = Path(f"/proc/self/fd/{handle}")
            if not judge_file(opened.readlink(), os.fstat(handle).st_mode, folders).refusal:
                return opened.open("rb")
        except PermissionError:
            raise HarnessError(f"{quoted(name)} cannot be read by this user. Fix its permissions.") from None
        finally:
            os.close(handle)
    way = (
        "To send a file to this workspace, use `harness files put`."
        if in_workspace_pod()
        else "To allow a folder, add it to upload under [host.browser] in pmcp.toml, and have a person run "
        "`harness host approve`."
    )
    # One answer for a missing file and a forbidden one, so that it tells nothing about the rest of the host.
    raise HarnessError(
        f"Refused {quoted(name)}: it is not a file in {' or '.join(map(str, folders))}, and links that lead "
        f"out are not followed. browser_downloads lists the downloads. {way}"
    )
