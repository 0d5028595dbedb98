"""Putting text into whatever takes it, and checking that it is there."""

import re
import unicodedata
from contextlib import suppress

from harness.runtime.errors import BadInput, HarnessError
from harness.runtime.keys import Chord
from harness.runtime.text import one_line, quoted
from pmcp_browser.page.changes import Account
from pmcp_browser.page.element import Element
from pmcp_browser.page.errors import ReadOnly, Stale
from pmcp_browser.page.keyboard import chords_for, send_keys
from pmcp_browser.page.pointer import Press, click
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import Target, focused, locate, reach, when_ready

MAX_TEXT_CHARS = 100_000
# Up to here text goes in key by key, as masks and autocompletes expect. Longer text goes in at once.
MAX_KEYED_CHARS = 200
_SELECT_ALL = Chord(("ctrl",), "a")
_TO_THE_END = Chord(("ctrl",), "End")
_NOT_FOR_TEXT = {
    "file": "is a file input. Use browser_upload.",
    "button": "takes no text. Use browser_click.",
    "toggle": "takes no text. Use browser_click, or browser_fill with true or false.",
}
_TRUTH = {"true": True, "on": True, "yes": True, "checked": True, "false": False, "off": False, "no": False}


async def find_field(tab: Tab, target: Target | None) -> Element:
    """The field that the target stands for, once it can take input."""

    async def attempt() -> Element:
        aimed = await focused(tab) if target is None else await locate(tab, target)
        field = Element(tab, aimed.world, await aimed.call("field"), aimed.remark)
        if target is not None and field.about["kind"] != "file":
            await reach(tab, field)
        if field.about["readOnly"]:
            raise ReadOnly(f"{field} is read-only, so nothing was typed. A click on it may open a picker.")
        return field

    return await when_ready(attempt)


async def type_into(field: Element, text: str, account: Account, *, clear: bool) -> None:
    kind = field.about["kind"]
    if kind in _NOT_FOR_TEXT:
        raise BadInput(f"{field} {_NOT_FOR_TEXT[kind]}")
    if field.about["isPage"] and kind == "other":
        raise BadInput(
            "No field has the focus, so nothing was typed. Give a ref; browser_press sends keys to the page."
        )
    text = re.sub(r"\r\n?", "\n", text)
    account.aim(field.world)
    if kind == "select":
        await _choose(field, text, clear, account)
    elif kind == "direct":
        await _set_directly(field, text.strip(), account)
    else:
        await _enter_text(await _focus(field, account, to_the_end=not clear), text, clear, account)


async def press(tab: Tab, chord: Chord, account: Account) -> None:
    before = await focused(tab)
    account.aim(before.world)
    account.expect_change = True
    account.did(f"Pressed {chord}.")
    await send_keys(tab.session, [chord])
    await account.settle()
    if before.world.alive and not tab.loading.pending:
        after = await focused(tab)
        if (after.world, after.id) != (before.world, before.id) and not after.about["isPage"]:
            account.expect_change = False
            account.did(f"Pressed {chord}. The focus is on {after}.")


async def set_toggle(field: Element, text: str, account: Account) -> None:
    wanted = _TRUTH.get(text.strip().lower())
    if wanted is None:
        raise BadInput(f"{field} takes true or false.")
    if field.about["checked"] != wanted:
        await click(field.tab, field, Press(), account)
        await account.settle()
    is_checked = (await field.call("field"))["checked"]
    still = "still " if is_checked != wanted else ""
    account.did(f"{field} is {still}{'checked' if is_checked else 'unchecked'}.", failed=is_checked != wanted)


async def _focus(field: Element, account: Account, to_the_end: bool) -> Element:
    tab = field.tab
    focus = await field.call("focus")
    if not focus["has"]:
        # A widget's wrapper hands the focus to its real input when it is clicked.
        await click(tab, field, Press(), account)
        inner = await find_field(tab, None)
        if inner.about["isPage"] or inner.about["kind"] not in ("input", "editor"):
            raise HarnessError("It takes no text, so nothing was typed.")
        field = inner
    if to_the_end and not focus["had"] and field.about["kind"] != "other":
        await send_keys(tab.session, [_TO_THE_END])
    return field


async def _choose(field: Element, text: str, clear: bool, account: Account) -> None:
    await field.call("focus")
    account.did(f"Chose in {field}.")
    try:
        wanted = await field.call("choose", text, clear)
    except HarnessError:
        account.did("")
        raise
    account.did(f"Chose {quoted(', '.join(wanted))} in {field}.")
    await account.settle()
    with suppress(Stale):
        if (now := await field.call("chosen")) != wanted:
            account.did(
                f"The page rejected that choice: {field} is set to {quoted(', '.join(now))}.", failed=True
            )


async def _set_directly(field: Element, text: str, account: Account) -> None:
    await field.call("focus")
    wanted = await field.call("setDirectly", text)
    account.did(f"Set {field} to {quoted(wanted)}.")
    await account.settle()
    with suppress(Stale):
        now = await field.call("contents")
        if now["text"] != wanted:
            account.did(f"{field} did not take {quoted(text)}: it holds {quoted(now['text'])}.", failed=True)
        elif now["complaint"]:
            account.did(f"{account.summary} The page finds it invalid: {one_line(now['complaint'])}")


async def _enter_text(field: Element, text: str, clear: bool, account: Account) -> None:
    session, kind = field.tab.session, field.about["kind"]
    if kind == "other":
        account.did(f"Sent the keys to {field}. It has no value to read back.")
        account.expect_change = True
        await send_keys(session, chords_for(text[:MAX_KEYED_CHARS]))
        if text[MAX_KEYED_CHARS:]:
            raise HarnessError(
                f"Only the first {MAX_KEYED_CHARS} characters were sent, as it is no text field."
            )
        return
    before = "" if clear else (await field.call("contents"))["text"]
    account.did(f"Typed into {field}." if text else f"Cleared {field}." if clear else f"Focused {field}.")
    if clear:
        await _select_all(field)
    if not text:
        if clear:
            await send_keys(session, [Chord((), "Backspace")])
    elif kind == "editor":
        await _enter_in_editor(field, text, clear, account)
    elif len(text) <= MAX_KEYED_CHARS and text.isprintable():
        await send_keys(session, chords_for(text))
    else:
        await session.send("Input.insertText", text=text)
    await account.settle()
    try:
        await _check(field, before, text, account)
    except Stale:
        account.did(f"{account.summary} It then went from the page, so its value could not be read back.")


async def _select_all(field: Element) -> None:
    if field.about["kind"] == "input":
        await field.call("selectText")
    else:
        await send_keys(field.tab.session, [_SELECT_ALL])
        await field.call("syncSelection")


async def _enter_in_editor(field: Element, text: str, clear: bool, account: Account) -> None:
    """No one way suits every editor. Where the text is replaced, a wrong result can be tried over."""
    session = field.tab.session
    await field.call("syncSelection")
    if not await field.call("paste", text):
        await session.send("Input.insertText", text=text)
        return
    await account.settle()
    if clear and await _editor_text(field, text) != text:
        account.aim(field.world)
        await _select_all(field)
        await session.send("Input.insertText", text=text)


async def _editor_text(field: Element, expected: str) -> str | None:
    """Code editors draw only part of their text, but copy all of it."""
    drawn: str | None = (await field.call("contents"))["text"]
    if drawn is not None and (drawn == expected or not await field.call("drawsInPart")):
        return drawn
    await _select_all(field)
    copied: str | None = await field.call("copy")
    await send_keys(field.tab.session, [_TO_THE_END])
    return drawn if copied is None else copied


async def _check(field: Element, before: str | None, text: str, account: Account) -> None:
    contents = await field.call("contents")
    is_editor = field.about["kind"] == "editor"
    now = (
        await _editor_text(field, (before or "") + text)
        if is_editor and contents["focused"]
        else contents["text"]
    )
    if now is None:
        account.did(f"{account.summary} Its text cannot be read back: check it in the lines below.")
        return
    if _holds(now, before, text):
        if contents["complaint"] and text:
            account.did(f"{account.summary} The page finds it invalid: {one_line(contents['complaint'])}")
        return
    held = f"{len(now)} characters" if field.about["secret"] else quoted(now, 300)
    if text and _essence(text) and _holds(_essence(now), before and _essence(before), _essence(text)):
        account.did(f"Typed into {field}, and the page reformatted it: it holds {held}.")
    elif not contents["focused"] and now != (before or ""):
        account.did(
            f"Typed into {field}, and the page moved the focus on meanwhile: this field holds {held}."
        )
    elif now != before and now and ((before or "") + text).startswith(now):
        limit = f" (its maxlength is {contents['maxLength']})" if contents["maxLength"] else ""
        account.did(f"The page cut the text{limit}: {field} holds only {held}.", failed=True)
    else:
        verb = "rejected" if now in (before, "") else "changed"
        account.did(f"The page {verb} the text: {field} holds {held}.", failed=True)


def _holds(now: str, before: str | None, text: str) -> bool:
    """Whether `now` is `before` with `text` put in somewhere, perhaps in place of a selection."""
    if before == "":
        return now == text
    if before is None:
        return text in now
    if now == before:
        return not text or now == text
    starts = (found.start() for found in re.finditer(f"(?={re.escape(text)})", now))
    return any(
        before.startswith(now[:start]) and before.endswith(now[start + len(text) :]) for start in starts
    )


def _essence(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text))).casefold()
