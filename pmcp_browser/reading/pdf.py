"""A PDF's text. The file is hostile, so it is parsed in a sandbox of its own, under the memory cap."""

import base64
import importlib.util
import sys
import tempfile
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from typing import BinaryIO

from harness.common.errors import HarnessError
from harness.common.text import foreign
from harness.process.sandbox import Mount, Sandbox, confine
from harness.process.spawn import spawn
from pmcp_browser.reading.files import open_within
from pmcp_browser.reading.page import MAX_CHARS
from pmcp_browser.tab.tab import Tab

DOWNLOAD_SECONDS = 15
MAX_BYTES = 512 * 1024 * 1024
_SCRIPT = Path(__file__).with_name("pdf_text.py")


async def shown_pdf(tab: Tab) -> BinaryIO | None:
    """The PDF that the tab last led to. Our browsers download it; an attached one may show it in a viewer."""
    if download := tab.memory.pdf:
        await tab.shared.signal.until(lambda: download.state != "running", DOWNLOAD_SECONDS)
        if not download.path:
            raise HarnessError(f"{download.describe()}. Its text can be read once the download finishes.")
        return open_within(str(download.path), [download.path.parent.resolve()])
    request = tab.network.requests.get(tab.loading.document.id)
    return await _fetch(tab) if request and request.mime_type == "application/pdf" else None


async def _fetch(tab: Tab) -> BinaryIO:
    options = {"disableCache": False, "includeCredentials": True}
    loaded = await tab.session.send(
        "Network.loadNetworkResource", frameId=tab.target_id, url=tab.url, options=options
    )
    if not (stream := loaded["resource"].get("stream")):
        raise HarnessError("The PDF could not be fetched from the browser's viewer. Load it again.")
    with ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        try:
            while not (part := await tab.session.send("IO.read", handle=stream, size=1 << 20))["eof"]:
                copy.write(base64.b64decode(part["data"]) if part["base64Encoded"] else part["data"].encode())
                if copy.tell() > MAX_BYTES:
                    raise HarnessError("The PDF is larger than the limit of 512 MiB.")
        finally:
            tab.session.send("IO.close", handle=stream)
        on_failure.pop_all()
    copy.seek(0)
    return copy


async def pdf_lines(pdf: BinaryIO, *, unconfined: bool) -> list[str]:
    if b"%PDF-" not in pdf.read(1024):
        raise HarnessError("That file is not a PDF. If it is text, give its name to browser_read as file.")
    pdf.seek(0)
    library = importlib.util.find_spec("pypdfium2")
    assert library and library.origin
    packages = Path(library.origin).parent.parent
    python = Path(sys.executable).resolve()
    argv = [str(python), "-I", "-S", "-c", _SCRIPT.read_text(), str(packages), str(MAX_CHARS)]
    with tempfile.TemporaryFile() as text:
        fds = {3: pdf.fileno(), 4: text.fileno()}
        async with AsyncExitStack() as stack:
            if unconfined:
                child = await stack.enter_async_context(spawn("The PDF reader", argv, fds=fds))
            else:
                base = Path(sys.base_prefix).resolve()
                needed = [
                    path for path in (python, base / "lib", packages) if not path.is_relative_to("/usr")
                ]
                sandbox = Sandbox([Mount(path, as_owner=True) for path in needed])
                child = (
                    await stack.enter_async_context(confine("The PDF reader", argv, sandbox, fds=fds))
                ).child
            await child.wait()
            if child.status != 0:
                raise HarnessError(f"The PDF could not be read: {child.ending()}.{child.quote_output(300)}")
        text.seek(0)
        return foreign(text.read(4 * MAX_CHARS + 1000).decode(errors="replace")).split("\n")
