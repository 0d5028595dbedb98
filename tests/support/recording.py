"""Pages that record the input which they receive."""

from pathlib import Path

RECORDER = f"<script>{Path(__file__).with_name('recorder.js').read_text()}</script>"


async def show(web, html, **more_pages):
    return await web.show(RECORDER + html, **more_pages)


def framed(web, html):
    """The address of a recording page on a site of its own, and so in a process of its own."""
    return web.site({"/": f"<!doctype html>{RECORDER}{html}"}).url()


async def received(web, *kinds):
    """Such as `click:send`, by the id of each event's target, since the last look. Frames report too."""
    events = await web.value("collect()")
    return [each for each in events if each.split(":")[0] in kinds]
