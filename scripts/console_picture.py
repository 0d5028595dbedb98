"""Take the README's picture, docs/console.png: the real console, while an agent waits for a confirmation.

.venv/bin/python scripts/console_picture.py
"""

import asyncio
import socket
import tempfile
from pathlib import Path

import anyio
from PIL import Image

import harness.demo
from tests.harness.daemon.console.support import scene_in
from tests.support.lab_sites import Response

PICTURE = Path(__file__).resolve().parent.parent / "docs/console.png"
DEMO = Path(harness.demo.__file__).parent
PAGES = {
    "/order": (DEMO / "order.html").read_text(),
    "/style.css": Response((DEMO / "style.css").read_text(), headers={"Content-Type": "text/css"}),
}


async def main():
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.2", 0)) as unapproved:
        async with scene_in(Path(folder), PAGES) as scene:
            agent = scene.agent
            await scene.resizes(1280, 760)
            await scene.opens(scene.link)
            await agent.refused("browser_navigate", url=f"http://127.0.0.2:{unapproved.getsockname()[1]}/")
            await agent.do("browser_navigate", url=scene.site.url("/order"))
            await agent.do("browser_resize", width=900, height=480)
            await agent.do("browser_type", selector='textbox "Name"', text="Ada Lovelace")
            scene.daemon.configure(permissions={"mode": "ask"})
            clicking = asyncio.ensure_future(agent.call("browser_click", selector='button "Send"'))
            await scene.sees("document.querySelector('.approval img')?.naturalWidth")
            await scene.sees(
                "!document.querySelector('.moving') && !document.getElementById('screen').hidden"
            )
            await scene.sees("document.getElementById('timeline').innerText.includes('Send')")
            await scene.person.do("browser_screenshot", save="console.png")
            await scene.clicks("button", "Deny")
            await clicking
        with Image.open(Path(folder, "person/downloads/console.png")) as picture:
            picture.convert("RGB").quantize(256).save(PICTURE, optimize=True)


if __name__ == "__main__":
    anyio.run(main)
