"""The checks of `pmcp-browser doctor`. The trial browser visits only listeners of its own, on loopback."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import SocketAttribute, SocketStream

from harness.common.errors import BadFile, HarnessError
from harness.common.tasks import task_group
from harness.doctor.exam import Exam
from harness.doctor.rows import Fix, Row
from harness.doctor.secrets import check_secrets
from harness.doctor.server import examine_server
from harness.paths import state_folder
from harness.policy.approval import Approval
from harness.policy.project import HostPolicy
from pmcp_browser.chromium.cdp import Session
from pmcp_browser.chromium.executable import Executable, NoBrowser, find_executable
from pmcp_browser.chromium.flags import WEBGL_IS_ON
from pmcp_browser.chromium.launch import Launch, launch
from pmcp_browser.chromium.managed_policy import policy_files
from pmcp_browser.chromium.profile import profile_folder, seed_record
from pmcp_browser.chromium.slots import describe_holders, taken_slots
from pmcp_browser.chromium.storage_state import read_storage_state
from pmcp_browser.egress.guard import Failure, rules_for, run_guard
from pmcp_browser.proxy_check import check_proxy

_TRIALS = ("confined launch", "guard", "managed policy")
_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok"


def examine(config: Path | None) -> list[Row]:
    return examine_server("browser", _check_browser, config)


async def _check_browser(exam: Exam) -> None:
    exam.add(await _check_slots(exam.config.browser.max_running))
    exam.add(await _check_executable(exam))
    if exam.config.browser.webgl:
        fix = Fix(f"Remove browser.webgl from {exam.config_path}, unless your pages need it.")
        exam.add(Row("WebGL", "warn", WEBGL_IS_ON, fix))
    exam.add(*await check_secrets(exam))
    try:
        policy_files(exam.settings())
    except BadFile as error:
        exam.add(Row("managed policy", "fail", str(error), Fix(f"Correct that file, or {exam.config_path}.")))
    await check_proxy(exam)
    for name, profile in exam.config.browser.profiles.items():
        if profile.storage_state:
            exam.add(_check_storage_state(name, exam.settings().resolve(profile.storage_state)))
    causes = ("control.toml", "sandbox", "Chromium", "managed policy")
    await exam.attempt(_TRIALS, lambda: _try_browser(exam), after=causes)


def _check_storage_state(profile: str, path: Path) -> Row:
    check = f"profile {profile}"
    try:
        state, _ = read_storage_state(path)
    except BadFile as error:
        if not path.exists() and seed_record(profile_folder(state_folder(), profile)).exists():
            return Row(check, "ok", f"{path} was loaded, and is no longer there.")
        return Row(check, "fail", str(error), Fix(f"Correct {path}, or remove storage_state."))
    found = f"{path} has {len(state.cookies)} cookie(s) and {len(state.origins)} origin(s)."
    if left_out := state.left_out():
        advice = "If the profile is then signed out, save the file again, or sign in through the browser."
        return Row(check, "warn", f"{found} Not loaded: {'; '.join(left_out)}.", Fix(advice))
    return Row(check, "ok", found)


async def _check_slots(limit: int) -> Row:
    taken = len(taken_slots())
    found = f"{taken} of {limit} in use" + (f", by {await describe_holders()}." if taken else ".")
    if taken < limit:
        return Row("slots", "ok", found)
    return Row("slots", "warn", found, Fix("Close a browser, or raise browser.max_running in control.toml."))


def _executable(exam: Exam) -> Executable:
    return find_executable(exam.settings(), prefer_shell=not _needs_full_chromium(exam))


def _needs_full_chromium(exam: Exam) -> bool:
    return not exam.config.browser.headless


async def _check_executable(exam: Exam) -> Row:
    install = Fix(needs=["headed_browser" if _needs_full_chromium(exam) else "browser"])
    if exam.config.browser.executable:
        install = Fix(f"Correct browser.executable in {exam.config_path}, or remove it.")
    try:
        executable = _executable(exam)
    except NoBrowser as error:
        # The file that could not be read may name one.
        return Row("Chromium", "warn" if exam.failed("control.toml") else "fail", str(error), install)
    if executable.is_shell and _needs_full_chromium(exam):
        found = f"{executable.path} is a headless shell, which has no window."
        return Row("Chromium", "fail", found, install)
    version = (await exam.output_of(executable.path, "--version") or "").rpartition("\n")[2]
    return Row("Chromium", "ok", f"{executable.path}: {version}" if version else str(executable.path))


async def _try_browser(exam: Exam) -> None:
    executable = _executable(exam)
    scratch = exam.folder / "browser"
    scratch.mkdir()
    failures: list[Failure] = []
    async with _site() as approved, _site() as forbidden:
        policy = HostPolicy.parse({"browser": {"allow_private": [approved.address]}})
        # No slot is taken: a host whose slots are all in use is not broken.
        plan = Launch(exam.settings(), executable, None, scratch, (800, 600), None, False)
        async with (
            run_guard(rules_for(Approval(policy)), exam.folder, failures.append) as guard,
            launch(plan) as chromium,
        ):
            guard.serve(chromium.proxy_listener)
            root = chromium.connection.root
            target = await root.send("Target.createTarget", url="about:blank")
            attached = await root.send("Target.attachToTarget", targetId=target["targetId"], flatten=True)
            tab = chromium.connection.session(attached["sessionId"])
            await tab.send("Runtime.evaluate", expression="0")
            exam.add(
                Row("confined launch", "ok", "Chromium ran a page in bubblewrap, with its own sandbox on.")
            )

            if error := await _visit(tab, f"http://{approved.address}/"):
                await guard.flush()
                explained = " ".join(failure.explain() for failure in failures[:1])
                raise HarnessError(f"An approved page did not load ({error}). {explained}")
            await _visit(tab, f"http://{forbidden.address}/")
            await guard.flush()
            if forbidden.visits or not any(failure.refused for failure in failures):
                raise HarnessError("The guard did not refuse an unapproved loopback port.")
            exam.add(Row("guard", "ok", "An approved page loaded; another loopback port was refused."))
            exam.add(await _check_policy(executable, tab))


async def _check_policy(executable: Executable, tab: Session) -> Row:
    if executable.is_shell:
        found = (
            "A headless shell reads no managed policy. The server's own URL scheme filter is used instead."
        )
        return Row("managed policy", "ok", found)
    if "BLOCKED_BY_ADMINISTRATOR" in await _visit(tab, "file:///etc/passwd"):
        return Row("managed policy", "ok", "It is mounted in the sandbox, and Chromium refused a file: URL.")
    found = f"{executable.path} does not read the policy that is mounted in the sandbox."
    return Row(
        "managed policy", "warn", found, Fix("Use Chromium, Chrome, Brave or Edge: see browser.executable.")
    )


async def _visit(tab: Session, url: str) -> str:
    """Chromium's error, if there is one."""
    return str((await tab.send("Page.navigate", url=url)).get("errorText", ""))


@dataclass
class _Site:
    address: str
    visits: int = 0

    async def answer(self, visitor: SocketStream) -> None:
        self.visits += 1
        async with visitor:
            with suppress(anyio.EndOfStream, anyio.BrokenResourceError):
                await visitor.receive()
                await visitor.send(_PAGE)


@asynccontextmanager
async def _site() -> AsyncIterator[_Site]:
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener, task_group() as tasks:
        site = _Site(f"127.0.0.1:{listener.extra(SocketAttribute.local_port)}")
        tasks.start_soon(listener.serve, site.answer)
        yield site
