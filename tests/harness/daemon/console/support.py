"""The console in a real Chromium: the person's is our own browser, under a home that knows no daemon."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from tests.harness.daemon.support import daemon_in, loopback_site
from tests.pmcp_desktop.support import Project
from tests.support.approvals import approve
from tests.support.client import Agent, ref_of, serve
from tests.support.lab_sites import Site
from tests.support.processes import PATIENCE

CORNER_COLOUR = """(() => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(document.getElementById("screen"), -600, -300);
  return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3).map((part) => Math.round(part / 64)).join("");
})()"""


@dataclass
class Scene:
    """`agent` works in the workspace "shop", and can reach `site`. `person` has the console open."""

    daemon: object
    agent: Agent
    person: Agent
    site: Site
    project: Project

    @property
    def link(self):
        return f"http://127.0.0.1:{self.daemon.port}/?token={self.daemon.console_token}"

    async def sees(self, expression, **where):
        deadline = time.monotonic() + PATIENCE
        while "yes" not in await self.person.do(
            "browser_eval", expression=f"({expression}) ? 'yes' : 0", **where
        ):
            assert time.monotonic() < deadline, (
                f"{expression}\n{await self.person.do('browser_snapshot', **where)}"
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
        box = "JSON.stringify(document.getElementById('screen').getBoundingClientRect())"
        text = await self.person.do("browser_eval", expression=f"JSON.parse({box})")
        box = json.loads(text[text.index("{") : text.rindex("}") + 1])
        await self.person.do("browser_click", x=box["x"] + x * box["width"], y=box["y"] + y * box["height"])


@asynccontextmanager
async def scene_in(folder, pages):
    with (
        daemon_in(folder / "home") as daemon,
        daemon_in(folder / "person") as other,
        loopback_site(pages) as site,
    ):
        project = Project(folder, daemon.home)
        project.approve()
        reach = '\n[host.browser]\nallow_private = ["localhost:*"]\n'
        daemon.start(
            "--approved",
            approve(project.folder, (project.folder / "pmcp.toml").read_text() + reach, daemon.home),
        )
        approved = approve(
            folder / "desk", f'[host.browser]\nallow_private = ["127.0.0.1:{daemon.port}"]', other.home
        )
        async with (
            daemon.agent("shop") as agent,
            serve("pmcp-browser", "serve", "--approved", approved, home=other.home) as person,
        ):
            await asyncio.gather(agent.do("browser_open"), person.do("browser_open"))
            yield Scene(daemon, agent, person, site, project)
