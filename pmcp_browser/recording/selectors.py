"""A selector that finds an element again in another browser."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from harness.common.errors import HarnessError
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.search import only_match
from pmcp_browser.elements.selectors import Step, write_selector
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab

BY_POSITION = (
    "This target is identified only by its position, so a layout change can make the step pick the wrong one."
)
NOT_UNIQUE = "No selector matched only this target. Write one."


@dataclass(frozen=True)
class Naming:
    """`doubt` is why the selector may not last. `is_control`: any point of it is as good as another."""

    selector: str
    doubt: str = ""
    is_control: bool = False


async def name_element(element: Element) -> Naming:
    """Each selector is tried as a replay will try it: through the parser, and in every frame."""
    tab, world = element.tab, element.world
    await world.discover([child.id for child in tab.frames.children(element.frame)])
    with tab.long_read():
        found = await element.call("selectorsFor")
    places = [[], *await _frame_selectors(tab, element.frame)]
    for candidates, doubt in ((found["lasting"], ""), ([found["position"]], BY_POSITION)):
        for selector in (write_selector([*place, *steps]) for steps in candidates for place in places):
            with suppress(HarnessError):
                if (match := await only_match(tab, selector)) and (match.world, match.id) == (
                    world,
                    found["id"],
                ):
                    return Naming(selector, doubt, found["isControl"])
    return Naming(write_selector([*found["lasting"], found["position"]][0]), NOT_UNIQUE, found["isControl"])


async def _frame_selectors(tab: Tab, frame: Frame) -> list[Sequence[Step]]:
    if not frame.parent or not (owner := (world := await frame.parent.world()).owners.get(frame.id)):
        return []
    found = await world.call("selectorsFor", owner[0])
    return [*found["lasting"][:1], found["position"]]
