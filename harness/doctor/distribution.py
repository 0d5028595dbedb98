"""This host's distribution, and how it installs what policies/packages.toml lists."""

import platform
import shlex
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from harness.paths import shipped

_BROWSERS = {"browser", "headed_browser"}


@dataclass(frozen=True)
class Distribution:
    """`install` is None where we do not know it; `packages` then has Debian's names, as a guide."""

    name: str
    install: str | None
    packages: Mapping[str, Sequence[str]]
    browser_deb: str | None = None

    @classmethod
    def of(cls, os_release: Mapping[str, str]) -> Self:
        tables: dict[str, Any] = tomllib.loads(shipped("policies/packages.toml").read_text())
        name = os_release.get("PRETTY_NAME", "Linux")
        for kin in (os_release.get("ID", ""), *os_release.get("ID_LIKE", "").split()):
            if isinstance(tables.get(kin), dict):
                return cls(name, **tables[kin])
        return cls(name, None, tables["debian"]["packages"])

    def install_commands(self, needs: Sequence[str]) -> list[str]:
        """Root shell commands."""
        if not self.install:
            return []
        commands = [f"{self.install} {shlex.join(names)}"] if (names := self._names(needs)) else []
        if self.browser_deb and _BROWSERS.intersection(needs):
            address = self.browser_deb.format(architecture="$(dpkg --print-architecture)")
            fetch = f'folder=$(mktemp -d) && curl -fL -o "$folder/browser.deb" "{address}"'
            commands += [
                f"{self.install} curl ca-certificates",
                f'{fetch} && {self.install} "$folder/browser.deb" && rm -r "$folder"',
            ]
        return commands

    def install_advice(self, needs: Sequence[str]) -> str:
        if self.browser_deb and _BROWSERS.intersection(needs):
            return "Ubuntu's own Chromium is a snap, which cannot be confined. This installs Google Chrome."
        if needs and not self.install:
            return f"Install what Debian calls {', '.join(self._names(needs))}."
        return ""

    def _names(self, needs: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(name for need in needs for name in self.packages[need]))


@cache
def this_distribution() -> Distribution:
    try:
        return Distribution.of(platform.freedesktop_os_release())
    except OSError:
        return Distribution.of({})
