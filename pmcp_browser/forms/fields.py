"""Finding the field that a target means, and giving it a value in the way that its kind takes one."""

import re
from dataclasses import replace

from harness.calls.keys import Chord
from harness.common.errors import BadInput, HarnessError
from pmcp_browser.actions.keyboard import send_keys
from pmcp_browser.actions.pointer import PLAIN, Press, click
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import Implied, Target, aim_at, focused, locate, reach, when_ready
from pmcp_browser.forms.choosing import choose, set_directly, slide
from pmcp_browser.forms.dropdowns import pick
from pmcp_browser.forms.secret_entry import Secret, type_secret
from pmcp_browser.forms.text_entry import Caret, type_text
from pmcp_browser.tab.errors import Obstacle, ReadOnly
from pmcp_browser.tab.tab import Tab

MAX_TEXT_CHARS = 100_000
_NOT_FOR_TEXT = {
    "file": "is a file input. Use browser_upload.",
    "button": "takes no text. Use browser_click.",
    "toggle": "takes no text. Use browser_click, or browser_fill with true or false.",
}


async def find_field(tab: Tab, target: Target | None, *, patient: bool = True) -> Element:
    """The field that the target stands for, once it can take input."""

    async def attempt() -> Element:
        aimed = (
            await aim_at(Implied.FOCUS, await focused(tab)) if target is None else await locate(tab, target)
        )
        field = replace(aimed, about=await aimed.call("field"))
        field = await _editor_in_frame(field) or field
        if target is None and field.about["isPage"] and field.about["kind"] == "other":
            raise BadInput(
                "No field has the focus, so nothing was typed. Give a ref, or the selector body for a page "
                "that takes keys itself."
            )
        if target is not None and field.about["kind"] != "file" and not field.about["isPage"]:
            await reach(tab, field)
        if field.about["outOfReach"]:
            raise field.explain(Obstacle({"obstacle": "hidden"}), field.world)
        if field.about["readOnly"]:
            raise ReadOnly(f"{field} is read-only, so nothing was typed. A click on it may open a picker.")
        return field

    return await (when_ready(attempt) if patient else attempt())


async def _editor_in_frame(owner: Element) -> Element | None:
    frame = owner.tab.frames.by_id.get(owner.about.get("frame", ""))
    if not frame or frame.failed or not await owner.tab.frames.answers(frame):
        return None
    world = await frame.world()
    if not (body := await world.call("bodyEditor")):
        return None
    return Element(owner.tab, world, await world.call("field", body["id"]))


async def enter(field: Element, text: str | Secret, report: ActionReport, caret: Caret) -> Element:
    """Gives the field that took the text."""
    if isinstance(text, Secret):
        return await type_secret(field, text, report)
    if field.about["kind"] == "cell":
        field = await _editor_of(field, report)
    kind = field.about["kind"]
    if kind in _NOT_FOR_TEXT:
        raise BadInput(f"{field} {_NOT_FOR_TEXT[kind]}")
    text = re.sub(r"\r\n?", "\n", text)
    if kind == "select":
        await choose(field, text, report, clear=caret == "all")
    elif kind == "dropdown":
        await pick(field, text, report, clear=caret == "all")
    elif kind == "direct":
        await set_directly(field, text.strip(), report)
    elif kind == "slider":
        await slide(field, text, report)
    else:
        if kind == "other" and not await field.call("focus"):
            field = await _field_behind(field, report)
        field = await type_text(field, text, report, caret)
    return field


async def _editor_of(cell: Element, report: ActionReport) -> Element:
    """Grids differ in the keys that open a cell's editor, but all answer to a double click."""
    tab = cell.tab
    for press in (PLAIN, Press(count=2)):
        report.did("")
        await click(tab, cell, press, report)
        await report.settle()
        if (await (await focused(tab)).call("field"))["kind"] not in ("cell", "other", "button"):
            return await find_field(tab, None)
    raise HarnessError("That did not open an editor, so nothing was typed. The cell may be read-only.")


async def _field_behind(surface: Element, report: ActionReport) -> Element:
    """A widget hands the focus to its real field when it is clicked."""
    tab = surface.tab
    if not surface.about["invites"]:
        raise BadInput(f"{surface} takes no text. Give a field's ref, or click first and give no target.")
    await click(tab, surface, PLAIN, report)
    await report.settle()
    handed_to = await focused(tab)
    if (await handed_to.call("field"))["kind"] not in ("input", "editor"):
        raise HarnessError("No field took the focus, so nothing was typed. Give a field's ref.")
    return await find_field(tab, None)


async def submit(field: Element, report: ActionReport) -> None:
    """Press Enter, unless something failed, and never on whatever else has taken the focus."""
    if report.failed:
        report.did(f"{report.summary} Enter was not pressed.".strip())
        return
    tab = field.tab
    if field.about["kind"] == "dropdown":
        report.did(f"{report.summary} Enter was not pressed, as it would only open the list again.".strip())
        return
    if tab.loading.pending or not field.world.alive:
        report.did(f"{report.summary} The page moved on by itself, so Enter was not pressed.".strip())
        return
    report.aim(field.world)
    if not await field.call("focus"):
        raise HarnessError(f"{field} no longer takes the focus, so Enter was not pressed. Look again.")
    report.expect_change = True
    report.did(f"{report.summary} Pressed Enter.".strip())
    await send_keys(tab.session, [Chord((), "Enter")])
