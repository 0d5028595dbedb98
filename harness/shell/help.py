"""`--help`, made from the tools' own descriptions. It needs no daemon."""

import textwrap
from collections.abc import Iterable, Sequence

from harness.calls.tool import ToolListing
from harness.shell.command import target_forms
from harness.shell.grammar import Schema, Verb, kind_of, spelled

_WIDTH = 100
_COMMON_FLAGS = (
    ("--workspace NAME", "Another set of tabs, logins and apps than the project's own"),
    ("--json", "Print the reply as JSON"),
)


def overview(tool_set: str, tools: Iterable[ToolListing]) -> str:
    rows = [(f"{verb.name} {verb.values}", verb.tool.description) for verb in map(Verb, tools)]
    return (
        f"Usage: harness {tool_set} VERB [VALUE]... [--ARGUMENT VALUE]... [--workspace NAME] [--json]\n\n"
        f"{_table(rows)}\n\n"
        f"`harness {tool_set} VERB --help` gives a verb's arguments. The first command starts the daemon,\n"
        "which keeps what is open until `harness daemon stop`."
    )


def verb_help(verb: Verb) -> str:
    rows = [("TARGET", target_forms(verb.target).replace("a", "A", 1))] if verb.target else []
    for key, schema in verb.arguments.items():
        rows.append((f"--{spelled(key)} {_placeholder(schema)}", _meaning(schema)))
    description = textwrap.fill(verb.tool.description, _WIDTH)
    return f"{verb.usage}\n\n{description}\n\n{_table([*rows, *_COMMON_FLAGS])}"


def _placeholder(schema: Schema) -> str:
    if kind_of(schema) == "array":
        return f"{_placeholder(schema['items'])}..."
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    if "value" in schema.get("properties", ()):
        return "JSON"
    return {"boolean": "", "integer": "N", "number": "N", "object": "TARGET"}.get(kind_of(schema), "TEXT")


def _meaning(schema: Schema) -> str:
    inner = schema.get("items", schema).get("properties", {})
    if "value" in inner:
        keys = (
            f"{key} ({part['description']})" if "description" in part else key for key, part in inner.items()
        )
        form = f"As values: TARGET VALUE [TARGET VALUE]... As JSON, objects with {', '.join(keys)}"
    else:
        form = target_forms(inner)
    return ": ".join(filter(None, (schema.get("description"), form)))


def _table(rows: Sequence[tuple[str, str]]) -> str:
    margin = min(max(len(name) for name, _ in rows), 28) + 4
    lines = []
    for name, meaning in rows:
        wrapped = textwrap.wrap(meaning, _WIDTH - margin) or [""]
        fits = len(name) + 4 <= margin
        lines.append(f"  {name:<{margin - 2}}{wrapped[0] if fits else ''}".rstrip())
        lines += (" " * margin + line for line in wrapped[fits:] if line)
    return "\n".join(lines)
