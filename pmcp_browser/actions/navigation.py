"""Taking a tab to another page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from harness.calls.outcome import Outcome
from harness.common.errors import BadInput, HarnessError
from harness.common.tasks import task_group
from pmcp_browser.actions.reporting.report import ActionReport, watch
from pmcp_browser.actions.reporting.settle import LOAD_SECONDS
from pmcp_browser.browser.browser import Browser
from pmcp_browser.browser.page_access import require_reachable
from pmcp_browser.chromium.cdp import CdpError
from pmcp_browser.egress.failure import Fault
from pmcp_browser.policy.schemes import judge_scheme
from pmcp_browser.tab.dialogs import Answer
from pmcp_browser.tab.faults import guard_failure
from pmcp_browser.tab.loading import Load
from pmcp_browser.tab.silence import BRIEF_SECONDS
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK, addresses_to_try, endpoint, scheme_refusal, shown

# How long a page may hold up the next one, with what it does as it is left.
FAREWELL_SECONDS = 5
START_SECONDS = 2
_NO_LISTENER = (Fault.CONNECTION_REFUSED, Fault.TIMEOUT, Fault.UNREACHABLE)
_NO_TLS = ("ERR_SSL_PROTOCOL_ERROR", "ERR_CONNECTION")


class _HeldUp(HarnessError):
    """The page that is to be left does not let go."""

    def __init__(self) -> None:
        super().__init__("The tab is stuck on its page. Close it with browser_close_tab.")


async def navigate(browser: Browser, tab: Tab, typed: str) -> Outcome:
    addresses = addresses_to_try(typed)
    await require_reachable(browser, addresses[-1])
    with suppress(_HeldUp):
        if await _make_way(tab):
            return await _navigate(browser, tab, addresses)
    return await _navigate(browser, await _start_afresh(browser, tab), addresses)


async def _navigate(browser: Browser, tab: Tab, addresses: list[str]) -> Outcome:
    last = addresses[-1]
    # Only a jump within the page leaves lines to compare.
    within_page = (
        "#" in last and last.partition("#")[0] == tab.url.partition("#")[0] and not tab.frames.main.failed
    )
    async with watch(browser, tab, compare=within_page) as report:
        await _load_first(tab, addresses, report)
    return report.outcome()


async def _load_first(tab: Tab, addresses: list[str], report: ActionReport) -> None:
    for url in addresses[:-1]:
        await _load(tab, url, report)
        if not await _lacks_https(tab):
            return
    await _load(tab, addresses[-1], report)


async def steer(browser: Browser, tab: Tab, addresses: list[str]) -> None:
    """As `navigate`, for a person. Nothing is read, and what the agent has yet to be told is kept for it."""

    async def load(into: Tab) -> None:
        async with into.monitored():
            await _load_first(into, addresses, ActionReport(browser, into))

    await require_reachable(browser, addresses[-1])
    with suppress(_HeldUp):
        if await _make_way(tab):
            return await load(tab)
    return await load(await _start_afresh(browser, tab))


async def steer_back(browser: Browser, tab: Tab) -> None:
    history = await tab.session.send("Page.getNavigationHistory")
    if earlier := history["entries"][: history["currentIndex"]]:
        if await _make_way(tab):
            await tab.session.send("Page.navigateToHistoryEntry", entryId=earlier[-1]["id"])
        else:
            await steer(browser, await _start_afresh(browser, tab), [earlier[-1]["url"]])


async def go_through_history(browser: Browser, tab: Tab, step: int) -> Outcome:
    """`step` is -1 for back, and 1 for forward."""
    try:
        history = await tab.session.send("Page.getNavigationHistory")
    except CdpError:
        raise HarnessError("The tab is between two pages. Call again, or use browser_navigate.") from None
    entries, index = history["entries"], history["currentIndex"] + step
    if not 0 <= index < len(entries) or (index == 0 and entries[0]["url"] == BLANK):
        which = "earlier" if step < 0 else "later"
        raise HarnessError(f"There is no {which} page in this tab. Use browser_navigate.")
    entry = entries[index]
    await _require_loadable(browser, entry["url"])
    if not await _make_way(tab):
        return await navigate(browser, await _start_afresh(browser, tab), entry["url"])
    async with watch(browser, tab, compare=False) as report:
        report.resume()
        document = tab.loading.document
        async with _until_left(tab, report):
            await tab.session.send("Page.navigateToHistoryEntry", entryId=entry["id"])
        # Otherwise the report tells why the tab is still where it was.
        if tab.loading.document is not document or await _is_at(tab, index):
            report.did("Went back." if step < 0 else "Went forward.")
    return report.outcome()


async def reload(browser: Browser, tab: Tab, *, resend: bool) -> Outcome:
    if tab.url == BLANK:
        raise HarnessError("This tab has no page to reload. Use browser_navigate.")
    await _require_loadable(browser, tab.url)
    was_posted = await _was_posted(tab)
    if was_posted and not resend:
        raise HarnessError(
            f"Nothing was reloaded: this page {'is' if tab.loading.document.posted else 'may be'} the "
            "result of a form, and sending the form again can repeat an order. Give resend=true to send it "
            "again, or use browser_navigate to load the address without the form."
        )
    if not await _make_way(tab):
        fresh = await _start_afresh(browser, tab)
        if was_posted:
            tab.shared.events.tell("The form was not sent again: only the address was loaded.")
        return await navigate(browser, fresh, tab.url)
    async with watch(browser, tab, compare=False) as report:
        document = tab.loading.document
        async with _until_left(tab, report):
            await tab.session.send("Page.reload")
        if tab.loading.document is not document and not tab.frames.main.failed:
            report.did("Reloaded, and sent the form again." if tab.loading.document.posted else "Reloaded.")
    return report.outcome()


async def _require_loadable(browser: Browser, url: str) -> None:
    if judge_scheme(url).refusal:
        raise scheme_refusal(url)
    await require_reachable(browser, url)


async def _was_posted(tab: Tab) -> bool:
    if tab.loading.document.posted is not None:
        return tab.loading.document.posted
    # We did not see it come, as in an attached browser.
    history = await tab.session.send("Page.getNavigationHistory")
    return history["entries"][history["currentIndex"]]["transitionType"] in ("form_submit", "reload")


async def _is_at(tab: Tab, index: int) -> bool:
    return bool((await tab.session.send("Page.getNavigationHistory"))["currentIndex"] == index)


@asynccontextmanager
async def _until_left(tab: Tab, report: ActionReport) -> AsyncIterator[None]:
    """Wait for the end of the navigation that the block asks for, as Chromium's answer does not."""
    loading, url, latest = tab.loading, tab.url, tab.loading.latest
    with tab.departure.under_way():
        yield
        await tab.signal.until(lambda: tab.url != url or loading.latest is not latest, START_SECONDS)
        if not await tab.signal.until(lambda: not loading.pending, _time_left(report)):
            tab.session.send("Page.stopLoading")
            raise _timed_out(loading.latest.url)


async def _load(tab: Tab, url: str, report: ActionReport) -> None:
    answered, loading, document = False, tab.loading, tab.loading.document
    with tab.departure.under_way():
        try:
            with anyio.move_on_after(_time_left(report)):
                async with task_group() as tasks:
                    tasks.start_soon(_require_request, tab, loading.latest)
                    started = await tab.session.send("Page.navigate", url=url)
                answered = True
        except CdpError as error:
            raise BadInput(f"{shown(url)} cannot be opened: {error.message}. Check its spelling.") from None
        finally:
            if not answered and not tab.dialog:
                tab.session.send("Page.stopLoading")
        if not answered:
            raise _timed_out(url)
        if "loaderId" not in started:
            report.did("Moved within the page.")
        # The server has answered, so only the last page can be in the way now.
        elif not await tab.signal.until(
            lambda: not loading.pending or loading.document is not document, FAREWELL_SECONDS
        ):
            raise _HeldUp


async def _require_request(tab: Tab, earlier: Load) -> None:
    """No request goes out while the last page's `beforeunload` handler runs."""
    await anyio.sleep(FAREWELL_SECONDS)
    if tab.loading.latest is earlier or tab.loading.latest.posted is None:
        raise _HeldUp


def _time_left(report: ActionReport) -> float:
    return report.since + LOAD_SECONDS - anyio.current_time()


def _timed_out(url: str) -> HarnessError:
    return HarnessError(
        f"{shown(url)} did not answer within {LOAD_SECONDS} s, so the load was stopped (timeout)."
    )


async def _lacks_https(tab: Tab) -> bool:
    request = tab.network.requests.get(tab.loading.latest.id)
    if not request or not request.error or endpoint(request.url) != endpoint(tab.loading.latest.url):
        return False
    failure = await guard_failure(tab, request)
    return failure.reason in _NO_LISTENER if failure else any(code in request.error for code in _NO_TLS)


async def _make_way(tab: Tab) -> bool:
    """End what stands in the way of a navigation, and say whether that worked."""
    with tab.departure.under_way():
        if dialog := tab.dialog:
            tab.set_dialog(None)
            with suppress(HarnessError):
                await dialog.answer(Answer(accept=False))
            tab.shared.events.tell(f"The open {dialog.kind} dialog was dismissed.")
        if tab.loading.pending:
            with suppress(CdpError):  # too late: the next page is being put in place
                await tab.session.send("Page.stopLoading")
        if tab.crashed or not await tab.answers(BRIEF_SECONDS):
            return False
        return not (tab.departure.is_trapped or await tab.departure.frame_keeps_asking())


async def _start_afresh(browser: Browser, tab: Tab) -> Tab:
    tab.session.send("Runtime.terminateExecution")  # other tabs may share its process
    cause = "had crashed" if tab.crashed else "was not responding"
    tab.shared.events.tell(f"The previous page {cause}, so the tab was reset and its history is gone.")
    return await browser.replace(tab)
