"""The console's form for `control.toml`."""

import json
import os
from collections.abc import Mapping
from typing import Any

from harness.common.editing import descend, rewrite, set_in_toml
from harness.common.errors import BadInput, HarnessError
from harness.common.text import quoted, shorten
from harness.common.tomlfile import read_text
from harness.policy.config import Config
from harness.policy.control_file import ControlFile
from harness.policy.permissions import fault_of_rule

# Keys that name a program, a file or another machine are left to a text editor.
FORM_KEYS = (
    *("permissions.mode", "permissions.allow", "permissions.deny"),
    *("browser.enabled", "browser.headless", "browser.max_running"),
    *("computer.enabled", "computer.max_screenshot_width"),
    *("daemon.port", "daemon.idle_minutes", "daemon.approval_seconds"),
)


def read_form(control: ControlFile) -> dict[str, Any]:
    tables = control.current().model_dump()
    return {"path": str(control.path), "values": {key: descend(tables, key.split(".")) for key in FORM_KEYS}}


def save_form(control: ControlFile, changes: Mapping[str, Any], was: Mapping[str, Any] | None = None) -> None:
    """Set these keys alone, if the file still has the values of `was`. Comments, order and line ends stay."""
    if control.last_good().daemon.backend == "kubernetes" and os.statvfs(control.path).f_flag & os.ST_RDONLY:
        raise HarnessError(
            f"Nothing was saved: {control.path} comes from a ConfigMap, which the gateway cannot write. "
            "Change the chart's value `control`, and run `helm upgrade`."
        )
    was = was or {}
    if unknown := [key for key in (*changes, *was) if key not in FORM_KEYS]:
        raise BadInput(f"{quoted(unknown[0], 60)} cannot be set here. Edit {control.path}.")
    now = read_form(control)["values"]
    if stale := [key for key in was if now[key] not in (was[key], changes.get(key))]:
        found = " and ".join(f"{key} to {shorten(json.dumps(now[key]), 200)}" for key in stale)
        raise HarnessError(f"Nothing was saved: someone has changed {found} meanwhile.")
    values = {key: _checked(key, value, now[key]) for key, value in changes.items()}
    target = control.path.resolve()  # it may be a link into a repository of dotfiles
    text = read_text(target) if target.exists() else ""
    try:
        for key, value in values.items():
            text = set_in_toml(text, tuple(key.split(".")), value)
    except ValueError as error:
        raise HarnessError(f"Nothing was saved in {control.path}: {error}") from None
    try:
        if not target.exists():
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            target.touch(mode=0o600)
        rewrite(target, text)
    except OSError as error:
        raise HarnessError(f"Nothing was saved: {target} cannot be written ({error.strerror}).") from None


def _checked(key: str, value: Any, now: Any) -> Any:
    table, name = key.split(".")
    try:
        value = descend(Config.parse({table: {name: value}}).model_dump(), (table, name))
    except ValueError as error:
        raise BadInput(f"Nothing was saved. {error}") from None
    if not isinstance(value, list):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    new = [rule for rule in dict.fromkeys(value) if rule not in now]
    for rule in new:
        if fault := fault_of_rule(name, rule):
            raise BadInput(f"Nothing was saved: {key} would have {fault}")
    # The order means nothing, and the file's keeps each rule beside its comment.
    return [rule for rule in now if rule in value] + new
