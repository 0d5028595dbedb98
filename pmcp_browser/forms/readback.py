"""Reading a field back after typing, and saying what became of the text."""

import re
from contextlib import suppress

from harness.common.errors import HarnessError
from harness.common.text import one_line, quoted
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.forms import editors
from pmcp_browser.forms.dropdowns import shows_choice
from pmcp_browser.forms.typing_result import classify_typing
from pmcp_browser.tab.errors import Stale

_WORD = re.compile(r"[^\W_]+")


async def read_back(recipients: list[Element], text: str, start: Json, report: ActionReport) -> None:
    """`recipients` are the fields that had the text, and `start` is how the first of them stood before."""
    with suppress(Stale):
        await report.settle()
        if recipients and not recipients[0].tab.loading.pending:
            await _judge(recipients, text, start, report)
            return
    report.did(f"{report.summary} It then disappeared from the page, so its value could not be read back.")


async def read_again(field: Element, text: str, report: ActionReport) -> None:
    """For a field whose whole value was replaced, and which the page has changed since."""
    report.did(f"Typed into {field}.")
    await _judge([field], text, {"text": "", "caret": "all", "maxLength": None}, report)


async def explain_lost_focus(field: Element, now_focused: Element, report: ActionReport) -> HarnessError:
    report.did(
        f"The page moved the focus from {field} to {now_focused} meanwhile, so the typing was stopped."
    )
    with suppress(Stale):
        if (now := (await field.call("contents"))["text"]) is not None:
            return HarnessError(f"The field holds {_shown(field, now)}. Type again with clear=true.")
    return HarnessError("Look again.")


async def _judge(recipients: list[Element], text: str, start: Json, report: ActionReport) -> None:
    field, before = recipients[0], start["text"] or ""
    contents, *others = [await each.call("contents") for each in recipients]
    now = "".join(each["text"] or "" for each in (contents, *others)) if others else contents["text"]
    if field.about["kind"] == "editor" and now != before + text:
        if start["caret"] == "all" and contents["focused"] and not field.about["rich"]:
            copied = await editors.whole_text(field, text)
            now = now if copied is None else copied
        elif now is None or await field.call("drawsInPart"):
            # Its keys for selecting all would move the caret, and mean something else to a terminal.
            if not text or await field.call("showsEnding", text):
                return
            now = None
    if now is None:
        report.did(f"{report.summary} Its text could not be read back: look at the page.")
        return
    result = classify_typing(
        text, before, now, at_end=start["caret"] != "kept", selected=contents["selected"]
    )
    is_editor = field.about["kind"] == "editor"
    if result == "reformatted" and is_editor and _WORD.findall(now) != _WORD.findall(before + text):
        result = "changed"  # an editor has no mask, so words that ran together are a fault
    where = f"{len(recipients)} fields, starting at {field}" if others else str(field)
    held = f"{'they hold' if others else 'it holds'} {_shown(field, now)}"
    if result == "kept":
        if others:
            report.did(f"Typed into {where}.")
        if contents["complaint"] and text:
            report.did(f"{report.summary} The page says it is invalid: {one_line(contents['complaint'])}")
    elif result in ("completed", "reformatted") and not field.about["secret"]:
        report.did(f"Typed into {where}, and the page {result} the text: {held}.")
    elif not now and field.about["oneLine"] and not field.about["secret"] and await shows_choice(field, text):
        report.did(f"Typed into {where}, and the page took {quoted(text)} as its choice.")
    else:
        limit = f" (its maxlength is {start['maxLength']})" if result == "cut" and start["maxLength"] else ""
        report.did(f"The page {result} the text for {where}{limit}: {held}.", failed=True)


def _shown(field: Element, text: str) -> str:
    return f"{len(text)} characters" if field.about["secret"] else quoted(text, 300)
