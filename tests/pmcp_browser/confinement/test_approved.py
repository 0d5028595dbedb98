"""What an approval opens, to whom, and for how long."""

import json

import pytest

from harness.policy.approval import APPROVAL_FILE, approval_directory
from tests.support.builds import BUILDS, FULL_BROWSER
from tests.support.client import run
from tests.support.lab import ODD_PORT, STAGING
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio


async def test_a_running_server_follows_its_approval(scene):
    dev = scene.site("dev.test", address=STAGING, port=5173)
    scene.site("ads.test")
    scene.project.mkdir()
    directory = approval_directory(scene.project)
    async with scene.browser("--approved", directory) as agent:
        refusal = await agent.refused("browser_navigate", url=dev.url())
        assert "allow dev.test:5173`" in refusal and "only public sites" in refusal and dev.requests == []

        scene.approve(allow_private=["dev.test:5173", "localhost:*"], deny_domains=["ads.test"])
        await agent.do("browser_navigate", url=dev.url())
        assert "deny_domains" in await agent.refused("browser_navigate", url="http://ads.test/")
        assert "(private)" in await agent.refused("browser_navigate", url=f"http://{STAGING}:5173/")
        (scene.home / "control.json").write_text(json.dumps({"url": f"http://127.0.0.1:{ODD_PORT}/mcp"}))
        assert "(daemon)" in await agent.refused("browser_navigate", url=f"http://localhost:{ODD_PORT}/")

        (scene.project / "pmcp.toml").write_text(f'host.browser.allow_private = ["shop.test:{ODD_PORT}"]')
        assert "(port)" in await agent.refused("browser_navigate", url=f"http://shop.test:{ODD_PORT}/")

        await agent.do("browser_navigate", url=dev.url())
        await agent.do("browser_eval", expression="void new WebSocket('ws://dev.test:5173/')")
        await eventually(lambda: dev.websockets, "the page's WebSocket")
        assert run("harness", "host", "revoke", cwd=scene.project).returncode == 0
        await agent.do("browser_tabs")
        await eventually(lambda: not dev.websockets, "the WebSocket to drop")
        assert "(private)" in await agent.refused("browser_navigate", url=dev.url("/again"))

        scene.approve(allow_private=["dev.test:5173"])
        (directory / APPROVAL_FILE).write_text("{")
        assert "damaged" in await agent.refused("browser_navigate", url=dev.url("/again"))
        assert "damaged" in await agent.refused("browser_navigate", url=scene.shop.url())
    assert "/again" not in dev.paths()


@pytest.mark.parametrize(
    ("executable", "scheme"),
    [*((build, "http") for build in BUILDS), (FULL_BROWSER, "https")],
)
async def test_a_public_page_cannot_use_an_approved_host(scene, lab, executable, scheme):
    dev = scene.site("dev.test", address=STAGING, port=5173)
    approved = scene.approve(allow_private=["dev.test:5173"])
    trust = {"ca_certificates": [str(lab.ca_file)]} if scheme == "https" else {}
    scene.shop.pages["/post"] = f'<form method="post" action="{dev.url("/posted", scheme)}"><button>Go'
    # As docs/security.md says: a GET of a whole tab passes, and so does a WebSocket inside TLS.
    remaining = {"/popup", "/popup-noopener"}
    remaining |= {"/websocket", "/worker-websocket"} if scheme == "https" else set()
    async with scene.browser("--approved", approved, executable=executable, **trust) as agent:
        for target in (dev.url("/ROUTE", scheme), scene.shop.url("/ROUTE", scheme)):
            await agent.do("browser_new_tab", url=scene.shop.url(f"/routes.html?target={target}", scheme))
            routes = await scene.take_all_routes(agent)
        # The second round, to the page's own site, ends after the first.
        await scene.wait_for([f"/{route}" for route in routes], scene.shop.paths)
        assert set(dev.paths()) - remaining == set()

        await agent.do("browser_new_tab", url=scene.shop.url("/post", scheme))
        assert "(origin)" in (await agent.call("browser_click", selector="button")).text
        await agent.do("browser_navigate", url=dev.url("/", scheme))
        await agent.do("browser_eval", expression="fetch('/own').then((reply) => reply.status)")
    assert set(dev.paths()) - remaining == {"/", "/own"}
