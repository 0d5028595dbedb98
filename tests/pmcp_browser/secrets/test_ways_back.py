"""Each way by which a secret could come back to the model is closed, and the sign-in still works."""

import html
import json
import os
import re
from urllib.parse import parse_qs, quote

import pypdfium2
import pytest

from tests.pmcp_browser.secrets.support import (
    CARD,
    PASSWORD,
    form,
    leaks,
    received,
    typed,
    visit,
    with_secrets,
)
from tests.support.client import run
from tests.support.lab_sites import Response

pytestmark = pytest.mark.anyio
SHOW = form() + "<button id=show onclick=\"pw.type='text'\">Show</button>"
# How pages show a password. Each runs at a click.
REVEALS = {
    "type": "pw.type = 'text'",
    "twin": "out.append(Object.assign(document.createElement('input'), {value: pw.value}))",
    "textarea": "out.append(Object.assign(document.createElement('textarea'), {value: pw.value}))",
    "text": "out.textContent = 'It is ' + pw.value",
    "letters": "for (const each of pw.value) out.appendChild(document.createElement('b')).append(each)",
    "shadow": "out.attachShadow({mode: 'closed'}).append(pw.value)",
    "placeholder": "user.placeholder = pw.value",
    "frame": "out.appendChild(document.createElement('iframe')).contentDocument.body.append(pw.value)",
}


@pytest.fixture(scope="module")
async def web(tmp_path_factory):
    async with with_secrets(tmp_path_factory.mktemp("secrets")) as agent:
        yield agent


async def signs_in(web):
    assert "Welcome" in await web.do("browser_click", selector="#send")


def posted(site):
    return parse_qs(next(each for each in reversed(site.requests) if each.method == "POST").body.decode())


async def test_no_script_runs_on_the_origin_before_or_after_the_typing(web):
    await visit(web, form())
    assert "is given a secret" in await web.refused("browser_eval", expression="fetch('/planted')")
    await web.do("browser_type", selector="#pw", secret="shop")
    assert "is given a secret" in await web.refused("browser_eval", expression="pw.value")
    await signs_in(web)
    assert "/planted" not in web.shop.paths()


async def test_nor_through_a_frame_an_opener_or_another_tab(web):
    await visit(web, f"<iframe src={web.shop.url()}></iframe>", web.other)
    assert "is given a secret" in await web.refused("browser_eval", expression="frames[0].pw.value")
    opens = (
        "window.open()",
        "window.open(window.URL.createObjectURL(new Blob(['x'], {type: 'text/html'})))",
        "window.open('/')",
    )
    buttons = [
        f'<button onclick="{each}">{at}</button>'
        for at, each in enumerate((*opens, "window.open('//other.test')"))
    ]
    await typed(web, form() + "".join(buttons))
    home = re.search(r"^\* (\w+)", await web.do("browser_tabs"), re.MULTILINE)[1]
    for at in range(len(buttons)):
        tab = re.search(r"tab=(\w+)", await web.do("browser_click", selector=f'button "{at}"', tab=home))[1]
        refusal = await web.refused("browser_eval", expression="opener.pw.value", tab=tab)
        assert ("is given a secret" if at < len(opens) else "SecurityError") in refusal
        await web.do("browser_close_tab", tab=tab)
    await signs_in(web)


async def test_nor_in_a_blank_page_that_has_the_origin(web):
    await visit(web, "<a href=about:blank>Blank</a>")
    assert "about:blank" in await web.do("browser_click", selector="a")
    assert "is given a secret" in await web.refused("browser_eval", expression="localStorage")


async def test_a_password_in_an_address_is_in_no_reply_and_fits_no_glob(web):
    await typed(web, "<meta charset=utf-8>" + form().replace("method=post", ""))
    await web.do("browser_mock", url="*pw=T*", body="Planted")
    reply = await web.do("browser_click", selector="#send")
    await web.do("browser_mock", clear=True)
    assert "pw=•••" in reply and "Planted" not in reply and "Tr0ub4dor" in received(web.shop)
    assert "no such requests" in await web.do("browser_network", find="pw=T")


async def test_scripts_work_elsewhere_and_where_a_person_has_let_them(web):
    await web.do("browser_navigate", url="about:blank")
    assert await web.value("1 + 1") == 2
    await visit(web, form(), web.debug)
    await web.do("browser_type", selector="#pw", secret="debug")
    assert await web.value("[pw.value.length, pw.value]") == [len(PASSWORD), "•••"]
    await signs_in(web)


async def test_no_mock_answers_the_origin_or_its_pages(web):
    assert "is given a secret" in await web.refused("browser_mock", url=web.shop.url("/*"), body="x")
    web.other.pages["/lib.js"] = "document.title = 'Real'"
    page = form() + f"<script src={web.other.url('/lib.js')} ></script>"
    await web.do(
        "browser_mock", url="*/lib.js", body="document.title = 'Planted'", content_type="text/javascript"
    )
    await web.do("browser_mock", url="*/in*", body="Planted")
    assert "Planted" in await visit(web, page, web.other)
    for start in ("", "<meta name=referrer content=no-referrer>"):
        reply = await visit(web, start + page)
        assert "Real" in reply and "are not mocked" in reply
    await web.do("browser_type", selector="#pw", secret="shop")
    await signs_in(web)
    await web.do("browser_mock", clear=True)


async def test_no_picture_depends_on_the_value(web):
    """Whatever a page does to show it, two passwords of one length give the same pixels."""
    script = "; ".join(
        f"out = document.body.appendChild(document.createElement('p')); {each}" for each in REVEALS.values()
    )
    page = form() + f'<button id=show onclick="{script}">Show</button>'
    pictures = []
    for number, value in enumerate(("W" * len(PASSWORD), PASSWORD)):
        (web.home / "shop").write_text(value)
        await typed(web, page)
        await web.do("browser_click", selector="#show")
        await web.do("browser_pdf", save=f"{number}.pdf")
        with pypdfium2.PdfDocument(web.home / f"downloads/{number}.pdf") as pdf:
            printed = pdf[0].render().to_pil()
        pictures.append(
            [each.tobytes() for each in (printed, *(await web.call("browser_screenshot")).images)]
        )
    assert len(pictures[0]) == 2 and pictures[0] == pictures[1]
    await signs_in(web)


async def test_what_cannot_be_concealed_is_not_pictured(web):
    style = "<style>p::after {content: attr(data-is)}</style><p id=out></p><a id=link>Link</a>"
    await typed(web, form(more='oninput="out.dataset.is = value"') + style)
    assert "its CSS displays one" in await web.refused("browser_screenshot")
    assert not leaks(await web.snapshot())
    await typed(web, form(more="oninput=\"link.href = '/?' + encodeURIComponent(value)\"") + style)
    assert "contains a secret" in await web.refused("browser_pdf", save="link.pdf")
    assert not leaks(await web.do("browser_read"))
    await signs_in(web)


async def test_a_guess_at_its_start_is_answered_as_a_wrong_one(web):
    script = "; ".join(
        f"out = document.body.appendChild(document.createElement('li')); {each}" for each in REVEALS.values()
    )
    await typed(
        web,
        form() + f"<button id=show onclick=\"{script}; pw.setAttribute('value', pw.value)\">Show</button>",
    )
    assert not leaks(await web.do("browser_click", selector="#show"))
    for tool, key, guess in (
        ("browser_snapshot", "find", "{}"),
        ("browser_wait", "text", "{}"),
        ("browser_wait", "selector", "text={}"),
        ("browser_wait", "selector", 'listitem "{}"'),
        ("browser_wait", "selector", 'textbox "{}…"'),
        ("browser_wait", "selector", '[value^="{}"]'),
        ("browser_wait", "selector", 'form:has([value*="{}" i]) button'),
    ):
        more = {"timeout": 0} if tool == "browser_wait" else {}
        right, wrong = [
            (await web.call(tool, **{key: guess.format(each)}, **more)).text for each in ("Tr0u", "Xq9z")
        ]
        assert right.replace("Tr0u", "Xq9z") == wrong
    await web.do("browser_wait", selector="[name=pw]")
    await signs_in(web)


@pytest.mark.parametrize("keys", ["ctrl+a ctrl+c", "Home shift+ArrowRight ctrl+Insert", "ctrl+a ctrl+x"])
async def test_it_cannot_be_copied(web, keys):
    await typed(web, SHOW)
    await web.do("browser_click", selector="#show")
    await web.do("browser_click", selector="#pw")
    replies = [await web.do("browser_press", key=key) for key in keys.split()]
    assert "Nothing was copied" in replies[-1]
    await web.do("browser_click", selector="#user", button="middle")
    await web.do("browser_press", key="ctrl+v")
    await signs_in(web)
    assert set("".join(posted(web.shop).get("user", ""))) <= {"•"}


async def test_nor_dragged_nor_copied_by_the_pages_button(web):
    copy = """<button id=copy onclick="document.execCommand('copy')">Copy</button><script>
      document.oncopy = (event) => !!event.clipboardData.setData('text/plain', pw.value)</script>"""
    await typed(web, SHOW + copy)
    for selector in ("#copy", "#show"):
        await web.do("browser_click", selector=selector)
    await web.do("browser_click", selector="#pw", count=3)
    await web.call("browser_drag", **{"from": {"selector": "#pw"}, "to": {"selector": "#user"}})
    await signs_in(web)
    assert "user" not in posted(web.shop)
    await visit(web, form(), web.other)
    await web.do("browser_click", selector="#user")
    await web.do("browser_press", key="ctrl+v")
    assert not leaks(await web.value("[...user.value].join('') + user.value.slice(0, 5)"))


@pytest.mark.parametrize(
    ("keys", "left"), [("End Backspace", None), ("Home Delete", None), ("End x y ctrl+z ctrl+z", ["xy"])]
)
async def test_an_edit_replaces_all_of_it(web, keys, left):
    await typed(web, SHOW)
    for key in keys.split():
        await web.do("browser_press", key=key)
    await web.do("browser_click", selector="#send")
    assert posted(web.shop).get("pw") == left


async def test_so_it_does_where_the_server_has_filled_the_field_in(web):
    await visit(
        web, form(more=f'value="{html.escape(PASSWORD)}"').replace("id=user", f"id=user value={CARD}")
    )
    assert not leaks(await web.snapshot())
    assert "Typed into" in await web.do("browser_type", selector="#user", text="c4")
    assert '"User" = "c4"' in await web.snapshot()
    await signs_in(web)


async def test_no_spelling_of_it_is_in_a_reply_or_a_file(web):
    """Nor a part, where the agent has padded a text so that one of our limits cuts it there."""
    script = """<script>function tell() {
      const encoded = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
      const spellings = [pw.value, encodeURIComponent(pw.value), new URLSearchParams({a: pw.value}),
        JSON.stringify(pw.value), ...["", "a", "ab"].map((start) => encoded(start + pw.value))];
      const all = spellings.join(" ");
      console.log(all); console.log({deep: [pw.value]}); console.log({long: "x".repeat(294) + pw.value});
      console.log("x".repeat(1994) + pw.value);
      setTimeout(() => { throw new Error("x".repeat(186) + pw.value) });
      fetch("/echo?" + spellings[1], {method: "POST", body: all, headers: {"X-Seen": spellings[4]}});
      fetch("/echo?" + "x".repeat(1971) + spellings[1]); fetch("/binary");
      history.pushState(null, "", "/" + "x".repeat(175) + spellings[1]);
      document.title = "x".repeat(113) + pw.value; out.textContent = all; alert("x".repeat(593) + pw.value);
    }</script><button id=tell onclick="tell()">Tell</button><p id=out>"""
    web.shop.pages["/echo"] = lambda request: Response(html.escape(PASSWORD) + json.dumps(PASSWORD), 400)
    web.shop.pages["/binary"] = Response(b"\xff" + PASSWORD.encode(), headers={"Content-Type": "font/x"})
    await typed(web, form() + script)
    replies = [await web.do("browser_click", selector="#tell"), await web.do("browser_wait", text="•••")]
    for tool in ("browser_snapshot", "browser_read", "browser_console", "browser_tabs", "browser_network"):
        replies.append(await web.do(tool))
    for number in re.findall(r"#(\d+) \w+ \S+/(?:echo|binary)", replies[-1]):
        replies.append(await web.do("browser_network", id=number))
        await web.call("browser_network", id=number, save=f"body-{number}")
    for tool in ("browser_snapshot", "browser_read", "browser_network"):
        await web.do(tool, save=f"{tool}.txt")
    files = [
        each.read_text(errors="replace")
        for each in (web.home / "downloads").iterdir()
        if each.suffix != ".pdf"
    ]
    files += [each.read_text(errors="replace") for each in web.home.glob("*.jsonl")]
    log = run("harness", "log", "--json", env=os.environ | {"PMCP_HOME": str(web.home)}).stdout
    files.append(log[log.rindex("browser_type") :])  # before it are other tests' guesses
    assert len(replies) == 10 and quote(PASSWORD[:9]) in received(web.shop)
    assert [text for text in replies + files if leaks(text)] == []
    await signs_in(web)


async def test_a_download_that_holds_it_is_not_kept(web):
    attachment = {"Content-Disposition": "attachment"}
    web.shop.pages |= {
        "/keys.csv": Response(f"a,{CARD}", headers=attachment),
        "/plain.csv": Response("a,b", headers=attachment),
    }
    assert "held a secret" in await web.refused("browser_navigate", url=web.shop.url("/keys.csv"))
    await web.do("browser_navigate", url=web.shop.url("/plain.csv"))
    assert [each.name for each in web.home.rglob("*.csv")] == ["plain.csv"]
