"""Selectors: CSS, `text=Send` or `button "Send"`, and `A >> B` for B inside A. No I/O."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from harness.common.errors import BadInput
from harness.common.text import quoted

MAX_STEPS = 10
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ROLE = re.compile(rf"([A-Za-z]+)\s+({_QUOTED})", re.DOTALL)
_TEXT = re.compile(r"text\s*=\s*(.*)", re.DOTALL)
# An apostrophe in a word opens no quotation.
_TOKEN = re.compile(rf"(?<!\w)(?:{_QUOTED})|\\.|>>|.", re.DOTALL)
_ESCAPES = {"n": " ", "t": " "}

# As our script takes it: `css`, `text`, or `role` and `name`.
type Step = dict[str, str]


@dataclass(frozen=True)
class Selector:
    """With `takes_first`, it may fit several elements. Only plain CSS does, and not in a flow."""

    steps: tuple[Step, ...]
    takes_first: bool = False

    @property
    def is_plain_css(self) -> bool:
        return len(self.steps) == 1 and "css" in self.steps[0]


def parse_selector(selector: str, *, strict: bool = False) -> Selector:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(selector):
        if token == ">>":
            parts.append([])
        else:
            parts[-1].append(token)
    if len(parts) > MAX_STEPS:
        raise BadInput(f"A selector takes at most {MAX_STEPS} steps with >> between them.")
    steps = tuple(_step(_trimmed(part)) for part in parts)
    if any("role" not in step and not any(step.values()) for step in steps):
        raise BadInput(f'{quoted(selector)} has an empty part. Write it as in row "Bolt" >> text=Edit.')
    parsed = Selector(steps)
    return replace(parsed, takes_first=parsed.is_plain_css and not strict)


def write_selector(steps: Iterable[Step]) -> str:
    def written(step: Step) -> str:
        if "css" in step:
            return step["css"]
        name = re.sub(r'["\\]', r"\\\g<0>", step.get("text") or step["name"])
        return f'{step["role"]} "{name}"' if "role" in step else f'text="{name}"'

    return " >> ".join(map(written, steps))


def _trimmed(tokens: list[str]) -> str:
    """An escaped space, as at the end of `#a\\ `, is a token of two characters, and stays."""
    while tokens and tokens[-1].isspace():
        tokens.pop()
    return "".join(tokens).lstrip()


def _step(part: str) -> Step:
    if found := _ROLE.fullmatch(part):
        return {"role": found[1].lower(), "name": _unquoted(found[2])}
    if found := _TEXT.fullmatch(part):
        is_quoted = re.fullmatch(_QUOTED, found[1], re.DOTALL)
        return {"text": _unquoted(found[1]) if is_quoted else " ".join(found[1].split())}
    return {"css": part}


def _unquoted(text: str) -> str:
    """Undoes what a snapshot does to a name."""
    plain = re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])
    return " ".join(plain.split())
