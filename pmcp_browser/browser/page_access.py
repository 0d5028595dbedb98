"""Whether the agent may be on a page, where the guard does not see that page come."""

from harness.common.errors import HarnessError
from pmcp_browser.browser.browser import Browser
from pmcp_browser.policy.schemes import judge_scheme
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import endpoint, scheme_refusal

FRAMES_SECONDS = 2


async def require_reachable(browser: Browser, url: str) -> None:
    """Chromium connects as soon as a navigation starts, before the request filter is asked."""
    host, port = endpoint(url)
    if browser.attached and host and (failure := await browser.shared.guard.check(host, port)):
        raise HarnessError(failure.explain())


async def require_allowed(browser: Browser, tab: Tab) -> None:
    """A person may have typed it in, an attached browser may have had it, or a cache may have kept it."""
    if tab.frames.main.failed:
        return
    if judge_scheme(tab.url).refusal:
        raise HarnessError(f"{scheme_refusal(tab.url)} Use browser_navigate to leave this page.")
    document, rules = tab.loading.document, browser.rules
    for host, port in await _unguarded_sources(browser, tab):
        if document.allowed_by.get((host, port)) != rules:
            if failure := await tab.shared.guard.check(host, port):
                raise HarnessError(f"Tab {tab.id} shows a page that is not approved. {failure.explain()}")
            document.allowed_by[host, port] = rules


async def _unguarded_sources(browser: Browser, tab: Tab) -> list[tuple[str, int]]:
    """The hosts and ports of what the tab shows, as far as the guard has not seen it come."""
    request = tab.network.requests.get(tab.loading.document.id)
    if browser.attached:
        if not (tab.dialog or tab.loading.pending):
            await tab.answers(FRAMES_SECONDS)  # its frames are known once it has
        # A blob: or about:blank document is of the origin that made it.
        frames = [frame for frame in tab.frames.by_id.values() if not frame.failed]
        urls = [url.removeprefix("blob:") for frame in frames for url in (frame.url, frame.origin)]
    else:
        urls = [tab.url] if request and request.from_store else []
    return list(dict.fromkeys(endpoint(url) for url in urls if url.startswith(("http:", "https:"))))
