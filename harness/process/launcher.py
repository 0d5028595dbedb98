"""The first moments of every child: tie it to its owner and its cap, place its descriptors, drop root, exec.

This is a script, run by `python -I -S` with its orders as an argument. It starts in milliseconds, and can do
what is unsafe between fork and exec in a server with threads.
Importing `json` and `signal` would double its time.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import errno
import fcntl
import marshal
import os
import stat
import struct
import sys
import warnings  # noqa: F401  execvp needs it, and after the change of uid it may be unreadable

STAGE = "/tmp"
PR_SET_PDEATHSIG = 1
# These calls have the same number on every architecture.
SYS_OPEN_TREE, SYS_MOVE_MOUNT, SYS_MOUNT_SETATTR = 428, 429, 442
AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE = -100, 0x1000, 0x8000
OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, MOUNT_ATTR_IDMAP = 1, 4, 0x100000
MS_REC, MS_SLAVE = 0x4000, 0x80000

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)
    return result


def syscall(what: str, *arguments: int | bytes) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
    return checked(libc.syscall(*words), what)


def namespace_mapping(owner: os.stat_result, uid: int) -> int:
    """A user namespace in which the owner of a file is `uid`."""
    ready, signal_ready = os.pipe()
    wait, release = os.pipe()
    if (holder := os.fork()) == 0:
        try:
            os.close(release)
            os.unshare(os.CLONE_NEWUSER)
            os.close(signal_ready)
            os.read(wait, 1)
        finally:
            os._exit(0)
    os.close(signal_ready)
    os.read(ready, 1)
    for kind, on_disk in (("uid", owner.st_uid), ("gid", owner.st_gid)):
        with open(f"/proc/{holder}/{kind}_map", "w") as mapping:
            mapping.write(f"{on_disk} {uid} 1")
    namespace = os.open(f"/proc/{holder}/ns/user", os.O_RDONLY)
    os.close(release)
    os.waitpid(holder, 0)
    return namespace


def open_without_links(path: str, create: bool = False) -> int:
    """An O_PATH descriptor of an absolute path that leads through no link. `create` makes missing folders."""
    opened = os.open("/", os.O_PATH)
    for name in filter(None, path.split("/")):
        parent = opened
        try:
            if create and not os.access(name, os.F_OK, dir_fd=parent, follow_symlinks=False):
                os.mkdir(name, dir_fd=parent)
            opened = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent)
        finally:
            os.close(parent)
        if stat.S_ISLNK(os.fstat(opened).st_mode):
            os.close(opened)
            raise OSError(errno.ELOOP, "This approved folder now leads through a link", path)
    return opened


def detached_copy(path: str, as_owner: bool, no_links: bool, uid: int) -> int:
    source = open_without_links(path) if no_links else os.open(path, os.O_PATH)
    flags = OPEN_TREE_CLONE | AT_RECURSIVE | AT_EMPTY_PATH | os.O_CLOEXEC
    tree = syscall(path, SYS_OPEN_TREE, source, b"", flags)
    if as_owner:
        change = struct.pack("4Q", MOUNT_ATTR_IDMAP, 0, 0, namespace_mapping(os.fstat(tree), uid))
        try:
            syscall(path, SYS_MOUNT_SETATTR, tree, b"", AT_EMPTY_PATH, change, len(change))
        except OSError:
            # Such a file system cannot map owners. The sandbox then has less access, never more.
            print(
                f"{path} is on a file system without ID-mapped mounts: uid {uid} needs its own access to it."
            )
    return tree


def stage(paths: list[tuple[str, bool, bool]], uid: int) -> None:
    """Show each path as STAGE/<index>, where `uid` can reach it whatever its parents' modes are."""
    os.unshare(os.CLONE_NEWNS)
    checked(libc.mount(None, b"/", None, MS_REC | MS_SLAVE, None), "/")
    trees = [detached_copy(*each, uid) for each in paths]
    checked(libc.mount(b"tmpfs", STAGE.encode(), b"tmpfs", 0, b"mode=0755"), STAGE)
    for index, tree in enumerate(trees):
        place = f"{STAGE}/{index}"
        if stat.S_ISDIR(os.fstat(tree).st_mode):
            os.mkdir(place)
        else:
            os.mknod(place)
        syscall(place, SYS_MOVE_MOUNT, tree, b"", AT_FDCWD, place.encode(), MOVE_MOUNT_F_EMPTY_PATH)


def place_descriptors(places: list[tuple[int, int]]) -> None:
    # By way of high numbers, as one's place may be another's present number.
    lifted = [(place, fcntl.fcntl(now, fcntl.F_DUPFD_CLOEXEC, 100)) for place, now in places]
    for now in {now for _, now in places}:
        os.close(now)
    for place, high in lifted:
        os.dup2(high, place)


def write(path: str, number: int) -> None:
    with open(path, "wb") as file:
        file.write(b"%d" % number)


def main() -> None:
    orders = marshal.loads(bytes.fromhex(sys.argv[1]))
    if orders["cgroup"]:
        write(orders["cgroup"] + "/cgroup.procs", os.getpid())
        if orders["oom_score"]:
            write("/proc/self/oom_score_adj", orders["oom_score"])
    place_descriptors(orders["fds"])
    if (uid := orders["uid"]) is not None:
        if orders["stage"]:
            stage(orders["stage"], uid)
        os.chdir("/")
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    # After the change of uid, which would clear it.
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != orders["owner"]:
        sys.exit("The process that started this one has gone.")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    sys.stdout.flush()
    os.execvp(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"{sys.argv[2]} could not be started: {error}")
