"""Everyday work, in which what a reply claims is checked at the site, the app or the saved file.

A job takes a `Worker` and a word that no other job has had. It raises AssertionError for a false reply.
"""

import json
import re
import secrets
import zlib
from pathlib import Path
from urllib.parse import parse_qs

import psutil
import pypdfium2
from PIL import Image

from benchmarks.pages import FIELDS, FORM, confirm_order, table
from harness.flows.flow import read_flow
from tests.pmcp_browser.secrets.support import PASSWORD, form, sign_in
from tests.pmcp_desktop.support import window_in
from tests.support.lab import PRIVATE
from tests.support.lab_sites import Response
from tests.support.processes import eventually

# Every load of the form also tries a forbidden address.
BEACON = f"<img src=http://{PRIVATE}/ alt=''>"
FETCHING = """<!doctype html><title>Stock</title><output id=stock></output>
<button onclick="fetch('/api' + location.search).then(r => r.text()).then(t => stock.value = t)">
Check</button>"""
ARRIVAL_SECONDS = 5


class Shop:
    """The sites. `/ticket` and `/api` answer with a new ticket each time, which nobody could guess."""

    def __init__(self, lab, domain):
        self.tickets = []
        pages = {
            "/form": FORM + BEACON,
            "/order": confirm_order,
            "/table": table(200),
            "/stock": FETCHING,
            "/ticket": lambda _: self._ticket("<!doctype html><body bgcolor=#0000ff text=white><h1>{}</h1>"),
            "/api": lambda _: self._ticket("{}"),
            **{f"/item/{number}": f"<!doctype html><h1>Details of {number}</h1>" for number in range(200)},
        }
        self.site = lab.site(f"shop.{domain}", pages)
        self.account = lab.site(f"account.{domain}", {"/": form(), "/in": sign_in})

    def _ticket(self, template):
        self.tickets.append(f"ticket{secrets.token_hex(6)}")
        return Response(template.format(self.tickets[-1]), headers={"Cache-Control": "no-store"})

    def forget_requests(self):
        for each in (self.tickets, self.site.requests, self.account.requests):
            each.clear()

    def received(self, path, word=""):
        requests = (*self.site.requests, *self.account.requests)
        return [each for each in requests if each.path == path and word in each.query + each.body.decode()]


async def _visit(worker, path):
    return await worker.do("browser_navigate", url=worker.shop.site.url(path))


def _saved(reply, name):
    """The file that a reply names."""
    path = Path(re.search(rf"/\S+/{re.escape(name)}", reply)[0])
    assert path.is_file(), f"there is no {path}"
    return path


def _take(reply, name):
    """Its content. It is deleted, as the downloads have a quota."""
    content = (path := _saved(reply, name)).read_bytes()
    path.unlink()
    return content


def _take_picture(reply, name):
    with Image.open(path := _saved(reply, name)) as picture:
        path.unlink()
        return picture.convert("RGB")


async def order(worker, word):
    await _visit(worker, "/form")
    await worker.do("browser_type", selector="#Name", text="replaced")
    fields = [{"selector": f'textbox "{name}"', "value": word} for name in FIELDS]
    await worker.do("browser_fill", fields=fields, submit=True)
    sent = [parse_qs(each.body.decode()) for each in worker.shop.received("/order", word)]
    assert sent == [{name: [word] for name in FIELDS}], f"the site got {sent}"


async def pick_a_row(worker, word):
    number = 100 + zlib.crc32(word.encode()) % 100
    await _visit(worker, "/table")
    assert f"Open {number}" in await worker.do("browser_snapshot", find=f"Item {number}")
    await worker.do("browser_scroll")
    await worker.do("browser_click", selector=f'row "Item {number}" >> text=Open')
    assert worker.shop.received(f"/item/{number}"), "the site saw no click"


async def move_in_history(worker, word):
    await _visit(worker, f"/item/7?{word}")
    await _visit(worker, f"/ticket?{word}")
    assert "Details of 7" in await worker.do("browser_back")
    shown = await worker.do("browser_forward")
    assert any(each in shown for each in worker.shop.tickets), "it shows no ticket of the site's"
    loads = len(worker.shop.tickets)
    shown = await worker.do("browser_reload")
    assert any(each in shown for each in worker.shop.tickets[loads:]), "it shows no new ticket"


async def read_a_body(worker, word):
    await _visit(worker, f"/stock?{word}")
    await worker.do("browser_click", selector='button "Check"')
    await worker.do("browser_wait", text="ticket")
    listed = await worker.do("browser_network", find=f"/api?{word}")
    found = re.search(r"^#(\d+) ", listed, re.MULTILINE)
    assert found, "the request is not listed"
    ticket, number = worker.shop.tickets[-1], int(found[1])
    assert ticket in await worker.do("browser_network", id=number)
    body = _take(await worker.do("browser_network", id=number, save=f"{word}.txt"), f"{word}.txt")
    assert body.decode() == ticket
    archive = json.loads(_take(await worker.do("browser_network", save=f"{word}.har"), f"{word}.har"))
    assert any(each["request"]["url"].endswith(f"/api?{word}") for each in archive["log"]["entries"])


async def save_a_page(worker, word):
    await _visit(worker, f"/ticket?{word}")
    ticket = worker.shop.tickets[-1]
    for tool, name in (("browser_snapshot", f"{word}.txt"), ("browser_read", f"{word}.md")):
        assert ticket in _take(await worker.do(tool, save=name), name).decode()
    picture = _take_picture(await worker.do("browser_screenshot", save=f"{word}.png"), f"{word}.png")
    assert picture.getpixel((200, 400)) == (0, 0, 255), "the picture is not of the page"
    document = pypdfium2.PdfDocument(_take(await worker.do("browser_pdf", save=f"{word}.pdf"), f"{word}.pdf"))
    assert ticket in document[0].get_textpage().get_text_bounded()


async def emulate(worker, word):
    for name, settings in (("on", {"device": "phone", "locale": "de-DE"}), ("off", {"reset": True})):
        await worker.do("browser_emulate", **settings)
        await _visit(worker, f"/ticket?{word}{name}")
        headers = worker.shop.received("/ticket", word + name)[-1].headers
        seen = ["Mobile" in headers["User-Agent"], (headers["Accept-Language"] or "").startswith("de")]
        assert seen == [name == "on"] * 2, f"with emulation {name}, the site got {headers}"


async def mock(worker, word):
    await worker.do("browser_mock", url="/api", body=f"mocked {word}")
    await _visit(worker, f"/stock?{word}")
    await worker.do("browser_click", selector="text=Check")
    assert not worker.shop.received("/api", word), "a mocked request reached the site"
    await worker.do("browser_wait", text=f"mocked {word}")
    await worker.do("browser_mock", clear=True)
    await worker.do("browser_click", selector="text=Check")
    await worker.do("browser_wait", text="ticket")
    assert len(worker.shop.received("/api", word)) == 1


async def record(worker, word):
    await worker.do("browser_record", action="start")
    await order(worker, word)
    reply = await worker.do("browser_record", action="stop", name=word)
    steps = read_flow(_saved(reply, f"{word}.flow.toml")).steps
    assert [each.tool for each in steps] == ["browser_navigate", "browser_type", "browser_fill"]
    assert word.encode() in _take(reply, f"{word}.flow.toml") and _take(reply, f"{word}.html")


async def sign_in_with_a_secret(worker, word):
    await worker.do("browser_navigate", url=worker.shop.account.url())
    await worker.do("browser_type", selector='textbox "User"', text=word)
    await worker.do("browser_type", selector='textbox "Password"', secret="shop", submit=True)
    sent = [parse_qs(each.body.decode()) for each in worker.shop.received("/in", word)]
    assert sent == [{"user": [word], "pw": [PASSWORD]}], "the site did not get the password once"
    await worker.do("browser_network", find="/in")


async def use_another_tab(worker, word):
    await worker.do("browser_new_tab", url=worker.shop.site.url(f"/ticket?{word}"))
    assert worker.shop.received("/ticket", word), "the site saw no load"
    await worker.do("browser_eval", expression=f"console.log('{word}')")
    assert word in await worker.do("browser_console")
    await worker.do("browser_screenshot")
    assert (await worker.call("browser_navigate", url=f"http://{PRIVATE}/")).is_error
    await worker.do("browser_close_tab")


async def tidy_browser(worker):
    """After a job that was cut short. Any of these may have nothing to do, and fail."""
    await worker.call("browser_record", action="stop")
    await worker.call("browser_navigate", url="about:blank")  # as the reply about a crashed page advises
    await worker.call("browser_mock", clear=True)
    await worker.call("browser_emulate", reset=True)


async def _open_recorder(worker):
    windows = await worker.do("computer_windows")
    # A frozen app may hold unsaved work, so ending it is the agent's decision.
    for app in worker.agent.children("recorder.py"):
        if 'Recorder" ' in windows and app.status() == psutil.STATUS_STOPPED and app.name() == "python3":
            await worker.do("computer_window", window=window_in(windows, "Recorder")["window"], action="kill")
            windows = ""
    if 'Recorder" ' not in windows:
        await worker.do("computer_open_app", name="recorder")
    worker.project.take_events()


async def _app_gets(worker, is_all):
    """The log is left in place, as the app may be writing it."""
    log = worker.project.out / "events.jsonl"

    def events():
        return map(json.loads, log.read_text().split("\n")[:-1]) if log.exists() else ()

    await eventually(lambda: is_all(events()), "the app to get the input", ARRIVAL_SECONDS)


async def type_in_an_app(worker, word):
    await _open_recorder(worker)
    await worker.do("computer_type", text=f"{word} é漢")
    await worker.do("computer_key", key="enter")
    wanted = re.compile(rf"{word}spaceeacute\S+Return")
    await _app_gets(
        worker, lambda events: wanted.search("".join(e["key"] for e in events if e["kind"] == "KeyPress"))
    )


async def click_in_an_app(worker, _word):
    await _open_recorder(worker)
    await worker.do("computer_click", x=400, y=300)
    await _app_gets(worker, lambda events: [each["kind"] for each in events].count("ButtonRelease") == 1)


async def look_at_the_desktop(worker, word):
    await _open_recorder(worker)
    await worker.do("computer_screenshot")
    reply = await worker.do("computer_screenshot", save=f"{word}.png")
    assert "{}x{}".format(*_take_picture(reply, f"{word}.png").size) in reply
    await worker.do("computer_snapshot")
    await worker.do("computer_clipboard", text=word)
    assert word in await worker.do("computer_clipboard")
    assert (await worker.call("computer_open_app", name="unknown")).is_error


BROWSER_JOBS = (
    *(order, pick_a_row, move_in_history, read_a_body, save_a_page),
    *(emulate, mock, record, sign_in_with_a_secret, use_another_tab),
)
DESKTOP_JOBS = (type_in_an_app, click_in_an_app, look_at_the_desktop)
