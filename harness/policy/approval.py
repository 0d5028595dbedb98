"""The approved copy of a project's `[host]` table, which is all that servers read."""

import hashlib
import json
import os
import re
import stat
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal

from harness.common.errors import HarnessError
from harness.common.text import one_line
from harness.paths import state_folder, write_atomically
from harness.policy.project import DOWNLOADS, PROJECT_FILE, BrowserPolicy, HostPolicy, read_project

APPROVAL_FILE = "approval.json"
SYSTEM_APPROVALS = Path("/etc/pmcp/approved")
FORMAT = 1
_MAX_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Approval:
    """What is in force. Folders are absolute and free of links, or `DOWNLOADS`.

    `problem` is a sentence for the agent.
    `damaged`: one is stored but cannot be trusted. Its domain lists are then unknown, so nothing may load.
    `narrowed`: its grants were revoked, and only its domain lists were kept.
    """

    host: HostPolicy = field(default_factory=HostPolicy)
    problem: str | None = None
    directory: Path | None = None
    digest: str | None = None
    damaged: bool = False
    narrowed: bool = False


@dataclass(frozen=True)
class Proposal:
    """A project's `[host]` table as it is now, with its folders resolved."""

    project: Path
    host: HostPolicy
    digest: str
    narrowed: bool = False


@dataclass(frozen=True)
class Status:
    state: Literal["unapproved", "approved", "differs"]
    digest: str
    directory: Path
    proposal: Proposal
    approval: Approval

    @property
    def damage(self) -> str | None:
        """What is wrong with an approval that exists."""
        return self.approval.problem if is_stored(self.directory) else None

    @property
    def is_in_force(self) -> bool:
        """Whether approving it again would change nothing."""
        return self.state == "approved" and not self.approval.problem

    @property
    def is_narrowed(self) -> bool:
        """Whether it differs because its grants were revoked, which needs no edit of pmcp.toml."""
        return self.state == "differs" and self.approval.narrowed


def read_approval(directory: Path | None) -> Approval:
    """What is in force for `--approved directory`. Cheap enough for each call, and never raises."""
    if directory is None:
        return Approval()
    directory = Path(os.path.abspath(os.path.expanduser(directory)))
    try:
        host, digest, narrowed = _parse(_read(directory / APPROVAL_FILE))
    except OSError as error:
        if not isinstance(error, FileNotFoundError) or is_stored(directory):
            return _damaged(directory, f"cannot be read ({error.strerror})")
        problem = (
            f"There is no approval in {directory}, so the browser can reach only public sites and the "
            "desktop can start no apps. A person can run `harness init` or `harness host approve` in the "
            "project."
        )
        return Approval(problem=problem, directory=directory)
    except (ValueError, RecursionError) as error:
        return _damaged(directory, f"is damaged ({one_line(str(error))})")
    # Each was stored without links, so a link in one now is a way to somewhere that nobody approved.
    if moved := [folder for folder in host.folders() if os.path.realpath(folder) != folder]:
        problem = (
            f"The approved folder {one_line(moved[0])} now leads elsewhere through a link, so access to it "
            "is refused. Remove the link, or have a person run `harness host approve` in the project."
        )
        host = host.with_folders(lambda folders: [folder for folder in folders if folder not in moved])
        return Approval(host, problem, directory, digest)
    return Approval(host, None, directory, digest, narrowed=narrowed)


def _damaged(directory: Path, how: str) -> Approval:
    problem = (
        f"The approval in {directory} {how}, so the browser loads nothing and the desktop can start no "
        "apps. A person must run `harness host approve` in the project again."
    )
    return Approval(problem=problem, directory=directory, damaged=True)


def _read(path: Path) -> bytes:
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        about = os.fstat(file.fileno())
        if not stat.S_ISREG(about.st_mode) or about.st_size > _MAX_BYTES:
            raise ValueError("it was not written by pmcp-harness")
        if about.st_mode & stat.S_IWOTH:
            raise ValueError("every user can write it")
        return file.read()


@lru_cache(maxsize=4)
def _parse(content: bytes) -> tuple[HostPolicy, str, bool]:
    record = json.loads(content)
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(f"this version reads only format {FORMAT}")
    if record.pop("checksum", None) != _hash(record):
        raise ValueError("its content does not match its checksum")
    return HostPolicy.parse(record.get("host")), str(record.get("digest")), record.get("narrowed") is True


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def propose(project: Path, written: HostPolicy | None = None) -> Proposal:
    """`written`, or else what `pmcp.toml` in `project` asks for, if there is one. Raises BadFile."""
    project = project.resolve()
    if written is None:
        written = read_project(project).host if os.path.lexists(project / PROJECT_FILE) else HostPolicy()
    real = {folder: os.path.realpath(project / os.path.expanduser(folder)) for folder in written.folders()}
    real[DOWNLOADS] = DOWNLOADS

    def meaning(folder: str) -> str:
        """The same in every checkout, unless a link sends the folder elsewhere."""
        if folder == DOWNLOADS:
            return f"{DOWNLOADS}/"  # no normalised path ends so, not even that of a folder with this name
        if real[folder] == os.path.normpath(project / os.path.expanduser(folder)):
            return os.path.normpath(folder)
        target = Path(real[folder])
        return str(target.relative_to(project) if target.is_relative_to(project) else target)

    table = written.with_folders(lambda folders: sorted(set(map(meaning, folders))))
    resolved = written.with_folders(lambda folders: list(dict.fromkeys(real[each] for each in folders)))
    return Proposal(project, resolved, _digest(table))


def only_domain_lists(project: Path, host: HostPolicy) -> Proposal:
    """`host` without its grants."""
    lists = BrowserPolicy(allow_domains=host.browser.allow_domains, deny_domains=host.browser.deny_domains)
    narrowed = HostPolicy(browser=lists)
    return Proposal(project.resolve(), narrowed, _digest(narrowed), narrowed=True)


def _digest(table: HostPolicy) -> str:
    # Without defaults, so that a key which a later version adds leaves old digests as they are.
    browser = table.browser.model_dump(exclude_defaults=True)
    content = {
        "browser": {key: sorted(set(entries)) for key, entries in browser.items()},
        "launch": {app.name: app.model_dump(exclude_defaults=True) for app in table.desktop.launch},
    }
    return _hash(content)


def grants_the_same(one: HostPolicy, other: HostPolicy) -> bool:
    return len({_digest(each.with_folders(sorted)) for each in (one, other)}) == 1


def approval_directory(project: Path, system: bool = False, state: Path | None = None) -> Path:
    """The value of `--approved` for `project`: the user's own, or the one that only root can write."""
    project = project.resolve()
    name = f"{re.sub(r'[^A-Za-z0-9_]+', '-', project.name).strip('-')[:40]}-{_hash(str(project))[:16]}"
    return (SYSTEM_APPROVALS if system else (state or state_folder()) / "approved") / name.lstrip("-")


def is_stored(directory: Path) -> bool:
    return os.path.lexists(directory / APPROVAL_FILE)


def directory_in_force(project: Path) -> Path:
    """Root's approval, if there is one."""
    return approval_directory(project, system=is_stored(approval_directory(project, system=True)))


def nearest_project(folder: Path) -> Path | None:
    """The nearest with a `pmcp.toml`. Deleting that file does not lift its approval's domain lists."""
    folders = (folder := folder.resolve(), *folder.parents)
    with_file = (each for each in folders if os.path.lexists(each / PROJECT_FILE))
    return next(chain(with_file, (each for each in folders if is_stored(directory_in_force(each)))), None)


def current_project() -> Path:
    """That of the working folder. Outside any, the folder itself, which `harness host allow` makes one."""
    return nearest_project(Path.cwd()) or Path.cwd()


def approval_status(project: Path, system: bool = False, written: HostPolicy | None = None) -> Status:
    """How `pmcp.toml` in `project` stands to its approval: root's, if there is one. Raises BadFile."""
    proposal = propose(project, written)
    directory = approval_directory(project, system=True) if system else directory_in_force(project)
    approval = read_approval(directory)
    if approval.digest is None:
        return Status("unapproved", proposal.digest, directory, proposal, approval)
    state: Literal["approved", "differs"] = "approved" if approval.digest == proposal.digest else "differs"
    return Status(state, proposal.digest, directory, proposal, approval)


def store_approval(proposal: Proposal, directory: Path) -> None:
    record = {
        "format": FORMAT,
        "project": str(proposal.project),
        "digest": proposal.digest,
        "host": proposal.host.model_dump(exclude_defaults=True),
        **({"narrowed": True} if proposal.narrowed else {}),
    }
    shared = directory.is_relative_to(SYSTEM_APPROVALS)
    if shared:
        _make_for_root(directory)
    content = json.dumps({**record, "checksum": _hash(record)}, indent=2) + "\n"
    write_atomically(directory / APPROVAL_FILE, content, 0o644 if shared else 0o600)


def _make_for_root(directory: Path) -> None:
    for folder in (*reversed(directory.parents[:-1]), directory):
        if not folder.exists():
            folder.mkdir()
            folder.chmod(0o755)
        about = folder.stat()
        if about.st_uid != 0 or about.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise HarnessError(
                f"Users other than root can write to {folder}, so it cannot hold a system approval. Run: "
                f"chown root {folder} && chmod go-w {folder}"
            )


def remove_approval(directory: Path) -> None:
    (directory / APPROVAL_FILE).unlink(missing_ok=True)
