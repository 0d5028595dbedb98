"""docs/commands.md, from the three programs' parsers and the shell client's grammar."""

from collections.abc import Iterator
from typing import Any

from harness.shell.grammar import Verb, spelled
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS
from scripts.reference.markdown import as_text, table
from tests.release.interface import programs

SHELL_TOOLS = {"harness browser": BROWSER_TOOLS, "harness computer": DESKTOP_TOOLS}
OPENING = """\
# Commands

This page lists every command of [`harness`](#harness), [`pmcp-browser`](#pmcp-browser) and
[`pmcp-desktop`](#pmcp-desktop), with its flags. Each also explains itself:

```sh
harness host allow --help
```

A command exits with status 0 when it worked, 1 when a check failed or the request was refused, and 2 for
wrong usage or a bad file."""


def page() -> Iterator[str]:
    yield OPENING
    for name, program in programs().items():
        yield f"## {name}"
        yield from _description(name, program)
        verbs = sorted(verb for verb, command in program.commands.items() if not command.hidden)
        yield ", ".join(f"[{verb}](#{name}-{verb})" for verb in verbs)
        for verb in verbs:
            yield from _sections(f"{name} {verb}", program.commands[verb])


def _sections(line: str, command: Any) -> Iterator[str]:
    yield f"### {line}"
    yield from _description(line, command)
    if line in SHELL_TOOLS:
        yield from _shell_verbs(line)
    for verb, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from _sections(f"{line} {verb}", inner)


def _description(line: str, command: Any) -> Iterator[str]:
    if not command.help:
        raise SystemExit(f"`{line}` has no description. Give its function a docstring.")
    yield as_text(command.help)
    shown = [each for each in command.params if not each.hidden]
    values = [each for each in shown if each.param_type_name == "argument"]
    if values:
        usage = (_placeholder(each) if each.required else f"[{_placeholder(each)}]" for each in values)
        yield f"Usage: `{line} {' '.join(usage)}`"
    rows = (_row(each) for each in shown if each.help or each not in values)
    yield from table(("Argument", "Meaning"), rows)


def _row(parameter: Any) -> tuple[str, str]:
    meaning = as_text(parameter.help or "")
    if parameter.param_type_name == "argument":
        return f"`{_placeholder(parameter)}`", meaning
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return f"`{flags}`", meaning
    default = "" if parameter.default in (None, "") else f" The default is `{parameter.default}`."
    return f"`{flags} {_placeholder(parameter)}`", (meaning + default).strip()


def _placeholder(parameter: Any) -> str:
    return str(parameter.metavar or parameter.name.upper())


def _shell_verbs(line: str) -> Iterator[str]:
    yield f"Usage: `{line} VERB [VALUE]... [--ARGUMENT VALUE]... [--workspace NAME] [--json]`"
    yield "[The shell client](shell.md) explains targets, values, workspaces and the output."
    rows = []
    for verb in (Verb(tool.listing) for tool in SHELL_TOOLS[line]):
        usage = f"{verb.name} {verb.values}".strip()
        flags = " ".join(f"`--{spelled(key)}`" for key in verb.arguments)
        rows.append((f"`{usage}`", f"[{verb.tool.name}](tools.md#{verb.tool.name})", flags))
    yield from table(("Verb", "Tool", "Flags"), rows)
