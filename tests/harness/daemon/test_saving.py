"""`save` through the daemon."""

import pytest
from PIL import Image

pytestmark = pytest.mark.anyio


async def test_both_servers_save_into_their_workspaces_own_folder(daemon):
    daemon.start()
    async with daemon.agent("ada") as ada:
        await ada.do("browser_open")
        folder = daemon.folder_of(daemon.workspace("ada")) / "downloads"
        for tool, name, kind in (
            ("computer_screenshot", "a.png", "PNG"),
            ("browser_screenshot", "b.jpg", "JPEG"),
        ):
            answer = await ada.call(tool, save=name)
            assert str(folder / name) in answer.text and not answer.images
            with Image.open(folder / name) as picture:
                assert picture.format == kind
        assert "already exists" in await ada.refused("computer_screenshot", save="b.jpg")
        assert str(folder / "a.png") in await ada.do("browser_downloads")
