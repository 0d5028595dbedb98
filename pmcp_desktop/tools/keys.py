"""Tools that use the keyboard."""

from pydantic import Field, field_validator

from harness.calls.keys import parse_chord
from harness.calls.outcome import Outcome
from harness.calls.tool import DEFAULT_DEADLINE_SECONDS, tool
from harness.calls.trace import current_trace
from pmcp_desktop.input.keymap import typeable
from pmcp_desktop.tools.arguments import KeyAction, Seconds
from pmcp_desktop.tools.report import report_when_settled
from pmcp_desktop.tools.scopes import KEYBOARD, OnDesktop
from pmcp_desktop.x11.ping import work_done
from pmcp_desktop.x11.settle import ENTER_SECONDS, wait_for_dialog

MAX_TYPED_CHARS = 10_000
_SLOWEST_CHARS_A_SECOND = 100
# From this length on, an app may have work left after it has read the keys.
_BACKLOG_CHARS = 50
_DOUBT = (
    " Could not confirm that the app kept up, so characters that the keyboard layout lacks may have arrived "
    "wrong. Check them, or paste them with computer_clipboard."
)


class Type(KeyAction):
    text: str = Field(description="At most 10,000 characters")

    @field_validator("text", mode="before")
    @classmethod
    def _within_limit(cls, text: object) -> object:
        if isinstance(text, str) and len(text) > MAX_TYPED_CHARS:
            raise ValueError(
                f"has {len(text):,} characters, and the limit is {MAX_TYPED_CHARS:,}. Type it in parts, or "
                "set it with computer_clipboard and paste it."
            )
        return text

    def check(self) -> None:
        typeable(self.text)

    def deadline(self) -> float:
        return DEFAULT_DEADLINE_SECONDS + 2 * len(self.text) // _SLOWEST_CHARS_A_SECOND


@tool(KEYBOARD, read_only=False, title="Type on desktop")
async def computer_type(scene: OnDesktop, args: Type) -> Outcome:
    """Type any Unicode text, exactly, into the focused window. A newline is Enter."""
    text = typeable(args.text)
    shown = [window.number for window in scene.confirmed.windows] if scene.confirmed else None
    readers, in_doubt = await scene.desktop.keyboard.type(text, only_into=shown)
    current_trace().window = readers[0].title if readers else ""
    into = f" into {', then '.join(map(str, readers[:5]))}" if readers else ""
    if text.endswith("\n"):
        await wait_for_dialog(scene.desktop.windows, readers[-1], ENTER_SECONDS)
    done = f"Typed {len(text):,} character{'s' * (len(text) != 1)}{into}.{_DOUBT * in_doubt}"
    if len(text) >= _BACKLOG_CHARS and not await work_done(readers[-1], len(text) / _SLOWEST_CHARS_A_SECOND):
        done += " The app is still busy, perhaps with this text."
    return await report_when_settled(scene, args, done)


class Key(KeyAction):
    key: str
    hold: Seconds = Field(default=0, description="Seconds, 0-30")

    def check(self) -> None:
        parse_chord(self.key)

    def deadline(self) -> float:
        return DEFAULT_DEADLINE_SECONDS + self.hold


@tool(KEYBOARD, read_only=False, title="Press key on desktop")
async def computer_key(scene: OnDesktop, args: Key) -> Outcome:
    """Press a key or a combination: enter, f5, ctrl+c."""
    desktop = scene.desktop
    chord = parse_chord(args.key)
    await desktop.keyboard.rest()
    window = await desktop.windows.focused()
    await current_trace().aim_in(window.title if window else "")
    in_doubt = await desktop.keyboard.press(chord, args.hold)
    if chord.key in ("Enter", " ") or "alt" in chord.modifiers:
        await wait_for_dialog(desktop.windows, window, ENTER_SECONDS)
    done = f"Held {chord} for {args.hold:g} s" if args.hold else f"Pressed {chord}"
    where = f" in {window}." if window else ", though no window has the focus."
    return await report_when_settled(scene, args, done + where + _DOUBT * in_doubt)
