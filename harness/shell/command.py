"""A command line, read as a call."""

import json
import math
import os
import re
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from harness.calls.tool import ToolListing
from harness.common.errors import BadInput, did_you_mean
from harness.common.text import quoted
from harness.shell.grammar import TARGET_KEYS, Schema, Verb, kind_of, spelled, verb_named

CLIENT_NAME = "harness shell"
_REF = re.compile(r"[0-9]{1,15}|\[[0-9]{1,15}\]")
_POINT = re.compile(r"(-?[0-9.]+)\s*[, ]\s*(-?[0-9.]+)")
_TRUTH = {"true": True, "false": False}
# These name files, which a shell's user gives from the working folder.
_PATH_ARGUMENTS = ("paths", "file")


@dataclass(frozen=True)
class Command:
    """`words` are the verb and what follows it, without the two flags that every verb takes."""

    tool_set: str
    words: tuple[str, ...]
    workspace: str | None
    as_json: bool

    @classmethod
    def read(cls, line: Sequence[str]) -> Self:
        """`line` is all that follows `harness`."""
        rest, words, workspace, as_json = deque(line[1:]), list[str](), None, False
        while rest and rest[0] != "--":
            flag, equals, value = (word := rest.popleft()).partition("=")
            if word == "--json":
                as_json = True
            elif flag != "--workspace":
                words.append(word)
            elif equals or rest:
                workspace = value if equals else rest.popleft()
            else:
                raise BadInput("--workspace needs a name.")
        return cls(line[0], (*words, *rest), workspace, as_json)

    def call(self, tools: Iterable[ToolListing], folder: Path) -> tuple[str, dict[str, Any]]:
        """The tool and its arguments. `folder` is the working folder."""
        if not self.words or self.words[0].startswith("-"):
            raise BadInput(f"The verb comes first. `harness {self.tool_set} --help` lists them.")
        verb = verb_named(self.words[0], self.tool_set, tools)
        try:
            "".join(self.words).encode()
            arguments = _Reader(verb).read(self.words[1:])
        except UnicodeError:
            raise BadInput("The command line is not UTF-8 text.") from None
        except ValueError as error:
            raise verb.misuse(str(error)) from None
        for key in arguments.keys() & _PATH_ARGUMENTS:
            arguments[key] = _from_folder(arguments[key], folder)
        return verb.tool.name, arguments


class _Reader:
    """Raises ValueError, with a sentence."""

    def __init__(self, verb: Verb) -> None:
        self._verb = verb
        self._schemas = verb.arguments
        self._given: dict[str, Any] = {}

    def read(self, words: Sequence[str]) -> dict[str, Any]:
        rest, values = deque(words), list[str]()
        while rest:
            if (word := rest.popleft()) == "--":
                self._take_values([*values, *rest])
                return self._given
            if word.startswith("--"):
                self._take_flag(word, rest)
            else:
                values.append(word)
        self._take_values(self._without_assignments(values))
        return self._given

    def _take_flag(self, word: str, rest: deque[str]) -> None:
        flag, equals, value = word.partition("=")
        key = flag[2:].replace("-", "_")
        if key not in self._schemas:
            if kind_of(self._schemas.get(denied := key.removeprefix("no_"), {})) == "boolean" and not equals:
                self._set(denied, ["false"])
                return
            offer = did_you_mean(flag, (f"--{spelled(each)}" for each in self._schemas), likeness=0.6)
            raise ValueError(f"{self._verb.name} takes no {quoted(flag, 60)}.{offer}")
        if equals:
            self._set(key, [value])
        elif kind_of(self._schemas[key]) == "boolean" and not (rest and rest[0].lower() in _TRUTH):
            self._set(key, ["true"])
        elif rest:
            self._set(key, [rest.popleft()])
        else:
            raise ValueError(f"{flag} needs a value.")

    def _without_assignments(self, values: list[str]) -> list[str]:
        """Replies advise `page=2`, so that works after all the other values."""
        missing = self._missing()
        if any(kind_of(self._schemas[key]) == "array" for key in missing):
            return values
        while len(values) > len(missing) + bool(missing and self._open_target()):
            key, equals, value = values[-1].partition("=")
            if not equals or key not in self._schemas or key in missing:
                break
            self._set(key, [value])
            values = values[:-1]
        return values

    def _take_values(self, values: list[str]) -> None:
        missing = self._missing()
        if target := self._open_target():
            spare = len(values) - len(missing)
            if spare > 0:
                length = 2 if spare > 1 and _POINT.fullmatch(" ".join(values[:2])) else 1
                self._given |= _target(" ".join(values[:length]), target)
                values = values[length:]
            elif values and "ref" in target and _REF.fullmatch(values[0]):
                raise ValueError(
                    f"{missing[-1].upper()} is missing. If {values[0]} is not a ref, use --{missing[0]}."
                )
        if len(values) < len(missing):
            raise ValueError(f"{missing[len(values)].upper()} is missing.")
        for key in (*missing, *(key for key in self._verb.usual if key not in self._given)):
            if values:
                length = len(values) if kind_of(self._schemas[key]) == "array" else 1
                self._set(key, values[:length])
                values = values[length:]
        if values:
            raise ValueError(
                f"{quoted(values[0], 60)} is one value too many. Quote text that has spaces, and give "
                "other arguments as flags."
            )

    def _missing(self) -> list[str]:
        given = {*self._given, *["text"] * ("secret" in self._given)}
        return [key for key in self._verb.required if key not in given]

    def _open_target(self) -> dict[str, Schema]:
        return {} if self._given.keys() & self._verb.target else self._verb.target

    def _set(self, key: str, words: Sequence[str]) -> None:
        schema = self._schemas[key]
        if kind_of(schema) == "array":
            self._given.setdefault(key, []).extend(_items(key, words, schema.get("items", {})))
        elif key in self._given:
            raise ValueError(f"--{spelled(key)} is given twice.")
        else:
            self._given[key] = _value(key, words[0], schema)


def _value(key: str, word: str, schema: Schema) -> Any:
    kind = kind_of(schema)
    if kind == "object":
        return _json(key, word) if word.lstrip().startswith("{") else _target(word, schema["properties"])
    with suppress(ValueError, KeyError):
        if kind == "boolean":
            return _TRUTH[word.lower()]
        if kind == "string":
            return word
        if re.fullmatch(r"[-+]?[0-9]+", word):
            return int(word)
        if kind == "number" and math.isfinite(float(word)):
            return float(word)
    wanted = {"boolean": "true or false", "integer": "a whole number"}.get(kind, "a number")
    raise ValueError(f"{spelled(key)} must be {wanted}, not {quoted(word, 60)}.")


def _items(key: str, words: Sequence[str], schema: Schema) -> list[Any]:
    """As a JSON list, or one by one. Those of a form are also `TARGET VALUE`, in turns."""
    if len(words) == 1 and re.match(r'\s*\[\s*["{\]]', words[0]):
        return list(_json(key, words[0]))
    if "enum" in schema:
        return [each for word in words for each in word.split(",")]
    if "value" not in schema.get("properties", {}) or words[0].lstrip().startswith("{"):
        return [_value(key, word, schema) for word in words]
    if len(words) % 2:
        raise ValueError(f"Each target needs a value after it, and {quoted(words[-1], 60)} has none.")
    pairs = zip(words[::2], words[1::2], strict=True)
    return [_target(target, schema["properties"]) | {"value": value} for target, value in pairs]


def _target(word: str, schemas: dict[str, Schema]) -> dict[str, Any]:
    if "ref" in schemas and _REF.fullmatch(word):
        return {"ref": int(word.strip("[]"))}
    if "x" in schemas and (point := _POINT.fullmatch(word)):
        return {key: _value(key, each, schemas[key]) for key, each in zip("xy", point.groups(), strict=True)}
    if "selector" in schemas:
        return {"selector": word}
    raise ValueError(f"{quoted(word, 60)} is not {target_forms(schemas)}.")


def target_forms(schemas: dict[str, Schema]) -> str:
    forms = ("a ref such as 12", "a selector such as 'button \"Send\"'", "a point such as 300,200")
    return ", or ".join(form for key, form in zip(TARGET_KEYS, forms, strict=False) if key in schemas)


def _json(key: str, word: str) -> Any:
    try:
        return json.loads(word)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{spelled(key)} is not valid JSON: {error}") from None


def _from_folder(given: Any, folder: Path) -> Any:
    """Any other name is left for the server to find among the downloads."""
    if isinstance(given, list):
        return [_from_folder(each, folder) for each in given]
    return str(folder / given) if isinstance(given, str) and os.path.isfile(folder / given) else given
