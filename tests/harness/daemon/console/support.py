"""The console in a real browser, with a daemon and an agent behind it."""

import asyncio
import base64
import json
import re
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio

from tests.harness.daemon.support import daemon_in, loopback_site
from tests.pmcp_desktop.support import Project
from tests.support.approvals import approve
from tests.support.client import Agent, ref_of, serve
from tests.support.firefox import firefox_in
from tests.support.lab import sealed_lab
from tests.support.lab_sites import Site
from tests.support.processes import PATIENCE

CORNER_COLOUR = """(() => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(document.getElementById("screen"), -600, -300);
  return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3).map((part) => Math.round(part / 64)).join("");
})()"""
# Doctor's own work is tested elsewhere. Here the test gives each answer, when it likes.
HOLD_DOCTOR = """(() => {
  const plain = fetch;
  window.asked = [];
  window.fetch = (path, options) =>
    path === "/api/doctor" ? new Promise((resolve) => asked.push(resolve)) : plain(path, options);
})()"""
_AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"
_SERIOUS_FINDINGS = """axe.run({ resultTypes: ["violations"] }).then(({ violations }) => violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id} ${node.target} ${node.failureSummary}`)))
"""
_CONTROLS = {"button": "button", "link": "a", "tab": "[role=tab]"}


@dataclass
class Scene:
    """`agent` works in the workspace "shop", and can reach `site`. `person` has the console open.

    Here that is our own Chromium, under a home that knows no daemon. A test that keeps to the scene's
    methods runs in Firefox too.
    """

    daemon: object
    agent: Agent
    person: Agent
    site: Site
    project: Project

    @property
    def link(self):
        return f"http://127.0.0.1:{self.daemon.port}/?token={self.daemon.console_token}"

    async def opens(self, url):
        await self.person.do("browser_navigate", url=url)

    async def value(self, expression, **where):
        """Through JSON. A promise is awaited."""
        encode = "(value) => `<${new TextEncoder().encode(JSON.stringify(value ?? null)).toBase64()}>`"
        text = await self.person.do(
            "browser_eval", expression=f"Promise.resolve({expression}).then({encode})", **where
        )
        return json.loads(base64.b64decode(re.search(r"<([\w+/=]+)>", text)[1]))

    async def presses(self, *keys):
        for key in keys:
            await self.person.do("browser_press", key="Space" if key == " " else key)

    async def clicks_at(self, x, y):
        await self.person.do("browser_click", x=x, y=y)

    async def resizes(self, width, height):
        await self.person.do("browser_resize", width=width, height=height)

    async def screenshot(self):
        return (await self.person.call("browser_screenshot")).images[0]

    async def traffic(self):
        """For the message of a failure."""
        return await self.person.do("browser_network", find="/assets/")

    async def script_errors(self):
        lines = (await self.person.do("browser_console")).splitlines()
        return [line for line in lines if "Uncaught" in line or "Content Security Policy" in line]

    async def sees(self, expression, **where):
        deadline = time.monotonic() + PATIENCE
        while not await self.value(f"Boolean({expression})", **where):
            assert time.monotonic() < deadline, (
                f"{expression}\n{await self.value('document.body.innerText.slice(0, 3000)', **where)}"
            )
            await anyio.sleep(0.05)

    async def reads(self, text, **where):
        await self.sees(f"document.body.innerText.includes({json.dumps(text)})", **where)

    async def clicks(self, role, name):
        await self.reads(name)
        await self.person.do(
            "browser_click", ref=ref_of(await self.person.do("browser_snapshot"), role, name)
        )

    async def clicks_picture(self, x, y):
        await self.sees("!document.getElementById('screen').hidden")
        box = await self.value("document.getElementById('screen').getBoundingClientRect()")
        await self.clicks_at(box["x"] + x * box["width"], box["y"] + y * box["height"])

    async def accessibility_faults(self):
        """The serious and critical findings of axe-core, on the page as it is now."""
        if not await self.value("'axe' in window"):
            await self.value(f"(() => {{ {_AXE.read_text()}\n }})()")
        return await self.value(_SERIOUS_FINDINGS)


class FirefoxScene(Scene):
    """`person` is a `Firefox`. All of it is in the lab: more agents come through `daemon.stdio`."""

    async def opens(self, url):
        await self.person.navigate(url)

    async def value(self, expression):
        return await self.person.evaluate(expression)

    async def presses(self, *keys):
        await self.person.press(*keys)

    async def clicks_at(self, x, y):
        await self.person.click(x, y)

    async def resizes(self, width, height):
        await self.person.resize(width, height)

    async def screenshot(self):
        return await self.person.screenshot()

    async def traffic(self):
        return await self.value("performance.getEntriesByType('resource')")

    async def script_errors(self):
        await self.value("0")  # what Firefox has told comes before its answer
        errors, self.person.errors = self.person.errors, []
        return errors

    async def clicks(self, role, name):
        centre = f"""[...document.querySelectorAll("{_CONTROLS[role]}")].flatMap((each) => {{
          if (![each.ariaLabel, each.innerText.trim()].includes({json.dumps(name)})) return [];
          each.scrollIntoView({{ block: "nearest" }});
          const {{ x, y, width, height }} = each.getBoundingClientRect();
          const at = [x + width / 2, y + height / 2];
          return !each.disabled && each.contains(document.elementFromPoint(...at)) ? [at] : [];
        }})[0]"""
        await self.sees(centre)
        await self.clicks_at(*await self.value(centre))


def _start(daemon, folder):
    project = Project(folder, daemon.home)
    project.approve()
    reach = '\n[host.browser]\nallow_private = ["localhost:*"]\n'
    policy = (project.folder / "pmcp.toml").read_text() + reach
    daemon.start("--approved", approve(project.folder, policy, daemon.home))
    return project


@asynccontextmanager
async def scene_in(folder, pages):
    with (
        daemon_in(folder / "home") as daemon,
        daemon_in(folder / "person") as other,
        loopback_site(pages) as site,
    ):
        project = _start(daemon, folder)
        approved = approve(
            folder / "desk", f'[host.browser]\nallow_private = ["127.0.0.1:{daemon.port}"]', other.home
        )
        async with (
            daemon.agent("shop") as agent,
            serve("pmcp-browser", "serve", "--approved", approved, home=other.home) as person,
        ):
            await asyncio.gather(agent.do("browser_open"), person.do("browser_open"))
            yield Scene(daemon, agent, person, site, project)


@asynccontextmanager
async def firefox_scene_in(folder, pages):
    with sealed_lab() as lab, daemon_in(folder / "home", lab.prefix) as daemon:
        daemon.new_socket = lab.socket
        site = lab.site("localhost", pages, address="127.0.0.1", port=8000)
        project = _start(daemon, folder)
        async with (
            daemon.stdio("--workspace", "shop") as agent,
            firefox_in(lab, folder / "firefox") as person,
        ):
            await agent.do("browser_open")
            yield FirefoxScene(daemon, agent, person, site, project)
