"""A person's mouse, keys and clipboard on the desktop, from take-over to hand-back."""

import math
from contextlib import suppress

import anyio

from harness.calls.keys import Chord
from harness.common.errors import BadInput, HarnessError
from harness.common.tasks import Signal
from harness.protocol.messages import Copied, Gesture
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.input.keyboard import READ_SECONDS
from pmcp_desktop.input.keymap import typeable
from pmcp_desktop.x11.geometry import Point
from pmcp_desktop.x11.ping import caught_up

_NOTCH_PIXELS = 100
# Browsers give a mouse's notch as anything from 53 pixels up.
_LEAST_NOTCH_PIXELS = 50
_COPYING_KEYS = ("c", "x", "Insert", "Delete")


class Wheel:
    """One axis. X knows only notches, so a trackpad's small steps are added up."""

    def __init__(self) -> None:
        self._rest = 0.0

    def notches(self, pixels: float) -> int:
        if abs(pixels) >= _LEAST_NOTCH_PIXELS:
            self._rest = 0
            return int(math.copysign(max(1, round(abs(pixels) / _NOTCH_PIXELS)), pixels))
        total = pixels if pixels * self._rest < 0 else pixels + self._rest
        self._rest = math.fmod(total, _NOTCH_PIXELS)
        return int(total / _NOTCH_PIXELS)


class Person:
    """`signal` is notified when an app has copied something, which `read_copy` then puts into `copied`."""

    def __init__(self, desktop: Desktop, signal: Signal) -> None:
        self.desktop = desktop
        self.copied: Copied | None = None
        self.has_unread_copy = False
        self._signal = signal
        self._reading = anyio.Lock()
        self._wheels = Wheel(), Wheel()
        self._lends_clipboard = False
        self._news: list[str] = []

    async def arrive(self) -> None:
        pointer = self.desktop.pointer
        self._news += (f"The {each} button was down, and has been released." for each in sorted(pointer.held))
        await pointer.release_all()
        await self.desktop.clipboard.follow(self._note_copy)

    async def leave(self) -> list[str]:
        """Gives what the agent is to be told."""
        if self._lends_clipboard:  # the agent can read it, and it may be a password
            self.desktop.clipboard.withdraw()
            self._news.append("The desktop's clipboard has been emptied.")
        await self.desktop.pointer.release_all()
        return self._news

    async def perform(self, gesture: Gesture, clipboard: str) -> None:
        if gesture.kind == "text":
            await self.desktop.keyboard.type(typeable(gesture.text))
        elif gesture.kind == "key":
            await self._press(gesture.chord())
        elif gesture.kind == "paste":
            await self._paste(clipboard, gesture.chord() if gesture.key else Chord(("ctrl",), "v"))
        elif gesture.kind in ("move", "down", "up", "wheel"):
            await self._point(gesture)
        else:
            raise BadInput(f"The desktop has no {gesture.kind}.")
        await self.desktop.x.sync()

    async def read_copy(self) -> None:
        async with self._reading:
            if self.has_unread_copy:
                self.has_unread_copy, text = False, None
                with suppress(HarnessError):
                    text = await self.desktop.clipboard.get()
                self.copied = Copied.of(text or "")
                self._signal.notify()

    def _note_copy(self) -> None:
        self.has_unread_copy, self._lends_clipboard = True, False
        self._signal.notify()

    async def _press(self, chord: Chord) -> None:
        await self.desktop.keyboard.press(chord)
        if chord.modifiers and chord.key in _COPYING_KEYS:  # a paste may be next
            await self._let_app_read()
            await self.read_copy()

    async def _paste(self, text: str, chord: Chord) -> None:
        if chord.key == "Insert":  # for terminals that never ask for the clipboard
            await self.desktop.keyboard.type(typeable(text))
            return
        if self._lends_clipboard or not self.copied or self.copied.text != text:
            await self.desktop.clipboard.set(text)
            self._lends_clipboard = True
        await self.desktop.keyboard.press(chord)
        await self._let_app_read()

    async def _let_app_read(self) -> None:
        if window := await self.desktop.windows.focused():
            await caught_up(self.desktop.x, window, READ_SECONDS)
        await self.desktop.x.sync()

    async def _point(self, gesture: Gesture) -> None:
        desktop = self.desktop
        view = (await desktop.screen.views())[0]
        area = view.bounds
        x, y = area.x + round(gesture.x * (area.width - 1)), area.y + round(gesture.y * (area.height - 1))
        await desktop.pointer.jump(view.screen, Point(x, y))
        if gesture.kind == "move":
            return
        async with desktop.keyboard.holding(gesture.modifiers):
            if gesture.kind == "wheel":
                across, down = self._wheels
                await desktop.pointer.scroll(across.notches(gesture.dx), down.notches(gesture.dy))
            elif gesture.kind == "down":
                await desktop.pointer.press(gesture.button or "left")
            else:
                await desktop.pointer.release(gesture.button or "left")
