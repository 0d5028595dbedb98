"""JSON with comments and trailing commas, edited in place so that every other byte stays."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_BLANKS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key_start: int
    value_start: int
    value_end: int


def _plain(text: str) -> str:
    """Strict JSON with each character in its place: comments and trailing commas become spaces."""

    def blank(match: re.Match[str]) -> str:
        unclosed = match[0].startswith("/*") and not match[0][2:].endswith("*/")
        return match[0] if match[0][0] in '"[{' or unclosed else re.sub(r"[^\r\n]", " ", match[0])

    # A string that is never closed matches to its line's end, so that no quote is tried twice.
    bare = re.sub(rf"{_STRING}?|{_COMMENT}", blank, text)
    # A comma with no value before it is left for `json` to refuse.
    return re.sub(rf"{_STRING}?|[{{\[]\s*+,|,(?=\s*[}}\]])", blank, bare)


def loads(text: str) -> Any:
    """Raises ValueError. A file with no value in it counts as an empty object."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip(" \t\r\n") else {}


def set_value(text: str, path: Sequence[str], value: object) -> str:
    """`text` with `value` at `path`. All but the last key of `path` must lead to objects."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text = (text.rstrip() + newline).lstrip() + "{}" + newline
    plain = _plain(text)
    start = plain.index("{")
    for key in path[:-1]:
        start = _members(plain, start)[0][key].value_start
    members, close = _members(plain, start)
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    step = indented[1] if indented else "  "

    def render(margin: str) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", newline + margin)

    if member := members.get(path[-1]):
        old = text[member.value_start : member.value_end]
        margin = _margin(text, member.key_start)
        comments = "".join(
            each + newline + margin for each in re.findall(rf"{_STRING}|({_COMMENT})", old) if each
        )
        new = render(margin) if "\n" in old else json.dumps(value, ensure_ascii=False)
        head, key = text[: member.key_start], text[member.key_start : member.value_start]
        return head + comments + key + new + text[member.value_end :]

    outer = _margin(text, start)
    last = max(members.values(), key=lambda each: each.value_end, default=None)
    margin = _margin(text, last.key_start) if last and "\n" in text[start : last.key_start] else outer + step
    head = text[:close].rstrip()
    tail = text[len(head) :] if "\n" in text[len(head) : close] else newline + outer + text[close:]
    if last and "," not in re.sub(_COMMENT, "", text[last.value_end : close]):
        head = f"{head[: last.value_end]},{head[last.value_end :]}"
    return f"{head}{newline}{margin}{json.dumps(path[-1], ensure_ascii=False)}: {render(margin)}{tail}"


def _members(plain: str, start: int) -> tuple[dict[str, _Member], int]:
    """The members of the object that opens at `start`, and where it closes. A repeated key's last counts."""
    members = {}
    position = _skip(plain, start + 1)
    while plain[position] != "}":
        key, key_end = _DECODER.raw_decode(plain, position)
        value_start = _skip(plain, key_end)
        _, value_end = _DECODER.raw_decode(plain, value_start)
        members[key] = _Member(position, value_start, value_end)
        position = _skip(plain, value_end)
    return members, position


def _skip(plain: str, position: int) -> int:
    blanks = _BLANKS.match(plain, position)
    return blanks.end() if blanks else position


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
