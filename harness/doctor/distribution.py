"""This host's distribution, and how it installs what policies/packages.toml lists."""

import os
import platform
import shlex
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

from harness.paths import shipped

_BROWSERS = {"browser", "headed_browser"}
# Marks Silverblue, CoreOS, bootc images and their kin, which keep their parent's ID.
_IMAGE_BASED = "/run/ostree-booted"


@dataclass(frozen=True)
class Repository:
    """A source of packages that is off on a new host. Without `enable`, a person has to turn it on."""

    needs: Sequence[str]
    advice: str
    enable: Sequence[str] = ()


@dataclass(frozen=True)
class Distribution:
    """One table of the file. Where no `install` is known, `packages` has the names that `guide` uses."""

    name: str
    packages: Mapping[str, Sequence[str]]
    install: str | None = None
    guide: str = "Debian"
    browser_deb: str | None = None
    repository: Repository | None = None
    lacks: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, os_release: Mapping[str, str]) -> Self:
        tables: dict[str, Any] = tomllib.loads(shipped("policies/packages.toml").read_text())
        major = os_release.get("VERSION_ID", "").partition(".")[0]
        family = (os_release.get("ID", ""), *os_release.get("ID_LIKE", "").split())
        keys = (key for kin in family for key in (f"{kin}-{major}", kin))
        key = next((key for key in keys if isinstance(tables.get(key), dict)), None)
        table = _with_inherited(tables, key) if key else {"packages": tables["debian"]["packages"]}
        if "repository" in table:
            table["repository"] = Repository(**table["repository"])
        return cls(os_release.get("PRETTY_NAME", "Linux"), **table)

    def install_commands(self, needs: Sequence[str]) -> list[str]:
        """Root shell commands. They leave out what the distribution lacks, so that the rest is installed."""
        if not self.install:
            return []
        commands = [*repository.enable] if (repository := self._repository_for(needs)) else []
        if names := self.names(needs):
            commands.append(f"{self.install} {shlex.join(names)}")
        if self.browser_deb and _BROWSERS.intersection(needs):
            address = self.browser_deb.format(architecture="$(dpkg --print-architecture)")
            fetch = f'folder=$(mktemp -d) && curl -fL -o "$folder/browser.deb" "{address}"'
            commands += [
                f"{self.install} curl ca-certificates",
                f'{fetch} && {self.install} "$folder/browser.deb" && rm -r "$folder"',
            ]
        return commands

    def install_advice(self, needs: Sequence[str]) -> str:
        advice = [self.lacks[need] for need in needs if need in self.lacks]
        if self.browser_deb and _BROWSERS.intersection(needs):
            advice.append(
                "Ubuntu's own Chromium is a snap, which cannot be confined. This installs Google Chrome."
            )
        if repository := self._repository_for(needs):
            advice.append(repository.advice)
        if not self.install and (names := self.names(needs)):
            advice.append("No install command is known for this system.")
            advice.append(f"Install what {self.guide} calls {', '.join(names)}.")
        return "\n".join(dict.fromkeys(advice))

    def names(self, needs: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(name for need in self._offered(needs) for name in self.packages[need]))

    def _offered(self, needs: Iterable[str]) -> list[str]:
        return [need for need in needs if need not in self.lacks]

    def _repository_for(self, needs: Sequence[str]) -> Repository | None:
        wanted = self.install and self.repository and set(self.repository.needs) & set(self._offered(needs))
        return self.repository if wanted else None


def _with_inherited(tables: Mapping[str, Any], key: str) -> dict[str, Any]:
    table = dict(tables[key])
    inherited = _with_inherited(tables, table.pop("like")) if "like" in table else {}
    for name, value in table.items():
        inherited[name] = inherited.get(name, {}) | value if isinstance(value, dict) else value
    return inherited


@cache
def this_distribution() -> Distribution:
    try:
        distribution = Distribution.of(platform.freedesktop_os_release())
    except OSError:
        return Distribution.of({})
    return replace(distribution, install=None) if os.path.exists(_IMAGE_BASED) else distribution
