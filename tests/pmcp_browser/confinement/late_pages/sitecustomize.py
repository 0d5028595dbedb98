"""On a server's PYTHONPATH, it makes the server hear of each new page late, as on a busy machine.

A page's events keep their order. Those of the browser itself, such as a paused request, overtake them.
"""

import asyncio
import json
import os
from pathlib import Path

from pmcp_browser.chromium.cdp import Connection

DELAY_SECONDS = 0.4
receive, held = Connection.receive, {}


def release(connection, session):
    for text in held.pop(session):
        receive(connection, text)


def receive_late(connection, text):
    message = json.loads(text)
    session = message.get("sessionId")
    if message.get("method") == "Page.frameNavigated" and session not in held:
        held[session] = []
        Path(os.environ["PMCP_HOME"], "delayed").touch()
        asyncio.get_running_loop().call_later(DELAY_SECONDS, release, connection, session)
    if session in held:
        held[session].append(text)
    else:
        receive(connection, text)


Connection.receive = receive_late
