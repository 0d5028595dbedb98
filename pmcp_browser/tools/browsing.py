"""Tools for profiles, tabs and going places."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from harness.calls.outcome import Outcome
from harness.calls.tool import Arguments, tool
from harness.calls.trace import current_trace
from harness.common.errors import BadInput
from pmcp_browser.actions.emulate import emulate
from pmcp_browser.actions.navigation import go_through_history, navigate, reload
from pmcp_browser.actions.reporting.report import watch
from pmcp_browser.chromium.catalogue import catalogue, describe_catalogue
from pmcp_browser.tab.emulation import OFF, Emulation
from pmcp_browser.tab.urls import addresses_to_try
from pmcp_browser.tools.arguments import InProfile, InTab
from pmcp_browser.tools.scopes import (
    ACTION,
    CLOSE,
    HISTORY,
    LOAD,
    RELOAD,
    SESSION,
    InSession,
    OnTab,
    address_of,
)


class Open(InProfile):
    url: str | None = None

    def check(self) -> None:
        if self.url:
            addresses_to_try(self.url)

    @property
    def destination(self) -> str | None:
        return self.url


class Navigate(InTab):
    url: str

    def check(self) -> None:
        addresses_to_try(self.url)

    @property
    def destination(self) -> str:
        return self.url


class Close(InProfile):
    @property
    def is_harmless(self) -> bool:
        return True


class CloseTab(Close, InTab):
    pass


class Reload(InTab):
    resend: bool = Field(default=False, description="Resend its form")


class Resize(InTab):
    width: int = Field(ge=100, le=7680)
    height: int = Field(ge=100, le=4320)


class Emulate(InProfile):
    device: Literal["phone", "tablet", "desktop"] | None = None
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: bool | None = None
    locale: str | None = Field(default=None, max_length=60, description="As de-DE")
    timezone: str | None = Field(default=None, max_length=60, description="As Asia/Tokyo")
    latitude: float | None = Field(default=None, ge=-90, le=90, allow_inf_nan=False)
    longitude: float | None = Field(default=None, ge=-180, le=180, allow_inf_nan=False)
    network: Literal["online", "slow", "offline"] | None = None
    reset: bool = False

    def check(self) -> None:
        if (self.latitude is None) != (self.longitude is None):
            raise BadInput("Give latitude and longitude together. Nothing was changed.")

    def added_to(self, current: Emulation) -> Emulation:
        given = self.model_dump(exclude_none=True, exclude={"profile", "reset", "latitude", "longitude"})
        if self.latitude is not None:
            given["position"] = (self.latitude, self.longitude)
        return replace(OFF if self.reset else current, **given)


@tool(SESSION, read_only=True, title="List profiles", open_world=False)
async def browser_profiles(scene: InSession, args: Arguments) -> Outcome:
    """List the profiles. Named ones keep their logins."""
    return Outcome(describe_catalogue(catalogue(scene.session.settings, scene.session.running())))


@tool(LOAD, read_only=False, title="Open browser")
async def browser_open(scene: OnTab, args: Open) -> Outcome:
    """Launch or attach, and list the tabs."""
    loaded = await navigate(scene.browser, scene.tab, args.url) if args.url else Outcome("")
    tabs = await scene.session.list_tabs(scene.client, args.profile, scene.browser)
    return replace(loaded, text=f"Tabs:\n{tabs}\n{loaded.text}".rstrip())


@tool(SESSION, read_only=True, title="List tabs")
async def browser_tabs(scene: InSession, args: InProfile) -> Outcome:
    """List the ids that `tab` takes. * marks the default."""
    if not scene.session.is_open(args.profile):
        return Outcome("There are no tabs: no browser is running. browser_navigate starts one.")
    async with scene.session.browser(args.profile) as browser:
        tabs = await scene.session.list_tabs(scene.client, args.profile, browser)
    return Outcome(tabs or "There are no tabs. browser_new_tab opens one.")


@tool(SESSION, read_only=False, title="New tab", destructive=False)
async def browser_new_tab(scene: InSession, args: Open) -> Outcome:
    """Open a tab and make it current."""
    async with scene.session.tab(scene.client, args.profile, None, acts=True, launch=True, new=True) as (
        browser,
        tab,
    ):
        loaded = await navigate(browser, tab, args.url) if args.url else Outcome("")
        current_trace().went_to = address_of(tab)
        return replace(
            loaded, text=f"Opened tab {tab.id}. {loaded.text}".rstrip(), tabs=(tab.id, *loaded.tabs)
        )


@tool(LOAD, read_only=False, title="Load page")
async def browser_navigate(scene: OnTab, args: Navigate) -> Outcome:
    """Load a URL. Returns the start of its snapshot."""
    return await navigate(scene.browser, scene.tab, args.url)


@tool(HISTORY, read_only=False, title="Go back")
async def browser_back(scene: OnTab, args: InTab) -> Outcome:
    """Go back."""
    return await go_through_history(scene.browser, scene.tab, -1)


@tool(HISTORY, read_only=False, title="Go forward")
async def browser_forward(scene: OnTab, args: InTab) -> Outcome:
    """Go forward."""
    return await go_through_history(scene.browser, scene.tab, 1)


@tool(RELOAD, read_only=False, title="Reload page")
async def browser_reload(scene: OnTab, args: Reload) -> Outcome:
    """Load the page again."""
    return await reload(scene.browser, scene.tab, resend=args.resend)


@tool(ACTION, read_only=False, title="Resize tab", destructive=False, idempotent=True)
async def browser_resize(scene: OnTab, args: Resize) -> Outcome:
    """Set the viewport, in CSS pixels: 100-7680 by 100-4320."""
    async with watch(scene.browser, scene.tab) as report:
        report.aim(await scene.tab.frames.main.world())
        await scene.tab.resize((args.width, args.height))
        report.did(f"The viewport is {args.width}x{args.height}.")
    return report.outcome()


@tool(LOAD, read_only=False, title="Emulate device", destructive=False, idempotent=True)
async def browser_emulate(scene: OnTab, args: Emulate) -> Outcome:
    """Emulate a device and more in all tabs. Calls add up, until `reset`."""
    return await emulate(scene.browser, scene.tab, args.added_to(scene.browser.shared.emulator.current))


@tool(CLOSE, read_only=False, title="Close tab")
async def browser_close_tab(scene: OnTab, args: CloseTab) -> Outcome:
    """Close a tab, even a frozen one."""
    current_tabs = scene.session.profile(args.profile).current_tabs
    current_tabs.note_closed(scene.tab, by=scene.client)
    await scene.browser.close_tab(scene.tab)
    tabs = await scene.browser.list_tabs(current_tabs.of(scene.client, scene.browser))
    return Outcome(f"Closed tab {scene.tab.id}. Tabs:\n{tabs}")


@tool(SESSION, read_only=False, title="Close browser", idempotent=True, open_world=False)
async def browser_close(scene: InSession, args: Close) -> Outcome:
    """Close the browser. An attached one goes on."""
    browser = await scene.session.close(args.profile)
    if not browser:
        return Outcome("No browser was running for that profile.")
    return Outcome(
        "Disconnected. The attached browser is still running." if browser.attached else "Closed the browser."
    )
