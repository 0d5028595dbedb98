"""Keeping typed text, credentials and tokens out of the log. No I/O."""

import itertools
import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote_plus

from harness.calls.intent import Call
from harness.calls.redaction import is_typed
from harness.common.concealment import MASK
from harness.common.text import printable, shorten
from harness.common.urls import without_password

MAX_CHARS = 1000
MAX_ITEMS = 50
KEPT_TEXTS = 200
# A shorter text would eat parts of other words. It is masked only where it is a whole value of an address.
MIN_TEXT_CHARS = 4
# Of any other argument, such as a misspelt `text`, only the length is kept.
_PLAIN_ARGUMENTS = frozenset(
    """
        action app button color_scheme content_type device expression fields file find from locale modifiers
        name network paths profile reason ref save secret selector tab timezone to
    """.split()  # noqa: SIM905
)
_NUMBERS = frozenset(
    """
        count display dx dy height hold id latitude longitude ms page ref seconds status timeout width window
        x y
    """.split()  # noqa: SIM905
)
_SECRET_NAME = re.compile(
    r"token|secret|passw|pwd|sess|auth|credential|signature|jwt|bearer|ticket|assertion|saml|csrf|xsrf|nonce|"
    r"apikey|(?<![a-z])(?:key|code|sig|sid|otp|pin|pass|pw|state|hash|hmac)(?![a-z])",
    re.IGNORECASE,
)
_PARAMETER = re.compile(r"(?<=[?&#;])([^=&#;?]*)=([^&#]*)")
_WORD = re.compile(r"[\w-]{16,}", re.ASCII)
_URL = re.compile(r"\b(?:https?|wss?)://[^\s\"'<>]+", re.IGNORECASE)
# Enough of an id in a path to tell it from others, and too little to use.
_KEPT_OF_A_TOKEN = 4


class Masker:
    """It remembers what was typed lately, as a form puts that into the address of the next page."""

    def __init__(self) -> None:
        self._typed: deque[str] = deque(maxlen=KEPT_TEXTS)

    def arguments(self, call: Call) -> dict[str, Any]:
        for text in _typed_texts(call, call.arguments):
            if (start := text.strip()[:100].lower()) not in (*self._typed, "", "true", "false"):
                self._typed.append(start)
        return self._table(call, call.arguments, depth=0)

    def text(self, text: str) -> str:
        text = _URL.sub(lambda url: self.url(url[0]), text[: 10 * MAX_CHARS])
        lowered = text.lower()
        if found := [each for each in self._typed if len(each) >= MIN_TEXT_CHARS and each in lowered]:
            words = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
            text = re.sub(rf"(?<![^\W_])(?:{words})", MASK, text, flags=re.IGNORECASE)
        return printable(shorten(text, MAX_CHARS))

    def url(self, url: str) -> str:
        whole = without_password(url)[: 10 * MAX_CHARS]
        site, rest = re.fullmatch(r"((?:\w+://)?[^/?#]*)(.*)", whole, re.DOTALL).groups()  # type: ignore[union-attr]
        rest = _WORD.sub(_masked_if_token, _PARAMETER.sub(self._parameter, rest))
        return printable(shorten(site + rest, MAX_CHARS))

    def _parameter(self, found: re.Match[str]) -> str:
        value = unquote_plus(found[2])
        lowered = value.strip().lower()
        # The value may be an address itself, with parameters of its own.
        names = [unquote_plus(found[1]), *re.findall(r"(\w+)=", value)]
        is_secret = (
            any(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in names)
            or any(map(_is_token, _WORD.findall(re.sub("[+/]", "_", value) if "=" in value else value)))
            or ("://" in value and "@" in value)
            or any(
                each == lowered or (len(each) >= MIN_TEXT_CHARS and each in lowered) for each in self._typed
            )
        )
        return f"{found[1]}={MASK}" if is_secret and value else found[0]

    def _table(self, call: Call, table: Mapping[str, Any], depth: int) -> dict[str, Any]:
        given = ((name, value) for name, value in table.items() if value is not None)
        return {
            printable(shorten(name, 40)): self._value(call, name, value, depth)
            for name, value in itertools.islice(given, MAX_ITEMS if not depth else 6)
        }

    def _value(self, call: Call, name: str, value: object, depth: int) -> object:
        if isinstance(value, bool) or (name in _NUMBERS and _is_number(value)):
            return value
        if isinstance(value, str):
            if name == "url":
                return self.url(value)
            # One key after another would spell out a password.
            is_command = name == "key" and len(re.sub(r"(?i)^shift\+", "", value.strip())) > 1
            is_awaited = name == "text" and not is_typed(call, name)
            if is_command or is_awaited or (name in _PLAIN_ARGUMENTS and name != "fields"):
                return shorten(self.text(value), MAX_CHARS if not depth else 200)
        elif name in _PLAIN_ARGUMENTS and depth < 2:
            if isinstance(value, dict):
                return self._table(call, value, depth + 1)
            if isinstance(value, list):
                return [self._value(call, name, each, depth + 1) for each in value[:MAX_ITEMS]]
        return {"length": len(str(value))}


def _typed_texts(call: Call, table: Mapping[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        if name == "fields" and isinstance(value, list):
            yield from (str(each.get("value") or "") for each in value[:MAX_ITEMS] if isinstance(each, dict))
        elif is_typed(call, name) and value is not None:
            yield str(value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e15


def _is_token(word: str) -> bool:
    """Unlike a slug, a name or a number, it goes back and forth between digits and letters, or cases."""
    changes = len(re.findall(r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z])", word))
    longest = max(map(len, re.split("[-_]", word)))
    return changes >= 5 or longest >= 32 or (longest >= 16 and changes >= 1 and not word.isalpha())


def _masked_if_token(found: re.Match[str]) -> str:
    return found[0][:_KEPT_OF_A_TOKEN] + MASK if _is_token(found[0]) else found[0]
