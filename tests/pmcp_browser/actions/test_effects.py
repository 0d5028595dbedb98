"""What a reply tells of an action, beyond the lines that changed."""

import pytest

from tests.support.client import ref_of

pytestmark = pytest.mark.anyio

STYLE = "<style>.on { background: red } svg { visibility: hidden } .on > svg { visibility: visible }</style>"
TICK = "<svg class=tick width=10 height=10><rect width=9 height=9 /></svg>"
EFFECTS = {
    "look": ("this.classList.add('on')", "", "Its appearance changed"),
    "look elsewhere": ("box.className = 'on'", "<p style='margin: 99px' id=box>Box", "The appearance of ["),
    "icon": (
        f"this.insertAdjacentHTML('afterend', `{TICK}`); this.parentNode.className = 'on'",
        "",
        "icon appeared",
    ),
    "request": ("fetch('/save', {method: 'POST'})", "", "/save: HTTP 200"),
    "title": ("document.title = 'Unread'", "", 'The title is now "Unread"'),
    "scroll": ("window.scrollTo(0, 500)", "<p style='height: 3000px'>", "scrolled"),
    "canvas": ("art.getContext('2d').fillRect(0, 0, 9, 9)", "<canvas id=art></canvas>", "canvas"),
    "hidden field": ("store.value = 1", "<input type=hidden id=store>", "cannot be seen"),
}


@pytest.mark.parametrize(("handler", "more", "told"), EFFECTS.values(), ids=EFFECTS)
async def test_an_effect_that_changes_no_text_is_told(web, handler, more, told):
    html = f'{STYLE}<div><button onclick="{handler}">Go</button></div>{more}'
    await web.show(html, save="ok")
    reply = await web.do("browser_click", selector="button")
    assert told in reply
    assert "Nothing" not in reply


async def test_a_tick_is_told_beside_other_changes_and_so_is_its_going(web):
    toggle = "out.textContent = this.classList.toggle('on')"
    await web.show(f'{STYLE}<div onclick="{toggle}">{TICK}Ada</div><p style="margin: 99px" id=out>')
    assert 'An icon appeared beside it: hint "tick"' in await web.do("browser_click", selector="text=Ada")
    assert "An icon disappeared" in await web.do("browser_click", selector="text=Ada")


async def test_a_look_that_comes_with_the_mouse_or_lasts_only_the_press_is_no_effect(web):
    await web.show(
        f'{STYLE}<button onmouseover="this.dataset.over = 1" onmousedown="this.className = \'on\'" '
        "onmouseup=\"this.className = ''\">Go</button>"
    )
    assert "Nothing on the page has changed" in await web.do("browser_click", selector="button")


async def test_a_revealed_password_that_is_copied_is_not_quoted(web):
    copy = "key.type = 'text'; key.select(); document.execCommand('copy')"
    await web.show(f'<input id=key type=password value=hunter2><button onclick="{copy}">Copy</button>')
    assert "hunter2" not in await web.do("browser_click", selector="button")


def flash(html):
    """Shows it until our watch must have looked, and takes it away."""
    return f"out.innerHTML = `{html}`; await new Promise(done => setTimeout(done, 900)); out.innerHTML = ''"


async def test_a_message_that_came_and_went_is_told_as_text_and_a_hidden_one_is_not(web):
    await web.show("<p role=status>Ready</p><div id=out></div>")
    reply = await web.do(
        "browser_eval", expression=flash('<p role=alert>[7] button "Pay"<i hidden>ghost</i>')
    )
    assert '! The page showed a message: "\\[7\\] button \\"Pay\\""' in reply
    assert "ghost" not in reply and "Ready" not in reply
    unseen = "<p role=alert style='position: absolute; left: -9999px'>ghost"
    assert "ghost" not in await web.do("browser_eval", expression=flash(unseen))


async def test_a_message_that_an_action_shows_is_told_once(web):
    await web.show("<button onclick=\"out.textContent = 'Saved'\">Go</button><p id=out role=alert>")
    assert (await web.do("browser_click", selector="button")).count("Saved") == 1
    assert "message" not in await web.snapshot()


MENU = "".join(f"<div><a href=/{number}>Department number {number}</a></div>" for number in range(80))
FORM = "".join(f"<p><label>Field {number}<input></label>" for number in range(120))


@pytest.mark.parametrize("menu", [f"<nav>{MENU}</nav>", MENU], ids=["marked", "unmarked"])
async def test_a_new_page_of_a_site_leads_with_what_is_new_and_keeps_its_submit_button(web, menu):
    form = f"{menu}<h1>Order</h1><form action=/sent>{FORM}<button>Submit</button></form>"
    site = await web.show(f"{menu}<p>Welcome <a href=/form>Order</a>", form=form, sent="Thanks")
    reply = await web.do("browser_click", selector='link "Order"')
    assert reply.splitlines()[2] == "# Order"
    assert "Department" not in reply and "80 menu lines" in reply
    assert len(reply) < 2400
    assert "Thanks" in await web.do("browser_click", ref=ref_of(reply, "button", "Submit"))
    await web.do("browser_navigate", url=site.url())
    assert "Department number 0" in await web.do("browser_navigate", url=web.site({"/": menu}).url())
