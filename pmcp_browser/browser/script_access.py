"""Whether the agent's own code may run where a secret is, or will be."""

from contextlib import suppress

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from pmcp_browser.tab.errors import Stale
from pmcp_browser.tab.frames import FRAME_PATIENCE_SECONDS, Frame
from pmcp_browser.tab.tab import SharedState, Tab


def closed_to(tool: str, site: str) -> HarnessError:
    return HarnessError(
        f"{tool} was refused: {site} is given a secret, which a script or a mock could read. The other "
        "tools work there. A person can set scripts = true for its secrets in control.toml, which weakens "
        "security."
    )


async def require_scriptable(tab: Tab) -> str | None:
    """Gives the id of the context that was judged, or None where there is nothing to protect.

    The same-origin policy keeps a script from the pages of other origins.
    """
    secrets, main = tab.shared.secrets, tab.frames.main
    frames = (frame for each in tab.shared.tabs.values() for frame in each.frames.by_id.values())
    if not (secrets.in_use or any(each.left_by_person or each.had_password for each in frames)):
        return None
    world = await main.world()
    world.origin = world.origin or await world.call("origin")
    holders = await _with_persons_password(tab.shared, {each.site for each in tab.frames.by_id.values()})
    if main.current_world is not world:
        raise Stale("The tab has moved to another page, so the expression was not run. Look again.")
    for frame in tab.frames.by_id.values():
        if frame.site in secrets.closed:
            raise closed_to("browser_eval", frame.site)
        if frame.site in holders:
            raise _held("browser_eval", holders[frame.site], frame.site)
        if frame.site not in secrets.origins and KNOWN_SECRETS.finds(frame.url):
            raise HarnessError(
                "browser_eval was refused: this page's address contains a secret. Go to another page."
            )
    return main.context_id


async def require_mockable(shared: SharedState) -> None:
    for site, tab in (await _with_persons_password(shared, None)).items():
        raise _held("browser_mock", tab, site)


def _held(tool: str, tab: Tab, site: str) -> HarnessError:
    return HarnessError(
        f"{tool} was refused: the page of {site or 'no site'} in tab {tab.id} may hold a password that a "
        "person typed. It works again once that tab has loaded a new page, for example after browser_reload."
    )


async def _with_persons_password(shared: SharedState, sites: set[str] | None) -> dict[str, Tab]:
    """A frame that cannot be looked into counts as holding one."""

    def frames() -> list[tuple[Tab, Frame]]:
        found = ((tab, frame) for tab in shared.tabs.values() for frame in tab.frames.by_id.values())
        return [(tab, frame) for tab, frame in found if sites is None or frame.site in sites]

    for _, frame in frames():
        if frame.left_by_person:
            with anyio.move_on_after(FRAME_PATIENCE_SECONDS), suppress(HarnessError):
                await frame.world()
    return {frame.site: tab for tab, frame in frames() if frame.had_password or frame.left_by_person}
