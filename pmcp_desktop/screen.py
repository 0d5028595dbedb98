"""The displays of an X server, and pictures of them."""

from array import array

import anyio
from PIL import Image
from Xlib import X

from harness.runtime.errors import HarnessError
from pmcp_desktop.connection import Connection
from pmcp_desktop.geometry import Point, Rect, View

_ALL_PLANES = 0xFFFFFFFF
_PIXEL_LAYOUTS = {24: "BGRX", 32: "BGRX", 16: "BGR;16"}


class Screen:
    def __init__(self, x: Connection, max_width: int) -> None:
        self._x = x
        self._max_width = max_width

    async def views(self) -> list[View]:
        """Each monitor of each X screen, as they are now."""
        areas = await self._x.run(self._areas)
        return [View(index, screen, bounds, self._max_width) for index, (screen, bounds) in enumerate(areas)]

    async def capture(self, screen: int, area: Rect) -> Image.Image:
        """`area` at full resolution, with the pointer drawn in."""
        return await self._x.run(self._capture, screen, area)

    async def screenshot(self, view: View) -> Image.Image:
        """`view` at its scale, with the pointer drawn in."""
        picture = await self.capture(view.screen, view.bounds)
        size = view.width, view.height
        return await anyio.to_thread.run_sync(picture.resize, size, Image.Resampling.HAMMING)

    def _areas(self) -> list[tuple[int, Rect]]:
        areas = []
        for screen, root in enumerate(self._x.roots):
            size = root.get_geometry()
            whole = Rect(0, 0, size.width, size.height)
            monitors = root.xrandr_get_monitors().monitors if hasattr(root, "xrandr_get_monitors") else []
            shown = (whole.overlap(Rect(m.x, m.y, m.width_in_pixels, m.height_in_pixels)) for m in monitors)
            # Mirrored monitors count once.
            areas += [(screen, bounds) for bounds in dict.fromkeys(filter(None, shown)) or [whole]]
        return areas

    def _capture(self, screen: int, area: Rect) -> Image.Image:
        root = self._x.roots[screen]
        pixels = root.get_image(*area, X.ZPixmap, _ALL_PLANES)
        if pixels.depth not in _PIXEL_LAYOUTS:
            raise HarnessError(f"A screen of depth {pixels.depth} cannot be captured. Give it a depth of 24.")
        stride = len(pixels.data) // area.height
        size = area.width, area.height
        picture = Image.frombytes("RGB", size, pixels.data, "raw", _PIXEL_LAYOUTS[pixels.depth], stride)
        if root.query_pointer().same_screen and (pointer := self._pointer()):
            shape, corner = pointer
            picture.paste(shape, (corner.x - area.x, corner.y - area.y), shape)
        return picture

    def _pointer(self) -> tuple[Image.Image, Point] | None:
        if not self._x.display.has_extension("XFIXES"):
            return None
        cursor = self._x.display.xfixes_get_cursor_image(None)
        pixels = array("I", cursor.cursor_image).tobytes()
        shape = Image.frombytes("RGBA", (cursor.width, cursor.height), pixels, "raw", "BGRa")
        return shape, Point(cursor.x - cursor.xhot, cursor.y - cursor.yhot)
