"""Bringing one client's file up to date. What the person wrote there stays, wherever it can."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.clients import jsonc
from harness.clients.formats import Client
from harness.clients.server import LOCATIONS, Server
from harness.common.editing import Change, changed, descend, edit_toml, file_within, rewrite
from harness.common.errors import BadFile
from harness.common.text import quoted
from harness.common.tomlfile import read_text


@dataclass(frozen=True)
class Move:
    """A location in an entry that is not the shell's. Where that has none, `new` is None and `old` stays.

    A person may have put it there, with stricter settings in it.
    """

    server: str
    variable: str
    old: str
    new: str | None


@dataclass(frozen=True)
class Update:
    was_stale: bool
    moves: list[Move]


def update_client(client: Client, project: Path, servers: Mapping[str, Server], write: bool) -> Update:
    """Raises BadFile, with the file as it was."""
    name = client.file_in(project)
    path, is_toml = file_within(project, name), name.endswith(".toml")
    try:
        text = read_text(path) if os.path.lexists(path) else ""
        content = _parsed(text, is_toml)
        changes = _entry_changes(client, content, servers)
        updated = (edit_toml if is_toml else _edit_json)(text, changes) if changes else text
        moves = list(_moves(client, content, servers))
        if write and updated != text:
            rewrite(path, updated)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{name} cannot be updated: {error}") from None
    except OSError as error:
        raise BadFile(f"{name} cannot be written: {error.strerror}.") from None
    return Update(updated != text, moves)


def _parsed(text: str, is_toml: bool) -> dict[str, Any]:
    try:
        content = tomllib.loads(text) if is_toml else jsonc.loads(text)
    except ValueError as error:
        raise ValueError(f"it is not valid {'TOML' if is_toml else 'JSON'}: {error}") from None
    if not isinstance(content, dict):
        raise ValueError("it does not hold an object")
    return content


def _table_at(content: Mapping[str, Any], *path: str) -> Mapping[str, Any]:
    """Empty if there is none."""
    for key in path:
        inner = content.get(key)
        content = inner if isinstance(inner, dict) else {}
    return content


def _entry_changes(client: Client, content: Mapping[str, Any], servers: Mapping[str, Server]) -> list[Change]:
    table = client.table_path(content)
    wanted: dict[str, Any] = {}
    for name, server in servers.items():
        extras = client.extras(server, _table_at(content, *table, name), table) if server.is_ours else {}
        wanted[name] = client.entry(server) | extras
    for key in reversed(table):
        wanted = {key: wanted}
    changes = list(_changes(content, wanted, ()))
    for path, _ in changes:
        if len(path) == len(table) + 2 and {"url", "httpUrl"} & descend(content, path[:-1]).keys():
            raise ValueError(
                f"it has a remote server named {quoted(path[-2])}. Rename or remove one of the two."
            )
    return changes


def _moves(client: Client, content: Mapping[str, Any], servers: Mapping[str, Server]) -> Iterator[Move]:
    for name, server in servers.items():
        env = _table_at(content, *client.table_path(content), name, client.env_key)
        for variable in LOCATIONS if server.is_ours else ():
            if variable in env and env[variable] != server.env.get(variable):
                yield Move(name, variable, str(env[variable]), server.env.get(variable))


def _changes(have: Mapping[str, Any], wanted: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[Change]:
    for key, value in wanted.items():
        if isinstance(value, dict) and have.get(key) is not None:
            if not isinstance(have[key], dict):
                raise ValueError(f"{quoted('.'.join((*path, key)))} does not hold keys and values")
            yield from _changes(have[key], value, (*path, key))
        elif have.get(key, []) != value:  # no `args` is the same as none
            yield (*path, key), value


def _edit_json(text: str, changes: list[Change]) -> str:
    expected = changed(jsonc.loads(text), changes)
    for path, value in changes:
        text = jsonc.set_value(text, path, value)
    if jsonc.loads(text) != expected:
        raise ValueError("editing it would damage its layout. Make the change by hand.")
    return text
