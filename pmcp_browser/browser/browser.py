"""One running browser and its tabs."""

import asyncio
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass

import anyio
from anyio.abc import TaskGroup

from harness.calls.supervisor import Refusal
from harness.calls.trace import current_trace
from harness.common.errors import BadInput, HarnessError
from harness.common.text import quoted
from harness.policy.settings import Settings
from harness.process.spawn import Child
from pmcp_browser.browser.liveness import Liveness
from pmcp_browser.browser.request_filter import RequestFilter
from pmcp_browser.chromium.cdp import CdpError, Connection, Json
from pmcp_browser.chromium.launch import Exchange
from pmcp_browser.chromium.profile import StoredProfile
from pmcp_browser.chromium.profile_size import ProfileSizeLimit
from pmcp_browser.egress.audit import AuditLog
from pmcp_browser.policy.rules import Rules
from pmcp_browser.tab.downloads import Downloads
from pmcp_browser.tab.emulation import Emulation
from pmcp_browser.tab.tab import SharedState, Tab
from pmcp_browser.tab.urls import BLANK

MAX_TABS = 32
START_SECONDS = 10
RESTORE_SECONDS = 2


@dataclass(frozen=True)
class Parts:
    """`chromium` is None for an attached browser. `viewport` is None where the window sets it."""

    connection: Connection
    chromium: Child | None
    exchange: Exchange
    settings: Settings
    viewport: tuple[int, int] | None
    stored: StoredProfile | None = None


class Browser:
    def __init__(self, parts: Parts, shared: SharedState, tasks: TaskGroup) -> None:
        self.root = parts.connection.root
        self.shared = shared
        self.attached = shared.attached
        self.exchange = parts.exchange
        self.viewport = parts.viewport
        self.downloads = Downloads(
            self.root,
            shared.events,
            shared.signal,
            parts.exchange.ours / "downloads",
            parts.settings,
            tasks,
        )
        self.liveness = Liveness(parts.connection, parts.chromium, shared.guard, tasks)
        self._parts = parts
        self._tasks = tasks
        self._filter = RequestFilter(
            self.root,
            shared,
            tasks,
            AuditLog(
                parts.settings.audit, os.getpid(), lambda *each: shared.guard.on_refusal(Refusal(*each))
            ),
            judges_documents=self.attached,
        )
        # The id of every tab that it has had, in the order in which they opened.
        self.opened: list[str] = []
        self._last_used: list[Tab] = []
        self._tabs_asked_for = 0
        self.root.on("Target.attachedToTarget", self._tab_attached)
        self.root.on("Target.detachedFromTarget", self._tab_detached)
        self.root.on("Target.targetInfoChanged", lambda event: self._retitle(event["targetInfo"]))

    async def start(self, rules: Rules) -> None:
        pages = [{"type": "page"}]
        send, folder = self.root.send, str(self.exchange.theirs / "downloads")
        await self._filter.enforce(rules)
        await asyncio.gather(
            send(
                "Browser.setDownloadBehavior",
                behavior="allowAndName",
                downloadPath=folder,
                eventsEnabled=True,
            ),
            send("Target.setDiscoverTargets", discover=True, filter=pages),
            send(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=True,
                flatten=True,
                filter=pages,
            ),
        )
        if stored := self._parts.stored:
            await stored.restore_cookies(self.root)
            self._tasks.start_soon(self._stop_when_too_large, stored.size_limit)
        if not self.attached:
            # Only to write, after a click or a key, as any desktop browser allows. The shell would refuse.
            await send("Browser.setPermission", permission={"name": "clipboard-write"}, setting="granted")
            if self.shared.emulator.current.position:
                await self.shared.emulator.allow_position(self.root)
            await self.shared.signal.until(lambda: self.tabs or self.gone, START_SECONDS)
            for tab in self.tabs:
                await tab.started()
            self.liveness.examine()

    async def _stop_when_too_large(self, limit: ProfileSizeLimit) -> None:
        await limit.wait_until_exceeded()
        self.liveness.give_up(f"Chromium was stopped. {await anyio.to_thread.run_sync(limit.explain)}")

    async def enforce(self, rules: Rules) -> None:
        """If that cannot be done, the browser ends: it must not go on under the old rules."""
        if self._parts.stored and rules.ranges and not self._parts.stored.has_no_cached_pages:
            await self.save_logins()
            self.liveness.give_up(
                "An address range was approved, and a named profile must restart to use it. "
                "Its logins are kept."
            )
        if rules != self.rules and not self.gone:
            try:
                async with self.liveness.monitored():
                    await self._filter.prepare_for(rules)
                    await self.shared.guard.update(rules)
                    await self._filter.enforce(rules)
            except HarnessError as error:
                self.liveness.give_up(f"The new approval could not be applied: {error}")
                self.liveness.loss_is_told = False

    async def apply_mocks(self) -> None:
        if not self.gone:
            async with self.liveness.monitored():
                await self._filter.intercept()

    async def emulate(self, wanted: Emulation, watched: Tab) -> None:
        """For all tabs. Only `watched` is waited for: another may be busy, and then follows when it can."""
        emulator, sent = self.shared.emulator, []
        emulator.version = (await self.root.send("Browser.getVersion"))["product"].partition("/")[2]
        before, emulator.current = emulator.current, wanted
        if wanted.position != before.position:
            sent.append(emulator.allow_position(self.root))
        for tab in self.tabs:
            answers = tab.emulate(before)
            if wanted.device != before.device:
                size = self._size_of_tabs()
                answers.append(
                    tab.resize(size) if size else tab.session.send("Emulation.clearDeviceMetricsOverride")
                )
            if tab is watched:
                sent += answers
        await asyncio.gather(*sent)
        if wanted.device != before.device and not emulator.device and self.viewport:
            await asyncio.wait([tab.restore_mouse() for tab in self.tabs], timeout=RESTORE_SECONDS)

    def _size_of_tabs(self) -> tuple[int, int] | None:
        device = self.shared.emulator.device
        return device.size if device else self.viewport

    async def blocks(self, url: str) -> bool:
        """Whether the managed policy keeps this URL from loading."""
        tab = await self._create_tab()
        loaded = await tab.session.send("Page.navigate", url=url)
        await self.close_tab(tab)
        return "BLOCKED_BY_ADMINISTRATOR" in loaded.get("errorText", "")

    async def save_logins(self, *, closing: bool = False) -> None:
        if self._parts.stored and not self.gone:
            with anyio.move_on_after(1, shield=True), suppress(HarnessError):
                await self._parts.stored.save_cookies(self.root, closing=closing)

    @property
    def gone(self) -> bool:
        return self.liveness.gone

    @property
    def rules(self) -> Rules | None:
        return self._filter.rules

    @property
    def tabs(self) -> list[Tab]:
        return list(self.shared.tabs.values())

    @property
    def current(self) -> Tab | None:
        """The tab that was used last, by any client."""
        return next((tab for tab in reversed(self._last_used) if not tab.closed), next(iter(self.tabs), None))

    async def find_tab(self, wanted: str, current: Tab | None) -> Tab:
        """By its id, a prefix of it, or `#2` for the second that opened. An error's list marks `current`."""
        prefix = wanted.strip(" *").lower()
        if number := re.fullmatch(r"#([1-9][0-9]{0,5})", prefix):
            index = int(number[1]) - 1
            await self.shared.signal.until(lambda: self.opened[index:], current_trace().patience)
            prefix = next(iter(self.opened[index:]), prefix)
        found = [tab for tab in self.tabs if tab.id.startswith(prefix)]
        if len(found) != 1:
            problem = "Several tabs begin with" if found else "There is no tab"
            raise BadInput(f"{problem} {quoted(wanted, 40)}. The tabs are:\n{await self.list_tabs(current)}")
        return found[0]

    async def new_tab(self) -> Tab:
        if len(self.tabs) >= MAX_TABS:
            raise HarnessError(
                f"A browser can have at most {MAX_TABS} tabs. Close one with browser_close_tab."
            )
        tab = await self._create_tab()
        self.bring_to_front(tab)
        return tab

    def bring_to_front(self, tab: Tab) -> None:
        if self._last_used[-1:] != [tab]:
            others = [each for each in self._last_used if each is not tab and not each.closed]
            self._last_used = [*others, tab]
            self.root.send("Target.activateTarget", targetId=tab.target_id)
            self.shared.signal.notify()

    async def close_tab(self, tab: Tab) -> None:
        if self.tabs == [tab]:
            await self._create_tab()  # with its last tab the browser would end
        await tab.departure.prepare_to_close()
        self._forget(tab)
        with suppress(CdpError):
            await self.root.send("Target.closeTarget", targetId=tab.target_id)

    async def replace(self, tab: Tab) -> Tab:
        """A blank tab in a new process, under the id of one that cannot be brought to leave its page."""
        fresh = await self._create_tab()
        self.opened.remove(fresh.id)
        fresh.id, fresh.lock = tab.id, tab.lock
        self.bring_to_front(fresh)
        await self.close_tab(tab)
        return fresh

    def successor(self, tab: Tab) -> Tab:
        """The tab that has this one's id now."""
        return next((each for each in self.tabs if each.id == tab.id), tab)

    def refresh_titles(self) -> asyncio.Future[Json]:
        """Chromium sends no event for a new title. The result need not be awaited."""

        def learn(answer: asyncio.Future[Json]) -> None:
            if not answer.cancelled() and not answer.exception():
                for target in answer.result()["targetInfos"]:
                    self._retitle(target)

        asked = self.root.send("Target.getTargets")
        asked.add_done_callback(learn)
        return asked

    async def list_tabs(self, current: Tab | None) -> str:
        await self.refresh_titles()
        return "\n".join(
            f"{'*' if tab is current else ' '} {tab.id} {tab.heading()}"
            + (
                " (crashed)"
                if tab.crashed
                else f" (a {tab.dialog.kind} dialog is open)"
                if tab.dialog
                else ""
            )
            for tab in self.tabs
        )

    async def _create_tab(self) -> Tab:
        self._tabs_asked_for += 1
        try:
            target_id = (await self.root.send("Target.createTarget", url=BLANK))["targetId"]
            await self.shared.signal.until(lambda: target_id in self.shared.tabs)
        finally:
            self._tabs_asked_for -= 1
        tab = self.shared.tabs[target_id]
        tab.is_popup = False
        await tab.started()
        return tab

    def _tab_attached(self, event: Json) -> None:
        target, session = event["targetInfo"], self.root.connection.session(event["sessionId"])
        # A middle click's tab has no opener. In an attached browser, neither has one of the person's own.
        is_popup = "openerId" in target or not (self.attached or self._tabs_asked_for or not self.tabs)
        if target.get("subtype") or (is_popup and len(self.tabs) >= MAX_TABS):
            session.send("Runtime.runIfWaitingForDebugger")
            if is_popup:
                self.root.send("Target.closeTarget", targetId=target["targetId"])
                self.shared.events.tell(f"A pop-up was closed: a browser can have at most {MAX_TABS} tabs.")
            return
        taken = {tab.id for tab in self.tabs}
        # A letter first, so that no client takes it for a number.
        while (tab_id := secrets.choice("ghkmnpqrstvwxz") + secrets.token_hex(2)[:3]) in taken:
            pass
        tab = self.shared.tabs[target["targetId"]] = Tab(tab_id, target, session, self.shared)
        tab.is_popup = is_popup
        self.opened.append(tab_id)
        if size := self._size_of_tabs():
            tab.resize(size)
        session.send("Runtime.runIfWaitingForDebugger")
        self.shared.signal.notify()

    def _tab_detached(self, event: Json) -> None:
        if tab := next((each for each in self.tabs if each.session.id == event["sessionId"]), None):
            self._forget(tab)
            self.shared.events.tell(f"Tab {tab.id} has closed.")
        for other in self.tabs:
            other.reclaim_processes()

    def _forget(self, tab: Tab) -> None:
        self.shared.tabs.pop(tab.target_id, None)
        tab.mark_closed()
        self.shared.signal.notify()

    def _retitle(self, target: Json) -> None:
        if (tab := self.shared.tabs.get(target["targetId"])) and tab.title != target["title"]:
            tab.title = target["title"]
            self.shared.signal.notify()
