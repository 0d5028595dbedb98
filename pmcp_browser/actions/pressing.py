"""Pressing one key or chord, and saying what that did to the focus and the selection."""

from contextlib import suppress

from harness.calls.keys import Chord
from pmcp_browser.actions.keyboard import send_keys
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.actions.shortcuts import as_meant, hint_if_not_taken
from pmcp_browser.chromium.cdp import CdpError
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import Implied, aim_at, focused
from pmcp_browser.tab.injected.witness import witness
from pmcp_browser.tab.tab import Tab


async def press(tab: Tab, asked: Chord, report: ActionReport) -> None:
    report.aim(await tab.frames.main.world())
    before, chord = await aim_at(Implied.FOCUS, await focused(tab)), as_meant(asked)
    summary = f"Pressed {chord}." if chord == asked else f"Pressed {chord}, which is {asked} on Linux."
    if before.about["wasLeft"]:
        await before.call("focus")
    report.expect_change = True

    async def send() -> None:
        tab.require_confirmed_document()
        report.did(summary)
        await send_keys(tab.session, [chord])
        await report.settle()

    if hint := hint_if_not_taken(chord, has_focus=not before.about["isPage"]):
        world = before.world
        async with witness(world.session, await world.handle(before.id), "actions/key_witness") as keys:
            await send()
            with suppress(CdpError):
                if _stays(before) and not await keys.saw("taken"):
                    report.did(f"{summary} {hint}")
    else:
        await send()
    if _stays(before):
        await _tell_focus(before, report)


def _stays(element: Element) -> bool:
    return element.world.alive and not element.tab.loading.pending


async def _tell_focus(before: Element, report: ActionReport) -> None:
    after = await focused(before.tab)
    if (after.world, after.id) != (before.world, before.id):
        report.expect_change = False
        report.did(f"{report.summary} The focus is on {'the page' if after.about['isPage'] else after}.")
    elif after.about["selected"] not in (0, before.about["selected"]):
        report.expect_change = False
        report.did(f"{report.summary} Selected: {after.about['selected']:,} characters.")
