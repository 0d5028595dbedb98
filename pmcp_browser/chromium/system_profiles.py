"""The profiles of the user's own browsers, and copying one."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from harness.common.errors import HarnessError, did_you_mean
from harness.common.text import one_line, quoted

_DATA_FOLDERS = {
    "Chromium": "chromium",
    "Chrome": "google-chrome",
    "Brave": "BraveSoftware/Brave-Browser",
    "Edge": "microsoft-edge",
}
# Caches; what would reopen the user's tabs; and saved passwords, cards and extensions, which are no logins.
_LEFT_BEHIND = shutil.ignore_patterns(
    *("*Cache", "CacheStorage", "Service Worker", "blob_storage", "Crashpad", "Singleton*", "LOCK"),
    *("Sessions*", "Login Data*", "Web Data*", "Extensions"),
)


@dataclass(frozen=True)
class SystemProfile:
    browser: str
    name: str
    path: Path


def system_profiles() -> list[SystemProfile]:
    found = []
    for browser, folder in _DATA_FOLDERS.items():
        data = platformdirs.user_config_path() / folder
        names: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            known = json.loads((data / "Local State").read_bytes())["profile"]["info_cache"]
            names = {key: str(about.get("name", key)) for key, about in known.items()}
        for path in sorted(preferences.parent for preferences in data.glob("*/Preferences")):
            if path.name not in ("System Profile", "Guest Profile"):
                found.append(SystemProfile(browser, names.get(path.name, path.name), path))
    return found


def find_source(wanted: str, as_path: Path) -> Path:
    """The profile that `clone_from` names, by its folder's name, its display name or its path."""
    if "/" in wanted:
        for candidate in (as_path / "Default", as_path):
            if any((candidate / name).exists() for name in ("Preferences", "Cookies")):
                return candidate
        raise HarnessError(f"clone_from: {as_path} is not a browser profile: it has no Preferences file.")
    profiles = system_profiles()
    matches = [
        each for each in profiles if wanted.casefold() in (each.name.casefold(), each.path.name.casefold())
    ]
    if len(matches) == 1:
        return matches[0].path
    if matches:
        paths = ", ".join(one_line(str(each.path)) for each in matches)
        raise HarnessError(
            f"clone_from: {quoted(wanted)} matches several profiles. Give one of these: {paths}"
        )
    offer = did_you_mean(wanted, (one_line(each.name) for each in profiles))
    raise HarnessError(
        f"clone_from: there is no system profile {quoted(wanted)}.{offer} `pmcp-browser profiles` lists them."
    )


def clone(source: Path, destination: Path) -> str:
    """Copy `source` to be the one profile of `destination`, and say how that went."""
    draft = destination.with_name(f".{destination.name}.cloning")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    try:
        shutil.copytree(source, draft / "Default", ignore=_not_copied)
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        raise HarnessError(f"clone_from: {source} could not be copied: {one_line(str(error), 300)}") from None
    locked = sum(_keyring_cookies(draft / "Default" / name) for name in ("Cookies", "Network/Cookies"))
    draft.rename(destination)
    outcome = f"This profile was copied from {one_line(str(source))}, which is left as it was."
    if locked:
        outcome += (
            f" {locked} of its cookies are encrypted with the desktop's keyring and could not be copied: "
            "log in to those sites again."
        )
    return outcome


def _not_copied(folder: str, names: list[str]) -> set[str]:
    """Links stay behind too, as they could lead anywhere."""
    kinds = {name: stat.S_IFMT(os.lstat(Path(folder, name)).st_mode) for name in names}
    return _LEFT_BEHIND(folder, names) | {
        name for name in names if kinds[name] not in (stat.S_IFREG, stat.S_IFDIR)
    }


def _keyring_cookies(database: Path) -> int:
    """`v10` marks Chromium's built-in key, which we have too. Later marks need the user's keyring."""
    if not database.exists():
        return 0
    query = "select count(*) from cookies where cast(substr(encrypted_value, 1, 3) as text) in ('v11', 'v12')"
    with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as cookies:
        return int(cookies.execute(query).fetchone()[0])
    return 0
