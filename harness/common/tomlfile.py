"""Reading a TOML file that a person wrote."""

import re
import tomllib
from pathlib import Path
from typing import Any

from harness.common.errors import BadFile
from harness.common.models import Model

MAX_TOML_BYTES = 1024 * 1024
# tomllib takes the square of a dotted key's length, in time and memory.
MAX_KEY_PARTS = 32
# One that is never closed matches as far as it goes, so that no quote is tried twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:\\.|[^"\\\n])*+"?'
    r"|'[^'\n]*'?|#[^\n]*",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MAX_KEY_PARTS}}}")


def read_text(path: Path) -> str:
    try:
        # Reading a pipe or a device could block for ever.
        if path.exists() and not path.is_file():
            raise BadFile(f"{path} is not a regular file.")
        with path.open("rb") as file:
            content = file.read(MAX_TOML_BYTES + 1)
        if len(content) > MAX_TOML_BYTES:
            raise BadFile(f"{path} is larger than the limit of 1 MiB.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise BadFile(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFile(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def without_strings(text: str) -> str:
    """TOML without its strings and comments, with each line in its place."""
    return _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(without_strings(text)):
        line = deep.string.count("\n", 0, deep.start()) + 1
        raise BadFile(f"{path}:{line}: a key is nested more than {MAX_KEY_PARTS} deep. Check its dots.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{path} is not valid TOML: {error}") from None


def read_model[M: Model](path: Path, model: type[M]) -> M:
    try:
        return model.parse(read_toml(path))
    except ValueError as error:
        raise BadFile(f"{path}: {error}") from None
