"""Checks of one example each, by the product's own parsers and models. Each raises if it is not accepted."""

import json
import re
import shlex
import tempfile
import tomllib
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

import typer
from mcp.types import ProgressNotificationParams
from ruamel.yaml import YAML

from harness.flows.flow import read_flow
from harness.policy.config import Config
from harness.policy.project import OUR_PROGRAMS, ProjectFile
from harness.shell.client import TOOL_SETS
from harness.shell.command import Command
from harness.shell.grammar import spelled, verb_named
from pmcp_browser.egress.audit import AUDIT_FILE, AuditLog
from scripts.reference.tools import SERVERS
from tests.docs.pages import CHECKOUT, Block
from tests.release.interface import programs

TOOLS = {tool.name: tool for tools in SERVERS.values() for tool in tools}
_parsers = cache(programs)


def check_block(block):
    for command in block.commands():
        check_shell_line(command.line)
    if check := {"toml": _toml, "json": _json, "yaml": _yaml, "": _tool_calls}.get(block.language):
        check(block.text)


def check_shell_line(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_operator, group in groupby(lexer, lambda word: bool(re.fullmatch(r"[();<>|&]+", word))):
        words = list(group)
        for at, word in reversed(list(enumerate(words))):
            if not is_operator and Path(word).name in OUR_PROGRAMS and _runs_next_word(words[:at]):
                _command_line(Path(word).name, words[at + 1 :])
                break


def check_mention(span):
    """A sentence may name part of a command, so only its verbs and flags must exist."""
    program, *words = re.sub(r"[][]", "", span).split() or [""]
    if program not in OUR_PROGRAMS:
        return
    command, rest = _find_command(program, words)
    flags = {"--help", *(flag for each in command.params for flag in each.opts)}
    verb = rest[0] if rest and re.fullmatch(r"[a-z][a-z_-]*", rest[0]) else None
    if command.name in TOOL_SETS:
        arguments = verb_named(verb, command.name, _listings(command.name)).arguments if verb else ()
        flags |= {"--workspace", "--json", *(f"--{spelled(key)}" for key in arguments)}
    else:
        assert not (verb and hasattr(command, "commands")), f"there is no verb {verb}"
    unknown = {word.partition("=")[0] for word in rest if re.match("--[a-z]", word)} - flags
    assert not unknown, f"there is no flag {unknown}"


def _runs_next_word(before):
    return (
        all("=" in word for word in before) or before[-1] == "--" or before[0] in ("sudo", "docker", "podman")
    )


def _find_command(program, words):
    command = _parsers()[program]
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def _command_line(program, words):
    command, rest = _find_command(program, words)
    if "--help" in rest:
        check_mention(" ".join([program, *words]))
    elif command.name in TOOL_SETS:
        _call(*Command.read(words).call(_listings(command.name), CHECKOUT))
    else:
        assert not (hasattr(command, "commands") and rest and rest[0][0] != "-"), f"no verb {rest[0]}"
        with suppress(typer.Exit):
            command.make_context(program, list(rest))


def _listings(tool_set):
    return [tool.listing for name, tool in TOOLS.items() if name.startswith(tool_set)]


def _call(tool, arguments):
    TOOLS[tool].arguments.parse(arguments)


def _tool_calls(text):
    """Lines such as `browser_click ref=3`, among the replies."""
    for line in re.findall(r"^(?:browser|computer)_\w+(?: +\w+=.*)?$", text, re.MULTILINE):
        tool, *arguments = shlex.split(line, comments=True)
        _command_line("harness", [*tool.split("_", 1), *(f"--{each}" for each in arguments)])


def _toml(text):
    content = tomllib.loads(text)
    if "step" in content:
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            for step in read_flow(Path(file.name)).steps:
                _call(step.tool, step.arguments)
    elif content.keys() & ProjectFile.model_fields.keys():
        for server in ProjectFile.parse(content).mcp.values():
            check_shell_line(shlex.join([server.command, *server.args]))
    else:
        Config.parse(content)


def _json(text):
    content = json.loads(text)
    if "progressToken" in content:
        ProgressNotificationParams.model_validate(content)
    elif "outcome" in content:
        _audit_line(content)
    else:
        assert any(_takes(tool, content) for tool in TOOLS), "no tool takes this. Add its model to _json"


def _takes(tool, arguments):
    with suppress(ValueError):
        _call(tool, arguments)
        return True
    return False


def _audit_line(shown):
    """The log has no model, so the same line is written for real."""
    with tempfile.TemporaryDirectory() as folder:
        fields = (shown[key] for key in ("outcome", "host", "port", "reason", "address"))
        AuditLog(Path(folder), shown["server"]).record(*fields)
        assert json.loads(Path(folder, AUDIT_FILE).read_text()) | {"time": shown["time"]} == shown


def _yaml(text):
    """A workflow's steps: their shell lines, and what they give to our action and take from it."""
    action = YAML(typ="safe").load(CHECKOUT / "action.yml")
    for table in _tables(list(YAML(typ="safe").load_all(text))):
        check_block(Block("sh", table.get("run", ""), ""))
        if "/pmcp-harness@" in table.get("uses", ""):
            assert table.get("with", {}).keys() <= action["inputs"].keys()
            assert {*re.findall(rf"steps\.{table.get('id')}\.outputs\.(\w+)", text)} <= {*action["outputs"]}


def _tables(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _tables(each)
