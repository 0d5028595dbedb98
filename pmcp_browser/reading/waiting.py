"""Waiting for text or an element to appear, or to go."""

from contextlib import suppress

import anyio

from harness.calls.paging import matching_lines
from harness.calls.trace import current_trace
from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.common.text import printable, quoted
from pmcp_browser.elements.search import select
from pmcp_browser.reading.diff import within
from pmcp_browser.reading.page import read
from pmcp_browser.tab.errors import Stale
from pmcp_browser.tab.tab import Tab

POLL_SECONDS = 0.05
MAX_SHOWN_CHARS = 1000


async def wait_for(tab: Tab, text: str | None, selector: str | None, gone: bool, timeout: float) -> str:
    with tab.silence.waited_out():
        async with task_group() as tasks:
            tasks.start_soon(tab.silence.interrupt, anyio.current_time() + timeout)
            return await _keep_looking(tab, text, selector, gone, timeout)


async def _keep_looking(tab: Tab, text: str | None, selector: str | None, gone: bool, timeout: float) -> str:
    start = anyio.current_time()
    while True:
        looked = anyio.current_time()
        trouble = "the tab is still loading another page"
        with suppress(Stale):
            if not tab.loading.pending:
                sightings = await _sightings(tab, text, selector)
                unmet = [what for what, lines in sightings.items() if (lines is None) != gone]
                if not unmet:
                    outcome = f"{'Gone' if gone else 'Found'} after {anyio.current_time() - start:.1f} s"
                    shown = [line for lines in sightings.values() for line in lines or ()]
                    return "\n".join([f"{outcome}: {' and '.join(sightings)}", *shown])
                trouble = f"{' and '.join(unmet)} {'is still there' if gone else 'did not appear'}"
        now = anyio.current_time()
        if now - start >= timeout:
            advice = "" if current_trace().replay else " browser_snapshot shows the page."
            raise HarnessError(f"Timed out after {timeout:g} s: {trouble}.{advice}")
        # On a large page, looking must not take most of the time that the page needs for itself.
        await anyio.sleep(min(max(POLL_SECONDS, 2 * (now - looked)), start + timeout - now))


async def _sightings(tab: Tab, text: str | None, selector: str | None) -> dict[str, list[str] | None]:
    """For each thing awaited, the lines that show it, or None if it is not there."""
    sightings: dict[str, list[str] | None] = {}
    if text:
        reading, wanted = await read(tab), " ".join(printable(text).split())
        is_there = wanted.casefold() in reading.plain_text().casefold()
        lines = within(matching_lines(reading.lines, wanted, 0), MAX_SHOWN_CHARS) if is_there else None
        sightings[f"the text {quoted(text)}"] = lines
    if selector:
        element = await select(tab, selector)
        lines = [str(element)] if element and element.about["seen"] else None
        sightings[f"the selector {quoted(selector)}"] = lines
    return sightings
