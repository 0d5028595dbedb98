import pytest

from tests.harness.daemon.console.screens import PAGES, screens  # noqa: F401

pytestmark = pytest.mark.anyio

# What reaches past the window's edge, but for the row of tabs and a card's cropped picture.
TOO_WIDE = """[...document.querySelectorAll("body *:not(#tabs *, .shot *)")]
  .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth + 1)
  .slice(0, 3).map((each) => each.id || each.className || each.tagName)"""


async def test_every_screen_passes_axe_in_light_and_dark_and_fits_a_phone(scene):
    faults = []
    async for name in screens(scene):
        for scheme, size in (("dark", (360, 740)), ("light", (1280, 800))):
            await scene.person.do("browser_emulate", color_scheme=scheme)
            await scene.resizes(*size)
            await scene.sees(
                f"innerWidth === {size[0]} && matchMedia('(prefers-color-scheme: {scheme})').matches"
            )
            found = await scene.accessibility_faults() + await scene.value(TOO_WIDE)
            faults += [f"{name}, {scheme}: {each}" for each in found]
    assert not faults, "\n".join(faults)

    await scene.value("document.body.append(document.createElement('button'))")
    assert "button-name" in str(await scene.accessibility_faults())
