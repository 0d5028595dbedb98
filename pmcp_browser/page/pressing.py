"""Pressing one key or chord, and saying what that did to the focus and the selection."""

from harness.runtime.keys import Chord
from pmcp_browser.page.changes import Account
from pmcp_browser.page.keyboard import send_keys
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import focused


async def press(tab: Tab, chord: Chord, account: Account) -> None:
    account.aim(await tab.frames.main.world())
    before = await focused(tab)
    account.expect_change = True
    account.did(f"Pressed {chord}.")
    await send_keys(tab.session, [chord])
    await account.settle()
    if not before.world.alive or tab.loading.pending:
        return
    after = await focused(tab)
    if (after.world, after.id) != (before.world, before.id):
        account.expect_change = False
        account.did(f"Pressed {chord}. The focus is on {'the page' if after.about['isPage'] else after}.")
    elif after.about["selected"] not in (0, before.about["selected"]):
        account.expect_change = False
        account.did(f"Pressed {chord}. Selected: {after.about['selected']:,} characters.")
