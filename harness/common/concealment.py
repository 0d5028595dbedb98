"""The secrets that this process has read, and masking them in any usual spelling.

Only whole values are masked. If a part were, a page could test its guesses one character at a time.
"""

import base64
import logging
import re
from collections.abc import Iterable, Iterator
from typing import IO

MASK = "•••"
# A shorter value is masked only where it stands alone, or it would eat parts of words, numbers and refs.
UNMISTAKABLE_CHARS = 6
_CHUNK_BYTES = 1 << 20
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "\xa0": "nbsp"}


def pattern_for(values: Iterable[str]) -> str:
    """A regular expression that Python and JavaScript read alike. Empty where there is no value."""
    longest_first = sorted(set(values), key=lambda value: (-len(value), value))
    return "|".join(pattern for value in longest_first for pattern in _patterns(value))


def _patterns(value: str) -> Iterator[str]:
    # A page drops the spaces around a text.
    spelled = "".join(map(_character, value.strip() or value))
    if len(value) < UNMISTAKABLE_CHARS:
        spelled = rf"(?<![A-Za-z0-9\[\ufdd0]){spelled}(?![A-Za-z0-9])"  # the last two begin a ref
    yield spelled
    data = value.encode(errors="replace")
    for before in range(3):  # its place in a longer text, such as user:password, decides its letters
        encoded = base64.b64encode(bytes(before) + data).decode()
        own = encoded[(0, 2, 3)[before] : (before + len(data)) * 4 // 3]
        if len(own) >= UNMISTAKABLE_CHARS:
            last = "[A-Za-z0-9+/_-]?" if (before + len(data)) % 3 else ""
            yield own.replace("+", "(?:[-+]|%2[Bb])").replace("/", r"(?:\\?/|_|%2[Ff])") + last


def _character(character: str) -> str:
    """As it is, and as URLs, JSON and HTML write it. An error may quote any of those once more."""
    if character.isascii() and character.isalnum():
        return character
    number, units = ord(character), character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    forms = [
        "".join(f"%(?:25)?{_any_case(f'{byte:02x}')}" for byte in character.encode(errors="replace")),
        "".join(rf"\\{{1,2}}u{_any_case(unit)}" for unit in units),
        f"&(?:amp;)?(?:#0*{number}|#[xX]0*{_any_case(f'{number:x}')}|{_ENTITIES.get(character, '#')});",
        r"\\{0,3}" * (character in "\"'/\\") + (rf"\x{number:02x}" if character.isascii() else character),
    ]
    return f"(?:{'|'.join(forms + [r'\+'] * (character == ' '))})"


def _any_case(digits: str) -> str:
    return "".join(f"[{each}{each.upper()}]" if each.isalpha() else each for each in digits)


class Concealer:
    """`pattern` is as from `pattern_for`."""

    def __init__(self) -> None:
        self.pattern = ""
        self._values: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, value: str) -> None:
        if value not in self._values:
            self._values.add(value)
            self.pattern = pattern_for(self._values)

    def hide(self, text: str) -> str:
        return re.sub(self.pattern, MASK, text) if self.pattern else text

    def finds(self, text: str) -> bool:
        return bool(self.pattern and re.search(self.pattern, text))

    def finds_in_file(self, file: IO[bytes]) -> bool:
        """Without the short values, which binary data holds by chance."""
        pattern, last = pattern_for(each for each in self._values if len(each) >= UNMISTAKABLE_CHARS), b""
        while pattern and (chunk := file.read(_CHUNK_BYTES)):
            if re.search(pattern, (last + chunk).decode(errors="replace")):
                return True
            last = chunk[-_CHUNK_BYTES // 8 :]
        return False


# One for the process, as a text must be masked before any of its many readers cuts or escapes it.
KNOWN_SECRETS = Concealer()


class ConcealingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return KNOWN_SECRETS.hide(super().format(record))
