"""Tools that give text: the windows' structure, and the clipboard."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from harness.calls.outcome import Outcome
from harness.calls.paging import matching_lines, page_of, split_pages
from harness.calls.tool import Arguments, tool
from harness.common.errors import HarnessError
from harness.common.text import foreign, quoted
from pmcp_desktop.accessibility.snapshot import blocked_notices
from pmcp_desktop.tools.arguments import BlankIsAbsent, Ref, Whole
from pmcp_desktop.tools.report import NO_WINDOWS
from pmcp_desktop.tools.scopes import INPUT, LOOK, OnDesktop

MAX_CLIPBOARD_CHARS = 1_000_000


class Snapshot(BlankIsAbsent):
    page: Whole = Field(default=1, ge=1)
    find: str | None = Field(default=None, max_length=200, description="Keep the lines with this text")
    ref: Ref | None = Field(default=None, description="Only this control, with its whole text")
    window: Ref | None = Field(default=None, description="Only this window")

    def call(self) -> str:
        """This call as the agent would write it, but for its page."""
        given = {"find": self.find and quoted(self.find), "ref": self.ref, "window": self.window}
        return " ".join(["computer_snapshot", *(f"{key}={value}" for key, value in given.items() if value)])


@tool(LOOK, read_only=True, title="Desktop snapshot")
async def computer_snapshot(scene: OnDesktop, args: Snapshot) -> Outcome:
    """Read the visible windows as text: controls with their values, states and [ref]s for computer_click."""
    desktop = scene.desktop
    call, pages = scene.session.snapshot_pages
    # Later pages continue the first, even if the windows have changed since.
    if args.page == 1 or call != args.call():
        left_out: list[str] = []
        if args.ref is not None:
            lines = await desktop.accessibility.subtree(args.ref)
        else:
            windows = [window for window in await desktop.windows.listed() if window.visible]
            only = None if args.window is None else await desktop.windows.numbered(args.window)
            if only and not only.visible:
                raise HarnessError(f"{only} is hidden. Show it with computer_window focus.")
            lines = await desktop.accessibility.snapshot(windows, only) or [NO_WINDOWS]
            left_out = [] if only else blocked_notices(windows)
        if args.find:
            lines = matching_lines(lines, args.find) or [f"No line contains {quoted(args.find)}."]
        pages = split_pages([*lines, *left_out])  # after `find`, which has not searched those windows
        scene.session.snapshot_pages = args.call(), pages
    scene.session.note_seen(scene.client)
    return Outcome(page_of(pages, args.page, args.call()))


class Clipboard(Arguments):
    text: str | None = Field(default=None, description="Sets it; leave out to read")
    page: Whole = Field(default=1, ge=1)

    @field_validator("text")
    @classmethod
    def _within_limit(cls, text: str | None) -> str | None:
        if text and len(text) > MAX_CLIPBOARD_CHARS:
            raise ValueError(f"has {len(text):,} characters, and the limit is {MAX_CLIPBOARD_CHARS:,}")
        return text

    @model_validator(mode="after")
    def _reads_or_sets(self) -> Self:
        if self.text is not None and self.page != 1:
            raise ValueError("page is for reading: give it without text")
        return self

    @property
    def is_harmless(self) -> bool:
        return self.text is None


@tool(INPUT, read_only=False, title="Read or set clipboard", idempotent=True, open_world=False)
async def computer_clipboard(scene: OnDesktop, args: Clipboard) -> Outcome:
    """Read or set the clipboard's text."""
    if args.text is not None:
        await scene.desktop.clipboard.set(args.text)
        return Outcome(f"The clipboard now holds {len(args.text):,} characters.")
    text = await scene.desktop.clipboard.get()
    if not text:
        return Outcome("The clipboard holds no text.")
    page = page_of(split_pages(foreign(text).split("\n")), args.page, "computer_clipboard")
    return Outcome(f"The clipboard holds {len(text):,} characters:\n{page}")
