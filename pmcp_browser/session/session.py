"""A server's browsers, one for each profile: started at first use, and again after any kind of end."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from harness.calls.deadline import deadline_paused
from harness.calls.intent import Client
from harness.calls.notices import Notices
from harness.calls.supervisor import Supervisor
from harness.common.errors import BadInput, HarnessError, did_you_mean
from harness.common.tasks import Signal, task_group
from harness.common.text import one_line, quoted
from harness.policy.approval import Approval, read_approval
from harness.policy.settings import Settings
from harness.process.restart import Restartable
from pmcp_browser.browser.browser import Browser
from pmcp_browser.browser.opening import Opening, Options, open_browser
from pmcp_browser.chromium.slots import Slots
from pmcp_browser.egress.guard import rules_for
from pmcp_browser.recording.faults import FaultReader
from pmcp_browser.recording.recording import Recording
from pmcp_browser.session.current_tabs import CurrentTabs
from pmcp_browser.session.restore import restore_tabs
from pmcp_browser.session.saved_tabs import SavedTabs
from pmcp_browser.tab.emulation import OFF, Emulator
from pmcp_browser.tab.refs import RefCounter
from pmcp_browser.tab.secrecy.concealing import TakeOver
from pmcp_browser.tab.secrecy.secrets import Secrets
from pmcp_browser.tab.tab import Tab
from pmcp_browser.traffic.masking import Passwords
from pmcp_browser.traffic.mocks import Mocks

DEFAULT_PROFILE = "default"
CLOSE_PATIENCE_SECONDS = 2
# A page that moves through its history all the time must not keep the disk busy.
_SAVE_REST_SECONDS = 0.05


class Profile:
    """`lock` is held while its browser starts or ends, and while a call picks its tab."""

    browser: Restartable[Browser]

    def __init__(self, name: str, current_tabs: CurrentTabs) -> None:
        self.name = name
        self.current_tabs = current_tabs
        self.lock = anyio.Lock(fast_acquire=True)
        self.refs = RefCounter()
        self.emulator = Emulator()
        self.was_lost = False
        self.mocks = Mocks()


class BrowserSession:
    """`signal` tells when a browser starts or ends, and of any change to its tabs.

    `saved` is None where tabs are not kept: outside the daemon.
    """

    def __init__(
        self, settings: Settings, options: Options, supervisor: Supervisor, tasks: TaskGroup
    ) -> None:
        self.settings = settings
        self.options = options
        self.tasks = tasks
        self.signal = Signal()
        # By client.
        self.recordings: dict[str, Recording] = {}
        self.faults = FaultReader()
        self.passwords = Passwords()
        self.secrets = Secrets(settings)
        self.take_over = TakeOver(self.secrets)
        self.slots = Slots(
            settings.config.browser.max_running,
            supervisor.free_browser_slot,
            self.signal,
            bool(settings.team),
        )
        self._supervisor = supervisor
        self._notices = Notices()
        self._approval = Approval()
        self.saved = SavedTabs(settings.state, self._notices.tell) if supervisor.keeps_tabs else None
        self._profiles: dict[str, Profile] = {}
        for name in dict.fromkeys((DEFAULT_PROFILE, *settings.config.browser.profiles)):
            used = self.saved.used.setdefault(name, {}) if self.saved else {}
            self._notices.expect(used)
            profile = self._profiles[name] = Profile(name, CurrentTabs(used))
            profile.browser = Restartable(
                tasks,
                partial(self._open, profile),
                lambda browser: not browser.gone,
                explain=lambda browser: browser.liveness.ending(),
                on_loss=partial(self._note_loss, profile),
                # At once, so that its slot and its memory do not wait for the next call.
                wait_for_end=lambda browser: browser.liveness.wait_until_gone(),
            )

    async def finish_call(self, client: Client) -> tuple[str, ...]:
        await self.save_tabs()
        events = (text for browser in self.running().values() for text in browser.shared.events.take())
        return *self._notices.take(client), *events, *filter(None, map(_mocking, self._profiles.values()))

    def conceal(self, text: str) -> str:
        return self.passwords.hide_in_urls(text)

    def end_take_over(self) -> None:
        """An agent's call has come, so any person has handed back."""
        tabs = (tab for browser in self.running().values() for tab in browser.tabs)
        self.take_over.end(frame for tab in tabs for frame in tab.frames.by_id.values())

    def running(self) -> dict[str, Browser]:
        return {name: each.browser.current for name, each in self._profiles.items() if each.browser.current}

    def is_open(self, name: str) -> bool:
        """Whether the profile has a browser, is starting one, or will have one at the next call."""
        profile = self.profile(name)
        return bool(profile.browser.current or profile.lock.locked() or self._starts_again(profile))

    def has_lost_a_browser(self) -> bool:
        return any(profile.was_lost for profile in self._profiles.values())

    def readable_folders(self) -> list[Path]:
        return [
            self.settings.downloads.resolve(),
            *map(Path, self._approval.host.browser.upload),
        ]

    def profile(self, name: str) -> Profile:
        if name not in self._profiles:
            raise BadInput(
                f"There is no profile {quoted(name, 80)}.{did_you_mean(name, self._profiles)} A person can "
                f"add one as [browser.profiles.NAME] in {self.settings.config_path}; browser_profiles lists "
                "them."
            )
        return self._profiles[name]

    @asynccontextmanager
    async def browser(self, name: str, *, launch: bool = False) -> AsyncIterator[Browser]:
        profile = self.profile(name)
        async with profile.lock:
            browser = await self._ready(profile, launch)
        async with browser.liveness.monitored():
            yield browser

    @asynccontextmanager
    async def tab(
        self,
        client: Client,
        name: str,
        wanted: str | None,
        *,
        acts: bool,
        launch: bool = False,
        new: bool = False,
        alone: bool = True,
        becomes_current: bool = True,
    ) -> AsyncIterator[tuple[Browser, Tab]]:
        """The tab with the id or prefix `wanted`, or else the client's current one.

        With `alone`, calls have the tab one after another, in the order in which they came.
        """
        self.end_take_over()
        profile = self.profile(name)
        async with profile.lock:
            browser = await self._ready(profile, launch)
            async with browser.liveness.monitored():
                if new:
                    tab = await browser.new_tab()
                elif wanted is None:
                    tab = self._current_tab(client, profile, browser, acts) or await browser.new_tab()
                else:
                    tab = await browser.find_tab(wanted, profile.current_tabs.of(client, browser))
            if becomes_current:
                profile.current_tabs.choose(client, tab)
            browser.bring_to_front(tab)
        async with browser.liveness.monitored():
            if not alone:
                yield browser, tab
                return
            async with tab.lock:
                tab = browser.successor(tab)
                document = tab.loading.document
                try:
                    yield browser, tab
                finally:
                    if not acts:
                        tab.restore_touch()
            # With each reading, and each new page.
            is_news = not acts or browser.successor(tab).loading.document is not document
            if is_news and (emulated := profile.emulator.current.describe()):
                self._notices.tell_only(client, f"browser_emulate is on: {emulated}.")
            await browser.save_logins()

    async def list_tabs(self, client: Client, name: str, browser: Browser) -> str:
        """The client's current tab is marked, and is its own from now on."""
        current_tabs = self.profile(name).current_tabs
        if current := current_tabs.of(client, browser):
            current_tabs.choose(client, current)
        return await browser.list_tabs(current)

    async def close(self, name: str) -> Browser | None:
        """End the profile's browser, and give it, if it had one. Its saved tabs and its emulation end too."""
        profile = self.profile(name)
        await self._follow_approval()
        async with profile.lock:
            if browser := profile.browser.current:
                with anyio.move_on_after(CLOSE_PATIENCE_SECONDS):
                    for tab in browser.tabs:
                        async with tab.lock:
                            pass
                browser.liveness.name_ending("The browser was closed.")
            await profile.browser.stop()
            if profile.emulator.current != OFF:
                profile.emulator.current = OFF
                self._notices.tell(f"The emulation of the profile {name} ended when its browser closed.")
            profile.was_lost = False
            if self.saved:
                self.saved.forget(name)
            self.signal.notify()
            return browser

    async def save_tabs(self, *, titles_too: bool = False) -> None:
        if self.saved:
            self._note_tabs()
            await self.saved.save(titles_too=titles_too)

    async def keep_saving(self) -> None:
        """Pages and people change tabs between calls too. A person's sign-in ends in such a change."""
        while True:
            await self.signal.until(self._note_tabs)
            await self.save_tabs()
            for browser in self.running().values():
                await browser.save_logins()
            await anyio.sleep(_SAVE_REST_SECONDS)

    def _note_tabs(self) -> bool:
        next_ref = max(profile.refs.upcoming for profile in self._profiles.values())
        return bool(self.saved and self.saved.note(self.running(), next_ref))

    def _current_tab(self, client: Client, profile: Profile, browser: Browser, acts: bool) -> Tab | None:
        current_tabs = profile.current_tabs
        tab = current_tabs.of(client, browser)
        if tab and current_tabs.is_unexpected(client, tab):
            change = f"Your current tab was closed, so you are now in tab {tab.id}: {tab.heading()}"
            if acts:
                raise HarnessError(f"This call was not run. {change}\nLook at browser_tabs, or give `tab`.")
            self._notices.tell_only(client, change)
        elif tab and client.shared and len(current_tabs.open_tabs(client, browser)) > 1:
            self._notices.tell_only(
                client,
                f"The current tab has changed to {tab.id}, which this call used: {tab.heading()}. Clients "
                "without a session share their current tab, so give `tab` if others use this workspace.",
            )
        return tab

    async def _follow_approval(self) -> None:
        approval = read_approval(self.settings.approved)
        if approval.problem and approval.problem != self._approval.problem:
            self._notices.tell(approval.problem)
        self._approval = approval
        rules = rules_for(approval)
        for browser in self.running().values():
            await browser.enforce(rules)

    def _starts_again(self, profile: Profile) -> bool:
        return profile.was_lost or self._is_asleep(profile)

    def _is_asleep(self, profile: Profile) -> bool:
        return bool(self.saved and profile.name in self.saved.asleep)

    async def _ready(self, profile: Profile, launch: bool) -> Browser:
        await self._follow_approval()
        if launch and (browser := profile.browser.current):
            await browser.liveness.check()
        await profile.browser.notice_loss()
        if not (launch or profile.browser.current or self._starts_again(profile)):
            raise HarnessError(
                f"No browser is running for the profile {profile.name}. Start with browser_navigate."
            )
        if self.saved and self._is_asleep(profile):
            return await self._restore(profile, self.saved)
        return await self._ensure(profile)

    async def _ensure(self, profile: Profile) -> Browser:
        was_running = profile.browser.running
        browser = await profile.browser.ensure()
        if browser is not was_running:
            profile.was_lost = False
            self.signal.notify()
        return browser

    async def _restore(self, profile: Profile, saved: SavedTabs) -> Browser:
        tabs, why = saved.tabs[profile.name], self._supervisor.stopped_because
        profile.refs.skip_to(saved.next_ref)
        try:
            browser = await self._ensure(profile)
            if (
                browser.attached
            ):  # the profile has been given a cdp_url since, and that browser has its own tabs
                saved.forget(profile.name)
                return browser
            async with browser.liveness.monitored():
                with deadline_paused():
                    failures = await restore_tabs(browser, tabs, why)
        except HarnessError as error:
            raise HarnessError(
                f"{error}\nSo the saved tabs were not restored, and this call was not run. "
                "They are kept for the next call; browser_close drops them."
            ) from None
        saved.asleep.discard(profile.name)
        self.signal.notify()
        is_named = profile.name in self.settings.config.browser.profiles
        logins = "" if is_named else ", and so are logins (only a named profile keeps them)"
        # A new server does not know whether the last one emulated or mocked anything.
        off = ["browser_emulate settings"] * (profile.emulator.current == OFF) + ["mocks"] * (
            not profile.mocks.all
        )
        ended = f" Any {' and '.join(off)} have ended." if off else ""
        self._notices.tell(
            f"The browser was closed when {why}. Its {len(tabs)} tab(s) were restored by loading them "
            f"again: earlier refs and unsent input are gone{logins}.{ended}"
        )
        for failure in failures:
            self._notices.tell(f"Not loaded: tab {one_line(failure, 300)}")
        return browser

    @asynccontextmanager
    async def _open(self, profile: Profile) -> AsyncIterator[Browser]:
        opening = Opening(
            settings=self.settings,
            options=self.options,
            supervisor=self._supervisor,
            slots=self.slots,
            profile=profile.name,
            restoring=self._is_asleep(profile),
            rules=rules_for(self._approval),
            signal=self.signal,
            ref_numbers=profile.refs,
            tell=self._notices.tell,
            passwords=self.passwords,
            secrets=self.secrets,
            take_over=self.take_over,
            mocks=profile.mocks,
            emulator=profile.emulator,
        )
        async with open_browser(opening) as browser:
            yield browser

    def _note_loss(self, profile: Profile, browser: Browser, ending: str) -> None:
        profile.was_lost = True
        self.signal.notify()
        if not browser.liveness.loss_is_told:
            self._notices.tell(
                f"{ending} The tabs of the profile {profile.name} are lost; a new browser takes its place."
            )


@asynccontextmanager
async def open_session(
    settings: Settings, options: Options, supervisor: Supervisor
) -> AsyncIterator[BrowserSession]:
    async with task_group() as tasks:
        session = BrowserSession(settings, options, supervisor, tasks)
        if session.saved:
            tasks.start_soon(session.keep_saving)
        try:
            yield session
        finally:
            with anyio.CancelScope(shield=True):
                await session.save_tabs(titles_too=True)


def _mocking(profile: Profile) -> str | None:
    """Said in every reply, since what a page shows then proves nothing about its server."""
    where = f" in profile {profile.name}" if profile.name != DEFAULT_PROFILE else ""
    if mocks := list(profile.mocks.all.values()):
        more = f"; and {len(mocks) - 3} more" if mocks[3:] else ""
        return f"Mocked{where}: {'; '.join(map(str, mocks[-3:]))}{more}."
    tabs = profile.browser.current.tabs if profile.browser.current else []
    if ids := [tab.id for tab in tabs if tab.network.mocked_at >= tab.loading.document.started > 0]:
        return f"A page that is still open received mocked answers: tab {', '.join(ids)}."
    return None
