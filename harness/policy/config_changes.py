"""How one `control.toml` differs from another, in words that may be logged."""

import json
from collections.abc import Iterator
from typing import Any

from harness.policy.config import Config


def describe_changes(before: Config, after: Config) -> list[str]:
    """Text is given only for permissions: an address or a command may hold a credential."""
    old, new = (dict(_keys(each.model_dump(mode="json"))) for each in (before, after))
    changes = []
    for key in old | new:
        if (value := new.get(key)) != old.get(key):
            is_safe = isinstance(value, int | float) or (value is not None and "permissions." in key)
            changes.append(f"{key} = {json.dumps(value)}" if is_safe else key)
    return changes


def _keys(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        yield from _keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]
