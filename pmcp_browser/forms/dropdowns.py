"""Drop-down lists of a page's own making. Setting the select behind one would leave the page unaware."""

import re
from contextlib import suppress
from dataclasses import replace

from harness.calls.keys import Chord
from harness.common.errors import BadInput
from harness.common.text import quoted
from pmcp_browser.actions.keyboard import chords_for, send_keys
from pmcp_browser.actions.pointer import PLAIN, click
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.forms.choosing import choose
from pmcp_browser.tab.errors import Obstacle, Stale

MAX_SEARCH_CHARS = 200


async def pick(field: Element, text: str, report: ActionReport, *, clear: bool) -> None:
    state = await field.call("dropDown")
    names = [text]
    if state["multiple"] and not await field.call("labelFor", text):
        names = text.split("\n" if "\n" in text else ",")
    labels = [await field.call("labelFor", name.strip()) or name.strip() for name in names]
    if not all(labels):
        raise BadInput(f"{field} cannot be emptied by typing. Use its own button for that.")
    try:
        for index, label in enumerate(labels):
            # A click on an option that is chosen would take it out of some lists.
            if label in (state["chosen"] or ()):
                continue
            if (await _open(field, report))["native"]:
                await choose(field, text, report, clear=clear)
                return
            labels[index] = await _click_option(field, label, report)
        await _close(field, report)
        _judge(field, labels, await field.call("dropDown"), report, clear=clear)
    except Stale:
        if not report.summary:
            raise
        report.did(
            f"{report.summary} It then disappeared from the page, so its choice could not be read back."
        )


async def pick_suggestion(field: Element, text: str, report: ActionReport) -> bool:
    """For a field that has `text` as its search. False if its list does not offer that."""
    if not (option := await field.call("optionIn", text, False)):
        return False
    await _click(field, option, report)
    with suppress(Stale):
        await _close(field, report)
        _judge(field, [option["label"]], await field.call("dropDown"), report, clear=False)
    return True


async def shows_choice(field: Element, text: str) -> bool:
    """Whether the widget around a field draws `text` as a choice of its own."""
    return _is_shown(text, (await field.call("dropDown"))["shown"])


def _is_shown(label: str, lines: list[str]) -> bool:
    """As a line or an item of a list, perhaps with a remark or a mark to remove it: not in a longer name."""
    item = rf"(^|[,;:×✕✖·])\s*{re.escape(' '.join(label.split()))}\s*($|[,;×✕✖·(])"
    return any(re.search(item, line, re.IGNORECASE) for line in lines)


async def _open(field: Element, report: ActionReport) -> Json:
    if not (await field.call("dropDown"))["open"]:
        report.did("")
        await click(field.tab, field, PLAIN, report)
        await report.settle()
    return dict(await field.call("dropDown"))


async def _click_option(field: Element, label: str, report: ActionReport) -> str:
    option = await field.call("optionIn", label, False)
    offered = [] if option else await field.call("offered")
    if not option and (search := (await field.call("dropDown"))["search"]):
        await _search(replace(field, about={**field.about, "id": search}), label, report)
    if not (option := option or await field.call("optionIn", label, True)):
        await _close(field, report)
        report.did("")
        raise field.explain(
            Obstacle({"obstacle": "option", "wanted": label, "offered": offered}), field.world
        )
    await _click(field, option, report)
    return str(option["label"])


async def _search(box: Element, label: str, report: ActionReport) -> None:
    report.aim(box.world)
    if await box.call("beginKeys", "all"):
        report.did(f"Searched for {quoted(label)} in {box}.")
        try:
            await send_keys(box.tab.session, chords_for(" ".join(label.split())[:MAX_SEARCH_CHARS]))
        finally:
            box.world.start("endGuard")
        await report.settle()


async def _click(field: Element, option: Json, report: ActionReport) -> None:
    report.did("")
    await click(field.tab, Element(field.tab, field.world, option), PLAIN, report)
    report.did(f"Clicked the option {quoted(option['label'])} of {field}.")
    await report.settle()
    if field.tab.loading.pending:
        raise Stale("The tab is moving to another page.")


async def _close(field: Element, report: ActionReport) -> None:
    """An open list would cover the next field."""
    if (await field.call("dropDown"))["open"]:
        report.aim(field.world)
        await send_keys(field.tab.session, [Chord((), "Escape")])
        await report.settle()


def _judge(field: Element, labels: list[str], state: Json, report: ActionReport, *, clear: bool) -> None:
    wanted, chosen = quoted(", ".join(labels)), state["chosen"]
    now = quoted(", ".join(state["shown"] if chosen is None else chosen))
    if chosen is None:
        is_kept = all(_is_shown(label, state["shown"]) for label in labels)
    else:
        is_kept = {label.casefold() for label in labels} <= {each.casefold() for each in chosen}
    if not is_kept:
        report.did(f"Clicked the option {wanted}, but {field} shows {now}.", failed=True)
    elif clear and chosen and len(chosen) > len(labels):
        report.did(
            f"Chose {wanted} in {field}, which holds {now}: use their buttons to remove the others.",
            failed=True,
        )
    else:
        report.did(f"Chose {wanted} in {field}.")
