"""The part of a new page that goes into the reply of the call that led to it. No I/O."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from harness.common.text import notice
from pmcp_browser.reading.diff import within
from pmcp_browser.reading.page import Reading

# Fewer repeated characters than this cost less than the notice and the second look that they would cause.
MIN_REPEATED_CHARS = 200
MIN_RUN_OF_LINKS = 4
MAX_SUBMIT_LINES = 3
_REF = re.compile(r"\[\d+\] ")
_LINK = re.compile(r'\[\d+\] link "(?:[^"\\]|\\.)*"( current)?')


def needs_more(reading: Reading, earlier: Sequence[str], room: int) -> bool:
    """Whether a short reading ended too soon: among the menus, or before a form's button."""
    if not reading.cut or reading.misses_submit:
        return reading.cut
    menus = _menus(reading) if earlier else set()
    return sum(len(line) for index, line in enumerate(reading.lines) if index not in menus) < room


def first_look(reading: Reading, earlier: Sequence[str], room: int) -> list[str]:
    """`earlier` is the last page of the same site. Its menus give way to what is new."""
    menus = _menus(reading) if earlier else set()
    repeated = menus & _repeated(reading.lines, earlier)
    if sum(len(reading.lines[index]) for index in repeated) < MIN_REPEATED_CHARS:
        repeated = set()
    lines = [line for index, line in enumerate(reading.lines) if index not in repeated]
    left_out = (
        f"{len(repeated)} menu lines are left out: they are the same as on the previous page. "
        if repeated
        else ""
    )
    if not reading.cut and len(within(lines, room)) == len(lines):
        return within(lines, room) + [notice(f"{left_out}browser_snapshot has their refs.")] * bool(repeated)
    # Where there is no room for all, menus that are new come last.
    lines = [line for index, line in enumerate(reading.lines) if index not in menus]
    lines += [reading.lines[index] for index in sorted(menus - repeated)]
    return [
        *_with_submit_buttons(reading, lines, room),
        notice(f"{left_out}browser_snapshot shows the whole page."),
    ]


def _with_submit_buttons(reading: Reading, lines: list[str], room: int) -> list[str]:
    buttons = reading.submit_lines()
    shown = within(lines, room - min(sum(map(len, buttons)), room // 4))
    later = [line.strip() for line in lines[len(shown) :] if line in buttons][:MAX_SUBMIT_LINES]
    return [*shown, "…", *within(later, room // 4)] if later else shown


def _repeated(lines: Sequence[str], earlier: Sequence[str]) -> set[int]:
    """Lines that had the same neighbour there. One entry must not go from a menu that is otherwise new."""
    known = set(pairwise(_REF.sub("", line) for line in earlier))
    pairs = enumerate(pairwise(_REF.sub("", line) for line in lines))
    return {index + step for index, pair in pairs if pair in known for step in (0, 1)}


def _menus(reading: Reading) -> set[int]:
    marked = reading.menu_lines()
    menus = {index for index, line in enumerate(reading.lines) if line.strip() in marked}
    # A site that does not mark its menus still has them as a run of links at its top, or at its end.
    others = [index for index in range(len(reading.lines)) if index not in menus]
    for indexes in (others, others[::-1]):
        links = list(takewhile(lambda index: _is_only_links(reading.lines[index]), indexes))
        if len(links) >= MIN_RUN_OF_LINKS:
            menus.update(links)
    return menus


def _is_only_links(line: str) -> bool:
    rest, links = _LINK.subn("", line)
    return links > 0 and not any(map(str.isalpha, rest))
