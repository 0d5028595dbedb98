"""Filling in several fields as a person does: from one straight to the next, and a last look at them all."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio

from harness.calls.tool import DEFAULT_DEADLINE_SECONDS
from harness.common.errors import HarnessError
from harness.common.text import one_line, quoted
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import Target
from pmcp_browser.forms.choosing import set_toggle
from pmcp_browser.forms.dropdowns import pick_suggestion
from pmcp_browser.forms.fields import enter, find_field, submit
from pmcp_browser.forms.readback import read_again
from pmcp_browser.forms.secret_entry import Secret
from pmcp_browser.tab.errors import Interrupted, NotReady, Stale
from pmcp_browser.tab.tab import Tab

# Of the call's time, this is kept for the last look and the report.
RESERVE_SECONDS = 10


@dataclass(frozen=True)
class _Typed:
    """A field that took its text. `step` is its line of the report, and `held` its value just after."""

    field: Element
    text: str
    step: int
    held: str


class _Form:
    def __init__(self, tab: Tab, report: ActionReport) -> None:
        self.filled: list[Element] = []
        self._tab = tab
        self._report = report
        self._unchecked: list[_Typed] = []

    async def fill(self, target: Target, text: str | Secret) -> None:
        report = self._report
        try:
            field = await self._find(target)
            if isinstance(text, Secret):
                self.filled.append(await enter(field, text, report, "all"))
            elif field.about["kind"] == "toggle":
                await set_toggle(field, text, report)
                self.filled.append(field)
            elif field.about["kind"] == "cell":
                await submit(await enter(field, text, report, "all"), report)  # a grid keeps an edit at Enter
                await report.settle()
            else:
                self.filled.append(await self._enter(field, text))
        except Interrupted:
            raise
        except HarnessError as error:
            report.did(f"{report.summary} {error}".strip(), failed=True)
        report.next_step()
        # The fields after a list may depend on what is picked in it.
        if await self._offers_last_text():
            await self.check(leave=True)

    async def _offers_last_text(self) -> bool:
        last = self._unchecked[-1] if self._unchecked else None
        if last and last.field.about["searches"] and not self._tab.loading.pending:
            with suppress(Stale):
                return bool(await last.field.call("optionIn", last.text, False))
        return False

    async def _find(self, target: Target) -> Element:
        with suppress(NotReady):
            return await find_field(self._tab, target, patient=False)
        # The last field's suggestions may cover this one, or the page may wait for the focus to leave there.
        await self.check(leave=True)
        return await find_field(self._tab, target)

    async def _enter(self, field: Element, text: str) -> Element:
        report = self._report
        last = await enter(field, text, report, "all")
        if field.about["kind"] == "input" and last.id == field.id and not report.step_failed:
            with suppress(Stale):
                if not self._tab.loading.pending:
                    held = (await field.call("contents"))["text"]
                    self._unchecked.append(_Typed(field, text, report.step, held))
        return last

    async def check(self, *, leave: bool) -> None:
        """Pages reformat, drop or take up a text when the focus leaves its field."""
        report, typed, self._unchecked = self._report, self._unchecked, []
        if not typed or self._tab.loading.pending:
            return
        if leave and typed[-1].field.world.alive:
            with suppress(Stale):
                report.aim(typed[-1].field.world)
                await typed[-1].field.call("blur")
            await report.settle()
        for each in typed:
            with suppress(Stale):
                if not self._tab.loading.pending and (await each.field.call("contents"))["text"] != each.held:
                    with report.revising(each.step):
                        await self._judge_again(each)

    async def _judge_again(self, typed: _Typed) -> None:
        field, report = typed.field, self._report
        await read_again(field, typed.text, report)
        if not (report.step_failed and field.about["oneLine"]) or field.about["secret"]:
            return
        # A field that drops free text may be the search of a list, which takes only what is picked.
        verdict = report.summary
        if field.about["searches"] or not (await field.call("contents"))["text"]:
            report.step_failed = False
            await enter(field, typed.text, report, "all")
            if not await pick_suggestion(field, typed.text, report):
                offered = await field.call("offered")
                has_list = offered or field.about["searches"] or (await field.call("dropDown"))["open"]
                await field.call("blur")
                await report.settle()
                report.did(verdict + (await _about_list(field, offered) if has_list else ""), failed=True)


async def _about_list(field: Element, offered: list[str]) -> str:
    """Some lists take their first match when the focus leaves, so the page may now hold another choice."""
    shown = ", ".join((await field.call("dropDown"))["shown"])
    others = f" For that text it offers: {one_line(', '.join(offered[:15]), 400)}." if offered else ""
    return f" Its list has no such option{f', and it now shows {quoted(shown)}' if shown else ''}.{others}"


async def fill(
    tab: Tab, entries: Sequence[tuple[Target, str | Secret]], report: ActionReport, *, send: bool
) -> None:
    form = _Form(tab, report)
    for number, (target, text) in enumerate(entries, 1):
        if anyio.current_time() - report.since > DEFAULT_DEADLINE_SECONDS - RESERVE_SECONDS:
            report.did(f"Fields {number} to {len(entries)} were not tried: time ran out.", failed=True)
            report.next_step()
            break
        await form.fill(target, text)
    await form.check(leave=not send)
    if send and form.filled:
        # In a textarea or a list, Enter does not submit.
        typed = [each for each in form.filled if each.about["oneLine"] and each.about["kind"] != "dropdown"]
        await submit((typed or form.filled)[-1], report)
