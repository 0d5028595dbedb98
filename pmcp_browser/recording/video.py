"""A tab as an MP4, which Chromium makes itself."""

from contextlib import suppress

import anyio

from harness.common.errors import HarnessError
from pmcp_browser.chromium.cdp import CdpError
from pmcp_browser.tab.streams import read_stream
from pmcp_browser.tab.tab import Tab

MAX_SECONDS = 15 * 60
MAX_BYTES = 128 * 1024 * 1024
STOP_SECONDS = 30
_OPTIONS = {"maxWidth": 1280, "maxHeight": 1280, "frameRate": 15}


class Video:
    """Once it has ended, it has either `content` or a `remark`, or both."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.content: bytes | None = None
        self.remark = ""
        self._wanted = anyio.CancelScope()
        self._ended = anyio.Event()

    async def start(self) -> None:
        try:
            await self.tab.session.send("Page.startScreenRecording", **_OPTIONS)
        except CdpError as error:
            raise HarnessError(
                f"No recording was started, as Chromium makes no video here ({error.message}). It may be too "
                "old, or be making one already. Leave video out."
            ) from None

    async def run(self) -> None:
        """For a task of the session, since nobody may ever stop the recording."""
        with self._wanted:
            await anyio.sleep(MAX_SECONDS)
            self.remark = f"The video ends at its limit of {MAX_SECONDS // 60} minutes."
        with anyio.move_on_after(STOP_SECONDS), suppress(HarnessError):
            stopped = await self.tab.session.send("Page.stopScreenRecording")
            self.content = await read_stream(self.tab.session, stopped["stream"], MAX_BYTES)
        if not self.content:
            self.remark = "There is no video: its tab was closed or showed nothing, or it was too large."
        self._ended.set()

    def cancel(self) -> None:
        self._wanted.cancel()

    async def stop(self) -> None:
        self.cancel()
        await self._ended.wait()
