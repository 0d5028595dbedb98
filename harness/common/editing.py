"""Changing a file that a person wrote, so that its comments, layout, line ends and owner stay."""

import codecs
import copy
import os
import re
import stat
import tomllib
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, cast

import tomlkit
from tomlkit.items import Array

from harness.common.errors import BadFile
from harness.paths import write_atomically

# The keys that lead to a value, of which all but the last exist, and the value.
type Change = tuple[tuple[str, ...], Any]
_BETWEEN_ENTRIES = re.compile(r"(?:[\s,]|#.*)*")
_LINE_START = re.compile(r"\n[ \t]*\Z")
# An entry's comma may stand after comments, on a later line.
_COMMA = re.compile(r"\A((?:\s|#.*\n)*),")


def file_within(project: Path, name: str) -> Path:
    """Where a file of the project really is. An agent can plant links there."""
    path = Path(os.path.realpath(project / name))
    if not path.is_relative_to(project.resolve()):
        raise BadFile(f"{name} leads through a link to {path}, which is outside the project.")
    return path


def descend(table: Any, path: Sequence[str]) -> Any:
    for key in path:
        table = table[key]
    return table


def changed(content: dict[str, Any], changes: Sequence[Change]) -> dict[str, Any]:
    result = copy.deepcopy(content)
    for path, value in changes:
        descend(result, path[:-1])[path[-1]] = value
    return result


def set_in_toml(text: str, path: tuple[str, ...], value: Any) -> str:
    """The tables that lead to it are made as needed. Raises ValueError."""
    table, known = tomllib.loads(text), 0
    while known < len(path) - 1 and path[known] in table:
        table, known = table[path[known]], known + 1
    for key in reversed(path[known + 1 :]):
        value = {key: value}
    return edit_toml(text, [(path[: known + 1], value)])


def edit_toml(text: str, changes: Sequence[Change]) -> str:
    """Raises ValueError."""
    expected = changed(tomllib.loads(text), changes)
    # Among dotted keys, a table with a header would swallow the keys that follow it.
    for inline in (False, True):
        try:
            edited = _edit_toml(text, changes, inline)
            if tomllib.loads(edited) == expected:
                return edited
        except (ValueError, tomlkit.exceptions.TOMLKitError):
            continue
    raise ValueError("editing it would damage its layout. Make the change by hand.")


def _edit_toml(text: str, changes: Sequence[Change], inline: bool) -> str:
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for path, value in changes:
        parent, key = descend(document, path[:-1]), path[-1]
        if isinstance(value, list) and isinstance(parent.get(key), Array):
            parent[key] = _refilled(parent[key], value)
        elif isinstance(value, dict) and inline:
            table = tomlkit.inline_table()
            table.update(value)
            parent[key] = table
        else:
            parent[key] = value
    return document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")


def _refilled(array: Array, words: list[Any]) -> Array:
    """Only the words that differ are touched, so each comment stays, beside the word that it was about.

    That is done in the array's text, as tomlkit's own edits lose comments, or put a comma inside one.
    """
    old, new = ([_as_entry(word) for word in each] for each in (array.unwrap(), words))
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for step, start, end, new_start, new_end in reversed(steps):
        if step != "equal":
            for index, entry in enumerate(new[new_start:new_end], end):
                array = tomlkit.array(_with_entry(array, index, entry))
            for index in reversed(range(start, end)):
                array = tomlkit.array(_without_entry(array, index))
    return array


def _as_entry(word: Any) -> str:
    array = tomlkit.array()
    array.append(word)
    return array.as_string()[1:-1]


def _around(array: Array, index: int) -> tuple[str, str, str]:
    """The text before that entry, its own, and the text after it."""
    text, start, end = array.as_string(), 0, len("[")
    for entry in array[: index + 1]:
        start = cast(re.Match[str], _BETWEEN_ENTRIES.match(text, end)).end()
        end = start + len(tomlkit.item(entry).as_string())
    return text[:start], text[start:end], text[end:]


def _with_entry(array: Array, index: int, new: str) -> str:
    if not array:
        text = array.as_string()
        return f"{text[:-1]}{'  ' if text.endswith('\n]') else ''}{new}{',\n' if '\n' in text else ''}]"
    before, entry, after = _around(array, min(index, len(array) - 1))
    gap = line_start[0] if (line_start := _LINE_START.search(before)) else " "
    if index < len(array):
        return f"{before}{new},{gap}{entry}{after}"
    entry, new = (entry, f"{new},") if _COMMA.match(after) else (f"{entry},", new)
    rest = after[:-1].rstrip()
    return f"{before}{entry}{rest}{'\n ' * ('#' in rest and not line_start)}{gap}{new}{after[len(rest) :]}"


def _without_entry(array: Array, index: int) -> str:
    before, _, after = _around(array, index)
    after = _COMMA.sub(r"\1", after).lstrip(" \t")
    if after.startswith("\n"):
        return _LINE_START.sub("", before).rstrip(" \t") + after
    return (re.sub(r",[ \t]*\Z", "", before) if after == "]" else before) + after


def rewrite(path: Path, text: str) -> None:
    """What is new belongs to the owner of its folder, also under sudo."""
    new = [each for each in (*reversed(path.parents), path) if not each.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    # Opened for writing, so that a read-only file is refused, and a new one has the user's usual mode.
    with path.open("a+b") as file:
        file.seek(0)
        mark = codecs.BOM_UTF8 if file.read(3) == codecs.BOM_UTF8 else b""
    owner = (new[0].parent if new else path).stat()
    try:
        write_atomically(path, mark + text.encode(), stat.S_IMODE(path.stat().st_mode))
    except OSError:
        if new:
            path.unlink()
        raise
    if os.geteuid() == 0:
        for each in new or [path]:
            os.chown(each, owner.st_uid, owner.st_gid, follow_symlinks=False)
