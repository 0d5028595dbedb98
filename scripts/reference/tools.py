"""docs/tools.md, from the tools' own declarations."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from harness.calls.tool import Tool
from harness.daemon.ask_person import ask_person
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS
from scripts.reference.markdown import as_text, table

SERVERS: dict[str, Sequence[Tool[Any]]] = {
    "pmcp-browser": BROWSER_TOOLS,
    "pmcp-desktop": DESKTOP_TOOLS,
    "harness daemon": [ask_person],
}
OPENING = """\
# Tools

This page lists every MCP tool with its arguments, in the words that the model is given. The manual writes a
call as the tool's name and then its arguments:

```
browser_type selector='textbox "Name"' text=Ada submit=true
```

Required arguments are in bold. If a call fails, or has an unknown argument or one of the wrong type, its
result has `isError` set and names the cause. The browser's and the desktop's tools are also
[shell commands](commands.md#harness-browser).

## Shared arguments

Many tools take these arguments. They are not described again for each tool, which keeps `tools/list` small.

| Argument | Meaning |
|---|---|
| `profile` | A browser profile, as `browser_profiles` lists them |
| `tab` | A tab's id, or enough of its start to be unique. By default, the tab that this client used last |
| `ref`, `selector`, or `x` and `y`, in the browser | What to act on: a ref from a snapshot, a \
[selector](acting.md), or a point in the viewport |
| `x` and `y` on the desktop | A point in the latest screenshot of that display, in pixels |
| `display` | An index from `computer_displays`. By default, the display of the latest screenshot |
| `screenshot` | Also return a picture of the screen, once it has stopped changing |"""
CLOSING = """\
## Notes for authors of clients

Each tool has a title and hints in its `annotations`, which a client can use to decide whether to ask the user
first. A hint that equals MCP's default is left out, except for `readOnlyHint` and `destructiveHint`.

| On this page | Hint | Meaning |
|---|---|---|
| Read-only | `readOnlyHint: true` | It changes no page or app, and runs in every `permissions.mode` |
| Destructive | `destructiveHint: true` | It may delete or overwrite something, even if only unsent input |
| Not destructive | `destructiveHint: false` | It adds something, or changes how things are shown |
| Idempotent | `idempotentHint: true` | Repeating the call has no further effect |
| Closed world | `openWorldHint: false` | It stays on this machine. Any other tool may reach or show the web |

When an argument accepts several types, the `type` in its schema is a list. A client that passes schemas to
the Gemini API unchanged must use `parametersJsonSchema`, as Gemini CLI does, because the older `parameters`
field refuses a list."""


def page() -> Iterator[str]:
    yield OPENING
    for name, tools in SERVERS.items():
        yield f"## {name}"
        yield ", ".join(f"[{tool.name}](#{tool.name})" for tool in tools)
        for tool in tools:
            yield f"### {tool.name}"
            yield f"**{tool.hints.title}.** {as_text(tool.description)} *{hints(tool)}.*"
            rows = argument_rows(tool.input_schema, defaults(tool))
            yield from table(("Argument", "Type", "Default", "Meaning"), rows)
    yield CLOSING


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


def argument_rows(schema: dict[str, Any], defaults: dict[str, str], prefix: str = "") -> Iterator[list[str]]:
    for name, part in schema.get("properties", {}).items():
        label = f"**`{prefix}{name}`**" if name in schema.get("required", ()) else f"`{prefix}{name}`"
        meaning = as_text(part.get("description", ""))
        yield [label, kind(part), defaults.get(name, ""), meaning]
        yield from argument_rows(part, {}, f"{prefix}{name}.")
        yield from argument_rows(part.get("items", {}), {}, f"{prefix}{name}[].")


def kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {kind(schema['items'])}"
    return " or ".join(schema["type"]) if isinstance(schema["type"], list) else str(schema["type"])
