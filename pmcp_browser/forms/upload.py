"""Giving files to a file input or a drop zone. The browser sees copies, never their folders."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from harness.common.errors import BadInput, HarnessError
from harness.common.text import quoted
from harness.process.identity import chown_to_sandbox
from pmcp_browser.actions.pointer import PLAIN, click
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.chromium.launch import Exchange
from pmcp_browser.elements.element import Element
from pmcp_browser.elements.search import select
from pmcp_browser.elements.target import Implied, Target, aim_at, locate, reach, when_ready
from pmcp_browser.forms.dropping import drop_files
from pmcp_browser.reading.files import open_within
from pmcp_browser.tab.errors import Disabled, NotReady, Stale
from pmcp_browser.tab.tab import CHOOSER_NOTICE, Tab

MAX_BYTES = 512 * 1024 * 1024
CHOOSER_SECONDS = 2


def stage_files(names: Sequence[str], folders: Sequence[Path], exchange: Exchange) -> list[Path]:
    """Copy the files to where the browser can read them, and give their paths as it sees them."""
    with ExitStack() as stack:
        return stage_copies(
            [(name, stack.enter_context(open_within(name, folders))) for name in names], exchange
        )


def stage_copies(sources: Sequence[tuple[str, BinaryIO]], exchange: Exchange) -> list[Path]:
    require_room(sum(os.fstat(source.fileno()).st_size for _, source in sources), exchange)
    staged = []
    for name, source in sources:
        copy = Path(tempfile.mkdtemp(dir=exchange.ours / "uploads")) / Path(name).name
        with copy.open("xb") as destination:
            shutil.copyfileobj(source, destination)
        chown_to_sandbox(copy.parent)
        staged.append(exchange.theirs / copy.relative_to(exchange.ours))
    return staged


def require_room(size: int, exchange: Exchange) -> None:
    if size + sum(path.stat().st_size for path in exchange.ours.glob("uploads/*/*")) > MAX_BYTES:
        raise HarnessError(
            "Uploads are limited to 512 MiB per browser launch. browser_close resets the count."
        )


async def upload(tab: Tab, target: Target | None, files: Sequence[Path], report: ActionReport) -> None:
    if target is not None:
        element = await when_ready(lambda: locate(tab, target))
        if about := await element.call("fileInput"):
            return await _give(Element(tab, element.world, about), files, report)
        aim = target if isinstance(target, tuple) else element
        # The chooser comes first: a page that takes drops anywhere may mean something else by them.
        if not await _opens_chooser(tab, aim, report):
            return await _drop(element, aim, files, report)
    try:
        field = await aim_at(Implied.FILE_INPUT, await waiting_file_input(tab))
    finally:
        tab.file_chooser = None
    return await _give(field, files, report)


def require_takes(field: Element, count: int) -> None:
    if field.about["disabled"]:
        raise Disabled(f"{field} is disabled, so no file was given to it.")
    if field.about["folder"]:
        raise BadInput(f"{field} asks for a folder, and only files can be uploaded.")
    if count > 1 and not field.about["multiple"]:
        raise BadInput(f"{field} takes one file, not {count}.")


async def _give(field: Element, files: Sequence[Path], report: ActionReport) -> None:
    require_takes(field, len(files))
    report.aim(field.world)
    handle = await field.world.handle(field.id)
    report.did(f"Gave {_names(files)} to {field}.")
    await field.world.session.send("DOM.setFileInputFiles", objectId=handle, files=list(map(str, files)))


async def _opens_chooser(tab: Tab, aim: Target | Element, report: ActionReport) -> bool:
    """For a button whose input is elsewhere, or is made on the spot."""
    tab.file_chooser = None
    await click(tab, aim, PLAIN, report)
    await tab.signal.until(lambda: tab.file_chooser, CHOOSER_SECONDS)
    tab.shared.events.retract(CHOOSER_NOTICE)
    return tab.file_chooser is not None


async def _drop(element: Element, aim: Target | Element, files: Sequence[Path], report: ActionReport) -> None:
    tab, clicked = element.tab, report.summary
    with suppress(NotReady, Stale):  # the click has covered it, or taken it away
        if element.world.alive and not tab.loading.pending:
            zone = await reach(tab, aim)
            zone = await reach(tab, zone.point) if zone.embedded else zone
            summary = f"Dropped {_names(files)} on {element}, as a click on it opened no file chooser."
            if await drop_files(zone, files, report, summary):
                return
    report.did(clicked)
    raise HarnessError(
        "It is not a file input, did not open a file chooser and did not accept a dropped file, so nothing "
        "was uploaded. Target the input, button or drop zone that asks for the file."
    )


def _names(files: Sequence[Path]) -> str:
    return ", ".join(quoted(file.name) for file in files)


async def chooser_input(tab: Tab, chooser: Json) -> Element | None:
    if frame := tab.frames.by_id.get(chooser["frameId"]):
        world = await frame.world()
        for handle in await world.adopt([chooser["backendNodeId"]]):
            return Element(tab, world, await world.call("describeFileInput", handle))
    return None


async def waiting_file_input(tab: Tab) -> Element:
    """That of the open file chooser, or else the page's only one."""
    chooser = tab.file_chooser
    if chooser and "backendNodeId" not in chooser:
        tab.file_chooser = None
        raise HarnessError(
            "The page's last picker was for a folder, or for saving, and takes no upload. Give the ref of a "
            "file input or a drop zone."
        )
    if chooser and (field := await chooser_input(tab, chooser)):
        return field
    only = await select(tab, "input[type=file]")
    if not only or only.about["matches"] > 1:
        raise BadInput(
            "Give the ref or selector of a file input, a drop zone, or the button that opens a file chooser."
        )
    return Element(tab, only.world, await only.call("fileInput"))
