"""The browser servers that are compared: how each starts, and its own call for each step of the work."""

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.paths import installed_program

PEERS = Path(__file__).with_name("peers")
MODULES = PEERS / "node_modules"


def install(folder):
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True)


@dataclass
class Contender:
    """`call(tool, **arguments)` gives a reply's text and its number of images."""

    chromium: str
    home: Path
    call = None
    env = None

    async def whole_snapshot(self):
        return await self.snapshot()

    def ref(self, snapshot, role, name):
        return re.search(self.REF.format(role=role, name=name), snapshot)[1]

    async def close(self):
        pass


class Ours(Contender):
    name = "pmcp-browser"
    REF = r'\[(\d+)\] {role} "{name}"'

    def command(self):
        (self.home / "control.toml").write_text(f'browser.executable = "{self.chromium}"')
        self.env = {"PMCP_HOME": str(self.home)}
        return [installed_program("pmcp-browser"), "serve"]

    async def load(self, url):
        await self.call("browser_navigate", url=url)

    async def snapshot(self):
        return (await self.call("browser_snapshot"))[0]

    async def whole_snapshot(self):
        pages = [await self.snapshot()]
        while pages[-1].endswith(" goes on"):
            pages.append((await self.call("browser_snapshot", page=len(pages) + 1))[0])
        return "\n".join(pages)

    async def fill(self, ref, text):
        await self.call("browser_type", ref=ref, text=text)

    async def click(self, ref):
        await self.call("browser_click", ref=ref)

    async def screenshot(self):
        return await self.call("browser_screenshot")


class OnDaemon(Ours):
    """It looks for a daemon at its first request, and without one runs servers of its own."""

    name = "harness stdio"

    def command(self):
        super().command()
        return [installed_program("harness"), "stdio", "--workspace=new"]


class Desktop(Contender):
    name = "pmcp-desktop"

    def command(self):
        self.env = {"PMCP_HOME": str(self.home)}
        return [installed_program("pmcp-desktop"), "serve"]


class Playwright(Contender):
    name = "@playwright/mcp"
    REF = r'{role} "{name}".*?\[ref=(\w+)\]'

    def command(self):
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        program = MODULES / ".bin/playwright-mcp"
        return [program, "--headless", "--isolated", "--executable-path", self.chromium, *as_root]

    async def load(self, url):
        await self.call("browser_navigate", url=url)

    async def snapshot(self):
        return (await self.call("browser_snapshot"))[0]

    async def fill(self, ref, text):
        await self.call("browser_type", target=ref, text=text)

    async def click(self, ref):
        await self.call("browser_click", target=ref)

    async def screenshot(self):
        return await self.call("browser_take_screenshot", scale="css")


class DevTools(Contender):
    name = "chrome-devtools-mcp"
    REF = r'uid=(\w+) {role} "{name}"'

    def command(self):
        as_root = ["--chromeArg=--no-sandbox"] if os.geteuid() == 0 else []
        flags = ["--headless", "--isolated", "--no-usage-statistics", "--viewport=1280x720"]
        return [MODULES / ".bin/chrome-devtools-mcp", *flags, "--executablePath", self.chromium, *as_root]

    async def load(self, url):
        await self.call("navigate_page", pageId=1, url=url)

    async def snapshot(self):
        return (await self.call("take_snapshot", pageId=1))[0]

    async def fill(self, ref, text):
        await self.call("fill", pageId=1, uid=ref, value=text)

    async def click(self, ref):
        await self.call("click", pageId=1, uid=ref)

    async def screenshot(self):
        return await self.call("take_screenshot", pageId=1)


class AgentBrowser(Contender):
    name = "agent-browser"
    REF = r'{role} "{name}".*?ref=(\w+)'

    def command(self):
        self.env = {"AGENT_BROWSER_EXECUTABLE_PATH": self.chromium}
        # Its install script makes the command this binary, with no Node.js before it.
        processor = "arm64" if platform.machine() == "aarch64" else "x64"
        program = MODULES / f"agent-browser/bin/agent-browser-linux-{processor}"
        program.chmod(0o755)
        return [program, "mcp"]

    async def load(self, url):
        await self.call("agent_browser_open", url=url)

    async def snapshot(self):
        # By default it gives the controls alone, and none of the text that the others give.
        return (await self.call("agent_browser_snapshot", interactive=False))[0]

    async def fill(self, ref, text):
        await self.call("agent_browser_fill", selector=f"@{ref}", text=text)

    async def click(self, ref):
        await self.call("agent_browser_click", selector=f"@{ref}")

    async def screenshot(self):
        return await self.call("agent_browser_screenshot")

    async def close(self):
        await self.call("agent_browser_close")


CONTENDERS = (Ours, Playwright, DevTools, AgentBrowser)
