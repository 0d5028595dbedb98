"""A picture of a tab is taken only while each of its documents conceals the secrets that it may hold."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World


@asynccontextmanager
async def secrets_concealed(tab: Tab) -> AsyncIterator[None]:
    """What the block has captured must be dropped if this raises."""
    worlds = [await conceal_fully(tab, frame) for frame in guarded_frames(tab)]
    yield
    if any(
        each.current_world not in worlds and tab.shared.secrets.guards(each.site)
        for each in guarded_frames(tab)
    ):
        raise _refusal("a new page loaded meanwhile. Call again")


def guarded_frames(tab: Tab) -> list[Frame]:
    frames = tab.frames.by_id.values()
    # Chromium's own page of errors may show the address.
    if any(each.failed and KNOWN_SECRETS.finds(each.url) for each in frames):
        raise _refusal("an address that failed to load contains one. Go to another page")
    secrets = tab.shared.secrets

    def may_hold_one(frame: Frame) -> bool:
        is_blank = frame.url.startswith("about:") and not frame.current_world  # its site is not known yet
        return frame.left_by_person or secrets.guards(frame.site) or (secrets.in_use and is_blank)

    return [each for each in frames if not each.failed and may_hold_one(each)]


async def conceal_fully(tab: Tab, frame: Frame) -> World:
    if not await tab.frames.answers(frame):
        raise _refusal("one of its frames is not responding. Load the page again")
    world = await frame.world()
    with tab.long_read():
        await world.discover([child.id for child in tab.frames.children(frame)])  # for closed shadow roots
        if await world.call("drawsSecret"):
            raise _refusal("its CSS displays one. browser_snapshot shows the page without it")
    return world


def _refusal(cause: str) -> HarnessError:
    return HarnessError(f"No picture was taken, as the page could show a secret: {cause}.")
