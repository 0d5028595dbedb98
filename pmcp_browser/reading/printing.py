"""A page as it would be printed."""

import io

import anyio

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from harness.common.sizes import MIB
from pmcp_browser.reading.concealed import secrets_concealed
from pmcp_browser.reading.screenshot import wait_for_pictures
from pmcp_browser.tab.streams import read_stream
from pmcp_browser.tab.tab import Tab

MAX_PDF_BYTES = 100 * MIB


async def print_to_pdf(tab: Tab) -> bytes:
    await wait_for_pictures(tab)
    async with secrets_concealed(tab):
        with tab.long_read():
            printed = await tab.session.send(
                "Page.printToPDF", printBackground=True, preferCSSPageSize=True, transferMode="ReturnAsStream"
            )
            pdf = await read_stream(tab.session, printed["stream"], MAX_PDF_BYTES)
    if pdf is None:
        raise HarnessError(
            f"Nothing was saved: the PDF is over the limit of {MAX_PDF_BYTES // MIB} MiB. To save the "
            "page's text, use browser_read with save."
        )
    if await anyio.to_thread.run_sync(KNOWN_SECRETS.finds_in_file, io.BytesIO(pdf)):
        raise HarnessError(
            "Nothing was saved: a link in the PDF contains a secret. Use browser_screenshot instead."
        )
    return pdf
