"""Fields whose value is picked, not typed: selects, dates, colours, ranges, sliders and checkboxes."""

import math
from contextlib import suppress

import anyio

from harness.calls.keys import Chord
from harness.common.errors import BadInput, HarnessError
from harness.common.text import one_line, quoted
from pmcp_browser.actions.keyboard import send_keys
from pmcp_browser.actions.pointer import PLAIN, ask_unless_leaving, click
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import RETRY_SECONDS
from pmcp_browser.tab.errors import Stale

MAX_SLIDER_STEPS = 1000
# More keys than this at once make some frameworks lose one.
STEPS_AT_ONCE = 20
_TRUTH = {
    **dict.fromkeys(("true", "on", "yes", "checked", "1"), True),
    **dict.fromkeys(("false", "off", "no", "unchecked", "0"), False),
}


async def _once_settled(field: Element, report: ActionReport, name: str) -> object:
    """None if the field has gone meanwhile."""
    await report.settle()
    with suppress(Stale):
        return None if field.tab.loading.pending else await field.call(name)
    return None


async def choose(field: Element, text: str, report: ActionReport, *, clear: bool) -> None:
    options = await field.call("options", text)
    report.aim(field.world)
    await field.call("focus")
    labels = quoted(", ".join(each["label"] for each in options)) if options else "nothing"
    report.did(f"Chose {labels} in {field}.")
    indexes = [each["index"] for each in options]
    wanted = await ask_unless_leaving(field.tab, field.world, "choose", field.id, indexes, clear)
    now = await _once_settled(field, report, "chosen")
    if isinstance(now, list) and wanted is not None and now != wanted:
        report.did(
            f"The page did not keep {labels}: {field} is set to {quoted(', '.join(now))}.", failed=True
        )


async def set_directly(field: Element, text: str, report: ActionReport) -> None:
    wanted = await field.call("normalValue", text)
    report.aim(field.world)
    await field.call("focus")
    report.did(f"Set {field} to {quoted(wanted)}.")
    await field.call("setDirectly", wanted)
    now = await _once_settled(field, report, "contents")
    if not isinstance(now, dict):
        return
    if now["text"] != wanted:
        report.did(f"{field} did not take {quoted(text)}: it holds {quoted(now['text'])}.", failed=True)
    elif now["complaint"]:
        report.did(f"{report.summary} The page says it is invalid: {one_line(now['complaint'])}")


async def slide(field: Element, text: str, report: ActionReport) -> None:
    """A slider or a spin button of the page's own making, by its arrow keys."""
    try:
        wanted = float(text)
    except ValueError:
        wanted = math.nan
    if not math.isfinite(wanted):
        raise BadInput(f"{field} takes its value as a number. It is unchanged.")
    report.aim(field.world)
    if not await field.call("focus"):
        raise HarnessError(f"{field} does not accept keys. Move it with browser_drag.")
    report.did(f"Set {field} to {wanted:g}.")
    now = await field.call("sliderValue") or 0
    count, pressed = 1, 0
    while not math.isclose(now, wanted) and count and pressed < MAX_SLIDER_STEPS:
        before, now = now, await _step(field, now, count if wanted > now else -count)
        step, pressed = abs(now - before) / count, pressed + count
        is_nearer = abs(wanted - now) < abs(wanted - before)
        count = min(round(abs(wanted - now) / step), STEPS_AT_ONCE) if is_nearer else 0
    now = await _once_settled(field, report, "sliderValue")
    if isinstance(now, int | float) and not math.isclose(now, wanted):
        report.did(
            f"{field} could not be moved to {wanted:g} with the arrow keys: it is at {now:g}.", failed=True
        )


async def _step(field: Element, start: float, steps: int) -> float:
    await send_keys(field.tab.session, [Chord((), "ArrowUp" if steps > 0 else "ArrowDown")] * abs(steps))
    for _ in range(5):
        if (now := await field.call("sliderValue") or 0) != start or not steps:
            break
        await anyio.sleep(RETRY_SECONDS)
    return float(now)


async def set_toggle(field: Element, text: str, report: ActionReport) -> None:
    wanted = _TRUTH.get(text.strip().lower())
    if wanted is None:
        raise BadInput(f"{field} takes true or false.")
    now: object = field.about
    if field.about["checked"] != wanted:
        await click(field.tab, field, PLAIN, report)
        now = await _once_settled(field, report, "field")
    if isinstance(now, dict):
        state = f"{'still ' if now['checked'] != wanted else ''}{'' if now['checked'] else 'un'}checked"
        report.did(f"{field} is {state}.", failed=now["checked"] != wanted)
