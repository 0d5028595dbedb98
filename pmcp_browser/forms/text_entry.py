"""Typing text into a field: by keys, at once, or as a paste."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Literal

import anyio

from harness.calls.keys import Chord
from harness.common.errors import BadInput, HarnessError
from pmcp_browser.actions.keyboard import chords_for, send_keys
from pmcp_browser.actions.pointer import ask_unless_leaving
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import CdpError, Json
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import focused
from pmcp_browser.forms import editors
from pmcp_browser.forms.readback import explain_lost_focus, read_back
from pmcp_browser.tab.world import World

# Where the text goes: over all that is there, at the end, or where the caret is.
type Caret = Literal["all", "end", "kept"]

# Up to here text goes in key by key, as masks and autocompletes expect. Longer text goes in at once.
MAX_KEYED_CHARS = 200
LONG_TEXT_CHARS = 5000
# Beyond this, Chromium's own insertion is slow.
MAX_INSERTED_LINES = 50
# How long to wait, and how often, for a page to take a key up or to pass the focus on from a full box.
BUSY_SECONDS = 0.01
BUSY_LOOKS = 20
_KEY_EVENTS = {"keydown", "keypress", "keyup", "beforeinput", "textInput", "input"}


async def type_text(field: Element, text: str, report: ActionReport, caret: Caret) -> Element:
    """Gives the field that had the last of it: a page may spread a code over several."""
    tab, world, kind = field.tab, field.world, field.about["kind"]
    if field.about["oneLine"] and "\n" in text:
        raise BadInput(
            f"{field} takes only one line, so nothing was typed. To press Enter, give submit=true."
        )
    if kind == "other" and len(text) > MAX_KEYED_CHARS:
        raise BadInput(f"{field} is not a text field, so it takes at most {MAX_KEYED_CHARS} keys in a call.")
    report.aim(world)
    start = await field.call("beginKeys", caret)
    if not start:
        raise HarnessError(
            f"{field} does not keep the focus, so nothing was typed: the page moved it to "
            f"{await focused(tab)}. Type there, or click the field first."
        )
    try:
        if start["pickerIsOpen"]:
            await send_keys(tab.session, [Chord((), "Escape")])
        report.did(_summary(field, text, caret))
        report.expect_change = kind == "other"
        # A page may be busy for seconds with a long text, and is not frozen for that.
        with tab.long_read() if len(text) > LONG_TEXT_CHARS else nullcontext():
            await _send(field, text, start, report)
        keys = await ask_unless_leaving(tab, world, "endKeys")
    except BaseException:
        world.start("endGuard")
        raise
    if keys and keys["nowFocused"]:
        raise await explain_lost_focus(field, Element(tab, world, keys["nowFocused"]), report)
    recipients = (
        [replace(field, about={**field.about, "id": each}) for each in keys["fields"]] if keys else []
    )
    if kind != "other":
        await read_back(recipients, text, start, report)
    return recipients[-1] if recipients else field


def _summary(field: Element, text: str, caret: Caret) -> str:
    if field.about["kind"] == "other":
        return f"Sent the keys to {field}. It has no value to read back."
    return f"Typed into {field}." if text else f"Cleared {field}." if caret == "all" else f"Focused {field}."


async def _send(field: Element, text: str, start: Json, report: ActionReport) -> None:
    session, kind, caret = field.tab.session, field.about["kind"], start["caret"]
    if kind == "editor":
        if not start["hadFocus"]:
            # Editors put their own selection back a moment after they get the focus.
            await report.settle()
            report.aim(field.world)
        await editors.place_caret(field, caret)
    if not text:
        if caret == "all" and kind != "other":
            await send_keys(session, [Chord((), "Backspace")])
    elif kind == "editor" and await editors.paste(field, text, report, replacing=caret == "all"):
        return
    elif kind == "other" or (
        len(text) <= MAX_KEYED_CHARS and text.isprintable() and await _listens_for_keys(field.world)
    ):
        # Our guard can neither wait for the next box of a code, nor see into another frame.
        overflows = start["maxLength"] and len(start["text"] + text) > start["maxLength"]
        await _send_keys(field, text, paced=overflows or len(field.tab.frames.by_id) > 1)
    elif text.count("\n") > MAX_INSERTED_LINES:
        await field.call("insertLines", text)
    else:
        await session.send("Input.insertText", text=text)


async def _listens_for_keys(world: World) -> bool:
    """Where nothing does, one insertion is as good as a key for each character, and many times faster."""
    send = world.session.send
    try:
        on_nodes = send("DOMDebugger.getEventListeners", objectId=world.document, depth=-1, pierce=True)
        found = await send(
            "Runtime.callFunctionOn", objectId=world.document, functionDeclaration="() => window"
        )
        window = found["result"]["objectId"]
        on_window = send("DOMDebugger.getEventListeners", objectId=window)
        send("Runtime.releaseObject", objectId=window)
        listeners = (await on_nodes)["listeners"] + (await on_window)["listeners"]
    except CdpError:
        return True
    return any(each["type"] in _KEY_EVENTS for each in listeners)


async def _send_keys(field: Element, text: str, *, paced: bool) -> None:
    """The first key shows whether the page keeps up. If so, and unless `paced`, the rest go together."""
    tab, chords, patience = field.tab, chords_for(text), BUSY_LOOKS
    while len(chords) > 1:
        await send_keys(tab.session, [chords.pop(0)])
        for looks_left in range(patience, -1, -1):
            state = await ask_unless_leaving(tab, field.world, "keyState")
            if not state or state["focusLost"]:
                return
            if not (state["busy"] and looks_left):
                break
            await anyio.sleep(BUSY_SECONDS)
        patience = 0 if state["busy"] else patience
        if not (paced or state["lags"]):
            break
    await send_keys(tab.session, chords)
