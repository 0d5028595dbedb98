"""A named profile on disk: one server at a time, and cookies that outlast any kind of end."""

import fcntl
import json
import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from harness.common.errors import BadFile, HarnessError, describe_os_error
from harness.common.text import one_line
from harness.paths import private_folder, write_atomically
from harness.policy.settings import Settings
from pmcp_browser.chromium.cdp import CdpError, Json, Session
from pmcp_browser.chromium.profile_size import ProfileSizeLimit

FORMAT = 1
_COOKIE_KEYS = (
    *("name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "priority"),
    *("sourceScheme", "sourcePort", "partitionKey"),
)


class StoredProfile:
    """Chromium writes cookies only every 30 s, and drops session cookies at exit. So we keep them too."""

    def __init__(self, folder: Path, max_size: int, tell: Callable[[str], None]) -> None:
        self.folder = folder
        self.size_limit = ProfileSizeLimit(folder, max_size)
        self._tell = tell
        self._unsaved: list[Json] | None = None
        self._jar = folder.with_name(f"{folder.name}.cookies.json")
        self._saved: list[Json] | None = None
        self.has_no_cached_pages = False

    @property
    def has_unsaved_cookies(self) -> bool:
        return self._unsaved is not None

    def drop_cached_pages(self) -> None:
        """Before a launch with address ranges: a name that leads into one may have left code from outside."""
        inner = self.folder / "Default"
        try:
            if inner.is_symlink():  # the browser can write here
                raise OSError(f"{inner} is a link")
            for cache in filter(os.path.lexists, (inner / "Cache", inner / "Service Worker")):
                shutil.rmtree(cache)
        except OSError as error:
            raise HarnessError(
                f"With an address range approved, the cache and the service workers in {inner} must be "
                f"deleted before a launch, and that failed: {describe_os_error(error)}. A person must fix it."
            ) from None
        self.has_no_cached_pages = True

    async def restore_cookies(self, browser: Session) -> None:
        if not self._jar.exists():
            return
        try:
            stored = json.loads(self._jar.read_bytes())
            if stored["format"] != FORMAT:
                raise BadFile(
                    f"{self._jar} was written by a newer pmcp-browser. Upgrade to use this profile."
                )
            self._saved = [dict(cookie) for cookie in stored["cookies"]]
        except (ValueError, KeyError, TypeError):
            aside = self._jar.rename(self._jar.with_suffix(".damaged"))
            self._tell(f"The profile's saved cookies were damaged, and are set aside as {aside}.")
            return
        await browser.send("Storage.clearCookies")
        if lost := await set_cookies(browser, self._saved):
            self._tell(f"{lost} of the profile's cookies could not be restored.")

    async def save_cookies(self, browser: Session, *, closing: bool = False) -> None:
        """A failure is told once for each change, and again when the browser is `closing`."""
        cookies = [_storable(cookie) for cookie in (await browser.send("Storage.getCookies"))["cookies"]]
        if cookies == self._saved:
            return
        name = self.folder.name
        try:
            write_atomically(self._jar, json.dumps({"format": FORMAT, "cookies": cookies}))
        except OSError as error:
            if closing or cookies != self._unsaved:
                self._tell(
                    f"The cookies of the profile {name} could not be saved: {describe_os_error(error)}. "
                    f"{'Its' if closing else 'Unless that is fixed before it closes, its'} next launch will "
                    "use the last saved logins, so any sign-in or sign-out since then will be undone."
                )
            self._unsaved = cookies
            return
        if self._unsaved is not None:
            self._tell(f"The cookies of the profile {name} are saved again.")
        self._saved, self._unsaved = cookies, None


async def set_cookies(browser: Session, cookies: list[Json]) -> int:
    """Gives how many Chromium refused. One costs its whole batch, and each batch is slow, so we halve it."""
    try:
        await browser.send("Storage.setCookies", cookies=cookies)
    except CdpError:
        if not (half := len(cookies) // 2):
            return len(cookies)
        return await set_cookies(browser, cookies[:half]) + await set_cookies(browser, cookies[half:])
    return 0


def _storable(cookie: Json) -> Json:
    kept = {key: cookie[key] for key in _COOKIE_KEYS if key in cookie}
    return kept if cookie["session"] else {**kept, "expires": cookie["expires"]}


def profile_folder(state: Path, name: str) -> Path:
    return state / "browser" / name


def seed_record(folder: Path) -> Path:
    """It exists once the profile has loaded its `storage_state`."""
    return folder.with_name(f"{folder.name}.loaded.json")


def _lock_path(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def user_of(folder: Path) -> str | None:
    """The pid of the server that has this profile open."""
    try:
        with _lock_path(folder).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return one_line(lock.read(20)) or "unknown"
    except FileNotFoundError:
        pass
    return None


@asynccontextmanager
async def open_profile(
    settings: Settings, name: str, tell: Callable[[str], None]
) -> AsyncIterator[StoredProfile]:
    folder = profile_folder(settings.state, name)
    private_folder(folder.parent)
    with open(os.open(_lock_path(folder), os.O_RDWR | os.O_CREAT, 0o600), "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HarnessError(
                f"The profile {name} is in use by another pmcp-browser (pid {user_of(folder)}). Close it "
                "there with browser_close, or use another profile."
            ) from None
        lock.truncate()
        print(os.getpid(), file=lock, flush=True)
        profile = StoredProfile(folder, settings.config.browser.max_profile_size, tell)
        if not folder.exists():
            seed_record(folder).unlink(missing_ok=True)
        source = settings.config.browser.profiles[name].clone_from
        if source and not folder.exists():
            from pmcp_browser.chromium.system_profiles import clone, find_source

            found = find_source(source, settings.resolve(source))
            tell(await anyio.to_thread.run_sync(clone, found, folder))
        # Chromium's own lock names a process in a sandbox that has gone. Ours stands in for it.
        for stale in private_folder(folder).glob("Singleton*"):
            stale.unlink()
        await anyio.to_thread.run_sync(profile.size_limit.require_room)
        yield profile
