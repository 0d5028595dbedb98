"""Which of the two holds the memory cap here, and what a scope would take."""

import os
import pwd
import shlex
from contextlib import suppress
from pathlib import Path

from harness.doctor.pods import in_pod
from harness.doctor.rows import Fix, Row, Step
from harness.paths import shipped
from harness.process.memory.cap import Cap
from harness.process.memory.cgroups import Scope
from harness.process.memory.scope import SERVICE, NoScope, enter_scope

TRIAL_CAP = Cap.parse("2G")
_USER_BUS_UNIT = Path("/usr/lib/systemd/user/dbus.socket")


def check_scope() -> list[Row]:
    """Moves this process into a scope, which goes when the process does."""
    try:
        scope = enter_scope("pmcp-doctor", TRIAL_CAP)
    except NoScope as refusal:
        found = f"A psutil watchdog enforces the memory cap, not a systemd scope: {refusal}."
        row = Row("scope", "warn", found, _fix_for(refusal))
        return [row] if refusal.cause == "no-systemd" else [row, _check_linger()]
    return [_describe(scope), *([] if scope.folder.parent.name == SERVICE else [_check_linger()])]


def _describe(scope: Scope) -> Row:
    limits = {name: scope.limit(name) for name in ("memory.max", "memory.swap.max", "pids.max")}
    read_back = ", ".join(f"{name}={value}" for name, value in limits.items() if value)
    found = (
        "A systemd scope with delegation enforces the memory cap. "
        f"In a trial, the kernel reported {read_back}."
    )
    if limits["pids.max"] is None:
        return Row("scope", "warn", f"{found} There is no task limit.", _delegate())
    if limits["memory.swap.max"] is None and len(Path("/proc/swaps").read_text().splitlines()) > 1:
        fix = Fix("Add swapaccount=1 to the kernel's command line, and reboot.", by_hand_as_root=True)
        return Row("scope", "warn", f"{found} Swap is not limited.", fix)
    return Row("scope", "ok", found)


def _fix_for(refusal: NoScope) -> Fix:
    needs = [] if _USER_BUS_UNIT.exists() else ["user_manager"]
    match refusal.cause:
        case "no-systemd" if in_pod():
            return Fix("Nothing needs doing, if the container has a limit in its resources.limits.memory.")
        case "no-systemd":
            return Fix(
                "Nothing needs doing. The watchdog acts within about a second; for a limit that the kernel "
                "enforces as well, give the container or machine one, as with `docker run --memory 4g`."
            )
        case "cgroup-v1":
            advice = "Add systemd.unified_cgroup_hierarchy=1 to the kernel's command line, and reboot."
            return Fix(advice, by_hand_as_root=True)
        case "no-bus" if os.geteuid() == 0:
            return Fix(needs=["user_manager"], steps=[Step("systemctl start dbus")])
        case "no-manager":
            steps = [*_check_linger().fix.steps, Step(f"systemctl start user@{os.geteuid()}.service")]
            return Fix(needs=needs, steps=steps)
        case "no-bus":
            return Fix(needs=needs, steps=[_as_user("daemon-reload"), _as_user("start dbus.socket")])
        case "not-delegated":
            return _delegate()
        case "failed":
            return Fix("`journalctl --user -e` (for root, without --user) shows systemd's own messages.")


def _delegate() -> Fix:
    place = Path("/etc/systemd/system/user@.service.d/pmcp-delegate.conf")
    if os.geteuid() == 0 or place.exists():
        advice = (
            "Add cgroup_enable=memory to the kernel's command line if it lacks that controller, and reboot."
        )
        return Fix(advice, by_hand_as_root=True)
    source = shlex.quote(str(shipped("systemd/pmcp-delegate.conf").resolve()))
    steps = [Step(f"install -D -m 644 {source} {place}"), Step("systemctl daemon-reload")]
    # A reload leaves the running manager's cgroup as it is, and a restart would end the user's services.
    steps.append(Step(f"systemctl set-property --runtime user@{os.geteuid()}.service MemoryAccounting=yes"))
    return Fix(steps=[*steps, _as_user("daemon-reexec")])


def _as_user(verb: str) -> Step:
    """A call to this user's manager that works whoever runs the plan, and with any environment."""
    uid = os.geteuid()
    user = f"setpriv --reuid={uid} --regid={os.getegid()} --clear-groups"
    return Step(f"{user} env -i XDG_RUNTIME_DIR=/run/user/{uid} systemctl --user {verb}")


def _check_linger() -> Row:
    if os.geteuid() == 0:
        return Row("linger", "ok", "Root's scopes belong to the system, and survive a logout.")
    if Path("/var/lib/systemd/linger", _user_name()).exists():
        return Row("linger", "ok", f"The systemd user manager of {_user_name()} runs without a login.")
    found = f"Lingering is off for {_user_name()}: scopes exist only while that user is logged in."
    return Row(
        "linger", "warn", found, Fix(steps=[Step(f"loginctl enable-linger {shlex.quote(_user_name())}")])
    )


def _user_name() -> str:
    with suppress(KeyError):
        return pwd.getpwuid(os.geteuid()).pw_name
    return str(os.geteuid())
