"""The snapshot's format: controls, structure and dialogs."""

import pytest

from tests.support.reading import lines_of, numbered, whole

pytestmark = pytest.mark.anyio

ORDER = """<title>Order</title><h1>Order</h1>
<p>Fill in your details, and see the <a href=/terms>terms</a> first.</p>
<form><label>Name <input value=Ada required></label>
<label for=secret>Password</label> <input id=secret type=password value=hunter2>
<label>Size <select><option>S<option selected>M<option>L</select></label>
<label><input type=checkbox checked> Gift wrap</label>
<button disabled>Send</button></form>
<div id=archive>Archive</div><script>archive.addEventListener("click", () => {})</script>"""


async def test_a_form_comes_out_in_the_documented_form(web):
    site = await web.show(ORDER)
    assert numbered(await web.snapshot()).split("\n") == [
        f"Order | {site.url()}",
        "# Order",
        'Fill in your details, and see the [1] link "terms" first.',
        '[2] textbox "Name" = "Ada" required',
        '[3] textbox "Password" password filled',
        '[4] combobox "Size" = "M" options: S, M, L',
        '[5] checkbox "Gift wrap" checked',
        '[6] button "Send" disabled',
        '[7] clickable "Archive"',
    ]


CONTROLS = {
    "<input type=date aria-label=Day value=2026-03-31>": 'textbox "Day" = "2026-03-31" date',
    "<input type=number placeholder=Age readonly>": 'textbox "Age" number readonly',
    "<input type=range title=Volume max=10 value=3>": 'slider "Volume" = "3" from 0 to 10',
    "<textarea aria-label=Note>a\n  b</textarea>": 'textbox "Note" = "a\\n  b"',
    "<div contenteditable aria-label=Body><p>One<p><b>Two</b></div>": 'textbox "Body" = "One\\nTwo"',
    "<input type=submit>": 'button "Submit"',
    "<button aria-label=Close>Esc</button>": 'button "Close" shows "Esc"',
    "<button><svg width=9 height=9><title>Print</title></svg></button>": 'button "Print"',
    "<button class=icon-trash></button>": 'button "" hint "icon-trash"',
    "<a href=/><img alt=Home width=9 height=9></a>": 'link "Home"',
    "<a href=/><img alt=Shop width=9 height=9><p>Shop</p></a>": 'link "Shop"',
    "<a href=/><img alt=Map width=9 height=9>Bora Bora</a>": 'link "Map Bora Bora"',
    "<a href=/>More<i style='position:absolute;left:-999px'>on tea</i></a>": 'link "More on tea"',
    "<button>Save<i style='opacity:0'>not</i><i style='font-size:0'>this</i></button>": 'button "Save"',
    "<button><i title=Calendar></i></button>": 'button "Calendar"',
    "<p role=toolbar onclick=0><b onclick=0><button><i onclick=0>New</i></button></b>": 'button "New"',
    "<div role=switch aria-checked=true>Dark</div>": 'switch "Dark" checked',
    "<div role=tab aria-selected=true><a href=#>One</a></div>": 'tab "One" selected',
    "<details><summary>Why</summary>Because</details>": 'button "Why" collapsed',
    "<fieldset disabled><input aria-label=Off></fieldset>": 'textbox "Off" disabled',
    "<label><input type=radio hidden checked>Styled</label>": 'radio "Styled" checked',
    "<select aria-label=Pick><option>a, b<option>c</select>": 'combobox "Pick" = "a, b" options: "a, b", c',
    "<select multiple aria-label=Chosen></select>": 'listbox "Chosen" multiple no options',
    "<div style='cursor:pointer'><b>Open</b> me</div>": 'clickable "Open me"',
    "<div onclick=0><span role=menuitem>Cut</span></div>": 'menuitem "Cut"',
    "<div onclick=0 style='height:9px;background:red'></div>": 'clickable "" hint "#ff0000"',
    "<div onclick=0 id=card style='height:9px;font-size:0'>7</div>": 'clickable "" hint "card"',
    "<div draggable=true>Card</div>": 'clickable "Card" draggable',
}


async def test_each_kind_of_control_has_its_role_name_value_and_states(web):
    lines = await lines_of(web, "".join(f"<div>{html}</div>" for html in CONTROLS))
    assert [line.partition("] ")[2] for line in lines] == list(CONTROLS.values())


async def test_tables_keep_their_rows_and_columns(web):
    html = """<table><caption>Stock</caption><tr><th>Item<th colspan=2>Count<th>Do
    <tr><td rowspan=2>Tea<td>1<td>a|b<td><form><button>Drop</button></form>
    <tr><td><td><ul><li>x<li>y</ul><td><input type=checkbox aria-label=Keep> checked
    <tr hidden><td>Gone<tr onclick=0><td>Last<td><p>one<p>two</table>
    <div role=grid><div role=row><i role=gridcell>A</i><i role=gridcell>B</i></div></div>
    <table><tr><td><h1>Layout</h1>Text<td>Side</table>"""
    assert await lines_of(web, html) == [
        "Stock",
        "Item | Count |  | Do",
        'Tea | 1 | a\\|b | [1] button "Drop"',
        '|  | x y | [2] checkbox "Keep" · checked',
        '[3] clickable "" Last | one two',
        "A | B",
        "# Layout",
        "Text",
        "Side",
    ]


async def test_lists_keep_their_nesting_and_code_its_lines(web):
    html = """<ul><li>Fruit<ol start=9><li>Fig<li><p>Plum<p>ripe<ul><li>Red</ul></ol><li>Nuts</ul>
    <ol reversed><li>b<li>a</ol><pre>def f():\n    <b>return</b>  rows[0]\n\n\tend</pre>x<br>y"""
    assert await lines_of(web, html) == [
        *("- Fruit", "  9. Fig", "  10. Plum", "      ripe", "      - Red", "- Nuts", "2. b", "1. a"),
        *("def f():", "    return  rows[0]", "", "\tend", "x", "y"),
    ]


async def test_a_word_in_several_nodes_stays_one_word(web):
    assert await lines_of(web, "<p id=p>un<b>bro</b><!-- --><script>p.append('', 'ken')</script>") == [
        "unbroken"
    ]


async def test_pictures_gauges_and_generated_text_are_told(web):
    html = """<style>.cost::before { content: "$" } .new::after { content: " (" attr(data-when) ")" }
    .icon::before { content: "\\e001" }</style><p class=cost>5<p class="new icon" data-when=today>Tea
    <p><img alt=Map width=9 height=9><p><span role=img aria-label="4 stars">★</span>
    <p><progress value=3 max=4></progress><p><math><mi>x</mi><mo>=</mo><mn>2</mn></math>"""
    expected = ["$5", "Tea (today)", "(image: Map)", "(image: 4 stars) ★", "(progress 3 of 4)", "x = 2"]
    assert await lines_of(web, html) == expected


VEIL = "position:fixed;inset:0;background:#0008"
PANEL = "position:fixed;inset:30%;background:white"
ASK = "Sure? <button>Yes</button>"
MODALS = {
    "native": f"<div style='opacity:0'><dialog id=d>{ASK}</dialog></div><script>d.showModal()</script>",
    "aria": f"<div role=dialog aria-modal=true style='{PANEL}'>{ASK}</div>",
    "beside a veil": f"<div style='{VEIL}'></div><div style='{PANEL}'>{ASK}</div>",
    "in a veil": f"<div style='{VEIL}'><div style='{PANEL}'>{ASK}</div></div>",
    "in a shadow root": f"""<p id=host><script>const root = host.attachShadow({{mode: "closed"}});
        root.innerHTML = "<dialog>{ASK}</dialog>"; root.firstChild.showModal()</script>""",
}


@pytest.mark.parametrize("kind", MODALS)
async def test_an_open_modal_comes_first(web, kind):
    lines = await lines_of(web, f"<p>Page</p><dialog>Shut</dialog>{MODALS[kind]}")
    assert lines == ["! An open modal dialog:", "Sure?", '[1] button "Yes"', "! Behind the dialog:", "Page"]


async def test_a_shade_over_a_large_picture_is_no_modal(web):
    assert await lines_of(web, "<div style='position:absolute;inset:0;background:#0008'>Hello</div>") == [
        "Hello"
    ]


async def test_a_modal_at_the_end_of_a_long_page_is_in_the_reply_to_a_load(web):
    site = web.site({"/": "<p>Filler" * 3000 + MODALS["aria"]})
    assert 'button "Yes"' in await web.do("browser_navigate", url=site.url())


async def test_long_values_and_lists_of_options_name_the_way_to_the_rest(web):
    options = "".join(f"<option>o{number}" for number in range(100))
    await web.show(
        f"<select aria-label=S>{options}</select><textarea aria-label=T>{'word ' * 900}end</textarea>"
    )
    text, select, area = await web.snapshot(), await web.ref("combobox", "S"), await web.ref("textbox", "T")
    assert f"o29, and 70 more (browser_snapshot ref={select})" in text
    assert f"(browser_snapshot ref={area} has the whole value)" in text
    assert (await web.snapshot(ref=select)).endswith("o98, o99")
    assert (await web.snapshot(ref=area)).endswith("word " * 900 + "end")


async def test_find_keeps_matching_lines_with_their_context(web):
    await web.show("".join(f"<p>line {n}" for n in range(50)) + '<p>See the <a href=/>"terms"</a> first')
    assert (await web.snapshot(find="LINE 20")).split("\n")[1:] == [f"line {n}" for n in range(18, 23)]
    assert "] link" in await web.snapshot(find='the "terms" first')
    assert 'No line contains "absent"' in await web.snapshot(find="absent")


async def test_page_two_continues_page_one_though_the_page_changes(web):
    grows = "<script>setInterval(() => document.body.prepend('new text '.repeat(20)), 500)</script>"
    await web.show("".join(f"<p>Paragraph number {n}" for n in range(2000)) + grows)
    first = await web.snapshot()
    assert len(first) <= 20_000 and first.endswith("page 1 of 3: browser_snapshot page=2 goes on")
    await web.do("browser_wait", ms=1000)
    second = (await web.snapshot(page=2)).split("\n")
    assert "has changed since page 1" in second[1]
    assert int(second[2].split()[-1]) == int(first.split("\n")[-2].split()[-1]) + 1
    assert "the last is page 3" in await web.refused("browser_snapshot", page=4)
    await web.do("browser_press", key="Tab")
    assert "was read again" in await web.snapshot(page=2)


async def test_a_huge_table_and_a_huge_line_come_whole(web):
    rows = "".join(f"<tr><td>{n}<td><label><input type=checkbox>r{n}</label>" for n in range(1000))
    await web.show(f"<table>{rows}</table><p>{'x' * 50_000}")
    lines = await whole(web)
    assert [int(line.split()[0]) for line in lines[:1000]] == list(range(1000))
    assert "".join(lines[1000:]) == "x" * 50_000


async def test_a_very_deep_document_keeps_its_text_and_controls_in_order(web):
    html = """<body><script>let at = document.body;
    for (let n = 0; n < 1200; n++) { at.append(`d${n}`); at = at.appendChild(document.createElement("div")) }
    at.innerHTML = "<input aria-label=Deep><p hidden>secret"</script><p>After"""
    text = " ".join(await lines_of(web, html))
    assert text == " ".join([*(f"d{n}" for n in range(1200)), '[1] textbox "Deep"', "After"])


async def test_documents_that_are_not_html_are_read(web):
    svg = "<svg xmlns='http://www.w3.org/2000/svg'><text y='20'>Drawn</text></svg>"
    site = web.site({"/a.svg": svg, "/a.txt": "one\n  two", "/a.json": '{"key": 1}', "/none": "<p>x"})
    for path, expected in (("/a.svg", "Drawn"), ("/a.txt", "one\n  two"), ("/a.json", '"key"')):
        await web.do("browser_navigate", url=site.url(path))
        assert expected in await web.snapshot() and expected in await web.do("browser_read")
    await web.do("browser_navigate", url=site.url("/none"))
    await web.value("document.documentElement.remove()")
    assert "Nothing is visible" in await web.snapshot()
    assert "no visible text" in await web.do("browser_read")
