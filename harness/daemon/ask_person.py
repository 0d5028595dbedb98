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
from harness.activity.story import summarise_arguments
from harness.calls.deadline import deadline_paused
from harness.calls.intent import Client, Subject
from harness.calls.outcome import Decision, Image, Outcome, Status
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
_WINDOW_NEWS = "computer_wait"  # like every action, it says what has become of the windows
HANDED_BACK = "A person took over, and has handed control back. Check that they did what you asked."
DECLINED = "A person declined your request to take over. Try another way, or ask the user what they want."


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
    request = workspace.help.of(client) or workspace.help.add(HelpRequest(client, args.reason))
    request.reason = args.reason
    seconds = workspace.control.current().daemon.approval_seconds
    await _wait(scene, request, seconds)
    if request.is_open:
        scene.logged.note_decision(Decision.UNANSWERED)
        state = (
            "a person has taken over, and has not handed control back yet"
            if workspace.person
            else "nobody has taken over yet"
        )
        return Outcome(
            f"Still waiting after {seconds:g} s: {state}. The request stays in the console. "
            "Call ask_person again to keep waiting."
        )
    workspace.help.forget(request)
    if request.stopped:
        return Outcome(f"This call was stopped. {request.stopped}", status=Status.FAILED)
    if request.declined:
        scene.logged.note_decision(Decision.DENIED)
        return Outcome(DECLINED, status=Status.REFUSED)
    return await _changes(scene)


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


async def _changes(scene: Asking) -> Outcome:
    """Through the agent's own tools, so that the permissions, the log and the hiding of secrets all apply.

    The hand-back's own notices tell of the tabs that were opened or moved.
    """
    workspace, looks = scene.workspace, list[tuple[str, dict[str, Any]]]()
    if (desktop := workspace.server(DESKTOP).state) and desktop.running:
        looks += [(_WINDOW_NEWS, {"seconds": 0}), ("computer_screenshot", {})]
    if browser := workspace.server(BROWSER).state:
        looks += (("browser_snapshot", {"profile": each.profile}) for each in browser.profiles if each.awake)
    offers = workspace.control.last_good().offers
    lines, images, notices = [HANDED_BACK], list[Image](), list[str]()
    for name, arguments in filter(lambda look: offers(look[0]), looks):
        seen = await scene.look(name, arguments)
        if name != _WINDOW_NEWS or seen.is_error:
            lines += [notice(f"{name} {summarise_arguments(arguments)}".rstrip() + ":"), seen.text]
        lines += [*map(notice, seen.events), *seen.changes]
        images += seen.images
        notices += seen.notices
    return Outcome("\n".join(lines), tuple(images), notices=tuple(notices))
