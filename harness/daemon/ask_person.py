"""`ask_person`, the one tool that the daemon runs itself. A take-over stops every call but this."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anyio
from pydantic import Field

from harness.activity.alone import OwnLog
from harness.activity.log import LoggedCall
from harness.calls.deadline import deadline_paused
from harness.calls.intent import Client, Subject
from harness.calls.outcome import Decision, Outcome, Status
from harness.calls.path import CallPath
from harness.calls.progress import waiting_for
from harness.calls.tool import Arguments, Scope, tool
from harness.common.errors import BadInput
from harness.common.text import notice
from harness.daemon.activity import Activity
from harness.daemon.backends.interface import BROWSER, DESKTOP
from harness.daemon.workspaces.help_requests import HelpRequest
from harness.daemon.workspaces.workspace import Workspace

MAX_REASON_CHARS = 500
DECLINED = "A person declined your request to take over. Go on another way, or ask the user what they want."


@dataclass(frozen=True)
class Asking:
    """One call's session, and its scene. `look` makes another call as the same client."""

    workspace: Workspace
    logged: LoggedCall
    activity: Activity
    look: Callable[[str, Mapping[str, Any]], Awaitable[Outcome]]

    async def run(self) -> Outcome:
        async def itself() -> Asking:
            return self

        path = CallPath([ask_person], self.workspace.control, itself, OwnLog(self.activity.log))
        return await path.call(self.logged.call)

    def conceal(self, text: str) -> str:
        return text  # what comes from a page has been through its server

    async def finish_call(self, client: Client) -> tuple[str, ...]:
        return ()


class _AskingScope(Scope[Asking, Asking]):
    @asynccontextmanager
    async def enter(
        self, session: Asking, client: Client, args: Arguments, confirmed: Subject | None
    ) -> AsyncIterator[Asking]:
        # The wait has its own limit, and so has each look afterwards.
        with deadline_paused():
            yield session


class Ask(Arguments):
    reason: str = Field(
        max_length=MAX_REASON_CHARS, description="What they should do, in 500 characters at most"
    )

    def check(self) -> None:
        if not self.reason.strip():
            raise BadInput('Give a reason that tells the person what to do, such as "solve this check".')


@tool(_AskingScope(), read_only=True, title="Ask a person")
async def ask_person(scene: Asking, args: Ask) -> Outcome:
    """Ask a person to take over the browser or desktop, as for a CAPTCHA or a sign-in. Returns what changed
    once they hand back, or that it is still waiting: then call it again."""
    workspace, client = scene.workspace, scene.logged.call.client
    workspace.record.mark_used()
    workspace.open_help_requests()  # which drops those that are out of date
    request = workspace.help.of(client) or workspace.help.add(HelpRequest(client, "", _tabs(workspace)))
    request.reason = args.reason
    seconds = workspace.control.current().daemon.approval_seconds
    await _wait(scene, request, seconds)
    if request.is_open:
        scene.logged.note_decision(Decision.UNANSWERED)
        state = "a person has taken over, and has not handed back" if workspace.person else "nobody has come"
        return Outcome(
            f"Still waiting after {seconds:g} s: {state}. The request stays in the console. "
            "Call ask_person again to go on waiting."
        )
    workspace.help.forget(request)
    if request.stopped:
        return Outcome(f"This call was stopped. {request.stopped}", status=Status.FAILED)
    if request.declined:
        scene.logged.note_decision(Decision.DENIED)
        return Outcome(DECLINED, status=Status.REFUSED)
    return await _changes(scene, request)


def missed_answer(workspace: Workspace, client: Client) -> tuple[str, ...]:
    """For a client that has gone on to another tool. Every client is told of a hand-back anyway."""
    request = workspace.help.of(client)
    if not request or request.is_open or request.waiting_calls:
        return ()
    workspace.help.forget(request)
    return (DECLINED,) * request.declined


async def _wait(scene: Asking, request: HelpRequest, seconds: float) -> None:
    changes = scene.activity.changes
    request.waiting_calls += 1
    try:
        scene.logged.wait_for_person()
        changes.notify()
        async with waiting_for("a person to take over in the console, and hand back"):
            await changes.until(lambda: not request.is_open, seconds)
    except anyio.get_cancelled_exc_class():
        if request.waiting_calls == 1 and not scene.workspace.person:  # a person at work keeps the reason
            scene.workspace.help.forget(request)
        raise
    finally:
        request.waiting_calls -= 1
        request.attended = time.monotonic()


def _tabs(workspace: Workspace) -> dict[tuple[str, str], str]:
    return {(tab["profile"], tab["id"]): tab["url"] for tab in workspace.describe()["tabs"]}


async def _changes(scene: Asking, request: HelpRequest) -> Outcome:
    """Through the agent's own tools, so that the permissions, the log and the hiding of secrets all apply."""
    workspace, before, now = scene.workspace, request.tabs, _tabs(scene.workspace)
    changed = {
        "opened": [tab for tab in now if tab not in before],
        "closed": [tab for tab in before if tab not in now],
        "at another address": [tab for tab in now if before.get(tab, now[tab]) != now[tab]],
    }
    lines = ["A person took over, and has handed back. Check that they did what you asked."]
    lines += (
        notice(f"Tabs {how}: {', '.join(id for _, id in tabs)}.") for how, tabs in changed.items() if tabs
    )
    looks: list[tuple[str, dict[str, Any]]] = []
    if (desktop := workspace.server(DESKTOP).state) and desktop.running:
        looks += [("computer_wait", {"seconds": 0}), ("computer_screenshot", {})]
    browser = workspace.server(BROWSER).state
    for profile in (each.profile for each in (browser.profiles if browser else ()) if each.awake):
        arguments = {} if profile == "default" else {"profile": profile}
        if any(of == profile for tabs in changed.values() for of, _ in tabs):
            looks.append(("browser_tabs", arguments))
        looks.append(("browser_snapshot", arguments))
    offers = workspace.control.last_good().offers
    seen = [(name, await scene.look(name, arguments)) for name, arguments in looks if offers(name)]
    for name, each in seen:
        is_filler = name == "computer_wait" and not each.is_error
        lines += [
            *[notice(f"{name}:"), each.text] * (not is_filler),
            *map(notice, each.events),
            *each.changes,
        ]
    return Outcome(
        "\n".join(lines),
        images=tuple(image for _, each in seen for image in each.images),
        notices=tuple(text for _, each in seen for text in each.notices),
    )
