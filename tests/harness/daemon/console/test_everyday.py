"""The everyday jobs, in both browsers."""

import pytest

from tests.harness.daemon.console.support import CORNER_COLOUR
from tests.harness.daemon.support import page

pytestmark = pytest.mark.anyio

BROWSERS = ("chromium", "firefox")
PAGES = {"/": page("Shop", "<style>body { background: rgb(0, 128, 0) }</style>")}


async def test_a_person_watches_takes_over_and_hands_back(scene):
    await scene.agent.do("browser_navigate", url=scene.site.url())
    await scene.sees(f"{CORNER_COLOUR} === '020'")
    await scene.clicks("button", "Take over")
    await scene.reads("You are in control")
    assert await scene.accessibility_faults() == []
    assert "Wait" in await scene.agent.refused("browser_screenshot")
    await scene.clicks("button", "Hand back")
    await scene.reads("You are watching")
