"""Reading a tab: every frame's lines in their place, made safe, with the refs put in."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import anyio

from harness.common.errors import HarnessError
from harness.common.tasks import together
from harness.common.text import foreign, notice, printable, quoted
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.controls import render_control
from pmcp_browser.reading.diff import BEHIND_THE_DIALOG
from pmcp_browser.reading.small_screen import width_notices, zoom_out
from pmcp_browser.tab.errors import Obstacle, Stale
from pmcp_browser.tab.faults import explain_failed_load
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import shown
from pmcp_browser.tab.world import World

MAX_CHARS = 8_000_000
MAX_FRAMES = 300
MAX_KEPT_LINES = 3000
FRAMES_AT_ONCE = 4
# So that a short reading does not open hundreds of empty frames.
FRAME_COST_CHARS = 100
MAX_FRAME_INDENT = 12
PENDING_SECONDS = 4
MAX_SUBMIT_BUTTONS = 20
CAMOUFLAGED = notice("Some text is left out, because it has the same colour as its background.")
_STRUCK_OR_INSERTED = re.compile(r"(~~|\+\+)(\S.*?)\1")
_MARK = re.compile("\ufdd0(\\d+)\ufdd1")


class _NoRoom(Exception):
    """The frames that were read before have used up the limit."""


@dataclass
class _Part:
    """One frame's share, as our script gave it."""

    world: World
    found: Json
    inner: dict[str, "_Part | str"] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    lines: list[str]
    cut: bool
    _top: _Part
    _tab: Tab

    @property
    def misses_submit(self) -> bool:
        """Whether it was cut before a button that sends a form."""
        return bool(self._top.found["missesSubmit"])

    def menu_lines(self) -> set[str]:
        """Those of its menus, headers, footers and sidebars, without their indent."""
        return set(map(str.strip, _render_text(self._tab, self._top, self._top.found["menus"])))

    def submit_lines(self) -> set[str]:
        """Those that hold a button which sends a form."""
        world, controls = self._top.world, self._top.found["controls"]
        buttons = [each for each in controls if each.get("submits")][:MAX_SUBMIT_BUTTONS]
        texts = [render_control(self._tab.refs.ref(world, each["id"]), each) for each in buttons]
        return {line for line in self.lines if any(text in line for text in texts)}

    def plain_text(self) -> str:
        """What a person reads, without roles and states, for searching: with our marks, then without."""
        text = " ".join(printable(_plain(self._top)).split())
        return f"{text}\n{_STRUCK_OR_INSERTED.sub(r'\2', text)}"


async def read(
    tab: Tab, *, root: tuple[World, int] | None = None, form: str = "snapshot", limit: int = MAX_CHARS
) -> Reading:
    """`form` is `snapshot` or `markdown`. Reading stops soon after `limit` characters."""
    await require_document(tab)
    reader = _Reader(tab, form, limit)
    if root:
        top = await reader.read(tab.frames.by_id[root[0].frame_id], root[1])
    else:
        top = await reader.read_main()
        tab.title = top.found["title"]
    lines = _render(tab, top)
    if lines and not root and form == "snapshot":
        with suppress(Stale):
            lines[:0] = await width_notices(tab)
        if tab.shared.secrets.origins:
            lines[:0] = tab.shared.secrets.offers(each.site for each in tab.frames.by_id.values())
    # Any reading resets the page's record of having changed, so only a whole snapshot may stand for it.
    is_whole = not root and form == "snapshot" and not (reader.cut and limit < MAX_CHARS)
    tab.memory.lines = lines if is_whole else None
    if not root and form == "snapshot":
        tab.memory.first_lines = lines[:MAX_KEPT_LINES]
    return Reading(lines, reader.cut, top, tab)


async def require_document(tab: Tab) -> None:
    await wait_for_answer(tab)
    if tab.frames.main.failed:
        cause = await explain_failed_load(tab, tab.loading.document)
        raise HarnessError(
            f"This tab has no page, as its last load failed: {cause} Use browser_navigate to try again."
        )
    await zoom_out(tab)


async def wait_for_answer(tab: Tab) -> None:
    """Chromium holds back all that we send until a navigation has its answer, which may never come."""
    loading = tab.loading
    if not await tab.signal.until(lambda: not loading.pending, PENDING_SECONDS):
        raise HarnessError(
            f"The tab is still waiting for an answer from {shown(loading.latest.url)}. Wait with "
            "browser_wait, or go elsewhere with browser_navigate."
        )


class _Reader:
    def __init__(self, tab: Tab, form: str, limit: int) -> None:
        self.cut = False
        self._tab = tab
        self._form = form
        self._room = limit
        self._frames = 0
        # Few at a time, so that their process still answers the watch for a freeze.
        self._turns = anyio.Semaphore(FRAMES_AT_ONCE, fast_acquire=True)

    async def read_main(self) -> _Part:
        for _ in range(3):
            try:
                return await self.read(self._tab.frames.main)
            except Stale:
                await anyio.sleep(0.02)
                await require_document(self._tab)
        return await self.read(self._tab.frames.main)

    async def read(self, frame: Frame, root: int | None = None) -> _Part:
        async with self._turns:
            part = await self._read_alone(frame, root)
        inner = [control["frame"] for control in part.found["controls"] if "frame" in control]
        part.inner = dict(zip(inner, await together(map(self._read_inner, inner)), strict=True))
        return part

    async def _read_alone(self, frame: Frame, root: int | None) -> _Part:
        if self._room <= 0:
            raise _NoRoom
        world = await frame.world()
        await world.call("viewport")  # a frozen page is found out here, before its silence is excused
        with self._tab.long_read():
            await world.discover([child.id for child in self._tab.frames.children(frame)])
            found = await world.call(self._form, root, max(self._room, 0))
        self._tab.refs.forget(world, found["collected"])
        self.cut |= found["cut"]
        # The frames share a room of their own, or one at the top of a long page would be left none.
        if self._frames:
            self._room -= len(found["text"]) + FRAME_COST_CHARS
        return _Part(world, found)

    async def _read_inner(self, frame_id: str) -> _Part | str:
        frame = self._tab.frames.by_id.get(frame_id)
        self._frames += 1
        if self._frames > MAX_FRAMES:
            return f"This frame is not read: the limit is {MAX_FRAMES} frames."
        if frame and frame.failed:
            return f"This frame could not load {shown(frame.url)}. browser_network says why."
        if frame and not await self._tab.frames.answers(frame):
            return "This frame is not responding."
        try:
            return await self.read(frame) if frame else "This frame has gone."
        except (Stale, Obstacle):
            return "This frame is loading another page."
        except _NoRoom:
            self.cut = True
            return "This frame is not read here. To read it, give its ref to browser_snapshot."


def _render_text(tab: Tab, part: _Part, text: str) -> list[str]:
    controls = part.found["controls"]

    def control(mark: re.Match[str]) -> str:
        about = controls[int(mark[1])]
        text = render_control(tab.refs.ref(part.world, about["id"]), about) if "id" in about else ""
        if "frame" not in about:
            return text
        inner = part.inner[about["frame"]]
        lines = [notice(inner)] if isinstance(inner, str) else _render(tab, inner)
        if not text:
            return "\n".join(lines)
        indent = " " * (mark.start() - mark.string.rfind("\n", 0, mark.start()) + 1)
        return "\n".join([text, *(indent[:MAX_FRAME_INDENT] + line for line in lines)])

    return _MARK.sub(control, foreign(text)).split("\n") if text else []


def _render(tab: Tab, part: _Part) -> list[str]:
    lines_of = partial(_render_text, tab, part)
    lines = []
    for modal in part.found["modals"]:
        name = f" {quoted(modal['name'])}" if modal["name"] else ""
        lines += [notice(f"An open modal dialog{name}:"), *lines_of(modal["text"])]
    if lines and part.found["text"]:
        lines.append(BEHIND_THE_DIALOG)
    return [CAMOUFLAGED] * part.found["camouflaged"] + lines + lines_of(part.found["text"])


def _plain(part: _Part) -> str:
    def control(mark: re.Match[str]) -> str:
        about = part.found["controls"][int(mark[1])]
        if isinstance(inner := part.inner.get(about.get("frame")), _Part):
            return _plain(inner)
        return " ".join(filter(None, (about.get("shows") or about.get("name"), about.get("value"))))

    texts = [*(modal["text"] for modal in part.found["modals"]), part.found["text"]]
    return _MARK.sub(control, "\n".join(texts))
