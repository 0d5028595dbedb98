"""Finding the field that a target means, and giving it a value in the way that its kind takes one."""

import re
from dataclasses import replace

from harness.runtime.errors import BadInput, HarnessError
from harness.runtime.keys import Chord
from pmcp_browser.page.changes import Account
from pmcp_browser.page.choosing import choose, set_directly, slide
from pmcp_browser.page.element import Element
from pmcp_browser.page.errors import ReadOnly
from pmcp_browser.page.keyboard import send_keys
from pmcp_browser.page.pointer import PLAIN, click
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import Target, focused, locate, reach, when_ready
from pmcp_browser.page.typing import Caret, type_text

MAX_TEXT_CHARS = 100_000
_NOT_FOR_TEXT = {
    "file": "is a file input. Use browser_upload.",
    "button": "takes no text. Use browser_click.",
    "toggle": "takes no text. Use browser_click, or browser_fill with true or false.",
}


async def find_field(tab: Tab, target: Target | None) -> Element:
    """The field that the target stands for, once it can take input."""

    async def attempt() -> Element:
        aimed = await focused(tab) if target is None else await locate(tab, target)
        field = replace(aimed, about=await aimed.call("field"))
        if target is None and field.about["isPage"] and field.about["kind"] == "other":
            raise BadInput(
                "No field has the focus, so nothing was typed. Give a ref, or the selector body for a page "
                "that takes keys itself."
            )
        if target is not None and field.about["kind"] != "file" and not field.about["isPage"]:
            await reach(tab, field)
        if field.about["readOnly"]:
            raise ReadOnly(f"{field} is read-only, so nothing was typed. A click on it may open a picker.")
        return field

    return await when_ready(attempt)


async def enter(field: Element, text: str, account: Account, caret: Caret, *, leave: bool = False) -> Element:
    """Gives the field that took the text. With `leave`, the focus goes from it before it is read back."""
    kind = field.about["kind"]
    if kind in _NOT_FOR_TEXT:
        raise BadInput(f"{field} {_NOT_FOR_TEXT[kind]}")
    text = re.sub(r"\r\n?", "\n", text)
    if kind == "select":
        await choose(field, text, account, clear=caret == "all")
    elif kind == "direct":
        await set_directly(field, text.strip(), account)
    elif kind == "slider":
        await slide(field, text, account)
    else:
        if kind == "other" and not await field.call("focus"):
            field = await _field_behind(field, account)
        field = await type_text(field, text, account, caret, leave=leave)
    return field


async def _field_behind(surface: Element, account: Account) -> Element:
    """A widget hands the focus to its real field when it is clicked."""
    tab = surface.tab
    if not surface.about["invites"]:
        raise BadInput(f"{surface} takes no text. Give a field's ref, or click first and give no target.")
    await click(tab, surface, PLAIN, account)
    await account.settle()
    handed_to = await focused(tab)
    if (await handed_to.call("field"))["kind"] not in ("input", "editor"):
        raise HarnessError("No field took the focus, so nothing was typed. Give a field's ref.")
    return await find_field(tab, None)


async def submit(field: Element, account: Account) -> None:
    """Press Enter, unless something failed, and never on whatever else has taken the focus."""
    if account.failed:
        account.did(f"{account.summary} Enter was not pressed.".strip())
        return
    tab = field.tab
    if tab.loading.pending or not field.world.alive:
        account.did(f"{account.summary} The page went on by itself, so Enter was not pressed.".strip())
        return
    account.aim(field.world)
    if not await field.call("focus"):
        raise HarnessError(f"{field} no longer takes the focus, so Enter was not pressed. Look again.")
    account.expect_change = True
    account.did(f"{account.summary} Pressed Enter.".strip())
    await send_keys(tab.session, [Chord((), "Enter")])
