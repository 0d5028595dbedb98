"""Loading a profile's `storage_state`, once.

Local storage can be written only from a page of its origin, and Chromium connects as soon as a navigation
starts. So the work is done in a launch of its own, which the guard never serves.
"""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anyio

from harness.common.errors import BadFile, HarnessError, describe_os_error
from harness.common.text import one_line
from harness.paths import write_atomically
from pmcp_browser.chromium.cdp import CdpError, Session
from pmcp_browser.chromium.launch import Launch, launch
from pmcp_browser.chromium.profile import StoredProfile, seed_record, set_cookies
from pmcp_browser.chromium.storage_state import Cookie, Origin, StorageState, read_storage_state

FORMAT = 1
CLOSE_SECONDS = 10
_WRITE_ITEMS = """(origin, items) => {
  if (location.origin !== origin) return false;
  for (const [name, value] of items) localStorage.setItem(name, value);
  return true;
}"""


async def seed(profile: StoredProfile, source: Path, plan: Launch, tell: Callable[[str], None]) -> None:
    """Load `source` into the profile, unless one was loaded before. `plan` is that of its real launch."""
    name, record = profile.folder.name, seed_record(profile.folder)
    if record.exists():
        if await anyio.to_thread.run_sync(_has_changed, source, record):
            tell(
                f"The storage_state of the profile {name} has changed since it was loaded, and the profile "
                f"keeps its own logins. To load it at the next launch, a person must delete {record}."
            )
        return
    state, digest = await anyio.to_thread.run_sync(read_storage_state, source)
    (scratch := plan.scratch / "seeding").mkdir(mode=0o700)
    async with launch(replace(plan, scratch=scratch, display=None)) as chromium:
        root = chromium.connection.root
        await profile.restore_cookies(root)
        report = await _load(root, state)
        await profile.save_cookies(root)
        root.send("Browser.close")
        with anyio.move_on_after(CLOSE_SECONDS):
            await chromium.child.wait()
        is_saved = chromium.child.status == 0 and not profile.has_unsaved_cookies
    failed = f"The storage_state of the profile {name} was not loaded"
    if not is_saved:
        raise HarnessError(f"{failed}: the profile could not be saved. Check its disk, and try again.")
    try:
        write_atomically(record, json.dumps({"format": FORMAT, "sha256": digest}))
    except OSError as error:
        raise HarnessError(f"{failed}: {describe_os_error(error)}. Fix that, and try again.") from None
    tell(f"The profile {name} has loaded its storage_state: {report}")


def _has_changed(source: Path, record: Path) -> bool:
    """A file that has gone is no change: a CI job may delete it once it is loaded."""
    try:
        return bool(read_storage_state(source)[1] != json.loads(record.read_bytes())["sha256"])
    except (BadFile, OSError, ValueError, LookupError, TypeError):
        return source.exists()


async def _load(root: Session, state: StorageState) -> str:
    """Gives what was loaded and what was not, as sentences."""
    cookies = [each for each in state.cookies if not each.has_expired]
    origins = [each for each in state.origins if each.local_storage]
    taken = await _set_cookies(root, cookies)
    tab = await _blank_tab(root)
    failed = [each.origin for each in origins if not await _write_items(tab, each)]
    await tab.send("Page.navigate", url="about:blank")
    left_out = state.left_out()
    if taken < len(cookies):
        left_out.append(f"{len(cookies) - taken} cookie(s) that Chromium refused")
    left_out += [f"some or all of the local storage of {one_line(origin, 100)}" for origin in failed]
    loaded = f"{taken} cookie(s), and the local storage of {len(origins) - len(failed)} origin(s)."
    return f"{loaded} Not loaded: {'; '.join(left_out)}." if left_out else loaded


async def _set_cookies(root: Session, cookies: list[Cookie]) -> int:
    """Gives how many the browser then has, since it drops some without an error."""
    await set_cookies(root, [cookie.for_cdp() for cookie in cookies])
    kept = (await root.send("Storage.getCookies"))["cookies"]
    found = Counter((each["name"], each["value"]) for each in kept)
    return (found & Counter((each.name, each.value) for each in cookies)).total()


async def _blank_tab(root: Session) -> Session:
    """A tab in which every address gives an empty page."""
    target = await root.send("Target.createTarget", url="about:blank")
    attached = await root.send("Target.attachToTarget", targetId=target["targetId"], flatten=True)
    tab = root.connection.session(attached["sessionId"])
    page = {"responseCode": 200, "responseHeaders": [{"name": "Content-Type", "value": "text/html"}]}
    tab.on(
        "Fetch.requestPaused",
        lambda event: tab.send("Fetch.fulfillRequest", requestId=event["requestId"], body="", **page),
    )
    await tab.send("Network.enable")
    await tab.send("Network.setBypassServiceWorker", bypass=True)
    await tab.send("Fetch.enable")
    return tab


async def _write_items(tab: Session, origin: Origin) -> bool:
    items = [[item.name, item.value] for item in origin.local_storage]
    expression = f"({_WRITE_ITEMS})({json.dumps(origin.origin)}, {json.dumps(items)})"
    with suppress(CdpError):
        await tab.send("Page.navigate", url=f"{origin.origin}/")
        return (await tab.send("Runtime.evaluate", expression=expression))["result"].get("value") is True
    return False
