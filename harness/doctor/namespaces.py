"""Whether a sandbox really starts here, and if not, which of the known traps is the cause."""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from harness.doctor.exam import Exam
from harness.doctor.pods import fix_for_pod, in_pod
from harness.doctor.rows import Fix, Row, Step
from harness.paths import shipped
from harness.process.identity import chown_to_sandbox
from harness.process.sandbox import Mount, Sandbox, SandboxError, confine, setup_failure
from harness.process.spawn import SYSTEM_PATH

# Chromium's own sandbox is a second set of namespaces within ours.
_NESTED = ["unshare", "--user", "--map-root-user", "--net", "true"]
_CAPS_USERS = "user.max_user_namespaces"
_ALLOWS_USERS = "kernel.unprivileged_userns_clone"
_APPARMOR_PROFILE = Path("/etc/apparmor.d/pmcp-bwrap")


async def check_sandbox(exam: Exam) -> None:
    if not shutil.which("bwrap", path=os.environ.get("PATH", SYSTEM_PATH)):
        # The plan must be whole after one run, so it takes in what would stop bubblewrap next.
        trap = _host_trap() or Fix()
        exam.add(
            Row("sandbox", "fail", "bubblewrap is not installed.", Fix(trap.advice, ["sandbox"], trap.steps))
        )
        return
    version = await exam.output_of("bwrap", "--version") or "bubblewrap"
    shared = exam.folder / "sandbox"
    shared.mkdir()
    try:
        chown_to_sandbox(shared)
        async with confine("The trial", _NESTED, Sandbox([Mount(shared, "/mnt")])) as confined:
            await confined.child.wait()
            if confined.child.status:
                raise setup_failure(confined.child)
    except (SandboxError, OSError) as error:
        detail = error.detail if isinstance(error, SandboxError) else str(error)
        exam.add(
            Row("sandbox", "fail", f"{version} cannot set up its namespaces. {detail}", _fix_for(detail))
        )
    else:
        exam.add(Row("sandbox", "ok", f"{version} ran a program in user, network and pid namespaces."))


def _in_container() -> bool:
    marks = ("/.dockerenv", "/run/.containerenv")
    return in_pod() or "container" in os.environ or any(map(os.path.exists, marks))


def _fix_for(detail: str) -> Fix:
    if trap := _host_trap():
        return trap
    if in_pod():
        return fix_for_pod(detail)
    if _in_container():
        profile = shipped("policies/seccomp.json").resolve()
        return Fix(
            "Docker's default seccomp and AppArmor profiles forbid namespaces, and its masks on /proc "
            f"forbid a new one. Copy {profile} to /etc/pmcp on the host, and start the container as a user "
            "other than root, with these flags (for Podman, unmask=ALL in place of the last):\n"
            "--security-opt seccomp=/etc/pmcp/seccomp.json --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined\n"
            "An Ubuntu host also needs the AppArmor profile that is next to that file."
        )
    if "mount proc" in detail:
        return Fix(
            "Parts of /proc are covered, so the kernel refuses a new one. In a service, remove "
            "ProtectKernelTunables, ProtectKernelLogs, ProtectHostname and ProcSubset.",
            by_hand_as_root=True,
        )
    return Fix(
        "User namespaces must be allowed. They never work in a chroot, or under a seccomp filter that "
        "blocks them. In a service, remove RestrictNamespaces, RestrictSUIDSGID and "
        "SystemCallFilter=~@mount.",
        by_hand_as_root=True,
    )


def _host_trap() -> Fix | None:
    """The settings of the kernel that stop bubblewrap."""
    advice, steps = [], []
    wanted = {_CAPS_USERS: 15000, _ALLOWS_USERS: 1}
    if settings := [f"{name} = {value}" for name, value in wanted.items() if _sysctl(name) == "0"]:
        advice.append("The kernel is set to forbid user namespaces. This allows them, for every user.")
        if _in_container():
            command = shlex.join(["sysctl", "-w", *(setting.replace(" ", "") for setting in settings)])
            host = "each node" if in_pod() else "the container's host"
            return Fix(f"{advice[0]} Run it on {host}:\nsudo {command}", by_hand_as_root=True)
        file = "/etc/sysctl.d/99-zz-pmcp.conf"
        steps += [Step(f"printf '%s\\n' {shlex.join(settings)} > {file}"), Step(f"sysctl -p {file}")]
    restricted = _sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1"
    if restricted and not _in_container():
        advice.append("AppArmor denies namespaces to programs without a profile. This gives bubblewrap one.")
        steps += _apparmor_steps()
    return Fix(" ".join(advice), steps=steps) if steps else None


def _apparmor_steps() -> list[Step]:
    # From Ubuntu 25.04, a stock profile lets bubblewrap run, but not Chromium's sandbox within it.
    stock = Path("/etc/apparmor.d/bwrap-userns-restrict")
    disabled = "/etc/apparmor.d/disable"
    steps = [Step(f"mkdir -p {disabled}"), Step(f"ln -sf {stock} {disabled}/")] if stock.exists() else []
    source = shlex.quote(str(shipped("policies/pmcp-bwrap.apparmor").resolve()))
    return [
        *steps,
        Step(f"install -m 644 {source} {_APPARMOR_PROFILE}"),
        Step(f"apparmor_parser --replace {_APPARMOR_PROFILE}"),
    ]


def _sysctl(name: str) -> str | None:
    with suppress(OSError):
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    return None
