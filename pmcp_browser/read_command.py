"""One confined page load, for a person or a script at a shell."""

import io
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import anyio

from harness.activity.alone import OwnLog
from harness.activity.log import ActivityLog
from harness.calls.intent import Call, Client
from harness.calls.outcome import Outcome, Status
from harness.calls.path import require_logged
from harness.calls.render import render
from harness.calls.supervisor import Supervisor
from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from harness.common.text import notice, one_line
from harness.policy.control_file import ControlFile
from harness.policy.settings import Settings
from pmcp_browser.actions.navigation import navigate
from pmcp_browser.browser.browser import Browser
from pmcp_browser.browser.opening import Options
from pmcp_browser.reading.page import read
from pmcp_browser.reading.pdf import pdf_lines, shown_pdf
from pmcp_browser.reading.screenshot import screenshot
from pmcp_browser.reading.source_maps.stacks import map_stacks
from pmcp_browser.session.session import DEFAULT_PROFILE, open_session
from pmcp_browser.tab.faults import is_browsers_own, wait_for_answers, why_it_failed
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import addresses_to_try, shown

READ_SECONDS = 60
MAX_FAULTS = 50
_CLIENT = Client("shell", "pmcp-browser read")


async def read_page(
    settings: Settings, control: ControlFile, options: Options, url: str, picture: Path | None, strict: bool
) -> None:
    """Print the page's text. What happened on the way goes to standard error; an HTTP error raises."""
    addresses_to_try(url)
    with (
        closing(ActivityLog(control)) as activity,
        activity.call(Call(_CLIENT, "browser_navigate", {"url": url})) as logged,
    ):
        require_logged(logged.call)
        supervisor = OwnLog(activity)
        try:
            async with task_group() as tasks:
                tasks.start_soon(supervisor.keep_flushing_refusals)
                await _read(settings, options, supervisor, url, picture, strict)
        except (HarnessError, OSError) as error:
            logged.complete_without_server(Outcome(str(error), status=Status.FAILED))
            raise
        logged.end(Status.DONE.value)


async def _read(
    settings: Settings, options: Options, supervisor: Supervisor, url: str, picture: Path | None, strict: bool
) -> None:
    with anyio.move_on_after(READ_SECONDS):
        async with (
            open_session(settings, options, supervisor) as session,
            session.tab(_CLIENT, DEFAULT_PROFILE, None, acts=True, launch=True) as (browser, tab),
        ):
            for text in await session.finish_call(_CLIENT):
                print(notice(text), file=sys.stderr)
            loaded = await navigate(browser, tab, url)
            told = render(replace(loaded, changes=()))
            if loaded.is_error:
                raise HarnessError(told)
            print(told, file=sys.stderr)
            async with tab.monitored():
                if pdf := await shown_pdf(tab):
                    with pdf:
                        print(*await pdf_lines(pdf, unconfined=options.unconfined), sep="\n")
                else:
                    print(*(await read(tab, form="markdown")).lines, sep="\n")
                if picture:
                    _save((await screenshot(tab, None, False, 1)).images[0].data, picture)
            request = tab.network.requests.get(tab.loading.document.id)
            if request and (request.status or 0) >= 400:
                raise HarnessError(f"The server answered with HTTP {request.status}.")
            if strict and (faults := await _faults(browser, tab)):
                more = [f"and {len(faults) - MAX_FAULTS:,} more"] if len(faults) > MAX_FAULTS else []
                raise HarnessError(
                    "\n".join(["The page has errors (--strict):", *faults[:MAX_FAULTS], *more])
                )
            return
    raise HarnessError(f"The page was not read within {READ_SECONDS} s.")


async def _faults(browser: Browser, tab: Tab) -> list[str]:
    for request in (await wait_for_answers(tab))[:MAX_FAULTS]:
        print(notice(f"No answer yet from {shown(request.url)}, so it was not checked."), file=sys.stderr)
    errors = list(tab.console.uncaught)
    await map_stacks(tab, browser.rules, errors)
    faults = ["\n".join(each.lines()) for each in errors]
    names_icon = await _names_icon(tab)
    for request in list(tab.network.requests.values()):
        if (names_icon or not is_browsers_own(request)) and (cause := await why_it_failed(tab, request)):
            faults.append(f"{one_line(request.method)} {shown(request.url)}: {cause}")
    if tab.network.dropped:
        faults.append(f"{tab.network.dropped:,} requests could not be checked: there were too many to keep.")
    return list(dict.fromkeys(faults))


async def _names_icon(tab: Tab) -> bool:
    root = (await tab.session.send("DOM.getDocument", depth=0))["root"]["nodeId"]
    found = await tab.session.send("DOM.querySelector", nodeId=root, selector="link[rel~=icon i]")
    return bool(found["nodeId"])


def _save(jpeg: bytes, path: Path) -> None:
    if path.suffix.lower() == ".png":
        from PIL import Image

        Image.open(io.BytesIO(jpeg)).save(path)
    else:
        path.write_bytes(jpeg)
