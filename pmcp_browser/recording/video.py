"""A tab as an MP4, which Chromium makes itself."""

from contextlib import suppress

import anyio

from harness.common.errors import HarnessError
from pmcp_browser.chromium.cdp import CdpError
from pmcp_browser.recording import video_secrets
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
        self._exposures = 0

    async def start(self) -> None:
        if self.tab.is_filmed:
            raise HarnessError(
                "No recording was started: a video of this tab is already being recorded. Leave video out."
            )
        self.tab.is_filmed = True
        try:
            await video_secrets.prepare(self.tab)
            self._exposures = self.tab.curtain.exposures
            await self._start()
        except BaseException:
            self.tab.curtain.remove()
            self.tab.is_filmed = False
            raise

    async def _start(self) -> None:
        try:
            await self.tab.session.send("Page.startScreenRecording", **_OPTIONS)
        except CdpError as error:
            raise HarnessError(
                f"No recording was started, as Chromium could not record a video ({error.message}). It may "
                "be too old, or already recording one. Leave video out."
            ) from None

    async def run(self) -> None:
        """For a task of the session, since nobody may ever stop the recording."""
        with self._wanted:
            with anyio.move_on_after(MAX_SECONDS):
                await video_secrets.follow_documents(self.tab)
                await anyio.sleep_forever()
            self.remark = f"The video ends at its limit of {MAX_SECONDS // 60} minutes."
        with anyio.move_on_after(STOP_SECONDS), suppress(HarnessError):
            stopped = await self.tab.session.send("Page.stopScreenRecording")
            self.content = await read_stream(self.tab.session, stopped["stream"], MAX_BYTES)
        if not self.content:
            self.remark = "There is no video: its tab was closed or showed nothing, or it was too large."
        if not await video_secrets.finish(self.tab) or self.tab.curtain.exposures > self._exposures:
            self.content, self.remark = None, "There is no video, as it may have shown a secret."
        self.tab.is_filmed = False
        self._ended.set()

    def end_for_person(self, *, was_filmed: bool) -> None:
        """A person may type a password, and look at it."""
        if not (self._wanted.cancel_called or self._ended.is_set()):
            self.remark = "The video ends where a person began to type."
            self.tab.curtain.exposures += was_filmed
            self.cancel()

    def cancel(self) -> None:
        self._wanted.cancel()

    async def stop(self) -> None:
        self.cancel()
        await self._ended.wait()
