import os

import pytest

from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio

READ = "Promise.all([...a.files].map(async (file) => `${file.name}:${await file.text()}`))"

SHOW_TEXT = "event.dataTransfer.files[0].text().then(text => this.append(text))"


@pytest.fixture
def files(web):
    (web.uploads / "one.txt").write_text("first")
    (web.uploads / "zwei ü.txt").write_text("second")
    return web.uploads


async def test_approved_files_reach_the_server(web, files):
    site = await web.show(
        "<form method=post enctype=multipart/form-data action=/up><input id=a name=f type=file multiple>"
        "<button>Send</button></form>",
        up="Thanks",
    )
    await web.do("browser_upload", selector="#a", paths=["one.txt", str(files / "zwei ü.txt")])
    assert await web.value(READ) == ["one.txt:first", "zwei ü.txt:second"]
    await web.do("browser_click", selector="button")
    body = next(each.body for each in site.requests if each.path == "/up")
    assert b"first" in body and b"second" in body and str(files).encode() not in body


async def test_a_download_can_be_uploaded(web):
    report = Response("figures", headers={"Content-Disposition": "attachment; filename=report.csv"})
    await web.show("<a href=/get>Get</a><input id=a type=file>", get=report)
    await web.do("browser_click", selector="a")
    await web.do("browser_upload", paths="report.csv")
    assert await web.value(READ) == ["report.csv:figures"]


async def test_nothing_outside_the_folders_is_given(web, files):
    secret = files.parent / "secret.txt"
    secret.write_text("secret")
    (files / "link.txt").symlink_to(secret)
    (files / "up").symlink_to(files.parent)
    (files / "alias.txt").symlink_to("one.txt")
    os.mkfifo(files / "pipe")
    await web.show("<input id=a type=file multiple>")
    for name in (
        str(secret),
        "../secret.txt",
        "link.txt",
        "up/secret.txt",
        "pipe",
        ".",
        "",
        "none",
        "one\0.txt",
    ):
        told = await web.refused("browser_upload", selector="#a", paths=["one.txt", name])
        assert "harness host approve" in told
    assert await web.value(READ) == []
    await web.do("browser_upload", selector="#a", paths="alias.txt")
    assert await web.value(READ) == ["alias.txt:first"]


async def test_hidden_inputs_and_file_choosers(web, files):
    await web.show(
        """<label>Attach<input id=behind type=file hidden></label><button onclick='choose()'>Choose</button>
        <script>choose = () => { a = document.createElement("input"); a.type = "file"; a.click() }</script>"""
    )
    await web.do("browser_upload", selector="label", paths="one.txt")
    assert await web.value("behind.files[0].name") == "one.txt"
    assert "asks for a file" not in await web.do("browser_upload", selector="button", paths="one.txt")
    assert await web.value(READ) == ["one.txt:first"]
    assert "browser_upload" in await web.do("browser_click", selector="button")
    await web.do("browser_upload", paths="zwei ü.txt")
    assert await web.value(READ) == ["zwei ü.txt:second"]


ZONE = """<div id=zone style="height: 80px" ondragover="return false"
    ondrop="window.a = {files: [...event.dataTransfer.files]}">Drop here</div>"""


async def test_a_drop_zone_takes_approved_files_only(web, files):
    (files.parent / "secret.txt").write_text("secret")
    site = await web.show(ZONE)
    assert "harness host approve" in await web.refused(
        "browser_upload", selector="#zone", paths="../secret.txt"
    )
    assert await web.value("window.a") is None
    assert "Dropped" in await web.do("browser_upload", selector="#zone", paths=["one.txt", "zwei ü.txt"])
    assert await web.value(READ) == ["one.txt:first", "zwei ü.txt:second"]
    # This page does not cancel the drop, and Chromium would open the file.
    assert (await web.do("browser_tabs")).split()[2:] == [site.url()]


async def test_a_drop_zone_in_a_frame_of_another_site(web, files):
    frame = web.site({"/": ZONE.replace("window.a = {files: [...event.dataTransfer.files]}", SHOW_TEXT)})
    await web.show(f"<iframe src={frame.url()} style='margin: 100px'></iframe>")
    await web.do("browser_upload", selector="#zone", paths="one.txt")
    assert "Found" in await web.do("browser_wait", text="first")


async def test_a_page_that_only_swallows_drops_is_not_said_to_have_the_file(web, files):
    await web.show("<p>Text</p><script>ondragover = ondrop = event => event.preventDefault()</script>")
    reply = await web.refused("browser_upload", selector="p", paths="one.txt")
    assert "nothing was uploaded" in reply
    assert "Dropped" not in reply


async def test_an_input_that_cannot_take_the_files_says_why(web, files):
    await web.show(
        "<input id=a type=file hidden><input id=off type=file disabled hidden>"
        "<input id=folder type=file webkitdirectory hidden><p>Text</p>"
    )
    assert "one file, not 2" in await web.refused("browser_upload", selector="#a", paths=["one.txt"] * 2)
    for selector, words in (
        ("#off", "disabled"),
        ("#folder", "a folder"),
        ("p", "did not open a file chooser"),
    ):
        assert words in await web.refused("browser_upload", selector=selector, paths="one.txt")
    assert "Give the ref" in await web.refused("browser_upload", paths="one.txt")
    assert await web.value("[a, off, folder].map((each) => each.files.length)") == [0, 0, 0]
