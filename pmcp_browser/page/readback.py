"""Reading a field back after typing, and saying what became of the text."""

from contextlib import suppress

from harness.runtime.errors import HarnessError
from harness.runtime.text import one_line, quoted
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.page import editors
from pmcp_browser.page.changes import Account
from pmcp_browser.page.element import Element
from pmcp_browser.page.errors import Stale
from pmcp_browser.page.fate import fate_of


async def read_back(takers: list[Element], text: str, start: Json, account: Account, *, leave: bool) -> None:
    """`takers` are the fields that had the text, and `start` is how the first of them stood before."""
    with suppress(Stale):
        if takers and leave and takers[0].about["kind"] != "editor":
            await takers[-1].call("blur")
        await account.settle()
        if takers and not takers[0].tab.loading.pending:
            await _judge(takers, text, start, account)
            return
    account.did(f"{account.summary} It then went from the page, so its value could not be read back.")


async def explain_theft(field: Element, thief: Element, account: Account) -> HarnessError:
    account.did(f"The page moved the focus from {field} to {thief} meanwhile, so the typing was stopped.")
    with suppress(Stale):
        if (now := (await field.call("contents"))["text"]) is not None:
            return HarnessError(f"The field holds {_shown(field, now)}. Type again with clear=true.")
    return HarnessError("Look again.")


async def _judge(takers: list[Element], text: str, start: Json, account: Account) -> None:
    field, before = takers[0], start["text"] or ""
    contents, *others = [await each.call("contents") for each in takers]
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
        account.did(f"{account.summary} Its text could not be read back: look at the page.")
        return
    fate = fate_of(text, before, now, at_end=start["caret"] != "kept", selected=contents["selected"])
    where = f"{len(takers)} fields, from {field} on" if others else str(field)
    held = f"{'they hold' if others else 'it holds'} {_shown(field, now)}"
    if fate == "kept":
        if others:
            account.did(f"Typed into {where}.")
        if contents["complaint"] and text:
            account.did(f"{account.summary} The page finds it invalid: {one_line(contents['complaint'])}")
    elif fate in ("completed", "reformatted") and not field.about["secret"]:
        account.did(f"Typed into {where}, and the page {fate} the text: {held}.")
    else:
        limit = f" (its maxlength is {start['maxLength']})" if fate == "cut" and start["maxLength"] else ""
        account.did(f"The page {fate} the text for {where}{limit}: {held}.", failed=True)


def _shown(field: Element, text: str) -> str:
    return f"{len(text)} characters" if field.about["secret"] else quoted(text, 300)
