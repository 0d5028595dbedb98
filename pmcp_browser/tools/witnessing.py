"""Running a call that is being recorded or replayed."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio

from harness.calls.intent import Call
from harness.calls.outcome import Outcome, Status
from harness.calls.tool import Arguments, Tool
from harness.common.errors import HarnessError
from pmcp_browser.elements.selectors import write_selector
from pmcp_browser.recording.recording import Done
from pmcp_browser.recording.witness import Witness
from pmcp_browser.session.session import BrowserSession
from pmcp_browser.tab.faults import wait_for_answers
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK
from pmcp_browser.tools.arguments import InProfile, InTab


async def run_witnessed(
    session: BrowserSession,
    call: Call,
    tool: Tool[BrowserSession],
    args: Arguments,
    tab: Tab | None,
    run: Callable[[], Awaitable[Outcome]],
) -> Outcome:
    """`tab` is the one that the call holds, if any."""
    recording = session.recordings.get(call.client.id) if _is_a_step(tool, args) else None
    if not ((recording or call.replay) and isinstance(args, InProfile)):
        return await run()
    pictures = bool((call.replay and call.replay.pictures) or (recording and recording.has_room_for_pictures))
    witness = Witness(args.targets(), names=bool(recording), pictures=pictures)
    url, asker = (tab.url, tab.dialog.origin if tab.dialog else "") if tab else ("", "")
    began = anyio.current_time()
    outcome = await _run(run, tab, witness)
    seconds = anyio.current_time() - began - witness.own_seconds
    if recording and outcome.is_error and not call.replay:
        recording.failed_calls += 1
        return outcome
    browser = session.running().get(args.profile)
    current = session.profile(args.profile).current_tabs.of(call.client, browser) if browser else None
    witnessed = outcome
    if browser and current:
        if call.replay and call.replay.awaits_answers:
            await wait_for_answers(current)
        missed = _missed(call, args, witness) if outcome.is_error else None
        reader = recording.faults if recording and not call.replay else session.faults
        witnessed = replace(outcome, evidence=await witness.conclude(browser, current, reader, missed))
    if recording and not outcome.is_error:
        takes_tab = isinstance(args, InTab)
        used = tab or (current if takes_tab or tool.name == "browser_new_tab" else None)
        done = Done(
            tool=tool.name,
            arguments=args.model_dump(by_alias=True, exclude_defaults=True),
            hits=witness.hits,
            outcome=witnessed,
            seconds=seconds,
            profile=args.profile,
            browser=browser,
            tab=used,
            url=url or (used.url if used else BLANK),
            asker=asker,
            takes_tab=takes_tab,
        )
        recording.add(done)
    return witnessed if call.replay else outcome


def _is_a_step(tool: Tool[BrowserSession], args: Arguments) -> bool:
    """Mere looking is none, and a wait is a flow's assertion."""
    if tool.name == "browser_open":
        return bool(getattr(args, "url", None))
    return tool.name == "browser_wait" or not (tool.read_only or tool.name == "browser_record")


async def _run(run: Callable[[], Awaitable[Outcome]], tab: Tab | None, witness: Witness) -> Outcome:
    if tab:
        tab.on_aim = witness.see
    try:
        return await run()
    except HarnessError as error:
        return Outcome(str(error), status=Status.FAILED)
    finally:
        if tab:
            tab.on_aim = None


def _missed(call: Call, args: InProfile, witness: Witness) -> str | None:
    """As a selector: the target that was not found, or else the first, or what a wait was for."""
    selectors = [each for each in args.targets() if isinstance(each, str)]
    wanted = [*(each for each in selectors if each not in witness.hits), *selectors]
    if call.tool == "browser_wait":
        wanted = [
            call.arguments.get("selector") or write_selector([{"text": str(call.arguments.get("text"))}])
        ]
    return next(iter(wanted), None)
