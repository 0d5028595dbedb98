"""Write docs/tools.md from the tools' own declarations. With --check, fail if that would change it."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.calls.tool import Tool
from harness.daemon.ask_person import ask_person
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS

PAGE = Path(__file__).resolve().parent.parent / "docs/tools.md"
OPENING = """\
# Tools

`scripts/tool_docs.py` writes this page from the code: edit the tools, then run it.

Required arguments are in bold. A failure, or an unknown or ill-typed argument, gives a result with `isError`
that names the cause.

Each tool has a title and hints in its `annotations`, by which a client may decide whether to ask first. A
hint that equals MCP's default is left out, except `readOnlyHint` and `destructiveHint`.

| Here | Hint | Meaning |
|---|---|---|
| Read-only | `readOnlyHint: true` | It changes no page or app, and runs in every `permissions.mode` |
| Destructive | `destructiveHint: true` | It may delete or overwrite something, be it only unsent input |
| Not destructive | `destructiveHint: false` | It adds something, or changes how things are shown |
| Idempotent | `idempotentHint: true` | The same call again does nothing more |
| Closed world | `openWorldHint: false` | It keeps to this machine. Any other tool may reach or show the web |

An argument of several types has a list as its schema's `type`. A client that sends schemas unconverted to the
Gemini API must use `parametersJsonSchema`, as Gemini CLI does: the older `parameters` field refuses a list.

Arguments that many tools share are described once, to keep `tools/list` small:

| Argument | Meaning |
|---|---|
| `profile` | A browser profile from `browser_profiles` |
| `tab` | A tab's id, or a unique prefix of it. By default, the one that this client used last |
| `ref`, `selector`, `x` and `y` in the browser | A target: one ref, CSS selector, or point of the viewport |
| `x`, `y` on the desktop | Pixels of the latest screenshot of that display |
| `display` | An index from `computer_displays`. By default, that of the latest screenshot |
| `screenshot` | Also return the screen, once it has settled |"""


def page() -> str:
    servers: dict[str, Sequence[Tool[Any]]] = {
        "pmcp-browser": BROWSER_TOOLS,
        "pmcp-desktop": DESKTOP_TOOLS,
        "harness daemon": [ask_person],
    }
    blocks = (block for name, tools in servers.items() for block in server_blocks(name, tools))
    return "\n\n".join([OPENING, *blocks]) + "\n"


def server_blocks(name: str, tools: Sequence[Tool[Any]]) -> Iterator[str]:
    yield f"## {name}"
    yield ", ".join(f"[{tool.name}](#{tool.name})" for tool in tools)
    for tool in tools:
        yield f"### {tool.name}"
        yield f"**{tool.hints.title}.** {as_text(tool.description)} *{hints(tool)}.*"
        if rows := list(argument_rows(tool.input_schema, defaults(tool))):
            yield "\n".join(["| Argument | Type | Default | Meaning |", "|---|---|---|---|", *rows])


def hints(tool: Tool[Any]) -> str:
    holds = {
        "read-only": tool.read_only,
        "destructive": not tool.read_only and tool.hints.destructive,
        "not destructive": not tool.read_only and not tool.hints.destructive,
        "idempotent": not tool.read_only and tool.hints.idempotent,
        "closed world": not tool.hints.open_world,
    }
    return ", ".join(word for word in holds if holds[word]).capitalize()


def defaults(tool: Tool[Any]) -> dict[str, str]:
    return {
        field.alias or name: f"`{json.dumps(field.default)}`"
        for name, field in tool.arguments.model_fields.items()
        if isinstance(field.default, str | int | float) and field.default != ""
    }


def argument_rows(schema: dict[str, Any], defaults: dict[str, str], prefix: str = "") -> Iterator[str]:
    for name, part in schema.get("properties", {}).items():
        label = f"**`{prefix}{name}`**" if name in schema.get("required", ()) else f"`{prefix}{name}`"
        meaning = as_text(part.get("description", "")).replace("|", "\\|")
        yield f"| {label} | {kind(part)} | {defaults.get(name, '')} | {meaning} |"
        yield from argument_rows(part, {}, f"{prefix}{name}.")
        yield from argument_rows(part.get("items", {}), {}, f"{prefix}{name}[].")


def kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {kind(schema['items'])}"
    return " or ".join(schema["type"]) if isinstance(schema["type"], list) else str(schema["type"])


def as_text(description: str) -> str:
    """Outside code spans, Markdown would take `<select>` for HTML and `*` for emphasis."""
    parts = description.split("`")
    parts[::2] = [part.replace("<", "&lt;").replace("*", "\\*") for part in parts[::2]]
    return "`".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        PAGE.write_text(page())
    elif not PAGE.exists() or PAGE.read_text() != page():
        sys.exit("docs/tools.md is out of date. Run: .venv/bin/python scripts/tool_docs.py")


if __name__ == "__main__":
    main()
