"""Watching one call, for a flow and a report: which elements it hit, and what the page looked like."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import anyio

from harness.calls.deadline import deadline_paused
from harness.calls.outcome import Evidence, Image, Outline
from harness.common.errors import HarnessError
from harness.policy.secrets import origin_of
from pmcp_browser.browser.browser import Browser
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.search import nearest_controls
from pmcp_browser.elements.target import Implied, Target, placement, reach
from pmcp_browser.reading.screenshot import screenshot
from pmcp_browser.recording.faults import FaultReader, Faults
from pmcp_browser.recording.selectors import Naming, name_element
from pmcp_browser.tab.errors import NotReady
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK, shown

LOOK_SECONDS = 10


@dataclass(frozen=True)
class Hit:
    """`password_origin` is that of its frame, if it is a password field."""

    element: Element
    naming: Naming | None = None
    password_origin: str | None = None


class Witness:
    """With `names`, each hit gets a selector. Nothing that goes wrong here fails the call."""

    def __init__(self, targets: Sequence[Target | Implied], *, names: bool, pictures: bool) -> None:
        self.hits: dict[Target | Implied, Hit] = {}
        self.own_seconds = 0.0
        self._targets = targets
        self._names = names
        self._pictures = pictures
        self._before: Image | None = None
        self._outlines: tuple[Outline, ...] = ()

    async def see(self, target: Target | Implied, element: Element) -> None:
        """The call has found its target, and is about to use it."""
        if target not in self._targets:
            return
        known = self.hits.get(target)
        if not (
            known and known.naming and (known.element.world, known.element.id) == (element.world, element.id)
        ):
            self.hits[target] = Hit(element)
            if self._names:
                with self._aside():
                    self.hits[target] = await _named(element, is_implied=isinstance(target, Implied))
        if self._pictures and not self._before and len(self.hits) == len(set(self._targets)):
            with self._aside():
                await self._picture_targets(target, element)

    async def conclude(
        self, browser: Browser, tab: Tab, reader: FaultReader, missed: str | None = None
    ) -> Evidence:
        """`missed` is the selector or the text that a failed call wanted."""
        faults, after, nearest = Faults(), None, list[str]()
        with self._aside():
            faults = await reader.take(browser)
        if _can_be_seen(tab):
            with self._aside():
                after = await _picture(tab) if self._pictures else None
            with self._aside():
                nearest = [] if missed is None else await nearest_controls(tab, missed)
        return Evidence(
            url="" if tab.url == BLANK else shown(tab.network.mask().url(tab.url)),
            before=self._before,
            outlines=self._outlines,
            after=after,
            errors=tuple(faults.errors),
            failed_requests=tuple(faults.requests),
            faults=tuple(faults.grave),
            nearest=tuple(nearest),
            own_seconds=self.own_seconds,
        )

    async def _picture_targets(self, target: Target | Implied, element: Element) -> None:
        tab = element.tab
        # As the call is about to. It looks again for a target that is not ready, and so do we.
        if isinstance(target, int | str) and not await _comes_into_view(element):
            return
        size = await (await tab.frames.main.world()).call("viewport")
        outlines = []
        for each in self.hits.values():
            with suppress(HarnessError):
                if not each.element.about.get("isPage"):
                    outlines.append(await outline_of(each.element, size["width"], size["height"]))
        self._before, self._outlines = await _picture(tab), tuple(outlines)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        began = anyio.current_time()
        with deadline_paused(), anyio.move_on_after(LOOK_SECONDS), suppress(HarnessError):
            yield
        self.own_seconds += anyio.current_time() - began


async def _named(element: Element, *, is_implied: bool) -> Hit:
    frame = element.frame
    origin = (origin_of(frame.origin) or "") if (await element.call("field"))["secret"] else None
    return Hit(element, None if is_implied else await name_element(element), origin)


async def _comes_into_view(element: Element) -> bool:
    with suppress(NotReady):
        return bool(await reach(element.tab, element, enabled=False))
    return False


async def outline_of(element: Element, width: float, height: float) -> Outline:
    box, place = await element.call("boxAsItLies"), await placement(element.tab, element.frame)
    corners = [place.outward((box[x], box[y])) for x in ("left", "right") for y in ("top", "bottom")]
    xs, ys = ([100 * corner[axis] / side for corner in corners] for axis, side in enumerate((width, height)))
    return round(min(xs), 2), round(min(ys), 2), round(max(xs) - min(xs), 2), round(max(ys) - min(ys), 2)


def _can_be_seen(tab: Tab) -> bool:
    return not (tab.dialog or tab.closed or tab.crashed or tab.loading.pending or tab.url == BLANK)


async def _picture(tab: Tab) -> Image:
    async with tab.monitored():
        picture = (await screenshot(tab, None, False, 1)).images[0]
    tab.restore_touch()
    return picture
