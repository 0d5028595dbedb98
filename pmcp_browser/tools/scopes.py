"""How each kind of tool comes by its tab, and what a person is shown of it."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import anyio

from harness.calls.intent import Call, Client, Intent, Page, Subject
from harness.calls.outcome import Evidence, Outcome
from harness.calls.tool import Arguments, Scope, Tool
from harness.calls.trace import current_trace
from harness.common.errors import HarnessError
from harness.common.text import one_line
from pmcp_browser.browser.browser import Browser
from pmcp_browser.browser.page_access import require_allowed
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.target import Implied, Target, focused, locate, when_ready
from pmcp_browser.forms.upload import waiting_file_input
from pmcp_browser.policy.sites import only_site
from pmcp_browser.reading.files import open_within
from pmcp_browser.reading.page import read, wait_for_answer
from pmcp_browser.session.session import CLOSE_PATIENCE_SECONDS, BrowserSession
from pmcp_browser.tab.dialogs import Dialog
from pmcp_browser.tab.errors import Interrupted
from pmcp_browser.tab.tab import Confirmed, Tab
from pmcp_browser.tab.urls import BLANK, addresses_to_try, shown
from pmcp_browser.tools.arguments import InProfile, InTab
from pmcp_browser.tools.picturing import picture_targets
from pmcp_browser.tools.witnessing import run_witnessed


@dataclass(frozen=True)
class InSession:
    session: BrowserSession
    client: Client


@dataclass(frozen=True)
class OnTab(InSession):
    browser: Browser
    tab: Tab

    def mark_seen(self) -> None:
        if self.tab.unseen:
            self.tab.unseen.seen_by.add(self.client.id)

    def open_dialog(self) -> Dialog:
        if self.tab.dialog:
            return self.tab.dialog
        other = next((f" Tab {each.id} has one." for each in self.browser.tabs if each.dialog), "")
        raise HarnessError(f"No dialog is open in this tab.{other}")


class _BrowserScope[Scene: InSession](Scope[BrowserSession, Scene]):
    async def perform(self, call: Call, tool: Tool[BrowserSession], scene: Scene, args: Arguments) -> Outcome:
        tab = scene.tab if isinstance(scene, OnTab) else None
        return await run_witnessed(scene.session, call, tool, args, tab, partial(tool.run, scene, args))


class _SessionScope(_BrowserScope[InSession]):
    """For tools that need no tab, or open one."""

    @asynccontextmanager
    async def enter(
        self, session: BrowserSession, client: Client, args: Arguments, confirmed: Subject | None
    ) -> AsyncIterator[InSession]:
        session.end_take_over()
        if isinstance(args, InProfile):
            session.profile(args.profile)
        yield InSession(session, client)

    async def inspect(self, scene: InSession, args: Arguments, *, closely: bool) -> Subject:
        return Subject(site=_destination_site(args))


@dataclass(frozen=True)
class _TabScope(_BrowserScope[OnTab]):
    """The fields are as for `BrowserSession.tab`."""

    acts: bool = True
    launch: bool = False
    alone: bool = True

    @asynccontextmanager
    async def enter(
        self, session: BrowserSession, client: Client, args: InProfile, confirmed: Subject | None
    ) -> AsyncIterator[OnTab]:
        wanted = args.tab if isinstance(args, InTab) else None
        shown_tab = confirmed.page.tab if confirmed and confirmed.page else None
        async with session.tab(
            client,
            args.profile,
            shown_tab or wanted,
            acts=self.acts,
            launch=self.launch,
            alone=self.alone,
            becomes_current=not shown_tab,
        ) as (browser, tab):
            scene = OnTab(session, client, browser, tab)
            trace = current_trace()
            trace.url = address_of(tab)
            try:
                async with self._using(scene, args):
                    yield scene
            finally:
                trace.went_to = address_of(browser.successor(tab))

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        yield

    async def inspect(self, scene: OnTab, args: InProfile, *, closely: bool) -> Subject:
        tab = scene.tab
        title = "" if tab.heading() == shown(tab.url) else one_line(tab.title, 120)
        page = Page(tab.id, tab.loading.document.id, shown(tab.url, 5000), tab.heading(), title)
        dialog = tab.dialog.subject if tab.dialog else None
        return Subject(page, dialog=dialog, site=only_site(self._origins(tab, args)))

    def _origins(self, tab: Tab, args: InProfile) -> list[str]:
        """Those that the call acts on, apart from its elements'."""
        return [tab.frames.main.origin]


class _LogScope(_TabScope):
    """For what is kept of a tab, which can be read while its page is stuck."""

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        await require_allowed(scene.browser, scene.tab)
        yield


class _ReadScope(_TabScope):
    """For tools that show the page, which the client has then seen."""

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        await require_allowed(scene.browser, scene.tab)
        try:
            async with scene.tab.monitored():
                yield
        except Interrupted:  # a dialog or a crash is all that there is to see
            scene.mark_seen()
            raise
        if args.is_about_page:
            scene.mark_seen()


class _LoadScope(_TabScope):
    """For tools that load a page, which the client has then seen."""

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        document = scene.tab.loading.document
        yield
        if (unseen := scene.tab.unseen) and scene.tab.loading.document is not document:
            scene.mark_seen()
            if unseen.only_for is None:
                unseen.only_for = set(scene.session.profile(args.profile).current_tabs.used)

    async def inspect(self, scene: OnTab, args: InProfile, *, closely: bool) -> Subject:
        # A blank tab is as good as none.
        found = Subject() if scene.tab.url == BLANK else await super().inspect(scene, args, closely=closely)
        return replace(found, site=_destination_site(args)) if self.launch else found

    async def preview(self, session: BrowserSession, call: Call, args: InProfile) -> Intent:
        """No browser is launched before a person has said yes."""
        if session.is_open(args.profile):
            return await super().preview(session, call, args)
        return Intent(call, Subject(site=_destination_site(args)))


class _CloseScope(_TabScope):
    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        """An earlier call gets a moment to finish. A tab that a person has used is looked at first."""
        if scene.tab.unseen and scene.tab.unseen.by_person:
            _require_seen(scene)
        with anyio.move_on_after(CLOSE_PATIENCE_SECONDS):
            async with scene.tab.lock:
                pass
        yield


class _SeenScope(_TabScope):
    """For tools whose effect depends on what the tab shows."""

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        _require_seen(scene)
        yield


class _HistoryScope(_SeenScope):
    def _origins(self, tab: Tab, args: InProfile) -> list[str]:
        return []  # a step may lead to any site


class _DialogScope(_SeenScope):
    def _origins(self, tab: Tab, args: InProfile) -> list[str]:
        """Any of its frames may have opened it."""
        return [*_all_origins(tab), *([tab.dialog.origin] if tab.dialog and tab.dialog.origin else [])]

    async def inspect(self, scene: OnTab, args: InProfile, *, closely: bool) -> Subject:
        await scene.tab.signal.until(lambda: scene.tab.dialog, current_trace().patience)
        scene.open_dialog()
        return await super().inspect(scene, args, closely=closely)


class _ActionScope(_TabScope):
    """For tools that send input to the page."""

    @asynccontextmanager
    async def _using(self, scene: OnTab, args: InProfile) -> AsyncIterator[None]:
        _require_seen(scene)
        await require_allowed(scene.browser, scene.tab)
        try:
            yield
        finally:
            scene.tab.confirmed = None

    async def inspect(self, scene: OnTab, args: InProfile, *, closely: bool) -> Subject:
        """What is found `closely` is all that the action may then hit."""
        if not closely:
            return await super().inspect(scene, args, closely=False)
        tab, targets = scene.tab, args.targets()
        for name in args.files():
            open_within(name, scene.session.readable_folders()).close()
        async with tab.monitored():
            # An element is named as in a snapshot only once it has been in one.
            await (read(tab) if targets else wait_for_answer(tab))
            subject, document = await super().inspect(scene, args, closely=True), tab.loading.document
            found = await _find_targets(tab, args)
            origins = {target: list(_origins_around(element)) for target, element in found.items()}
        tab.confirmed = Confirmed(document, {target: element.control for target, element in found.items()})
        tab.require_confirmed_document()
        controls = (
            replace(control, target=index, frame=_foreign_frame(origins[target]))
            for index, target in enumerate(targets)
            if (control := found[target].control)
        )
        site = only_site(chain([subject.site], *origins.values()))
        return replace(subject, controls=tuple(controls), site=site)

    def _origins(self, tab: Tab, args: InProfile) -> list[str]:
        return _all_origins(tab) if args.may_stray else super()._origins(tab, args)

    async def picture(self, scene: OnTab, args: InProfile) -> Evidence:
        async with scene.tab.monitored():
            return await picture_targets(scene.tab, await _find_targets(scene.tab, args))


def address_of(tab: Tab) -> str:
    """For the log, in which a blank tab is no page."""
    return "" if tab.url == BLANK else shown(tab.url, 5000)


def _destination_site(args: Arguments) -> str:
    url = args.destination if isinstance(args, InProfile) else None
    return only_site(addresses_to_try(url)) if url else ""


def _all_origins(tab: Tab) -> list[str]:
    return [frame.origin for frame in tab.frames.by_id.values()]


def _origins_around(element: Element) -> Iterator[str]:
    """From the inside out. What it embeds, and we cannot look into, has none."""
    if element.about.get("embedded") or element.about.get("frame"):
        yield ""
    yield from (frame.origin for frame in element.frame.lineage())


def _foreign_frame(origins: list[str]) -> str:
    return "" if origins[0] == origins[-1] else only_site(origins[:1]) or "an unknown site"


async def _find_targets(tab: Tab, args: InProfile) -> dict[Target | Implied, Element]:
    return {target: await when_ready(partial(_element_at, tab, target)) for target in args.targets()}


async def _element_at(tab: Tab, target: Target | Implied) -> Element:
    if target is Implied.FOCUS:
        return await focused(tab)
    element = await (waiting_file_input(tab) if target is Implied.FILE_INPUT else locate(tab, target))
    if any(owner == element.id for owner, _ in element.world.owners.values()):
        raise HarnessError(
            f"A person cannot be shown what this would act on inside {element}. "
            "Target the inner element directly."
        )
    return element


def _require_seen(scene: OnTab) -> None:
    if scene.tab.unseen:
        scene.tab.unseen.require_seen(scene.client, "browser_snapshot or browser_screenshot")


SESSION = _SessionScope()
LOG = _LogScope(acts=False, alone=False)
READ = _ReadScope(acts=False)
LOAD = _LoadScope(launch=True)
RELOAD = _LoadScope()
CLOSE = _CloseScope(alone=False)
HISTORY = _HistoryScope()
DIALOG = _DialogScope()
ACTION = _ActionScope()
