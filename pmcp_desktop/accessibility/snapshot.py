"""The visible windows as text, and the way from a ref back to a point that can be clicked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import anyio

from harness.common.errors import HarnessError
from harness.common.text import foreign, notice, quoted
from pmcp_desktop.accessibility.dialogs import summarise
from pmcp_desktop.accessibility.nodes import Answer, ElementId, Node, Role, State
from pmcp_desktop.accessibility.outline import SHOWN_VALUE_CHARS, Control, Location, Outline
from pmcp_desktop.accessibility.reader import Reader
from pmcp_desktop.x11.connection import Connection
from pmcp_desktop.x11.geometry import Point, Rect
from pmcp_desktop.x11.helpers import Helper
from pmcp_desktop.x11.modality import blocker_of, possible_blocker_of
from pmcp_desktop.x11.ping import caught_up
from pmcp_desktop.x11.windows import Window

MAX_REFS = 50_000
MAX_TEXT_CHARS = 200_000
_TREE_SECONDS = 8
# An action's reply waits for these. The second leaves room for another app that is hung.
_DIALOG_TREE_SECONDS, _DIALOG_SECONDS = 1, 5
_MOST_DIALOGS = 3
# A terminal shows all of its screen; other texts are cut shorter for their line.
_READ_TEXT_CHARS = 8 * SHOWN_VALUE_CHARS
# How far decorations and shadows can put a toolkit's idea of a window's edges from the server's, in all.
_EDGE_SLACK = 120
# Lists reuse these for other content as they scroll or sort.
_REUSED = ("cell", "option", "treeitem")
_CUT = notice(
    "The accessibility tree is too large to read in full. "
    "For the rest, give `window`, or use computer_screenshot."
)


@dataclass(frozen=True)
class Located:
    """A control, and the part of it that its panes show."""

    ref: int
    control: Control
    area: Rect

    def __str__(self) -> str:
        return _mention(self.ref, self.control)


class Accessibility:
    def __init__(self, bus: Helper, reader: Reader, x: Connection, refs: Iterator[int]) -> None:
        self._bus = bus
        self._reader = reader
        self._x = x
        self._new_refs = refs
        self._ref_by_id: dict[ElementId, int] = {}
        self._controls: dict[int, Control] = {}
        self._outline = Outline(self._ref_for)

    async def start(self) -> None:
        """Have the bus running. On a new one, the old names mean other apps."""
        before = self._bus.current
        if await self._bus.ensure() is not before:
            self._ref_by_id.clear()
            self._controls.clear()
            await self._reader.stop()

    async def start_if_possible(self) -> None:
        """The desktop works without it. A snapshot tries again, and gives the cause."""
        with suppress(HarnessError):
            await self.start()

    async def read(self, what: str, **arguments: object) -> Answer:
        await self.start()
        return await self._reader.read(what, **arguments)

    async def snapshot(self, windows: Sequence[Window], only: Window | None) -> list[str]:
        """Open pop-ups, modal dialogs, then the rest of `windows`, which are all the visible ones.

        A window that a dialog blocks is left out, unless it is asked for as `only`.
        """
        tops = await self.read("windows")
        roots = match_windows(windows, tops.nodes)
        popups = _popups(tops.nodes, roots)
        usable = [window for window in windows if not blocker_of(window, windows)]
        shown = [only] if only else sorted(usable, key=lambda window: not window.modal)
        ids = [*popups, *(roots[window.number] for window in shown if window.number in roots)]
        answer = await self.read("trees", roots=ids, seconds=_TREE_SECONDS, text_chars=_READ_TEXT_CHARS)
        trees = {tree.id: tree for tree in answer.nodes}
        lines = []
        for popup in popups:
            if inner := list(self._outline.inner_lines(trees[popup], Location(None, in_menu=True))):
                lines += [notice("An open menu or pop-up:"), *inner]
        for window in shown:
            lines += map(notice, _heading(window, windows))
            tree = trees[roots[window.number]] if window.number in roots else None
            inner = list(self._outline.inner_lines(tree, Location(window.number))) if tree else []
            lines += inner
            if (
                tree.id[0] in answer.silent
                if tree
                else tops.silent and not await caught_up(self._x, window, 0.5)
            ):
                lines.append(notice("Its app does not answer: it is busy or hung. Try again later."))
            elif not inner and not (tree and answer.cut):
                lines.append(notice("It offers no accessibility tree: use computer_screenshot."))
        return [*lines, _CUT] if answer.cut else lines

    async def summaries(self, dialogs: Sequence[Window], windows: Sequence[Window]) -> dict[int, str]:
        """What each of `dialogs` says, by its number. One that cannot be read soon is left out."""
        if not dialogs:
            return {}
        with suppress(HarnessError), anyio.move_on_after(_DIALOG_SECONDS):
            roots = match_windows(windows, (await self.read("windows")).nodes)
            numbers = {
                roots[each.number]: each.number for each in dialogs[:_MOST_DIALOGS] if each.number in roots
            }
            answer = await self.read(
                "trees", roots=list(numbers), seconds=_DIALOG_TREE_SECONDS, text_chars=SHOWN_VALUE_CHARS
            )
            return {
                numbers[tree.id]: summarise(tree, numbers[tree.id], self._ref_for, answer.cut)
                for tree in answer.nodes
            }
        return {}

    async def subtree(self, ref: int) -> list[str]:
        """One control with what is in it, and its whole text."""
        control = await self._control(ref)
        answer = await self.read(
            "trees", roots=[control.id], seconds=_TREE_SECONDS, text_chars=MAX_TEXT_CHARS
        )
        (node,) = answer.nodes
        _require_shown(ref, control, node, answer)
        if control.role != "textbox" or not node.text:
            return [*self._outline.lines(node, control.location), *([_CUT] if answer.cut else [])]
        lines = [f"{_mention(ref, control)} holds:", *foreign(node.text).split("\n")]
        if node.length > MAX_TEXT_CHARS:
            lines.append(
                notice(f"Only {MAX_TEXT_CHARS:,} of its {node.length:,} characters can be read here.")
            )
        return lines

    async def locate(self, ref: int) -> Located:
        """Where a control is now. Raises if it has gone, or is hidden or disabled."""
        control = await self._control(ref)
        answer = await self.read("elements", elements=[control.id, *control.location.panes])
        node = answer.nodes[0]
        _require_shown(ref, control, node, answer)
        mention = _mention(ref, control)
        if control.role in _REUSED and control.own_name and node.name != control.own_name:
            raise HarnessError(f"{mention} now shows {quoted(node.name)}. Take a new computer_snapshot.")
        if not node.enabled:
            raise HarnessError(f"{mention} is disabled, so it was not clicked.")
        panes = [pane.area for pane in answer.nodes[1:] if pane.area]
        area = reduce(lambda shown, pane: shown and shown.overlap(pane), panes, node.area)
        if not area or area.width <= 0 or area.height <= 0:
            raise HarnessError(f"{mention} is out of view. Scroll to it, or use computer_screenshot.")
        return Located(ref, control, area)

    async def control(self, ref: int) -> Control:
        """A control with the name that it has now. Raises as `locate` does."""
        control = (await self.locate(ref)).control
        found = await self._read_controls([control.id], control.location)
        return next((each for each, _ in found if each.id == control.id), control)

    async def control_at(
        self, window: Window, windows: Sequence[Window], point: Point | None
    ) -> Control | None:
        """The smallest control at a point of `window`, or without a point the one that has its focus."""
        tops = (await self.read("windows")).nodes
        roots = match_windows(windows, tops)
        found = await self._read_controls(
            [roots[window.number]] if window.number in roots else [], Location(window.number)
        )
        # Pop-ups lie over the window.
        if popups := await self._read_controls(_popups(tops, roots), Location(None, in_menu=True)):
            found = [each for each in popups if _is_at(each[1], point)] or found
        hits = [
            (node.area.width * node.area.height if node.area else 0, control)
            for control, node in found
            if _is_at(node, point)
        ]
        return min(hits, key=lambda hit: hit[0])[1] if hits else None

    def ref_of(self, control: Control) -> int:
        return self._ref_by_id.get(control.id) or self._ref_for(control)

    async def _read_controls(self, roots: list[ElementId], location: Location) -> list[tuple[Control, Node]]:
        """Those under `roots`, named as in a snapshot."""
        controls: list[Control] = []

        def collect(control: Control) -> int:
            controls.append(control)
            return 0

        answer = await self.read("trees", roots=roots, seconds=_TREE_SECONDS, text_chars=SHOWN_VALUE_CHARS)
        nodes = {node.id: node for tree in answer.nodes for node in (tree, *tree.descendants())}
        for tree in answer.nodes:
            list(Outline(collect).lines(tree, location))
        return [(control, nodes[control.id]) for control in controls]

    async def _control(self, ref: int) -> Control:
        await self.start()
        if ref not in self._controls:
            raise HarnessError(f"There is no ref {ref} on this desktop. Take a new computer_snapshot.")
        return self._controls[ref]

    def _ref_for(self, control: Control) -> int:
        ref = self._ref_by_id.get(control.id)
        old = self._controls.get(ref or 0)
        if not ref or not old or (control.role in _REUSED and old.own_name not in ("", control.own_name)):
            self._controls.pop(ref or 0, None)
            ref = self._ref_by_id[control.id] = next(self._new_refs)
        self._controls[ref] = control
        if len(self._controls) > MAX_REFS:
            del self._ref_by_id[self._controls.pop(next(iter(self._controls))).id]
        return ref


def blocked_notices(windows: Sequence[Window]) -> list[str]:
    """A line for each window that a whole snapshot leaves out."""
    return [
        notice(
            f"{window} is blocked by the dialog in window {dialog.number}, so its controls are left out. "
            f"computer_snapshot window={window.number} lists them."
        )
        for window in windows
        if (dialog := blocker_of(window, windows))
    ]


def _heading(window: Window, windows: Sequence[Window]) -> list[str]:
    line = " ".join([str(window), *(word for word in ("focused", "modal") if getattr(window, word))])
    if dialog := blocker_of(window, windows):
        return [line, f"It is blocked by the dialog in {dialog}. Answer that first."]
    if dialog := possible_blocker_of(window, windows):
        return [line, f"Its app has a modal dialog in {dialog}, which may block this window too."]
    if window.modal:
        return [f"An open modal dialog{f' {quoted(window.title)}' if window.title else ''}:", line]
    return [line]


def match_windows(windows: Sequence[Window], tops: Sequence[Node]) -> dict[int, ElementId]:
    """The tree of each window that has one, by place and title: the bus cannot see the apps' process ids."""
    pairs = []
    for window in windows:
        for top in tops:
            if area := top.area:
                own = window.area
                edges = (area.x - own.x, area.y - own.y, area.right - own.right, area.bottom - own.bottom)
                distance = sum(map(abs, edges))
                if top.name == window.title or distance <= _EDGE_SLACK:
                    pairs.append((top.name != window.title, distance, window.number, top.id))
    matched: dict[int, ElementId] = {}
    for _, _, number, element in sorted(pairs):
        if number not in matched and element not in matched.values():
            matched[number] = element
    return matched


def _popups(tops: Sequence[Node], roots: dict[int, ElementId]) -> list[ElementId]:
    loose = [top for top in tops if top.id not in roots.values()]
    return [top.id for top in loose if top.role not in (Role.FRAME, Role.DIALOG)]


def _is_at(node: Node, point: Point | None) -> bool:
    return bool(node.area and node.area.holds(point)) if point else node.has(State.FOCUSED)


def _mention(ref: int, control: Control) -> str:
    return f"[{ref}] {control.role} {quoted(control.name)}"


def _require_shown(ref: int, control: Control, node: Node, answer: Answer) -> None:
    mention = _mention(ref, control)
    if node.id[0] in answer.silent:
        raise HarnessError(f"The app of {mention} does not answer: it is busy or hung. Try again later.")
    if node.has(State.DEFUNCT):
        raise HarnessError(f"{mention} is stale: it no longer exists. Take a new computer_snapshot.")
    if not node.has(State.SHOWING):
        raise HarnessError(f"{mention} is hidden, out of view or gone. Take a new computer_snapshot.")
