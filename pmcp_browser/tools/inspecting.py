"""Tools for what a developer would open DevTools for."""

from typing import Literal

from pydantic import Field

from harness.calls.outcome import Outcome
from harness.calls.paging import page_of, split_pages
from harness.calls.tool import tool
from harness.common.text import notice
from pmcp_browser.actions.evaluate import evaluate
from pmcp_browser.actions.reporting.report import watch
from pmcp_browser.reading.page import wait_for_answer
from pmcp_browser.reading.source_maps.stacks import map_stacks
from pmcp_browser.tab.downloads import listing
from pmcp_browser.tools.arguments import InProfile, InTab, PageNumber
from pmcp_browser.tools.scopes import ACTION, LOG, SESSION, InSession, OnTab

_LEVELS = ("error", "warning", "log", "debug")


class Eval(InTab):
    expression: str


class Console(InTab):
    level: Literal["error", "warning", "log", "debug"] = Field(
        default="debug", description="The least severe"
    )
    page: PageNumber = 1


class Downloads(InProfile):
    page: PageNumber = 1


@tool(ACTION, read_only=False, title="Run JavaScript")
async def browser_eval(scene: OnTab, args: Eval) -> Outcome:
    """Run JavaScript in the page, awaiting promises. A function is called."""
    async with watch(scene.browser, scene.tab, compare=False) as report:
        await wait_for_answer(scene.tab)
        await evaluate(scene.tab, args.expression, report)
    return report.outcome()


@tool(LOG, read_only=True, title="Read console")
async def browser_console(scene: OnTab, args: Console) -> Outcome:
    """The tab's console messages and uncaught errors."""
    wanted = _LEVELS[: _LEVELS.index(args.level) + 1]
    messages = [each for each in scene.tab.console.messages if each.level in wanted]
    await map_stacks(scene.tab, scene.browser.rules, messages)
    mask = scene.tab.network.mask()
    lines = [mask.text(line) for each in messages for line in each.lines()]
    if dropped := scene.tab.console.total - len(scene.tab.console.messages):
        lines.insert(0, notice(f"{dropped:,} earlier messages are no longer kept."))
    call = "browser_console" + (f" level={args.level}" if args.level != "debug" else "")
    return Outcome(page_of(split_pages(lines or ["There are no messages."]), args.page, call))


@tool(SESSION, read_only=True, title="List downloads", open_world=False)
async def browser_downloads(scene: InSession, args: Downloads) -> Outcome:
    """Downloads and saved files."""
    browser = scene.session.running().get(args.profile) if scene.session.is_open(args.profile) else None
    folder = scene.session.settings.downloads
    lines = listing(folder, browser.downloads.all.values() if browser else ())
    nothing = f"There are no downloads in {folder}."
    return Outcome(page_of(split_pages(lines or [nothing]), args.page, "browser_downloads"))
