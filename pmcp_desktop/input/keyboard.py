"""Keys and text through XTEST. The keyboard is left as it was found, whatever happens."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio
from Xlib import X

from harness.calls.keys import MODIFIER_KEYS, Chord, Modifier
from harness.common.errors import HarnessError
from pmcp_desktop.input.keymap import Batch, Keymap, Stroke
from pmcp_desktop.input.xkb import Locks, Xkb
from pmcp_desktop.x11.connection import Connection, DisplayLost
from pmcp_desktop.x11.ping import AMPLE_CPU_SECONDS, Progress, caught_up, progress_of
from pmcp_desktop.x11.windows import Window, Windows

READ_SECONDS = 10
# After a failure or a cancellation, for the keys that were sent before it.
_LAST_READ_SECONDS = 2
# Tk can work this long on a few characters, looking for fonts, with more keys still unread.
_PATIENT_CPU_SECONDS = 1.5
# Forms check their fields once typing pauses. GTK's file dialog ignores Enter for the first 0.15 s.
_REST_SECONDS = 0.2
_HUNG = 'is busy or hung. Wait and try again, or end its app with computer_window action="kill".'


@dataclass
class _Loan:
    """What was changed on the keyboard, and the window that may not yet have read keys that rest on it."""

    keymap: Keymap
    locks: Locks | None = None
    repeat_paused: bool = False
    borrowed: dict[int, list[int]] = field(default_factory=dict)
    reader: Window | None = None
    in_doubt: bool = False


class Typed(NamedTuple):
    """`in_doubt`: the keymap was changed without a sign that the app had read the keys that rested on it."""

    readers: list[Window]
    in_doubt: bool


class Keyboard:
    def __init__(self, x: Connection, windows: Windows) -> None:
        self._x = x
        self._windows = windows
        self._xkb: Xkb | None = None
        self._rested_at = 0.0

    async def type(self, text: str, only_into: Collection[int] | None = None) -> Typed:
        """Type `text`, which is `keymap.typeable`. Its readers are the windows that had the focus.

        `only_into` are the numbers of the windows that may get it. Without them, any of the same app may.
        """
        readers: dict[int, Window] = {}
        sent = 0
        line, enter, more = text.partition("\n")
        # The Enter after a single line submits it.
        parts = [line, enter] if enter and not more else [text]
        async with self._loan(plain=True, repeat=False) as loan:
            for batch in [batch for part in parts for batch in loan.keymap.batches(part)]:
                if len(parts) > 1 and sent == len(line):
                    await self.rest()
                window = await self._windows.focused()
                so_far = (
                    f"Only {sent:,} of {len(text):,} characters were sent" if sent else "Nothing was typed"
                )
                if not window:
                    raise HarnessError(f"{so_far}: no window has the focus. Click one, or open an app.")
                if only_into is not None and window.number not in only_into:
                    raise HarnessError(
                        f"{so_far}: {window} has taken the focus, and no person has allowed that."
                    )
                first = next(iter(readers.values()), window)
                if window.pid != first.pid:
                    raise HarnessError(f"{so_far}: {first} closed or lost the focus, which {window} now has.")
                await self._x.run(self._borrow, loan, batch.borrowed)
                # Tk translates the keys that it has received before it attends to a change of the map.
                if (batch.borrowed or not sent) and not await self._has_read(loan, window, READ_SECONDS):
                    raise HarnessError(f"{so_far}: {window} {_HUNG}")
                readers.setdefault(window.number, window)
                loan.reader = window
                await self._x.run(self._send_batch, loan, batch)
                sent += len(batch.strokes)
                if not await self._has_read(loan, window, READ_SECONDS):
                    raise HarnessError(
                        f"{window} stopped reading its input after {sent:,} of {len(text):,} characters "
                        f"were sent. The last {len(batch.strokes)} may arrive late or wrong: check the "
                        "window first."
                    )
                loan.reader = None
                self._rested_at = anyio.current_time() + _REST_SECONDS
        return Typed(list(readers.values()), loan.in_doubt)

    async def _has_read(self, loan: _Loan, window: Window, seconds: float) -> bool:
        # An app that has outlasted our patience once never rests, and waiting again would tell nothing.
        patient = loan.borrowed and not loan.in_doubt
        progress = await progress_of(
            self._x, window, seconds, _PATIENT_CPU_SECONDS if patient else AMPLE_CPU_SECONDS
        )
        loan.in_doubt |= bool(loan.borrowed) and progress is not Progress.SHOWN
        return progress is not Progress.STALLED

    async def rest(self) -> None:
        """Give the app time to act on text that was just typed, before it is submitted."""
        if anyio.current_time() < self._rested_at:
            await anyio.sleep_until(self._rested_at)
            if window := await self._windows.focused():
                await caught_up(self._x, window, _LAST_READ_SECONDS)

    async def press(self, chord: Chord, seconds: float = 0) -> bool:
        """Press `chord`. Held for `seconds`, it repeats as a real key does. Gives `Typed.in_doubt`."""
        async with self._loan(plain=len(chord.key) == 1, repeat=True) as loan:
            (batch,) = loan.keymap.batches([chord.key])
            (stroke,) = batch.strokes
            modifiers: Sequence[Modifier] = (*chord.modifiers, "shift") if stroke.shifted else chord.modifiers
            keycodes = [*self._keycodes(loan.keymap, modifiers), stroke.keycode]
            if batch.borrowed:
                loan.reader = await self._windows.focused()
                await self._x.run(self._borrow, loan, batch.borrowed)
                if loan.reader and not await self._has_read(loan, loan.reader, READ_SECONDS):
                    raise HarnessError(f"No key was sent: {loan.reader} {_HUNG}")
            if seconds:
                async with self._down(keycodes):
                    await anyio.sleep(seconds)
            else:
                await self._x.run(self._tap, keycodes)
        return loan.in_doubt

    @asynccontextmanager
    async def holding(self, modifiers: Sequence[Modifier]) -> AsyncIterator[None]:
        keycodes = self._keycodes(await self._x.run(self._read_keymap), modifiers) if modifiers else []
        async with self._down(keycodes):
            yield

    @staticmethod
    def _keycodes(keymap: Keymap, modifiers: Sequence[Modifier]) -> list[int]:
        return [keymap.modifier(MODIFIER_KEYS[modifier]) for modifier in dict.fromkeys(modifiers)]

    @asynccontextmanager
    async def _down(self, keycodes: Sequence[int]) -> AsyncIterator[None]:
        if not keycodes:
            yield
            return
        await self._x.run(self._send, X.KeyPress, keycodes)
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True), suppress(DisplayLost):
                await self._x.run(self._send, X.KeyRelease, keycodes[::-1])
                await self._x.sync()

    @asynccontextmanager
    async def _loan(self, *, plain: bool, repeat: bool) -> AsyncIterator[_Loan]:
        """With `plain`, keys mean what the first layout says, whatever Caps Lock does."""
        loan = await self._x.run(self._begin, plain, repeat)
        try:
            yield loan
        finally:
            with anyio.CancelScope(shield=True), suppress(DisplayLost):
                if loan.reader and loan.borrowed:
                    await self._has_read(loan, loan.reader, _LAST_READ_SECONDS)
                await self._x.run(self._end, loan)

    def _read_keymap(self) -> Keymap:
        self._x.require("XTEST", "input")
        display = self._x.display
        first, last = display.display.info.min_keycode, display.display.info.max_keycode
        # The keyboard takes the map of the device that was used last. This release makes that XTEST's own.
        display.xtest_fake_input(X.KeyRelease, first)
        return Keymap(dict(enumerate(display.get_keyboard_mapping(first, last - first + 1), first)))

    def _begin(self, plain: bool, repeat: bool) -> _Loan:
        display = self._x.display
        loan = _Loan(self._read_keymap())
        self._xkb = self._xkb or Xkb(display)
        locks = self._xkb.locks()
        unlocked = Locks(locks.modifiers & ~(X.LockMask | X.ShiftMask), group=0)
        if plain and locks != unlocked:
            loan.locks = locks
            self._xkb.set_locks(unlocked)
        if not repeat and display.get_keyboard_control().global_auto_repeat:
            loan.repeat_paused = True
            display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
        return loan

    def _end(self, loan: _Loan) -> None:
        if loan.locks and self._xkb:
            self._xkb.set_locks(loan.locks)
        if loan.repeat_paused:
            self._x.display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOn)
        self._borrow(loan, {keycode: [X.NoSymbol] * 2 for keycode in loan.borrowed})

    def _borrow(self, loan: _Loan, wanted: dict[int, list[int]]) -> None:
        # One request for each run of neighbours: rewriting a key between them would lose its XKB details.
        runs: dict[int, list[list[int]]] = {}
        start = 0
        for keycode in sorted(wanted):
            if loan.borrowed.get(keycode) != wanted[keycode]:
                start = start if keycode == start + len(runs.get(start, ())) else keycode
                runs.setdefault(start, []).append(wanted[keycode])
        loan.borrowed |= wanted
        for start, keysyms in runs.items():
            self._x.display.change_keyboard_mapping(start, keysyms)
        self._x.display.sync()

    def _send_batch(self, loan: _Loan, batch: Batch) -> None:
        shift = loan.keymap.modifier("Shift")
        shifted = False
        for stroke in (*batch.strokes, Stroke(X.NONE, shifted=False)):
            if stroke.shifted != shifted:
                shifted = stroke.shifted
                self._send(X.KeyPress if shifted else X.KeyRelease, [shift])
            if stroke.keycode:
                self._send(X.KeyPress, [stroke.keycode])
                self._send(X.KeyRelease, [stroke.keycode])
        self._x.display.sync()

    def _tap(self, keycodes: Sequence[int]) -> None:
        self._send(X.KeyPress, keycodes)
        self._send(X.KeyRelease, keycodes[::-1])

    def _send(self, kind: int, keycodes: Sequence[int]) -> None:
        for keycode in keycodes:
            self._x.display.xtest_fake_input(kind, keycode)
