"""Chromium refuses a screencast only at moments that no test can choose, so here its wire is scripted."""

import asyncio
import base64
import json
from unittest.mock import Mock

import pytest

from harness.common.tasks import Signal
from pmcp_browser.chromium.cdp import Connection
from pmcp_browser.person import picture
from pmcp_browser.tab import screencast

pytestmark = pytest.mark.anyio

DRAWN = {
    "sessionId": 1,
    "data": base64.b64encode(b"jpeg").decode(),
    "metadata": {"pageScaleFactor": 1, "deviceWidth": 8, "deviceHeight": 6},
}


@pytest.mark.parametrize("fault", [{"error": {"message": "Not attached to an active page"}}, {"result": {}}])
async def test_a_view_says_why_it_has_no_picture_and_recovers(monkeypatch, fault):
    monkeypatch.setattr(picture, "RETRY_SECONDS", 0.01)
    for module in (picture, screencast):
        monkeypatch.setattr(module, "FIRST_PICTURE_SECONDS", 0.02)
    connection, draws = Connection(), False

    def answer(text):
        asked = json.loads(text)
        messages = [{"id": asked["id"], **({"result": {}} if draws else fault)}]
        if draws and asked["method"] == "Page.startScreencast":
            messages.append({"method": "Page.screencastFrame", "params": DRAWN})
        for message in messages:
            asyncio.get_running_loop().call_soon(connection.receive, json.dumps(message))

    connection.write = answer
    tab = Mock(session=connection.root, signal=Signal(), closed=False, crashed=False)
    tab.frames.main.failed, tab.loading.pending = False, None
    blank = await picture.frame_after("", tab, lambda: None, str)
    assert not blank.picture and "not drawing anything" in blank.notice

    waiting = asyncio.ensure_future(picture.frame_after(blank.digest, tab, lambda: None, str))
    await asyncio.sleep(0)  # its first start fails too
    draws = True
    frame = await waiting
    assert (frame.picture.data, frame.notice) == (b"jpeg", "")
