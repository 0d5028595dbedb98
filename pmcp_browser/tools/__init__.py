"""The browser's tools."""

from harness.calls.tool import Tool
from pmcp_browser.session.session import BrowserSession
from pmcp_browser.tools import browsing, entering, inspecting, pointing, recording, requests, seeing

TOOLS: list[Tool[BrowserSession]] = [
    each
    for module in (browsing, seeing, pointing, entering, inspecting, requests, recording)
    for each in vars(module).values()
    if isinstance(each, Tool)
]
