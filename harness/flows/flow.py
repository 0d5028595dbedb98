"""A flow's file: `[[step]]` tables, each a tool with its arguments."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.calls.path import unknown_tool
from harness.common.errors import BadFile
from harness.common.text import one_line, printable, quoted
from harness.common.tomlfile import parse_toml, read_text, without_strings
from harness.policy.permissions import TOOL_NAMES
from harness.policy.secrets import origin_of

FORMAT = 1
SUFFIX = ".flow.toml"
MAX_STEPS = 1000
LOADING_TOOLS = ("browser_navigate", "browser_open", "browser_new_tab")
_HEADER = re.compile(r"\s*+\[\[.*\]\]")
_KEY = re.compile(r"""\s*+\[*\s*["']?(?:step\.)?([\w-]+)["']?\s*[=.\]]""")


@dataclass(frozen=True)
class Step:
    """`lines` has the line of each key in its file, and under "" that of the step. `remark` is a comment."""

    tool: str
    arguments: Mapping[str, Any]
    lines: Mapping[str, int] = field(default_factory=dict)
    remark: str = ""

    @property
    def line(self) -> int:
        return self.lines.get("", 1)

    def __str__(self) -> str:
        """As `click button "Send"`."""
        verb = self.tool.removeprefix("browser_").replace("_", " ")
        return one_line(" ".join([verb, *_words(self.arguments)]), 300)


@dataclass(frozen=True)
class Flow:
    path: Path
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(SUFFIX).removesuffix(".toml")

    def fault(self, number: int, problem: str, key: str = "") -> BadFile:
        step = self.steps[number - 1]
        line = step.lines.get(key, step.line)
        begins = f" (from line {step.line})" * (line != step.line)
        return BadFile(f"{self.path}:{line}: step {number}{begins}: {problem}")

    def moved_to(self, base_url: str) -> "Flow":
        """Every address on the origin of its first page, or with no origin, then begins with `base_url`."""
        urls = (str(step.arguments.get("url", "")) for step in self.steps if step.tool in LOADING_TOOLS)
        home = next(filter(None, (_split(url)[0] for url in urls)), None)

        def moved(step: Step) -> Step:
            origin, rest = _split(url := str(step.arguments.get("url", "")))
            if url.startswith("/") or (origin and origin == home):
                return replace(step, arguments={**step.arguments, "url": base_url.rstrip("/") + rest})
            return step

        return replace(self, steps=tuple(map(moved, self.steps)))


def tables_in(arguments: Mapping[str, Any]) -> Iterator[Any]:
    """Each table that can name a target: the arguments themselves, a form's fields, and a drag's ends."""
    fields = arguments.get("fields")
    parts = [arguments, *(fields if isinstance(fields, list) else ()), *map(arguments.get, ("from", "to"))]
    return (each for each in parts if isinstance(each, dict))


def read_flow(path: Path) -> Flow:
    """The arguments are not checked here: only a server knows its tools."""
    text = read_text(path)
    content, (top, *places) = parse_toml(text, path), _lines_of_keys(text)
    steps = content.get("step")
    if type(content.get("format")) is not int or content["format"] != FORMAT:
        later = " This one may be from a later release." * ("format" in content)
        raise BadFile(f"{path}:{top.get('format', 1)}: a flow must begin with `format = {FORMAT}`.{later}")
    if (unknown := next((key for key in content if key not in ("format", "step")), None)) is not None:
        line = next((each[unknown] for each in (top, *places) if unknown in each), 1)
        raise BadFile(f"{path}:{line}: unknown key {quoted(unknown, 60)}. A flow has format and [[step]].")
    if not (isinstance(steps, list) and steps and all(isinstance(each, dict) for each in steps)):
        raise BadFile(f"{path}:{top.get('step', 1)}: a flow needs steps, each under a line `[[step]]`.")
    if len(steps) > MAX_STEPS:
        raise BadFile(f"{path}:1: it has {len(steps):,} steps, and the limit is {MAX_STEPS:,}. Split it.")
    places = places or [{"": top.get("step", 1)}] * len(steps)  # written as one array
    made = (Step(each.pop("tool", ""), each, lines) for each, lines in zip(steps, places, strict=True))
    flow = Flow(path, tuple(made))
    for number, step in enumerate(flow.steps, 1):
        if not step.tool or not isinstance(step.tool, str):
            raise flow.fault(number, 'it needs a tool, such as `tool = "browser_click"`.')
        if step.tool not in TOOL_NAMES:
            raise flow.fault(number, str(unknown_tool(step.tool, TOOL_NAMES)), "tool")
        if step.tool.startswith("browser_") and any("ref" in each for each in tables_in(step.arguments)):
            advice = "Give a selector, such as `selector = 'button \"Send\"'`."
            raise flow.fault(number, f"a ref means nothing in another browser. {advice}", "ref")
        for key, value in step.arguments.items():
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError):
                problem = f"{one_line(key, 60)}: put a date, a time, inf or nan in quotes."
                raise flow.fault(number, problem, key) from None
    return flow


def write_flow(steps: Sequence[Step], heading: Sequence[str] = ()) -> str:
    lines = [*(f"# {_comment(line)}".rstrip() for line in heading), f"format = {FORMAT}"]
    for step in steps:
        lines += ["", *[f"# {_comment(step.remark)}"] * bool(step.remark), "[[step]]"]
        lines += _pairs({"tool": step.tool, **step.arguments})
    return "\n".join(lines) + "\n"


def _comment(text: str) -> str:
    return " ".join(printable(text).split())


def _pairs(table: Mapping[str, object]) -> Iterator[str]:
    for key, value in table.items():
        yield f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(value)}"


def _toml(value: object) -> str:
    """tomlkit would escape each quote of a selector, and put all of a form's fields on one line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "[\n" + "".join(f"    {_toml(each)},\n" for each in value) + "]"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if not isinstance(value, str):
        return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
    if '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    plain = json.dumps(value.encode(errors="replace").decode(), ensure_ascii=False)
    # What a reviewer cannot see is spelt out.
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in plain)


def _words(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if key in ("url", "selector", "key"):
            yield str(value)
        elif key in ("text", "value", "expression", "name"):
            yield f"{'= ' * ('selector' in table)}{quoted(str(value), 80)}"
        elif isinstance(value, dict):
            yield " ".join([key, *_words(value)])
        elif key == "fields" and isinstance(value, list):
            yield ", ".join(" ".join(_words(each)) for each in value if isinstance(each, dict))
        else:
            yield (
                f"({key})"
                if value is True
                else f"({key} {value if isinstance(value, str) else _toml(value)})"
            )


def _split(url: str) -> tuple[str | None, str]:
    """The origin and the rest. With no scheme, as in `localhost:5173/login`, it is taken for http."""
    scheme, host, rest = re.fullmatch(r"(\w+://)?([^/?#]*)(.*)", url.strip(), re.DOTALL).groups()  # type: ignore[union-attr]
    return origin_of((scheme or "http://") + host), rest


def _lines_of_keys(text: str) -> list[dict[str, int]]:
    """Those before the first step, then each step's. tomllib keeps no lines, and nor does tomlkit."""
    found: list[dict[str, int]] = [{}]
    lines, depth = zip(text.split("\n"), without_strings(text).split("\n"), strict=True), 0
    for number, (line, marks) in enumerate(lines, 1):
        if not depth and _HEADER.match(marks) and tomllib.loads(line.rstrip("\r")) == {"step": [{}]}:
            found.append({"": number})
        elif marks.strip() and (key := _KEY.match(line)):
            found[-1].setdefault(key[1], number)
        depth += sum(map(marks.count, "[{")) - sum(map(marks.count, "]}"))
    return found
