"""An element that a call is aimed at, and the words for what stands in its way."""

from dataclasses import dataclass
from typing import Any

from harness.calls.intent import Control
from harness.common.errors import BadInput, HarnessError, did_you_mean
from harness.common.text import one_line, printable, quoted
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.controls import render_control
from pmcp_browser.tab.errors import Covered, Disabled, Hidden, NotReady, Obstacle, Stale
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World


class Replaced(Stale, NotReady):
    """What a selector matched has gone, and it may match another in a moment."""


@dataclass(frozen=True)
class Element:
    """`about` is what our script said of it. `remark` is said after its name."""

    tab: Tab
    world: World
    about: Json
    remark: str = ""
    by_selector: bool = False

    @property
    def id(self) -> int:
        return int(self.about["id"])

    @property
    def frame(self) -> Frame:
        if not self.world.alive:
            raise self._stale()
        return self.tab.frames.by_id[self.world.frame_id]

    @property
    def control(self) -> Control | None:
        """As a person is shown it. None where the focus is on the tab's page itself."""
        if self.about.get("isPage"):
            is_of_frame = self.world.frame_id != self.tab.frames.main.id
            return Control(self.tab.refs.ref(self.world, self.id), "document", "") if is_of_frame else None
        return Control(
            self.tab.refs.ref(self.world, self.id), self.about["role"], printable(self.about["name"])
        )

    def __str__(self) -> str:
        return render_control(self.tab.refs.ref(self.world, self.id), self.about) + self.remark

    async def call(self, name: str, *values: object) -> Any:
        """Call `api[name](id, ...values)` in its frame."""
        try:
            return await self.world.call(name, self.id, *values)
        except Obstacle as obstacle:
            raise self.explain(obstacle, self.world) from None
        except Stale:
            raise self._stale() from None

    def explain(self, obstacle: Obstacle, met_in: World) -> HarnessError:
        details = obstacle.details
        match obstacle.kind:
            case "covered":
                cover = Element(self.tab, met_in, details["by"])
                return Covered(
                    f"{self} is covered by {cover}, so nothing was done. Close or move that first."
                )
            case "disabled":
                return Disabled(
                    f"{self} is disabled, so nothing was done. The page may need something else first."
                )
            case "unclickable":
                return Disabled(
                    f"{self} is disabled by its style, or inert, so nothing was done. "
                    "The page may need something else first."
                )
            case "hidden":
                hidden = Hidden(
                    f"{self} is hidden, so nothing was done. "
                    "Open the menu or section that contains it, then look again."
                )
                hidden.point = (details["x"], details["y"]) if "x" in details else None
                return hidden
            case "format":
                return BadInput(f"{self} takes its value as {details['example']}. It is unchanged.")
            case "option":
                offered = [one_line(label, 80) for label in details["offered"]]
                nearest = did_you_mean(details["wanted"], offered, likeness=0.5)
                listed = f"{', '.join(offered[:30])}{', …' if offered[30:] else ''}"
                return BadInput(
                    f"{self} has no option {quoted(details['wanted'])}.{nearest} "
                    + (f"It offers: {listed}" if offered else "It offers none now.")
                )
            case "disabled-option":
                return Disabled(
                    f"The option {quoted(details['wanted'])} of {self} is disabled. Choose another."
                )
        return self._stale()

    def _stale(self) -> Stale:
        kind = Replaced if self.by_selector else Stale
        return kind(f"{self} is stale: it has gone from the page. Take a new browser_snapshot.")
