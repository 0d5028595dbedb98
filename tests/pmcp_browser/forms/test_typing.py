import pytest

from tests.support.recording import framed, received, show

pytestmark = pytest.mark.anyio

UNICODE = "Zoë 漢字 🧑‍🚀👍🏽 שלום e\u0301 \"'<&>\\ ~!@#$%^&*()_+{}|:?"
LINES = "def f(x):\n\tif x:\n\n\n        return [1, {2: '<b>&amp;'}]  \n"


async def type_in(web, selector, text, **more):
    return await web.do("browser_type", selector=selector, text=text, **more)


async def not_typed(web, selector, text, **more):
    return await web.refused("browser_type", selector=selector, text=text, **more)


@pytest.mark.parametrize("listens", [True, False])
async def test_append_clear_and_any_unicode(web, listens):
    html = (
        "<input id=a value=old autofocus><input id=b type=email value=a@b><textarea id=c>one\ntwo</textarea>"
    )
    await (show(web, html) if listens else web.show(html))
    await type_in(web, "#a", UNICODE)
    await type_in(web, "#b", ".org")
    await type_in(web, "#c", "\r\nthree")
    assert await web.value("[a.value, b.value, c.value]") == [f"old{UNICODE}", "a@b.org", "one\ntwo\nthree"]
    await type_in(web, "#a", 42, clear=True)
    assert "Cleared" in await type_in(web, "#b", "", clear=True)
    await type_in(web, "#c", LINES, clear=True)
    assert await web.value("[a.value, b.value, c.value]") == ["42", "", LINES]


async def test_a_page_that_listens_gets_each_key(web):
    await web.show(
        "<input id=a><script>keys = [];"
        "onkeydown = (e) => keys.push([e.key, e.code, e.keyCode, e.shiftKey])</script>"
    )
    await type_in(web, "#a", "a?")
    assert await web.value("keys") == [["a", "KeyA", 65, False], ["?", "Slash", 191, True]]


async def test_a_page_that_moves_the_caret_after_the_focus(web):
    await web.show(
        """<input id=a value=abc onfocus='queueMicrotask(() => this.select())'>
        <input id=b value=abc onkeyup=0 onfocus='queueMicrotask(() => this.setSelectionRange(0, 0))'>"""
    )
    await type_in(web, "#a", "def")
    await type_in(web, "#b", "def", clear=True)
    assert await web.value("[a.value, b.value]") == ["abcdef", "def"]


async def test_with_no_target_text_goes_in_at_the_caret(web):
    await web.show("<input id=a value=world><button id=b>Go</button>")
    assert "No field has the focus" in await web.refused("browser_type", text="x")
    await type_in(web, "#a", "!")
    await web.do("browser_press", key="Home")
    await web.do("browser_type", text="hello ")
    assert await web.value("a.value") == "hello world!"
    await web.do("browser_press", key="ctrl+a")
    await type_in(web, "#a", "bye")
    assert await web.value("a.value") == "bye"


@pytest.mark.parametrize("line", ["0123456789", "012 <4>  \n"])
@pytest.mark.parametrize("html", ["<textarea id=a>old</textarea>", "<div id=a contenteditable>old</div>"])
async def test_the_longest_text(web, html, line):
    await web.show(html)
    text = (line * 10_000)[:-1] + "."
    assert len(await type_in(web, "#a", text, clear=True)) < 3000
    held = "(a.value ?? a.innerText.replaceAll('\\xa0', ' '))"
    assert await web.value(f"{held} === {line!r}.repeat(10000).slice(0, -1) + '.'")


async def test_text_that_is_cut_masked_or_rejected_is_said(web):
    await web.show(
        """<input id=short maxlength=5><input id=number type=number><input id=mail type=email>
        <textarea id=area maxlength=7></textarea>
        <input id=upper oninput='value = value.toUpperCase()'><input id=deaf onkeydown='return false'>
        <input id=digits oninput='value = value.replace(/\\D/g, "")'>
        <input id=late oninput='setTimeout(() => value = "", 150)'>
        <input id=city oninput='if (value === "Par") { value = "Paris"; setSelectionRange(3, 5) }'>"""
    )
    assert '(its maxlength is 5): it holds "Hello"' in await not_typed(web, "#short", "Hello!")
    assert "maxlength is 7" in await not_typed(web, "#area", "a\n" * 100)
    assert "rejected" in await not_typed(web, "#number", "abc")
    assert "rejected" in await not_typed(web, "#deaf", "abc")
    assert "rejected" in await not_typed(web, "#late", "abc")
    assert 'it holds "15"' in await not_typed(web, "#digits", "1.5")
    assert 'reformatted the text: it holds "AB-1"' in await type_in(web, "#upper", "ab-1")
    assert 'completed the text: it holds "Paris"' in await type_in(web, "#city", "Par")
    assert "says it is invalid" in await type_in(web, "#mail", "nobody")


async def test_a_password_is_never_echoed(web):
    await web.show("<input id=a type=password><input id=b type=password maxlength=6>")
    told = await type_in(web, "#a", "hunter2!") + await not_typed(web, "#b", "hunter2!")
    told += await web.do("browser_fill", fields=[{"selector": "#a", "value": "hunter3"}])
    assert "hunt" not in told and "6 characters" in told
    assert await web.value("a.value") == "hunter3"


async def test_what_takes_no_text_is_refused_untouched(web):
    await show(
        web,
        """<input id=fixed readonly><form><input id=line></form><button id=b>Go</button>
        <input id=box type=checkbox><input id=file type=file><div id=d onclick=0>Delete all</div>""",
    )
    assert "read-only" in await not_typed(web, "#fixed", "x")
    assert "submit=true" in await not_typed(web, "#line", "x\n")
    assert "browser_click" in await not_typed(web, "#b", "x")
    assert "browser_fill" in await not_typed(web, "#box", "x")
    assert "browser_upload" in await not_typed(web, "#file", "x")
    assert "takes no text" in await not_typed(web, "#d", "x")
    assert await received(web, "click", "keydown", "input", "submit") == []


async def test_a_stolen_focus_gets_none_of_the_text(web):
    await web.show(
        """<input id=a oninput='if (value.length === 3) other.focus()'><input id=b onfocus='other.focus()'>
        <input id=other onkeydown='log.push(event.key)'><script>log = []</script>"""
    )
    told = await not_typed(web, "#a", "abcdef", submit=True)
    assert "moved the focus" in told and 'holds "abc"' in told
    assert "does not keep the focus" in await not_typed(web, "#b", "abc")
    assert await web.value("[other.value, log]") == ["", []]


async def test_a_frame_that_takes_the_focus_gets_none_of_the_text(web):
    inner = framed(web, "<input id=other autofocus>Advert")
    await show(
        web, f"<input id=a oninput='if (value.length === 2) f.focus()'><iframe id=f src={inner}></iframe>"
    )
    await web.do("browser_wait", text="Advert")
    assert "moved the focus" in await not_typed(web, "#a", "abcdef")
    assert await received(web, "keydown") == ["keydown:a"] * 2


@pytest.mark.parametrize(
    "box",
    [
        "<input maxlength=1 oninput='nextSibling.focus()'>",
        "<input maxlength=1 onkeyup='setTimeout(() => this.nextSibling.focus(), 10)'>",
        "<input size=1 oninput='nextSibling.focus()'>",
    ],
)
async def test_a_code_spreads_over_its_boxes(web, box):
    await web.show(f"<p>{box * 4}<button>Verify</button>")
    assert "Typed into 4 fields" in await type_in(web, "input", "4711")
    assert await web.value("[...document.querySelectorAll('input')].map((each) => each.value)") == list(
        "4711"
    )


async def test_a_field_that_is_drawn_anew_at_each_key(web):
    await web.show(
        """<form id=f action=/done></form><script>
        const draw = (text) => {
          f.innerHTML = `<input name=q value="${text}">`; f.q.focus(); f.q.setSelectionRange(9, 9) };
        f.oninput = (event) => draw(event.target.value); draw("")</script>""",
        done="Done",
    )
    assert "/done?q=abc" in await type_in(web, "input", "abc", submit=True)


async def test_labels_wrappers_and_key_driven_widgets(web):
    await web.show(
        """<label id=l for=a>Name</label><input id=a><div id=w><input id=b></div>
        <div id=game tabindex=0 onkeydown='textContent += event.key'>></div>
        <div id=s role=slider tabindex=0 aria-valuenow=10 style='height:20px'
          onkeydown='ariaValueNow = Math.min(50, +ariaValueNow + {ArrowUp: 5, ArrowDown: -5}[event.key])'>
        </div><script>keys = "";
        onkeydown = (event) => { if (event.target === document.body) keys += event.key }</script>"""
    )
    for selector in ("#l", "#w", "#game", "body"):
        await type_in(web, selector, "ab")
    assert await web.value("[a.value, b.value, game.textContent, keys]") == ["ab", "ab", ">ab", "ab"]
    for value in ("35", "5"):
        await type_in(web, "#s", value)
        assert await web.value("s.ariaValueNow") == value
    assert "it is at 50" in await not_typed(web, "#s", "80")


async def test_keys_follow_the_focus_through_a_menu(web):
    item = "<p role=menuitem tabindex=-1 onkeydown='this.nextSibling.focus()'>Item</p>"
    await web.show(f"<div id=menu>{item * 3}</div>")
    await type_in(web, "p", "ab")
    assert await web.value("document.activeElement === menu.lastChild")


async def test_an_editor_that_draws_its_own_text_and_ignores_ours(web):
    await web.show(
        "<div>old<textarea style='width:1px; height:1px; padding:0' onpaste='return false'></textarea>"
    )
    assert "could not be read back" in await type_in(web, "textarea", "old")
    assert "rejected" in await not_typed(web, "textarea", "new", clear=True)


async def test_an_autocomplete_shows_its_late_suggestions(web):
    await web.show(
        """<input id=a><ul id=list></ul><script>let timer;
        a.onkeyup = () => { clearTimeout(timer);
          timer = setTimeout(async () => list.innerHTML = await (await fetch("/s")).text(), 200) }
        </script>""",
        s="<li role=option>Paris",
    )
    assert 'option "Paris"' in await type_in(web, "#a", "Pa")


async def test_plain_editable_content(web):
    await web.show(
        "<div id=a contenteditable><p>old <b>bold</b></p></div>"
        "<div id=strict contenteditable onpaste='return false'></div>"
        "<iframe srcdoc='<body contenteditable>in a frame'></iframe>"
    )
    await type_in(web, "#a b", "er")
    await type_in(web, "#strict", "typed")
    assert await web.value("[a.textContent, strict.textContent]") == ["old bolder", "typed"]
    await type_in(web, "#a", "one\n\n  two", clear=True)
    assert await web.value("[...a.children].map((each) => each.textContent.trim())") == ["one", "", "two"]
    await type_in(web, "body[contenteditable]", "new", clear=True)
    await type_in(web, "#a", "", clear=True)
    assert await web.value("[a.textContent, frames[0].document.body.textContent]") == ["", "new"]


async def test_selects(web):
    await show(
        web,
        """<select id=s><option value=s>Small
          <optgroup label=Big><option value=l>Large, tall<option disabled>Huge</select>
        <select id=m multiple><option selected>a<option>b<option>c</select>
        <select id=stubborn onchange='selectedIndex = 0'><option>x<option>y</select>
        <select id=jump onchange='location = value'><option>-<option>/next</select>""",
        next="Arrived",
    )
    await type_in(web, "#s", "large, TALL")
    assert await received(web, "input", "change") == ["input:s", "change:s"]
    assert "It offers: Small, Large, tall" in await not_typed(web, "#s", "Medium")
    assert "disabled" in await not_typed(web, "#s", "Huge")
    assert await web.value("s.value") == "l"
    chosen = "[...m.selectedOptions].map((each) => each.value).join('')"
    for text, clear, wanted in (("b", False, "ab"), ("c, b", True, "bc"), ("", True, "")):
        await type_in(web, "#m", text, clear=clear)
        assert await web.value(chosen) == wanted
    assert 'is set to "x"' in await not_typed(web, "#stubborn", "y")
    assert "Arrived" in await type_in(web, "#jump", "/next")


async def test_dates_colours_and_ranges(web):
    values = {
        "date": "2026-03-31",
        "time": "14:30",
        "datetime-local": "2026-03-31T14:30",
        "month": "2026-03",
        "week": "2026-W14",
        "color": "#ff8800",
        "range": "70",
    }
    await show(web, "".join(f"<input id={kind} type={kind}>" for kind in values))
    for kind, value in values.items():
        await type_in(web, f"#{kind}", value)
    assert await received(web, "change") == [f"change:{kind}" for kind in values]
    assert "2026-03-31" in await not_typed(web, "#date", "31/03/2026")
    assert "#ff8800" in await not_typed(web, "#color", "orange")
    held = await web.value("[...document.querySelectorAll('input')].map((each) => each.value)")
    assert held == list(values.values())
    assert 'it holds "100"' in await not_typed(web, "#range", "150")


async def test_press_selects_copies_pastes_and_moves_the_focus(web):
    await web.show("<input id=a value=copied><input id=b aria-label=Second>")
    await web.do("browser_click", selector="#a")
    assert "Selected: 6 characters" in await web.do("browser_press", key="Control+A")
    await web.do("browser_press", key="ctrl+c")
    assert 'textbox "Second"' in await web.do("browser_press", key="Tab")
    for key in ("ctrl+v", "Backspace", "shift+x", "space", "é"):
        await web.do("browser_press", key=key)
    assert await web.value("b.value") == "copieX é"


FORM = """<form action=/done><input name=n value=old><input name=c type=checkbox>
    <input name=k type=checkbox checked><label><input name=r type=radio value=x hidden>X</label>
    <select name=s><option>S<option>M</select><input name=d type=date>
    <textarea name=t onchange='form.n.value += "!"'></textarea><button>Send</button></form>"""


async def test_fill_sets_every_kind_and_submits(web):
    site = await web.show(FORM, done="Thanks")
    values = {"n": "Ada", "c": True, "k": "false", "r": True, "s": "M", "d": "2026-01-02", "t": "a\nb"}
    fields = [{"selector": f"[name={name}]", "value": value} for name, value in values.items()]
    assert "Thanks" in await web.do("browser_fill", fields=fields, submit=True)
    sent = next(each.query for each in site.requests if each.path == "/done")
    assert sent == "n=Ada%21&c=on&r=x&s=M&d=2026-01-02&t=a%0D%0Ab"


async def test_fill_goes_on_after_a_failure_and_then_does_not_submit(web):
    site = await web.show(FORM)
    values = {"s": "XL", "c": "perhaps", "n": "Ada"}
    fields = [{"selector": f"[name={name}]", "value": value} for name, value in values.items()]
    lines = (await web.refused("browser_fill", fields=fields, submit=True)).splitlines()
    assert "no option" in lines[0] and "true or false" in lines[1] and lines[2].startswith("Typed")
    assert lines[3] == "Enter was not pressed."
    assert await web.value("document.forms[0].n.value") == "Ada" and site.paths() == ["/"]
