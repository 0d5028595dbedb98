"""What the daemon and its console do with the desktop: start it, show it, and pass a person's input on."""

import anyio

from harness.calls.imaging import encode
from harness.calls.notices import UnseenChange
from harness.common.errors import HarnessError
from harness.protocol.messages import Frame, MarkUnseen, NextFrame, PersonsInput, ServerState, Wake
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.person import Person
from pmcp_desktop.session import DesktopSession
from pmcp_desktop.x11.damage import watch_damage


class Remote:
    def __init__(self, session: DesktopSession) -> None:
        self._session = session
        self._person: Person | None = None

    def state(self) -> ServerState:
        running = self._session.running is not None
        return ServerState(
            running=running, dispensable=not running, copied=self._person.copied if self._person else None
        )

    async def wait_for_change(self, known: ServerState) -> None:
        await self._session.signal.until(
            lambda: self.state() != known or (self._person and self._person.has_unread_copy)
        )
        if self._person:
            await self._person.read_copy()

    async def wake(self, request: Wake) -> None:
        await self._session.start()

    def mark_unseen(self, request: MarkUnseen) -> None:
        if self._session.running:
            self._session.unseen = UnseenChange(request.cause, request.by_person)
            self._session.snapshot_pages = "", []

    async def has_unsaved_work(self) -> bool:
        desktop = self._session.running
        if not desktop:
            return False
        return any(app.child.running for app in desktop.apps.running) or bool(await desktop.windows.latest())

    async def next_frame(self, request: NextFrame) -> Frame:
        desktop = self._running()
        async with watch_damage(desktop.x) as damage:
            while True:
                view = (await desktop.screen.views())[0]
                picture = await desktop.screen.capture(view.screen, view.bounds)
                frame = Frame.of((await anyio.to_thread.run_sync(encode, picture)).data)
                if frame.digest != request.known:
                    return frame
                await damage.wait()
                await damage.take()

    async def begin_take_over(self) -> None:
        async with self._session.input_turn:
            if self._session.running:
                await self._admit_person()

    async def take_input(self, request: PersonsInput) -> None:
        async with self._session.input_turn:
            await (await self._admit_person()).perform(request.gesture, request.clipboard)

    async def end_take_over(self) -> list[str]:
        person, self._person = self._person, None
        return await person.leave() if person else []

    async def _admit_person(self) -> Person:
        desktop = self._running()
        if not (self._person and self._person.desktop is desktop):
            self._person = Person(desktop, self._session.signal)
            await self._person.arrive()
        return self._person

    def _running(self) -> Desktop:
        if not self._session.running:
            raise HarnessError("The desktop is not running.")
        return self._session.running
