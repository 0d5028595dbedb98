"""A real, headless Firefox, driven by WebDriver BiDi. It runs in the lab, so it can call nobody."""

import asyncio
import base64
import io
import itertools
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

from PIL import Image
from websockets.asyncio.client import connect

from tests.support.processes import eventually

PROGRAM = Path(__file__).parents[2] / ".tools/firefox/bin/FirefoxApp/firefox"
# The lab has a network of its own, so this is free.
_PORT = 9222
# Not a blank or a new tab, where Firefox may move the focus to its own address bar.
_START_PAGE = "data:text/html,Start"
_KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Escape": "\ue00c",
    "Space": " ",
    "shift": "\ue008",
    "ctrl": "\ue009",
    "alt": "\ue00a",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}


class Firefox:
    """Its one tab. `errors` are those that its pages' scripts did not catch."""

    def __init__(self, socket):
        self.errors = []
        self.context = None
        self._socket = socket
        self._ids = itertools.count()
        self._turn = asyncio.Lock()

    async def command(self, method, **params):
        async with self._turn:
            id = next(self._ids)
            await self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
            while (message := json.loads(await self._socket.recv())).get("id") != id:
                if message.get("method") == "log.entryAdded" and message["params"]["type"] == "javascript":
                    self.errors.append(message["params"]["text"])
        assert message["type"] == "success", f"{method}: {message['error']}: {message['message']}"
        return message["result"]

    async def navigate(self, url):
        await self.command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def evaluate(self, expression):
        """Its value, through JSON. A promise is awaited."""
        answer = await self.command(
            "script.evaluate",
            expression=f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))",
            target={"context": self.context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    async def press(self, *keys):
        """Each is a character, a name such as Enter, or a chord such as ctrl+a."""
        actions = []
        for key in keys:
            chord = [_KEYS.get(part, part) for part in (key.split("+") if len(key) > 1 else key)]
            actions += ({"type": "keyDown", "value": each} for each in chord)
            actions += ({"type": "keyUp", "value": each} for each in reversed(chord))
        await self._perform("key", actions)

    async def click(self, x, y, count=1):
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        await self._perform(
            "pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *press * count]
        )

    async def resize(self, width, height):
        viewport = {"width": width, "height": height}
        await self.command("browsingContext.setViewport", context=self.context, viewport=viewport)

    async def screenshot(self):
        answer = await self.command("browsingContext.captureScreenshot", context=self.context)
        return Image.open(io.BytesIO(base64.b64decode(answer["data"])))

    async def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        await self.command("input.performActions", context=self.context, actions=[source])


@asynccontextmanager
async def firefox_in(lab, folder):
    """`folder` is made, and holds its profile and its log."""
    assert PROGRAM.exists(), f"{PROGRAM} is missing. scripts/test installs it."
    folder.mkdir()
    flags = ["--headless", "--no-remote", "--profile", folder, f"--remote-debugging-port={_PORT}"]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*lab.prefix, PROGRAM, *flags, _START_PAGE],
            env={"HOME": str(folder), "PATH": os.defpath, "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        said = (folder / "log").read_text
        await eventually(lambda: "BiDi listening" in said() or process.poll() is not None, "Firefox to start")
        assert process.poll() is None, said()
        wire = lab.socket()
        wire.connect(("127.0.0.1", _PORT))
        address = f"ws://127.0.0.1:{_PORT}/session"
        async with connect(address, sock=wire, max_size=None, max_queue=None, ping_interval=None) as socket:
            firefox = Firefox(socket)
            await firefox.command("session.new", capabilities={})
            await firefox.command("session.subscribe", events=["log.entryAdded"])
            firefox.context = (await firefox.command("browsingContext.getTree"))["contexts"][0]["context"]
            await firefox.resize(1280, 800)
            yield firefox
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
