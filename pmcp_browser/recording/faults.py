"""What has gone wrong in a browser's pages since it was last asked."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from harness.common.text import one_line
from pmcp_browser.browser.browser import Browser
from pmcp_browser.reading.source_maps.stacks import map_stacks
from pmcp_browser.tab.console import Message
from pmcp_browser.tab.faults import is_browsers_own, why_it_failed
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import shown
from pmcp_browser.traffic.request import Request

MAX_TOLD = 20
# Chromium logs this for each failed request, which is told as such.
_ABOUT_A_REQUEST = "Failed to load resource"


@dataclass
class Faults:
    """`grave` are the uncaught errors and the 5xx answers among the others."""

    errors: list[str] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)
    grave: list[str] = field(default_factory=list)


class FaultReader:
    """A fault that comes between two steps goes to the later one."""

    def __init__(self) -> None:
        self._told = WeakKeyDictionary[Tab, tuple[set[Message], set[int]]]()

    def skip(self, browser: Browser) -> None:
        for tab in browser.tabs:
            self._news(tab)

    async def take(self, browser: Browser) -> Faults:
        faults = Faults()
        for tab in browser.tabs:
            errors, requests = self._news(tab)
            if not (errors or requests):
                continue
            mask, uncaught = tab.network.mask(), set(tab.console.uncaught)
            # The grave ones first, so that the cut spares them.
            errors = sorted(errors, key=lambda each: each not in uncaught)[:MAX_TOLD]
            await map_stacks(tab, browser.rules, errors)
            for error in errors:
                faults.errors.append(text := mask.text("\n".join(error.lines()[:4])))
                faults.grave += [text] * (error in uncaught)
            for request in sorted(requests, key=lambda each: not _is_grave(each))[:MAX_TOLD]:
                if cause := await why_it_failed(tab, request):
                    line = f"{one_line(request.method)} {shown(mask.url(request.url))}: {cause}"
                    faults.requests.append(line + " (mocked)" * request.is_mocked)
                    faults.grave += [line] * _is_grave(request)
        return faults

    def _news(self, tab: Tab) -> tuple[list[Message], list[Request]]:
        logged = (each for each in tab.console.messages if each.level == "error")
        errors = dict.fromkeys((*logged, *tab.console.uncaught))
        failed = [each for each in tab.network.requests.values() if each.error or (each.status or 0) >= 400]
        told_errors, told_requests = self._told.get(tab, ((), ()))
        self._told[tab] = set(errors), {each.number for each in failed}
        return (
            [
                each
                for each in errors
                if each not in told_errors and not each.text.startswith(_ABOUT_A_REQUEST)
            ],
            [each for each in failed if each.number not in told_requests and not is_browsers_own(each)],
        )


def _is_grave(request: Request) -> bool:
    """A flow that mocks a 500 means to see it."""
    return (request.status or 0) >= 500 and not request.is_mocked
