"""Waiting for text or an element to appear, or to go."""

from contextlib import suppress

import anyio

from harness.runtime.errors import HarnessError
from harness.runtime.reply import matching_lines
from harness.runtime.text import quoted
from pmcp_browser.page.diff import within
from pmcp_browser.page.errors import Stale
from pmcp_browser.page.reading import read
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import select

POLL_SECONDS = 0.05


async def wait_for(tab: Tab, text: str | None, selector: str | None, gone: bool, timeout: float) -> str:
    what = " and ".join(
        filter(None, (text and f"the text {quoted(text)}", selector and f"the selector {quoted(selector)}"))
    )
    start = anyio.current_time()
    while True:
        looked = anyio.current_time()
        with suppress(Stale):
            if not tab.loading.pending:
                sightings = await _sightings(tab, text, selector)
                if not any(sightings) if gone else all(sightings):
                    outcome = f"{'Gone' if gone else 'Found'} after {looked - start:.1f} s: {what}"
                    return "\n".join([outcome, *(line for lines in sightings for line in lines if line)])
        now = anyio.current_time()
        if now - start >= timeout:
            state = "is still there" if gone else "did not appear"
            raise HarnessError(
                f"Timed out: {what} {state} after {timeout:g} s. browser_snapshot shows the page."
            )
        # On a large page, looking must not take most of the time that the page needs for itself.
        await anyio.sleep(min(max(POLL_SECONDS, 2 * (now - looked)), start + timeout - now))


async def _sightings(tab: Tab, text: str | None, selector: str | None) -> list[list[str]]:
    """For each thing awaited, the lines that show it: none if it is not there."""
    sightings = []
    if text:
        reading, wanted = await read(tab), " ".join(text.split())
        seen = wanted.casefold() in reading.plain_text().casefold()
        sightings.append((within(matching_lines(reading.lines, wanted, 0), 1000) or [""]) if seen else [])
    if selector:
        element = await select(tab, selector)
        sightings.append([str(element)] if element and element.about["seen"] else [])
    return sightings
