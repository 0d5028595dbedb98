"""The picture on a card: the display, with what a call aims at outlined."""

from collections.abc import Sequence

import anyio

from harness.calls.imaging import encode
from harness.calls.outcome import Evidence, Outline
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.x11.geometry import Rect, View


async def picture_areas(desktop: Desktop, areas: Sequence[tuple[int, Rect]]) -> Evidence:
    """Each area has its X screen. The agent does not see this, so it counts as no screenshot of its own."""
    views, (screen, last) = await desktop.screen.views(), areas[-1]
    on_screen = [view for view in views if view.screen == screen]
    view = next((view for view in on_screen if view.bounds.holds(last.centre)), on_screen[0])
    picture = await anyio.to_thread.run_sync(encode, await desktop.screen.screenshot(view))
    return Evidence(
        before=picture, outlines=tuple(_outline(area, view) for on, area in areas if on == screen)
    )


def _outline(area: Rect, view: View) -> Outline:
    x, y, width, height = view.bounds
    across, down = 100 / width, 100 / height
    return (area.x - x) * across, (area.y - y) * down, area.width * across, area.height * down
