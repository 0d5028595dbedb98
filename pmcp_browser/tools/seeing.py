"""Tools that look at a page."""

from pathlib import Path
from typing import Self

import anyio
from pydantic import Field, model_validator

from harness.calls.outcome import Outcome
from harness.calls.paging import matching_lines, page_of, split_pages
from harness.calls.saving import PictureName, SaveName, picture_format, require_room, save
from harness.calls.tool import DEFAULT_DEADLINE_SECONDS, tool
from harness.common.errors import BadInput, HarnessError
from harness.common.text import foreign, notice, printable, quoted
from pmcp_browser.elements.target import locate
from pmcp_browser.reading.files import open_within
from pmcp_browser.reading.page import MAX_CHARS, Reading, read, require_document
from pmcp_browser.reading.pdf import pdf_lines, shown_pdf
from pmcp_browser.reading.printing import print_to_pdf
from pmcp_browser.reading.screenshot import screenshot, screenshot_file
from pmcp_browser.reading.text_files import is_pdf, text_lines
from pmcp_browser.reading.waiting import wait_for
from pmcp_browser.tab.tab import Paged, Tab
from pmcp_browser.tools.arguments import InTab, PageNumber, Ref, Text
from pmcp_browser.tools.scopes import LOG, READ, SESSION, InSession, OnTab

MAX_WAIT_SECONDS = 60
# Under the 60 s after which many clients give a call up.
SAVE_SECONDS = 55


class Saveable(InTab):
    page: PageNumber = 1
    save: SaveName | None = Field(default=None, description="A file name")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.save and self.page > 1:
            raise ValueError("save writes all pages into one file, so leave page out")
        return self

    @property
    def is_about_page(self) -> bool:
        return not self.save  # the agent is shown nothing of it

    def deadline(self) -> float:
        return SAVE_SECONDS if self.save else DEFAULT_DEADLINE_SECONDS


class Snapshot(Saveable):
    find: Text | None = Field(default=None, max_length=500, description="Only lines with this")
    ref: Ref | None = Field(default=None, description="Only this element")

    @property
    def is_about_page(self) -> bool:
        return not (self.find or self.save)  # a search may show nothing of it


class Read(Saveable):
    file: str | None = Field(default=None, description="A downloaded PDF or text file")

    @property
    def is_about_page(self) -> bool:
        return not (self.file or self.save)


class Screenshot(Saveable):
    save: PictureName | None = Field(default=None, description="A .png or .jpg name")
    full_page: bool = False
    ref: Ref | None = None


class Pdf(InTab):
    save: SaveName = Field(description="A file name")

    def check(self) -> None:
        if Path(self.save).suffix.lower() not in ("", ".pdf"):
            raise BadInput("save: the name of a PDF must end in .pdf.")

    @property
    def is_about_page(self) -> bool:
        return False

    def deadline(self) -> float:
        return SAVE_SECONDS


class Wait(InTab):
    text: Text | None = Field(default=None, max_length=2000)
    selector: str | None = Field(default=None, max_length=10_000)
    gone: bool = False
    timeout: float = Field(default=10, ge=0, le=MAX_WAIT_SECONDS, description="Seconds: 10. Keep under 55")
    ms: float | None = Field(default=None, ge=0, le=MAX_WAIT_SECONDS * 1000, description="A fixed pause")

    @model_validator(mode="after")
    def _something_to_wait_for(self) -> Self:
        if not ((self.text or "").strip() or self.selector or self.ms is not None):
            raise ValueError("give text, selector or ms")
        return self

    def deadline(self) -> float:
        return max(DEFAULT_DEADLINE_SECONDS, self.timeout + (self.ms or 0) / 1000 + 10)


@tool(READ, read_only=True, title="Snapshot")
async def browser_snapshot(scene: OnTab, args: Snapshot) -> Outcome:
    """The visible page as text. Controls read `[N] role "name"`, and N is their ref.
    Lines that start with ! are ours; all else is the page's."""
    tab = scene.tab
    call = "browser_snapshot" + (f" ref={args.ref}" if args.ref is not None else "")
    call += f" find={quoted(args.find, 500)}" if args.find else ""
    if not _goes_on(tab, call, args.page):
        element = await locate(tab, args.ref) if args.ref is not None else None
        reading = await read(tab, root=(element.world, element.id) if element else None)
        lines = matching_lines(reading.lines, args.find) if args.find else reading.lines
        if lines and not args.save:
            scene.mark_seen()
        nothing = f"No line contains {quoted(args.find)}." if args.find else "Nothing is visible here."
        lines = _with_limits(tab, reading, lines or [notice(nothing)])
        if args.save:
            return await _save_text(scene, args.save, [foreign(tab.heading()), *lines], "the snapshot")
        tab.memory.paged = Paged(call, foreign(tab.heading()), split_pages(lines))
        return await _page(tab, args.page, is_new=True)
    return await _page(tab, args.page)


@tool(READ, read_only=True, title="Read text")
async def browser_read(scene: OnTab, args: Read) -> Outcome:
    """The main text of the page or PDF, as Markdown with links."""
    tab = scene.tab
    call = "browser_read" + (f" file={quoted(args.file, 300)}" if args.file else "")
    if _goes_on(tab, call, args.page):
        return await _page(tab, args.page)
    if of_file := await _read_file(scene, args.file):
        heading, lines = of_file
    else:
        reading = await read(tab, form="markdown")
        heading = foreign(tab.heading())
        lines = _with_limits(tab, reading, reading.lines or [notice("The page has no visible text.")])
    if args.save:
        return await _save_text(scene, args.save, lines if of_file else [heading, *lines], "the text")
    # A file may have millions of lines.
    pages = await anyio.to_thread.run_sync(split_pages, lines) if of_file else split_pages(lines)
    tab.memory.paged = Paged(call, heading, pages, is_of_page=not of_file)
    return await _page(tab, args.page, is_new=not of_file)


@tool(READ, read_only=True, title="Screenshot")
async def browser_screenshot(scene: OnTab, args: Screenshot) -> Outcome:
    """The viewport, an element or the whole page, in CSS pixels."""
    await require_document(scene.tab)
    element = await locate(scene.tab, args.ref) if args.ref is not None else None
    if args.save:
        require_room(scene.session.settings, args.save)
        picture, what = await screenshot_file(scene.tab, element, args.full_page, picture_format(args.save))
        return await save(scene.session.settings, args.save, picture, what)
    return await screenshot(scene.tab, element, args.full_page or (args.page > 1 and not element), args.page)


@tool(READ, read_only=True, title="Save as PDF")
async def browser_pdf(scene: OnTab, args: Pdf) -> Outcome:
    """Save the page as printed."""
    require_room(scene.session.settings, args.save)
    await require_document(scene.tab)
    return await save(scene.session.settings, args.save, await print_to_pdf(scene.tab), "the printed page")


@tool(SESSION, read_only=True, title="Wait for")
async def browser_wait(scene: InSession, args: Wait) -> Outcome:
    """Wait until text or a selector is visible, or `gone`."""
    if args.ms is not None:
        await anyio.sleep(args.ms / 1000)
    text = (args.text or "").strip()
    if not (text or args.selector):
        return Outcome(f"Waited {args.ms:g} ms.")
    # Not alone: what is awaited may be the effect of a call that comes meanwhile.
    async with LOG.enter(scene.session, scene.client, args, None) as on_tab, on_tab.tab.monitored():
        found = await wait_for(on_tab.tab, text, args.selector, args.gone, args.timeout)
        on_tab.tab.shared.events.drop_messages_in([found])
        return Outcome(found)


def _goes_on(tab: Tab, call: str, page: int) -> bool:
    """Later pages come from the reading that gave page 1, so that nothing is skipped or said twice."""
    return page > 1 and tab.memory.paged is not None and tab.memory.paged.call == call


async def _read_file(scene: OnTab, name: str | None) -> tuple[str, list[str]] | None:
    """The heading and lines of that file, or else of the PDF that the tab has led to."""
    tab = scene.tab
    file = open_within(name, scene.session.readable_folders()) if name else await shown_pdf(tab)
    if not file:
        return None
    with file:
        if name and not is_pdf(file, name):
            lines = await anyio.to_thread.run_sync(text_lines, file, name)
            return f"File {quoted(name)}", lines or [notice("The file is empty.")]
        lines = await pdf_lines(file, unconfined=scene.session.options.unconfined)
    return f"PDF {quoted(name or (tab.memory.pdf.name if tab.memory.pdf else tab.url))}", lines


async def _save_text(scene: OnTab, name: str, lines: list[str], what: str) -> Outcome:
    text = scene.session.conceal(printable("\n".join(lines)))
    return await save(scene.session.settings, name, text + "\n", what)


def _with_limits(tab: Tab, reading: Reading, lines: list[str]) -> list[str]:
    if not tab.loading.document.parsed:
        lines = [notice("The page is still loading, so this may not be all of it."), *lines]
    if reading.cut:
        lines = [
            *lines,
            notice(
                f"The page is longer than the limit of {MAX_CHARS:,} characters. "
                "Use browser_eval to read the rest."
            ),
        ]
    return lines


async def _page(tab: Tab, number: int, *, is_new: bool = False) -> Outcome:
    paged = tab.memory.paged
    if not paged:
        raise HarnessError("The tab moved to another page while it was being read. Call again.")
    lines = [paged.heading, page_of(paged.pages, number, paged.call)]
    tab.shared.events.drop_messages_in(lines)
    world = tab.frames.main.current_world
    if number > 1 and is_new:
        lines.insert(1, notice("The page was read again, so the page breaks in this text may have moved."))
    elif number > 1 and paged.is_of_page and world and await world.call("changedSinceRead"):
        lines.insert(
            1,
            notice(
                "The page has changed since page 1 was read, and this continues the old text. "
                "Ask for page 1 to read it again."
            ),
        )
    return Outcome("\n".join(lines))
