"""Which user a sandbox really runs as, and which is at a socket's other end."""

import os
import pwd
import socket
import struct
from functools import cache
from pathlib import Path

# Belongs to no account, and lies in a range that neither adduser nor systemd hands out. `nobody` would
# share its files and processes with every other service that runs as `nobody`.
SANDBOX_UID = 60707
_CREDENTIALS = struct.Struct("iII")


@cache
def must_leave_root() -> bool:
    """Root mapped to another uid in a user namespace still reads root's files, so it must really change."""
    if os.geteuid() != 0:
        return False
    ranges = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    # Under `unshare -r`, an ordinary user is only called root, and has no other uid to become.
    return not (len(ranges) == 1 and ranges[0][1] != "0" and ranges[0][2] == "1")


def chown_to_sandbox(path: Path) -> None:
    """Make a file or a tree of ours usable by sandboxes. Links are not followed."""
    if not must_leave_root():
        return
    os.chown(path, SANDBOX_UID, SANDBOX_UID, follow_symlinks=False)
    if path.is_dir():
        for _, folders, files, parent in os.fwalk(path):
            for name in (*folders, *files):
                os.chown(name, SANDBOX_UID, SANDBOX_UID, dir_fd=parent, follow_symlinks=False)


def user_name() -> str:
    """Who runs this command, also under sudo."""
    try:
        return (os.geteuid() == 0 and os.environ.get("SUDO_USER")) or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container's uid may have no name
        return f"uid {os.getuid()}"


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """The pid and the uid at the other end of a Unix socket."""
    packed = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    pid, uid, _ = _CREDENTIALS.unpack(packed)
    return pid, uid
