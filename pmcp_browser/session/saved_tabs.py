"""A workspace's tabs on disk, so that they outlast its server."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import anyio

from harness.common.errors import BadFile, describe_os_error
from harness.common.models import Model
from harness.common.text import printable, shorten
from harness.paths import write_atomically
from harness.protocol.tabs_file import SavedTab, read_tabs, set_tabs_aside, write_tabs
from pmcp_browser.browser.browser import Browser
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK

log = logging.getLogger(__name__)

MAX_URL_CHARS = 50_000
# Refs are saved as the start of the next block, so that most snapshots cost no write.
_REF_BLOCK = 1000

# By profile and by client, as `CurrentTabs.used`.
type UsedTabs = dict[str, dict[str, list[str]]]


class _CurrentTabsFile(Model):
    format: Literal[1]
    profiles: UsedTabs


class SavedTabs:
    """`asleep` are the profiles whose `tabs` wait to be restored."""

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self.tabs: dict[str, list[SavedTab]] = {}
        self.used: UsedTabs = {}
        self.next_ref = 0
        self._folder = folder
        self._used_path = folder / "current-tabs.json"
        self._tell = tell
        self._saving = anyio.Lock(fast_acquire=True)
        self._is_failing = False
        self._load()
        self.asleep = {profile for profile, tabs in self.tabs.items() if tabs}
        self._written_tabs, self._written_use = self._essentials(), self._use_as_json()
        if any(tab != tab.without_password() for tabs in self.tabs.values() for tab in tabs):
            self._written_tabs = None  # an earlier release saved the passwords in URLs

    def _load(self) -> None:
        try:
            stored = read_tabs(self._folder)
            self.tabs, self.next_ref = stored.profiles, stored.next_ref
        except BadFile as error:
            report = f"{error} It was set aside as {set_tabs_aside(self._folder)}; no tabs were restored."
            log.warning("%s", report)
            self._tell(report)
        # Without this file each client starts on the last tab, and must look before it acts.
        with suppress(OSError, ValueError):
            self.used = _CurrentTabsFile.model_validate_json(self._used_path.read_bytes()).profiles

    def note(self, browsers: Mapping[str, Browser], next_ref: int) -> bool:
        """Take in how things stand. True if that is worth a write."""
        for profile, browser in browsers.items():
            # A browser that has gone keeps its entry: it may have died with the host.
            if browser.tabs and not (browser.attached or browser.gone or profile in self.asleep):
                self.tabs[profile] = describe_tabs(browser)
        # A new server would count from 1, and an old ref would then be some other element.
        if next_ref > max(self.next_ref, 1):
            self.next_ref = (next_ref // _REF_BLOCK + 1) * _REF_BLOCK
        return self._essentials() != self._written_tabs

    def forget(self, profile: str) -> None:
        self.asleep.discard(profile)
        self.tabs.pop(profile, None)

    async def save(self, *, titles_too: bool = False) -> None:
        """After a failure, which is told once, each later save tries again."""
        async with self._saving:
            tabs, essentials, use = dict(self.tabs), self._essentials(), self._use_as_json()
            try:
                if essentials != self._written_tabs or self._is_failing or (titles_too and tabs):
                    self._written_tabs = essentials
                    await anyio.to_thread.run_sync(write_tabs, self._folder, tabs, self.next_ref)
                if use != self._written_use:
                    await anyio.to_thread.run_sync(write_atomically, self._used_path, use)
                    self._written_use = use
            except OSError as error:
                if not self._is_failing:
                    cause = describe_os_error(error)
                    report = f"The tabs could not be saved, and may be lost in a restart: {cause}."
                    log.warning("%s", report)
                    self._tell(report)
                self._is_failing = True
            else:
                self._is_failing = False

    def _essentials(self) -> object:
        """What a restore needs. A new title alone is not worth a write to disk."""
        tabs = {name: [(tab.id, tab.url, tab.current) for tab in tabs] for name, tabs in self.tabs.items()}
        return tabs, self.next_ref

    def _use_as_json(self) -> str:
        profiles = {name: used for name, used in self.used.items() if used}
        return json.dumps({"format": 1, "profiles": profiles}, sort_keys=True)


def describe_tabs(browser: Browser) -> list[SavedTab]:
    current = browser.current
    hide = browser.shared.passwords.hide_in_urls
    return [
        SavedTab(
            id=tab.id,
            url=hide(_address(tab)),
            title=shorten(printable(_title(tab)), 200),
            current=tab is current,
        ).without_password()
        for tab in browser.tabs
    ]


def _address(tab: Tab) -> str:
    url = tab.loading.pending.url if tab.loading.pending and tab.url == BLANK else tab.url
    return url if len(url) <= MAX_URL_CHARS else BLANK


def _title(tab: Tab) -> str:
    """Chromium gives a page with no title its address as one, without the scheme."""
    return tab.shared.passwords.hide_in_urls(f"http://{tab.title}").removeprefix("http://")
