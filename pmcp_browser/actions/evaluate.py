"""Running the agent's own JavaScript, as the DevTools console does."""

import math

import anyio

from harness.calls.fitting import fitting_length
from harness.calls.paging import PAGE_BYTES, PAGE_CHARS
from harness.common.errors import HarnessError
from harness.common.text import foreign, notice
from pmcp_browser.actions.expressions import as_meant, is_just_function, only_declares
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.browser.script_access import require_scriptable
from pmcp_browser.chromium.cdp import CdpError, Json, Session
from pmcp_browser.tab.console import preview, thrown_text
from pmcp_browser.tab.errors import NotAsConfirmed
from pmcp_browser.tab.injected.scripts import script
from pmcp_browser.tab.silence import REPLY_SECONDS
from pmcp_browser.tab.tab import Tab

MAX_RESULT_CHARS = PAGE_CHARS - 2000
MAX_RESULT_BYTES = PAGE_BYTES - 2000
# JavaScript counts an emoji as two, and what it cuts must still be too long here, or no cut would be told.
_MAX_PRINTED = 2 * MAX_RESULT_CHARS
_GROUP = "pmcp-eval"


async def evaluate(tab: Tab, expression: str, report: ActionReport) -> None:
    # Not sent to a busy page: it would run after we had given up, and stopping it would hit the page's work.
    await tab.answers(math.inf)
    code = await as_meant(tab.session, expression)
    is_declaration = code == expression and await only_declares(tab.session, code)
    context = await require_scriptable(tab)
    tab.require_confirmed_document()
    report.did("The expression ran.")
    # Sooner than the page would be called busy.
    with anyio.move_on_at(anyio.current_effective_deadline() - REPLY_SECONDS - 0.5):
        try:
            text = await _run(tab, code, context)
        except NotAsConfirmed:
            report.did("")
            raise
        hint = notice("The expression declared a function but did not call it.")
        report.did(f"{text}\n{hint}" if is_declaration else text)
        return
    raise HarnessError(
        "It returned no result in time, so any running script was stopped. Start long work without awaiting "
        "it, then use browser_wait."
    )


async def _run(tab: Tab, code: str, judged: str | None) -> str:
    session, shared = tab.session, tab.shared
    tab.memory.lines = None
    # Without a context, Chromium would hold the call back during a navigation, and run it on the next page.
    pinned = tab.frames.main.context_id if tab.confirmed and judged is None else judged
    context = {} if pinned is None else {"uniqueContextId": pinned}
    manner = {"objectGroup": _GROUP, "awaitPromise": True, "userGesture": True}
    try:
        answer = await session.send(
            "Runtime.evaluate",
            expression=code,
            replMode=True,
            includeCommandLineAPI=not shared.secrets.closed,  # its helpers are not bound to an origin
            **manner,
            **context,
        )
        if "exceptionDetails" not in answer:
            result = answer["result"]
            if is_just_function(code, result):
                call = {
                    "objectId": result["objectId"],
                    "functionDeclaration": "function () { return this(); }",
                }
                answer = await session.send("Runtime.callFunctionOn", **call, **manner)
            # In the console's mode, only the promise that wraps the whole input has been awaited so far.
            elif result.get("subtype") == "promise":
                answer = await session.send("Runtime.awaitPromise", promiseObjectId=result["objectId"])
        text = foreign(await _printed(session, answer))
    except CdpError as error:
        if "too large" in error.message:
            raise HarnessError("Its result is too large. Use slice() to return part of it.") from None
        if "uniqueContextId" in error.message:
            which = "that a person was shown" if tab.confirmed else "that this call was meant for"
            raise NotAsConfirmed(f"The page {which} has gone, so the expression was not run.") from None
        return "The expression returned no result: its page went away while it ran."
    except anyio.get_cancelled_exc_class():
        if not tab.dialog:
            session.send("Runtime.terminateExecution")
        raise
    finally:
        session.send("Runtime.releaseObjectGroup", objectGroup=_GROUP)
    return _within_limit(text)


def _within_limit(text: str) -> str:
    kept = text[: fitting_length(text, MAX_RESULT_CHARS, MAX_RESULT_BYTES)]
    if len(kept) == len(text):
        return text
    length = len(kept.encode("utf-16-le")) // 2  # as slice() counts
    rest = f"The result is cut at {length:,} characters. Use slice() to get the rest."
    return f"{kept}\n{notice(rest)}"


async def _printed(session: Session, answer: Json) -> str:
    if thrown := answer.get("exceptionDetails"):
        raise HarnessError(f"It threw: {foreign(thrown_text(thrown)[:2000])}")
    value = answer["result"]
    if "objectId" not in value or value["type"] != "object":
        return preview(value)[: _MAX_PRINTED + 1] or '""'
    printed = await session.send(
        "Runtime.callFunctionOn",
        objectId=value["objectId"],
        functionDeclaration=script("actions/print"),
        arguments=[{"value": _MAX_PRINTED}],
        silent=True,
    )
    return preview(value if "exceptionDetails" in printed else printed["result"])
