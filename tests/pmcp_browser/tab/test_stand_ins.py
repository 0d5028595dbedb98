"""What pages expect of a desktop browser."""

import pytest

from tests.support.approvals import approve

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def localhost(shared_browser):
    """The clipboard and the pickers are only for secure contexts, such as this."""
    grants = '[host.browser]\nupload = ["./uploads"]\nallow_private = ["localhost:5173"]'
    approve(shared_browser.home / "project", grants, shared_browser.home)
    return shared_browser.lab.site("localhost", {"/": ""}, address="127.0.0.1", port=5173)


@pytest.fixture
def click_to_run(web, localhost):
    """Clicks a button that keeps the promise of `script` as `result`."""

    async def run(script):
        html = (
            f'<button onclick="window.result = {script}.catch(error => error.name)">Go</button><input id=a>'
        )
        localhost.pages["/"] = html
        await web.do("browser_navigate", url=localhost.url())
        return await web.do("browser_click", selector="button")

    return run


async def test_pages_and_frames_are_online_from_the_start(web):
    script = "<script>document.write(`online: ${navigator.onLine}`)</script>"
    await web.show(f"{script}<iframe src={web.site({'/': script}).url()}></iframe>")
    assert (await web.snapshot()).count("online: true") == 2


async def test_a_page_writes_to_the_clipboard_and_cannot_read_it(web, click_to_run):
    await click_to_run("navigator.clipboard.writeText('key-123')")
    assert await web.value("result") is None
    assert (
        await web.value("navigator.permissions.query({name: 'clipboard-read'}).then(p => p.state)")
        != "granted"
    )
    await web.do("browser_click", selector="#a")
    await web.do("browser_press", key="ctrl+v")
    assert await web.value("a.value") == "key-123"


async def test_the_open_picker_takes_an_upload_that_cannot_be_written_to(web, click_to_run):
    (web.uploads / "one.txt").write_text("first")
    assert "browser_upload" in await click_to_run("showOpenFilePicker()")
    await web.do("browser_upload", paths="one.txt")
    held = "result.then(async ([file]) => [file.kind, file.name, await (await file.getFile()).text()])"
    assert await web.value(held) == ["file", "one.txt", "first"]
    assert (
        await web.value("(await result)[0].createWritable().catch(error => error.name)") == "NotAllowedError"
    )
    assert "one file, not 2" in await web.refused("browser_upload", selector="button", paths=["one.txt"] * 2)


@pytest.mark.parametrize("picker", ["showSaveFilePicker", "showDirectoryPicker"])
async def test_other_pickers_are_said_to_be_cancelled(web, click_to_run, picker):
    (web.uploads / "one.txt").write_text("first")
    reply = await click_to_run(f"{picker}()")
    assert "cancelled" in reply
    assert "browser_upload" not in reply
    assert await web.value("result") == "AbortError"
    assert "takes no upload" in await web.refused("browser_upload", paths="one.txt")


@pytest.mark.parametrize("script", ["print()", "frames[0].print()"])
async def test_printing_is_told(web, script):
    await web.show(f"<iframe></iframe><button onclick=\"{script}; this.append('ne')\">Go</button>")
    reply = await web.do("browser_click", selector="button")
    assert "asked to print" in reply
    assert 'button "Gone"' in reply
