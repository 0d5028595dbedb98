"""The tool that records a flow."""

from typing import Any, Literal

from harness.calls.outcome import Outcome
from harness.calls.saving import SaveName, require_room
from harness.calls.tool import tool
from harness.common.errors import HarnessError
from harness.flows.flow import SUFFIX
from pmcp_browser.recording.recording import Recording
from pmcp_browser.recording.saving import file_names, save_recording
from pmcp_browser.recording.video import Video
from pmcp_browser.tab.emulation import OFF
from pmcp_browser.tools.arguments import InProfile
from pmcp_browser.tools.scopes import SESSION, InSession
from pmcp_browser.tools.seeing import SAVE_SECONDS

# A client that leaves never stops its own, so the oldest gives way.
MAX_RECORDINGS = 4


class Record(InProfile):
    action: Literal["start", "stop"]
    name: SaveName | None = None
    video: bool = False

    @classmethod
    def tidy(cls, given: Any) -> Any:
        return {key: value for key, value in super().tidy(given).items() if value != ""}

    @property
    def stem(self) -> str | None:
        return self.name and self.name.removesuffix(SUFFIX)

    def deadline(self) -> float:
        return SAVE_SECONDS


@tool(SESSION, read_only=False, title="Record flow", destructive=False)
async def browser_record(scene: InSession, args: Record) -> Outcome:
    """Record your actions as a flow to replay, with a report."""
    return await (_start if args.action == "start" else _stop)(scene, args)


async def _start(scene: InSession, args: Record) -> Outcome:
    session, settings = scene.session, scene.session.settings
    if running := session.recordings.get(scene.client.id):
        raise HarnessError(
            f"You are already recording, with {len(running.results)} step(s). Stop that first."
        )
    for name in file_names(args.stem, args.video) if args.stem else ():
        require_room(settings, name)
    recording = Recording(args.stem, settings.config.secrets, settings.downloads)
    if args.video:
        async with session.tab(scene.client, args.profile, None, acts=True, launch=True) as (_, tab):
            recording.video = Video(tab)
            await recording.video.start()
        session.tasks.start_soon(recording.video.run)
    for name, browser in session.running().items():
        recording.faults.skip(browser)
        if session.profile(name).emulator.current != OFF or session.profile(name).mocks.all:
            recording.remark("Emulation and mocks from before the recording are not in the flow.")
    session.recordings[scene.client.id] = recording
    if len(session.recordings) > MAX_RECORDINGS:
        oldest = session.recordings.pop(next(iter(session.recordings)))
        if oldest.video:
            oldest.video.cancel()
    filmed = f" The video shows tab {recording.video.tab.id}." if recording.video else ""
    return Outcome(
        "Recording. A replay starts in a fresh browser, so begin with browser_navigate, and sign in within "
        f"the recording. Check each result with browser_wait.{filmed}",
        events=tuple(recording.remarks),
    )


async def _stop(scene: InSession, args: Record) -> Outcome:
    session = scene.session
    if not (recording := session.recordings.get(scene.client.id)):
        raise HarnessError(
            "You are not recording. Start with browser_record action=start. A recording is lost when its "
            f"server ends, or when {MAX_RECORDINGS} newer ones are running."
        )
    if recording.video:
        await recording.video.stop()
    elif args.video:
        recording.remark("There is no video: it must be asked for with action=start.")
    if not recording.results:
        del session.recordings[scene.client.id]
        raise HarnessError("The recording has ended. No action in it succeeded, so nothing was saved.")
    name = args.stem or recording.name or f"recording-{recording.began:%Y%m%d-%H%M%S}"
    try:
        outcome = await save_recording(recording, name, session.settings, session.passwords)
    except HarnessError as error:
        raise HarnessError(f"{error} The recording is kept: stop it again, with another name.") from None
    session.recordings.pop(scene.client.id, None)
    return outcome
