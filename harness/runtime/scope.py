"""The memory cap as the kernel holds it: a cgroup of the server's own, delegated to it by systemd.

    pmcp-browser-….scope    the cap, no swap, the task limit
        server/             the server
        work/               a little less than the cap, so the kernel never has to choose the server
            1/ 2/ …         one for each child, which the kernel kills as a whole

`OOMPolicy` cannot do this: old systemd rejects it for scopes, and new systemd stops the whole scope.
"""

import errno
import itertools
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from harness.runtime.cap import Cap, Place

CGROUPS = Path("/sys/fs/cgroup")
SLICE = "pmcp.slice"
SERVICE = "pmcp-harness.service"
PATIENCE_SECONDS = 3.0

type Cause = Literal["no-systemd", "cgroup-v1", "no-manager", "no-bus", "not-delegated", "failed"]


class NoScope(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class Scope:
    """A cgroup that this process is in, split as the picture above shows."""

    def __init__(self, folder: Path, cap: Cap) -> None:
        self.folder = folder
        self._cap = cap
        self._numbers = itertools.count(1)
        self._retired: list[Path] = []

    def limit(self, name: str) -> str | None:
        """A limit as the kernel has it; None where it has no such limit."""
        with suppress(FileNotFoundError):
            return (self.folder / name).read_text().strip()
        return None

    @contextmanager
    def place(self) -> Iterator[Place]:
        self._retired = [folder for folder in self._retired if not _remove(folder)]
        place = _ChildGroup(self.folder / "work" / str(next(self._numbers)), self._cap)
        try:
            yield place
        finally:
            place.close()
            # It cannot be removed until the last of its processes has finished dying.
            if not _remove(place.cgroup):
                self._retired.append(place.cgroup)


class _ChildGroup(Place):
    cgroup: Path

    def __init__(self, folder: Path, cap: Cap) -> None:
        self.cgroup = folder
        self._cap = cap
        self._verdict: str | None = None
        self._scope = folder.parent.parent
        self._earlier_shortages = _events(self._scope, "oom")
        folder.mkdir()
        (folder / "memory.oom.group").write_text("1")

    def verdict(self) -> str | None:
        with suppress(FileNotFoundError):
            if not self._verdict and _events(self.cgroup, "oom_kill"):
                at_our_cap = _events(self._scope, "oom") > self._earlier_shortages
                self._verdict = self._cap.used_up if at_our_cap else f"the host or {SLICE} ran out of memory"
        return self._verdict

    def close(self) -> None:
        self.verdict()
        with suppress(OSError):  # before Linux 5.14
            (self.cgroup / "cgroup.kill").write_text("1")


def enter_scope(program: str, cap: Cap) -> Scope:
    """Move this process under `cap`, or raise NoScope."""
    if not Path("/run/systemd/system").is_dir():
        raise NoScope("no-systemd", "systemd does not run here")
    if not (CGROUPS / "cgroup.controllers").exists():
        raise NoScope("cgroup-v1", "the host uses cgroup v1, on which a user's memory limits are ignored")
    name = f"{program}-{os.getpid()}-{os.urandom(3).hex()}"
    try:
        own = _own_cgroup()
        service = next((each for each in (own, own.parent) if each.name == SERVICE), None)
        scope = Scope(_part_of_service(service, name, cap) if service else _new_scope(name, cap), cap)
        # systemd accepts MemoryMax also where it cannot apply it.
        if scope.limit("memory.max") != str(cap.memory):
            raise NoScope("not-delegated", "systemd has not delegated the memory controller")
        _split(scope.folder, cap)
    except OSError as error:
        raise NoScope("failed", str(error)) from None
    return scope


def _own_cgroup() -> Path:
    return CGROUPS / Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()


def _bus() -> Path:
    """By its usual path, as clients strip the variables that would name it."""
    uid = os.geteuid()
    if uid and not Path(f"/run/user/{uid}/systemd/private").exists():
        raise NoScope("no-manager", "no systemd manager runs for this user")
    bus = Path(f"/run/user/{uid}/bus" if uid else "/run/dbus/system_bus_socket")
    if not bus.exists():
        raise NoScope("no-bus", f"systemd cannot be reached, as {bus} is missing")
    return bus


def _new_scope(name: str, cap: Cap) -> Path:
    """The call that `systemd-run --scope` makes. That program would have to replace this process, and
    would end it on any failure."""
    unit = f"{name}.scope"
    properties = [
        ("PIDs", "au", 1, os.getpid()),
        ("Description", "s", "An MCP server of pmcp-harness"),
        ("Slice", "s", SLICE),
        ("Delegate", "b", "true"),
        ("MemoryMax", "t", cap.memory),
        ("MemorySwapMax", "t", 0),
        ("TasksMax", "t", cap.tasks),
        ("CollectMode", "s", "inactive-or-failed"),
    ]
    command = ["busctl", f"--address=unix:path={_bus()}", "--allow-interactive-authorization=no", "call"]
    command += ["org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"]
    command += ["StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", str(len(properties))]
    command += [*map(str, itertools.chain(*properties)), "0"]
    try:
        call = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise NoScope("failed", "systemd did not answer in time") from None
    if call.returncode:
        raise NoScope("failed", f"systemd refused the scope: {call.stderr.strip()}")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (folder := _own_cgroup()).name != unit:
        if time.monotonic() > deadline:
            raise NoScope("failed", "systemd did not move this process into its scope")
        time.sleep(0.002)
    return folder


def _part_of_service(service: Path, name: str, cap: Cap) -> Path:
    """Under our own service, stay inside its cgroup. A manager's bus would be a way out of its hardening."""
    _make_branch(service, "daemon")
    for sibling in service.glob("pmcp-*"):
        owner = re.search(r"-(\d+)-\w+$", sibling.name)
        if owner and not Path("/proc", owner[1]).exists():
            _remove(sibling)
    folder = service / name
    folder.mkdir()
    _set_limits(folder, {"memory.max": cap.memory, "memory.swap.max": 0, "pids.max": cap.tasks})
    (folder / "cgroup.procs").write_text("0")
    return folder


def _split(folder: Path, cap: Cap) -> None:
    _make_branch(folder, "server")
    work = folder / "work"
    work.mkdir()
    _set_limits(work, {"memory.max": cap.memory_of_children, "pids.max": cap.tasks_of_children})
    (work / "cgroup.subtree_control").write_text("+memory")


def _make_branch(folder: Path, leaf: str) -> None:
    """Let `folder` limit the groups in it. It may then hold no process itself, so those move to `leaf`."""
    (folder / leaf).mkdir(exist_ok=True)
    wanted = {"memory", "pids"}.intersection((folder / "cgroup.controllers").read_text().split())
    for tries_left in reversed(range(5)):
        for pid in (folder / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                (folder / leaf / "cgroup.procs").write_text(pid)
        try:
            (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in wanted))
            return
        except OSError as error:
            if error.errno != errno.EBUSY or not tries_left:  # busy: one of them forked meanwhile
                raise


def _events(cgroup: Path, kind: str) -> int:
    return int(dict(line.split() for line in (cgroup / "memory.events").read_text().splitlines())[kind])


def _set_limits(folder: Path, limits: dict[str, int]) -> None:
    for name, value in limits.items():
        if (folder / name).exists():
            (folder / name).write_text(str(value))


def _remove(cgroup: Path) -> bool:
    with suppress(OSError):
        for folder, _, _ in cgroup.walk(top_down=False):
            folder.rmdir()
    return not cgroup.exists()
