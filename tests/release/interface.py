"""What the installed version offers to programs. As a script, it prints a release's `interface.json`."""

import importlib
import json
from unittest.mock import patch

import typer

PROGRAMS = {
    "harness": "harness.cli.main",
    "pmcp-browser": "pmcp_browser.cli",
    "pmcp-desktop": "pmcp_desktop.cli",
}


def tools():
    found = (
        tool
        for name in ("browser", "desktop")
        for tool in importlib.import_module(f"pmcp_{name}.tools").TOOLS
    )
    return {
        tool.name: {"read_only": tool.read_only, "schema": _without_words(tool.input_schema)}
        for tool in found
    }


def programs():
    """The parser of each of the three programs."""
    found = {}
    for program, name in PROGRAMS.items():
        module = importlib.import_module(name)
        with patch.object(module, "run_program") as run_program:
            module.main()
        found[program] = typer.main.get_command(run_program.call_args.args[0])
    return found


def commands():
    """Each command line, with its flags and the number of values that it takes."""
    found = {}
    for program, command in programs().items():
        found |= _commands(program, command)
    return found


def _commands(line, command):
    options = [each for each in command.params if each.param_type_name == "option" and not each.hidden]
    values = sum(each.param_type_name == "argument" for each in command.params)
    flags = {flag: {"takes_value": not each.is_flag} for each in options for flag in each.opts}
    found = {line: {"flags": flags, "values": values}}
    for verb, inner in getattr(command, "commands", {}).items():
        found |= _commands(f"{line} {verb}", inner)
    return found


def _without_words(schema):
    kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "items" in schema:
        kept["items"] = _without_words(schema["items"])
    if "properties" in schema:
        kept["properties"] = {name: _without_words(part) for name, part in schema["properties"].items()}
    return kept


if __name__ == "__main__":
    print(json.dumps({"commands": commands(), "tools": tools()}, indent=1, sort_keys=True))
