"""Pictures of a tab, in CSS pixels where they fit the size limit."""

import asyncio
import base64
import io
import math
from typing import Literal

import anyio

from harness.calls.outcome import Image, Outcome
from harness.common.errors import BadInput
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import placement
from pmcp_browser.reading.concealed import secrets_concealed
from pmcp_browser.tab.tab import Tab

MAX_SIDE = 1568
QUALITY = 80
IMAGE_SECONDS = 1.5
FRAME_SECONDS = 0.5
# For a file. Chromium draws no surface past 16,384 pixels a side, so a tall one is joined from strips.
MAX_FILE_WIDTH = 8192
MAX_FILE_HEIGHT = 65_500  # the most that a JPEG can have
MAX_FILE_PIXELS = 64_000_000
STRIP_PIXELS = 10_000_000
STRIP_HEIGHT = 8192
FILE_QUALITY = 90
_PICTURES = frozenset({"Image", "Font"})

type Area = tuple[float, float, float, float]


async def wait_for_pictures(tab: Tab) -> None:
    since = tab.loading.document.started
    await tab.signal.until(lambda: not tab.network.is_busy(since, _PICTURES), IMAGE_SECONDS)


async def _measure(tab: Tab, element: Element | None, full_page: bool) -> tuple[Area, Area, float, str]:
    """The area to show, the viewport, the pixel ratio, and the area in words."""
    await wait_for_pictures(tab)
    corners = await _corners(element) if element else None
    layout = await (await tab.frames.main.world()).call("layout")
    view = (layout["x"], layout["y"], layout["width"], layout["height"])
    if corners:
        xs, ys = zip(*corners, strict=True)
        area, what = (
            (view[0] + min(xs), view[1] + min(ys), max(xs) - min(xs), max(ys) - min(ys)),
            str(element),
        )
    elif full_page:
        area, what = (0, 0, layout["pageWidth"], layout["pageHeight"]), "the whole page"
    else:
        area, what = view, "the viewport"
    return area, view, layout["pixelRatio"], what


def _in_whole_pixels(area: Area) -> tuple[int, int, int, int]:
    left, top, width, height = (round(each) for each in area)
    return left, top, max(width, 1), max(height, 1)


async def screenshot_file(
    tab: Tab, element: Element | None, full_page: bool, format: Literal["png", "jpeg"]
) -> tuple[bytes, str]:
    """One picture, however tall, and what it shows."""
    from PIL import Image as Pictures  # only now, as it is large

    area, view, ratio, what = await _measure(tab, element, full_page)
    left, top, width, height = _in_whole_pixels(area)
    scale = min(
        1, MAX_FILE_WIDTH / width, MAX_FILE_HEIGHT / height, math.sqrt(MAX_FILE_PIXELS / (width * height))
    )
    whole = Pictures.new("RGB", (max(1, round(width * scale)), max(1, round(height * scale))), "white")
    step = math.floor(min(STRIP_HEIGHT, STRIP_PIXELS / whole.width) / scale)

    def paste(png: bytes, start: int, end: int) -> None:
        with Pictures.open(io.BytesIO(png)) as strip:
            whole.paste(strip.resize((whole.width, end - start)), (0, start))

    for y in range(0, height, step):
        rows = min(step, height - y)
        start, end = (round(each * whole.height / height) for each in (y, y + rows))
        if end > start:
            strip = await _capture(tab, (left, top + y, width, rows), view, scale / ratio, "png")
            await anyio.to_thread.run_sync(paste, strip.data, start, end)
    encoded = io.BytesIO()
    await anyio.to_thread.run_sync(
        lambda: whole.save(encoded, format, quality=FILE_QUALITY, compress_level=3)
    )
    scaled = f" (scaled down from {width}x{height})" if scale < 1 else ""
    return encoded.getvalue(), f"a screenshot of {what}, {whole.width}x{whole.height}{scaled},"


async def screenshot(tab: Tab, element: Element | None, full_page: bool, page: int) -> Outcome:
    area, view, ratio, what = await _measure(tab, element, full_page)
    left, top, width, height = _in_whole_pixels(area)
    scale = min(1, MAX_SIDE / (max(width, height) if area == view and not full_page else width))
    part_height = math.floor(MAX_SIDE / scale + 1e-6)
    parts = math.ceil(height / part_height)
    if page > parts:
        raise BadInput(f"There is no page {page}: the last is page {parts}.")
    top, height = top + (page - 1) * part_height, min(part_height, height - (page - 1) * part_height)
    picture = await _capture(tab, (left, top, width, height), view, scale / ratio)
    text = f"Screenshot of {what}, {round(width * scale)}x{round(height * scale)}: {tab.heading()}"
    if scale < 1:
        text += f"\nIt is scaled down: multiply its pixels by {1 / scale:.3f} for CSS pixels."
    if parts > 1:
        which = f"ref={tab.refs.ref(element.world, element.id)}" if element else "full_page=true"
        onward = f"browser_screenshot {which} page={page + 1} goes on" if page < parts else "the end"
        text += f"\npage {page} of {parts} (from y={top}): {onward}"
    return Outcome(text, (picture,))


async def screenshot_beside(tab: Tab, across: float, down: float) -> Image:
    """What the viewport would show if it were scrolled that far. It stays where it is."""
    _, view, ratio, _ = await _measure(tab, None, False)
    area = _in_whole_pixels((view[0] + across, view[1] + down, *view[2:]))
    return await _capture(tab, area, view, min(1, MAX_SIDE / max(area[2:])) / ratio)


async def _corners(element: Element) -> list[tuple[float, float]]:
    box = await element.call("box")
    place = await placement(element.tab, element.frame)
    return [place.outward((box[x], box[y])) for x in ("left", "right") for y in ("top", "bottom")]


async def _wait_for_frames(tab: Tab) -> None:
    """A capture makes only the tab's own process draw. A frame in another may still show an earlier state."""
    worlds = [each for each in tab.frames.worlds() if each.had_input and each.session is not tab.session]
    if worlds:
        await asyncio.wait([each.next_drawing() for each in worlds], timeout=FRAME_SECONDS)
    for world in worlds:
        world.had_input = False


async def _capture(tab: Tab, area: Area, view: Area, scale: float, format: str = "jpeg") -> Image:
    options: dict[str, object] = {"format": format, "quality": QUALITY, "optimizeForSpeed": True}
    # A clip makes Chromium lay the page out anew, so the plain viewport goes without one.
    if area != tuple(map(round, view)) or scale != 1:
        options["clip"] = {**dict(zip(("x", "y", "width", "height"), area, strict=True)), "scale": scale}
        options["captureBeyondViewport"] = any(
            area[axis] < view[axis] or area[axis] + area[axis + 2] > view[axis] + view[axis + 2]
            for axis in (0, 1)
        )
    async with secrets_concealed(tab):
        await _wait_for_frames(tab)
        with tab.long_read():
            captured = await tab.session.send("Page.captureScreenshot", **options)
    return Image(base64.b64decode(captured["data"]), f"image/{format}")
