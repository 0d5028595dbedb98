"""The passwords that were typed during a recording, and the secrets that take their place in its flow."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from harness.common.text import unused_name


@dataclass
class _Secret:
    name: str
    variable: str
    origins: dict[str, None] = field(default_factory=dict)


class FlowSecrets:
    """`taken` are the names that control.toml has already."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = taken
        self._secrets: dict[tuple[str, str], _Secret] = {}

    def __iter__(self) -> Iterator[str]:
        return (value for value, _ in self._secrets)

    def name_for(self, value: str, origin: str, kind: str = "password") -> str:
        """One value is one variable, even where it is also typed as `text`, such as a user's name."""
        if (value, kind) not in self._secrets:
            site = re.sub(r"[^a-z0-9]+", "-", urlsplit(origin).hostname or "").strip("-")[:40] or "site"
            used = {*self._taken, *(each.name for each in self._secrets.values())}
            name = unused_name(f"{site}-{kind}", used)
            twin = next((each for (other, _), each in self._secrets.items() if other == value), None)
            variable = twin.variable if twin else f"SECRET_{name.upper().replace('-', '_')}"
            self._secrets[value, kind] = _Secret(name, variable)
        secret = self._secrets[value, kind]
        secret.origins |= dict.fromkeys(filter(None, [origin]))
        return secret.name

    def control_lines(self) -> list[str]:
        return [
            line
            for (_, kind), secret in self._secrets.items()
            for line in (
                f"[secrets.{secret.name}]",
                f'env = "{secret.variable}"',
                f"origins = [{', '.join(f'"{origin}"' for origin in secret.origins)}]",
                *[f'kind = "{kind}"'] * (kind != "password"),
            )
        ]
