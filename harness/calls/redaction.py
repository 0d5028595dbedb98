"""What a server tells the activity log of a call. The log takes typed text and tokens out of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harness.calls.intent import Call, Intent
from harness.calls.outcome import Decision, Outcome, Status
from harness.calls.trace import Trace
from harness.common.concealment import MASK
from harness.common.text import printable, quoted, shorten
from harness.common.urls import without_url_passwords

MAX_CAUSE_CHARS = 600
MAX_TARGETS_CHARS = 600
# A complaint about any other argument may quote typed text.
_QUOTABLE = {"ref", "selector", "x", "y", "url", "tab", "profile", "save", "name", "action"}
_QUOTATION = re.compile(r'"(?:[^"\\]|\\.)*"' r"|(?<!\w)'.*'(?!\w)")


@dataclass(frozen=True)
class Aim:
    """What a call acts on. `target` is its elements as a snapshot words them, without their refs."""

    call_id: int = 0
    url: str = ""
    target: str = ""
    window: str = ""


@dataclass(frozen=True)
class CallRecord:
    call_id: int
    status: Status
    decision: Decision | None
    error: str
    tabs: tuple[str, ...]
    files: tuple[str, ...]
    aim: Aim
    went_to: str


def concealed(outcome: Outcome, conceal: Callable[[str], str]) -> Outcome:
    def lines(of: object, *names: str) -> dict[str, Any]:
        return {name: tuple(map(conceal, getattr(of, name))) for name in names}

    if evidence := outcome.evidence:
        told = lines(evidence, "errors", "failed_requests", "faults", "nearest")
        evidence = replace(evidence, url=conceal(evidence.url), **told)
    return replace(
        outcome, text=conceal(outcome.text), evidence=evidence, **lines(outcome, "events", "changes")
    )


def aim_of(intent: Intent, trace: Trace, conceal: Callable[[str], str] = str) -> Aim:
    """A call that a person denied never ran, so only its Intent knows what it would have hit."""
    subject = intent.subject
    things = [f"{each.role} {quoted(each.name)}" for each in subject.controls or trace.controls.values()]
    if subject.dialog and not things:
        things.append(f"{subject.dialog.kind} {quoted(subject.dialog.message)}")
    url = subject.page.url if subject.page else trace.url
    window = subject.windows[0].title if subject.windows else trace.window
    target = shorten(conceal(", ".join(things)), MAX_TARGETS_CHARS)
    return Aim(intent.call.id, conceal(url), target, conceal(window))


def redact(
    intent: Intent,
    decision: Decision | None,
    outcome: Outcome,
    trace: Trace | None = None,
    conceal: Callable[[str], str] = str,
) -> CallRecord:
    trace = trace or Trace()
    aim = aim_of(intent, trace, conceal)
    cause = _cause(intent.call, outcome, aim) if outcome.is_error else ""
    went_to = conceal(trace.went_to) if trace.went_to != trace.url else ""
    return CallRecord(aim.call_id, outcome.status, decision, cause, outcome.tabs, outcome.files, aim, went_to)


def is_typed(call: Call, argument: str) -> bool:
    """Whether this argument is text that goes into a page or an app."""
    return argument in ("fields", "value", "username", "password", "text") and call.tool != "browser_wait"


def _cause(call: Call, outcome: Outcome, aim: Aim) -> str:
    def hide(found: re.Match[str]) -> str:
        return found[0] if found[0] in aim.target or found[0] in selectors else f'"{MASK}"'

    text = outcome.text
    may_quote = set(call.arguments) - _QUOTABLE or "@" in str(call.arguments.get("url"))
    if outcome.status is Status.INVALID and may_quote:
        return "The tool or its arguments were wrong."
    if outcome.status is Status.FAILED and any(is_typed(call, name) for name in call.arguments):
        # It may quote what the page has made of the text.
        fields = call.arguments.get("fields")
        tables = [call.arguments, *(fields if isinstance(fields, list) else ())]
        selectors = " ".join(quoted(str(each.get("selector"))) for each in tables if isinstance(each, dict))
        text = _QUOTATION.sub(hide, text)
    # Cut last: a cut between a password and its @ would hide it from the search.
    return printable(shorten(without_url_passwords(text), MAX_CAUSE_CHARS))
