"""Keeping secrets out of a video, which unlike a screenshot cannot wait until a page has been looked at."""

import asyncio
from contextlib import suppress

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from pmcp_browser.reading.concealed import conceal_fully, guarded_frames
from pmcp_browser.tab.tab import Tab

LOOK_SECONDS = 0.03
FINISH_SECONDS = 10


async def prepare(tab: Tab) -> None:
    """Raises if what the tab shows now cannot be filmed."""
    if tab.shared.secrets.in_use:
        await asyncio.gather(*tab.curtain.lower(tab.documents()))
    for frame in guarded_frames(tab):
        await conceal_fully(tab, frame)


async def follow_documents(tab: Tab) -> None:
    while tab.shared.secrets.in_use and not tab.closed:
        await _conceal_new_documents(tab)
        await anyio.sleep(LOOK_SECONDS)


async def finish(tab: Tab) -> bool:
    """A last look at what the video has shown. False if that failed."""
    tab.curtain.remove()
    if tab.closed or not tab.shared.secrets.in_use:
        return True
    with anyio.move_on_after(FINISH_SECONDS), suppress(HarnessError):
        await _conceal_new_documents(tab)
        for frame in guarded_frames(tab):
            await conceal_fully(tab, frame)
        return True
    return False


async def _conceal_new_documents(tab: Tab) -> None:
    """That lifts their curtains."""
    for frame in list(tab.frames.by_id.values()):
        if frame.failed and KNOWN_SECRETS.finds(frame.url):  # Chromium's page of errors may show it
            tab.curtain.exposures += 1
        if not (frame.current_world and frame.current_world.is_uncovered):
            with suppress(HarnessError):
                if await tab.frames.answers(frame):
                    await frame.world()
                    if tab.shared.secrets.guards(frame.site):
                        await conceal_fully(tab, frame)
