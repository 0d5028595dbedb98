"""How a tool comes by its tab."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pmcp_browser.page.admission import require_allowed
from pmcp_browser.page.changes import Account, watch
from pmcp_browser.page.tab import Tab
from pmcp_browser.session import BrowserSession
from pmcp_browser.tools.arguments import InTab


@asynccontextmanager
async def looking(session: BrowserSession, args: InTab, *, alone: bool = True) -> AsyncIterator[Tab]:
    async with session.tab(args.profile, args.tab, alone=alone) as (browser, tab):
        await require_allowed(browser, tab)
        async with tab.attended():
            yield tab


@asynccontextmanager
async def acting(
    session: BrowserSession, args: InTab, *, compare: bool = True
) -> AsyncIterator[tuple[Tab, Account]]:
    async with session.tab(args.profile, args.tab) as (browser, tab):
        await require_allowed(browser, tab)
        async with watch(browser, tab, compare=compare) as account:
            yield tab, account
