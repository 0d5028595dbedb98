"""Looking for a selector's matches in all the frames of a tab."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches

from harness.calls.trace import current_trace
from harness.common.errors import BadInput, HarnessError
from harness.common.text import one_line, quoted
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.selectors import Selector, Step, parse_selector
from pmcp_browser.tab.errors import Hidden, Missing, Obstacle, Stale
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World

MAX_LISTED = 10
MAX_NEAREST = 5


@dataclass(frozen=True)
class _Matches:
    """Of one frame. `rivals` can be seen, and are not behind a dialog. A lower `rank` is a closer name."""

    elements: list[Element]
    rivals: int
    rank: int


async def select(tab: Tab, selector: str) -> Element | None:
    """The first match that can be seen, in any frame; else the first that cannot."""
    found = await _search(tab, parse_selector(selector))
    return _first(found) if found else None


async def select_one(tab: Tab, selector: str) -> Element:
    is_replayed = current_trace().replay is not None
    parsed = parse_selector(selector, strict=is_replayed)
    found = await _search(tab, parsed)
    if not found and is_replayed:
        raise Missing(f"Nothing matches {one_line(selector)}.")
    if not found:
        hint = await _nearest(tab, parsed) or "browser_snapshot shows what is there."
        raise Missing(f"Nothing matches the selector {quoted(selector)}. {hint}")
    if parsed.takes_first:
        return _first(found)
    if (count := sum(each.rivals for each in found)) > 1:
        listed = [_with_place(element) for each in found for element in each.elements][:MAX_LISTED]
        advice = f"so nothing was done. {'Narrow' if is_replayed else 'Use a ref, or narrow'} it with >>:"
        raise HarnessError(
            "\n".join([f"The selector {quoted(selector)} matches {count} elements, {advice}", *listed])
        )
    if is_replayed and (count := _count(found)) > 1:
        raise Hidden(f"The selector {quoted(selector)} matches {count} hidden elements, so nothing was done.")
    return found[0].elements[0]


async def only_match(tab: Tab, selector: str) -> Element | None:
    found = await _search(tab, parse_selector(selector, strict=True))
    return found[0].elements[0] if _count(found) == 1 else None


async def nearest_controls(tab: Tab, selector: str) -> list[str]:
    """Those of the page that are most like what the selector names, however little that is."""
    step = parse_selector(selector).steps[-1]
    wanted = (step.get("name") or step.get("text") or step.get("css") or "").casefold()

    def likeness(control: tuple[str, str]) -> float:
        role, name = control[0], control[1].casefold()[:200]
        has_it = bool(wanted and name and (wanted in name or name in wanted))
        return (
            SequenceMatcher(None, wanted[:200], name).ratio()
            + 0.3 * has_it
            + 0.4 * (role == step.get("role"))
        )

    await tab.frames.main.world()
    controls = [
        (role, name) for world in tab.frames.worlds() for role, name in await world.call("controlNames")
    ]
    best = sorted(dict.fromkeys(controls), key=likeness, reverse=True)[:MAX_NEAREST]
    return [f"{role} {quoted(name, 80)}" for role, name in best]


def _count(found: list[_Matches]) -> int:
    """Those that can be seen, or else all."""
    return sum(each.rivals or each.elements[0].about["matches"] for each in found)


def _first(found: list[_Matches]) -> Element:
    element = found[0].elements[0]
    seen = element.about["seen"]
    return replace(element, remark=f" (the first of {seen} matches)") if seen > 1 else element


def _with_place(element: Element) -> str:
    return f"{element} in {quoted(element.about['place'])}" if element.about["place"] else str(element)


async def _search(tab: Tab, selector: Selector) -> list[_Matches]:
    """The best matches: those that can be seen before those that cannot, and then by rank."""
    found = []
    waiting = [(frame, len(selector.steps)) for frame in tab.frames.by_id.values()]
    for frame, left in waiting:
        if frame.failed or not await tab.frames.answers(frame):
            continue
        with suppress(Stale):
            world = await frame.world()
            answer = await _ask(tab, frame, world, selector, selector.steps[-left:])
            inner = [(each, steps) for key, steps in answer["frames"] for each in _frames_from(tab, key)]
            waiting += [each for each in inner if each not in waiting]
            elements = [Element(tab, world, about, by_selector=True) for about in answer["matched"]]
            if elements:
                found.append(_Matches(elements, answer["rivals"], answer["rank"]))
            if answer["rivals"] and selector.takes_first:
                break
    best = min(((not each.rivals, each.rank) for each in found), default=None)
    return [each for each in found if (not each.rivals, each.rank) == best]


def _frames_from(tab: Tab, frame_id: str) -> list[Frame]:
    return [each for each in tab.frames.by_id.values() if any(up.id == frame_id for up in each.lineage())]


async def _ask(tab: Tab, frame: Frame, world: World, selector: Selector, steps: Sequence[Step]) -> Json:
    try:
        # Only the browser knows of closed shadow roots and of click listeners, and asking it takes time.
        if selector.takes_first and (answer := await world.call("select", steps, False))["matched"]:
            return dict(answer)
        await world.discover([child.id for child in tab.frames.children(frame)])
        with tab.long_read():
            return dict(await world.call("select", steps, not selector.takes_first))
    except Obstacle as obstacle:
        if obstacle.kind == "guess":
            raise HarnessError(
                "This page holds a secret in an attribute, so selectors that match part of an attribute, "
                'such as ^= and *=, are refused. Use =, a ref, or a form such as button "Send".'
            ) from None
        raise BadInput(
            f"{quoted(obstacle.details.get('css', ''))} is not a valid CSS selector. These work too: "
            'text=Send, button "Send", row "Bolt" >> button "Edit", or a ref from browser_snapshot.'
        ) from None


async def _nearest(tab: Tab, selector: Selector) -> str:
    step = selector.steps[-1]
    if "role" not in step or len(selector.steps) > 1 or not (world := tab.frames.main.current_world):
        return ""
    by_name: dict[str, dict[str, None]] = {}
    with suppress(Stale):
        for role, name in await world.call("controlNames"):
            by_name.setdefault(name.casefold(), {})[f"{role} {quoted(name)}"] = None
    wanted = step["name"].casefold()
    names = [*get_close_matches(wanted, by_name), *(name for name in by_name if wanted and wanted in name)]
    near = list(dict.fromkeys(each for name in names for each in by_name[name]))[:3]
    return f"Closest matches: {', '.join(near)}." if near else ""
