"""Text from pages and apps, made safe to stand in a reply.

Three things in a reply are ours alone: a ref (`[12]`), a notice (a line that starts with `!`)
and the footer of a page (`page 1 of 3: …`). Foreign text that looks like one gets a backslash.
"""

import re
from collections.abc import Container
from itertools import count

from harness.common.concealment import KNOWN_SECRETS

# Controls, direction overrides and invisible padding; the joiners stay, as emoji and Persian need them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e001f]"
)
# Tag characters spell out text that nobody sees. Their one honest use is in the flag of a region.
_TAGS = re.compile("[\U000e0020-\U000e007f]+")
_REGION = re.compile("[\U000e0030-\U000e007a]{3,6}\U000e007f")
_FLAG = "\U0001f3f4"
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile("[\r\x0b\x0c\x85\u2028\u2029](?:(?<=\r)\n)?")
# `rows[0]` in code is left alone, unless what follows makes it read as a control.
# So is a Markdown link whose text is a number.
_UNSEEN = "\u034f\u061c\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef"
_NUMBER = rf"[{_UNSEEN}]*\d[\d{_UNSEEN}]*\]"
_LIKE_A_REF = re.compile(
    rf"\[(?:(?<![\w\])]\[){_NUMBER}(?!\((?:https?|mailto):)|{_NUMBER}(?=[\s{_UNSEEN}]*\w+\s+\\?\"))"
)
# Also behind a list's marker, or the `+` and `-` of an action's report.
_LIKE_OUR_LINE = re.compile(
    rf"^((?:[^\S\n]|[{_UNSEEN}]|[-+] )*+)(?=!|page\s+\d+\s+of\s+\d)", re.MULTILINE | re.IGNORECASE
)
MAX_VALUE_CHARS = 1000


def printable(text: str) -> str:
    """`text` as valid Unicode, with no control characters but tabs and newlines, and no secret."""
    text = KNOWN_SECRETS.hide(text)
    text = _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _SURROGATE.sub("\ufffd", text)))
    return text if text.isascii() else _TAGS.sub(_only_in_a_flag, text)


def _only_in_a_flag(tags: re.Match[str]) -> str:
    return tags[0] if tags.string.endswith(_FLAG, 0, tags.start()) and _REGION.fullmatch(tags[0]) else ""


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, or else `name-2`, `name-3` and so on."""
    return next(each for n in count(1) if (each := name + f"-{n}" * (n > 1)) not in taken)


def without_refs(text: str) -> str:
    return _LIKE_A_REF.sub(lambda match: f"\\{match[0][:-1]}\\]", text)


def without_our_lines(text: str) -> str:
    return _LIKE_OUR_LINE.sub(r"\1\\", text)


def foreign(text: str) -> str:
    """Foreign text of any number of lines."""
    return without_our_lines(without_refs(printable(text)))


def one_line(text: str, limit: int = 200) -> str:
    """Foreign text for the middle of one of our lines."""
    return without_refs(shorten(" ".join(printable(text).split()), limit))


def quoted(text: str, limit: int = 200) -> str:
    """Foreign text in double quotes, on one line."""
    escaped = shorten(printable(text), limit).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + without_refs(escaped.replace("\n", "\\n").replace("\t", "\\t")) + '"'


def notice(text: str) -> str:
    """One of our own remarks, among lines that came from a page or an app."""
    return f"! {text}"


def control_line(ref: int, role: str, name: str, value: str | None = None, states: str = "") -> str:
    """A control as both snapshots show it: `[3] textbox "Name" = "Ada" required`."""
    line = f"[{ref}] {role} {quoted(name)}"
    if value is not None:
        line += f" = {quoted(value, MAX_VALUE_CHARS)}"
    return f"{line} {states}" if states else line
