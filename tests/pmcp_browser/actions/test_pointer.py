import re

import pytest

from tests.support.client import ref_of
from tests.support.recording import RECORDER, framed, received, show

pytestmark = pytest.mark.anyio

TALL = "<div style='height:2000px'></div>"


async def clicks(web):
    return await received(web, "click")


async def test_buttons_counts_and_modifiers(web):
    await show(
        web,
        "<button id=b onmousedown='held = [event.ctrlKey, event.shiftKey, event.altKey, event.isTrusted]'"
        " oncontextmenu='return false'>Go</button>",
    )
    ref = await web.ref("button", "Go")
    assert (await web.do("browser_click", ref=ref)).startswith(f'Clicked [{ref}] button "Go".')
    assert await received(web, "mousedown", "mouseup", "click") == ["mousedown:b", "mouseup:b", "click:b"]
    await web.do("browser_click", ref=f"[{ref}]", count=2, modifiers=["Control", "shift"])
    assert await received(web, "click", "dblclick") == ["click:b", "click:b", "dblclick:b"]
    assert await web.value("held") == [True, True, False, True]
    await web.do("browser_click", ref=str(ref), button="right")
    await web.do("browser_click", selector="#b", button="middle")
    assert await received(web, "click", "contextmenu", "auxclick") == ["contextmenu:b", *["auxclick:b"] * 2]


async def test_a_point_is_clicked_exactly(web):
    await show(
        web,
        "<body style='margin:0'><canvas id=c onclick='at = [event.clientX, event.clientY]'></canvas>"
        "<button disabled style='position:fixed; left:400px; top:0'>Off</button>",
    )
    await web.do("browser_click", x=31, y=47)
    assert await web.value("at") == [31, 47]
    assert "outside the viewport, which is 1280x720" in await web.refused("browser_click", x=1280, y=5)
    assert "outside the viewport" in await web.refused("browser_click", x=-1, y=5)
    assert await clicks(web) == ["click:c"]


async def test_frames_nested_scrolled_and_transformed(web):
    deepest = framed(web, f"{TALL}<button id=deep>Deep</button><input id=note aria-label=Note>{TALL}")
    middle = framed(
        web, f"{TALL}<iframe src={deepest} style='scale:0.7; border:9px solid; padding:7px'></iframe>{TALL}"
    )
    await show(
        web,
        f"{TALL}<iframe src={middle} width=600 height=400 style='rotate:12deg; margin-left:200px'></iframe>"
        f"{TALL}<iframe src=/same style='transform:scale(1.5) rotate(180deg)'></iframe>{TALL}",
        same=f"{RECORDER}{TALL}<button id=near>Near</button>",
    )
    await web.do("browser_wait", text="Deep")
    page = await web.snapshot()
    for name in ("Deep", "Near", "Deep"):
        await web.do("browser_click", ref=ref_of(page, "button", name))
        assert await clicks(web) == [f"click:{name.lower()}"]
    await web.do("browser_click", selector="#near")
    assert '= "héllo"' in await web.do("browser_type", selector="#note", text="héllo")
    assert await received(web, "input") == ["input:note"] * 5


async def test_a_point_or_a_frame_itself_is_clicked_inside_the_frame(web):
    inner = framed(web, "<button id=in style='position:fixed; inset:0; width:100%'>Inside</button>")
    await show(web, f"<iframe src={inner}></iframe>")
    await web.do("browser_wait", text="Inside")
    assert 'button "Inside"' in await web.do("browser_click", x=50, y=50)
    await web.do("browser_click", selector="iframe")
    assert await clicks(web) == ["click:in"] * 2


async def test_a_cover_over_a_frame_is_named(web):
    inner = framed(web, "<button id=in>Pay</button>")
    await show(
        web, f"<iframe src={inner}></iframe><div id=v style='position:fixed; inset:0'>Please wait</div>"
    )
    await web.do("browser_wait", text="Pay")
    assert '"Please wait"' in await web.refused("browser_click", selector="#in")
    await web.value("v.remove()")
    await web.do("browser_click", selector="#in")
    assert await clicks(web) == ["click:in"]


@pytest.mark.parametrize("mode", ["open", "closed"])
async def test_shadow_roots(web, mode):
    await show(
        web,
        f"""<div id=host>Slotted</div><script>
        const outer = host.attachShadow({{mode: "{mode}"}});
        outer.innerHTML = "<button><slot></slot></button><p></p>";
        const inner = outer.lastChild.attachShadow({{mode: "{mode}"}});
        inner.innerHTML = "<input aria-label=Name><button class=in>Inner</button>";
        for (const root of [outer, inner])
          root.querySelector("button").onclick = () => log.push("got:" + (root === inner));
        </script>""",
    )
    await web.do("browser_click", ref=await web.ref("button", "Slotted"))
    await web.do("browser_click", selector=".in")
    assert await received(web, "got") == ["got:false", "got:true"]
    for text in ("Ada", " L"):
        await web.do("browser_type", ref=await web.ref("textbox", "Name"), text=text)
        await web.value("document.activeElement.blur()")
    assert await web.value("inner.firstChild.value") == "Ada L"


async def test_scrolling_boxes_sticky_bars_and_odd_shapes(web):
    await show(
        web,
        f"""<header id=bar style='position:sticky; top:0; height:450px; background:red; z-index:1'></header>
        {TALL}<button id=under>Under</button>{TALL}
        <div style='overflow:auto; height:200px'>{TALL}<div style='overflow:auto; width:200px'>
          <button id=boxed style='margin-left:3000px'>Boxed</button></div>{TALL}</div>
        <p style='width:200px'>Some words before it <a id=wrapped href=#w>two<br>lines</a></p>
        <a href=#c style='display:contents'><b id=contents>Contents</b></a>
        <button id=iconic><i style='pointer-events:none'>Icon</i></button>
        <svg><circle id=ring cx=50 cy=50 r=40 fill=none stroke=red stroke-width=12 onclick='0' /></svg>
        <div id=card onclick='0' style='width:90px; padding:20px'>
          <button id=delete style='width:90px'>x</button></div>
        {TALL}""",
    )
    selectors = ["#under", "#boxed", "#wrapped", "[href='#c']", "i", "#ring", "#card"]
    for selector in selectors:
        await web.do("browser_click", selector=selector)
    wanted = ["under", "boxed", "wrapped", "contents", "iconic", "ring", "card"]
    assert await clicks(web) == [f"click:{each}" for each in wanted]


async def test_listeners_styled_labels_and_controls_that_show_under_the_mouse(web):
    await show(
        web,
        """<style>li button {opacity:0} li:hover button {opacity:1}</style>
        <div id=plain>Archive</div><script>plain.addEventListener("click", () => 0)</script>
        <label><input id=a type=checkbox hidden>Gift wrap</label>
        <input id=b type=radio style='position:absolute; left:-9999px'><label for=b>Express</label>
        <label style='position:relative'><input id=c type=checkbox style='opacity:0; position:absolute'>
          <span style='position:relative'>I accept <a id=terms href=#t>all of the long terms</a></span>
        </label>
        <li>Row <button id=shy>Remove</button>""",
    )
    page = await web.snapshot()
    await web.do("browser_click", ref=ref_of(page, "clickable", "Archive"))
    await web.do("browser_click", ref=ref_of(page, "checkbox", "Gift wrap"))
    await web.do("browser_click", ref=ref_of(page, "radio", "Express"))
    await web.do("browser_click", selector="#c")
    await web.do("browser_click", selector="#shy")
    assert await web.value("[a.checked, b.checked, c.checked]") == [True] * 3
    got = await clicks(web)
    assert {"click:plain", "click:shy"} <= set(got) and "click:terms" not in got


@pytest.mark.parametrize(
    ("html", "words"),
    [
        (
            "<button id=t>Go</button><div style='position:fixed; inset:0'><p>We use cookies</div>",
            "covered by div",
        ),
        (
            "<button id=t>Go</button><dialog id=d>Sure?</dialog><script>d.showModal()</script>",
            'dialog "Sure?"',
        ),
        ("<fieldset disabled><button id=t>Go</button></fieldset>", "is disabled"),
        ("<p onclick=0><button id=t style='pointer-events:none'>Go</button>", "disabled by its style"),
        (
            "<div style='height:0; overflow:hidden'><button id=t>Go</button></div><button>No</button>",
            "is hidden",
        ),
        ("<button id=t style='opacity:0'>Go</button>", "is hidden"),
    ],
)
async def test_an_obstacle_is_named_and_nothing_is_clicked(web, html, words):
    await show(web, html)
    text = await web.refused("browser_click", selector="#t")
    assert words in re.sub(r"\[\d+\] ", "", text)
    assert await received(web, "mousedown", "click") == []


async def test_a_vanished_target_is_never_its_successor(web):
    await show(web, "<div id=d><button id=old>Go</button></div>")
    ref = await web.ref("button", "Go")
    await web.value("d.innerHTML = '<button id=new>Go</button>'")
    assert "stale" in await web.refused("browser_click", ref=ref)
    assert "stale or unknown" in await web.refused("browser_click", ref=999999)
    assert await clicks(web) == []


async def test_a_target_that_is_about_to_be_ready_is_waited_for(web):
    await show(web, "<div id=d></div><div id=v style='position:fixed; inset:0'></div>")
    await web.value("""void [
        () => d.innerHTML = "<button id=t disabled hidden>Go</button>",
        () => t.hidden = false, () => t.disabled = false, () => v.remove(),
    ].forEach((step, index) => setTimeout(step, 200 + 100 * index))""")
    await web.do("browser_click", selector="#t")
    assert await clicks(web) == ["click:t"]


async def test_a_target_that_moves_is_hit_or_nothing_is(web):
    await show(
        web,
        """<style>button {position:fixed; left:0; top:0; width:200px; height:50px}
        @keyframes slide {to {translate:400px}}</style><button id=trap>Delete</button>
        <button id=once onpointermove='this.style.top = "100px"'>Steps aside</button>
        <button id=slow style='top:300px; animation:slide 8s linear infinite alternate'>Slides</button>""",
    )
    await web.do("browser_click", selector="#once")
    await web.do("browser_click", selector="#slow")
    assert await received(web, "mousedown", "click") == [
        f"{kind}:{name}" for name in ("once", "slow") for kind in ("mousedown", "click")
    ]
    await web.value("void (once.onpointermove = () => once.style.top = once.offsetTop ? 0 : '100px')")
    assert "moved or was covered" in await web.refused("browser_click", selector="#once")
    assert await received(web, "mousedown", "mouseup", "click") == []


async def test_a_press_that_the_browser_hands_to_the_parent_is_not_called_a_click(web):
    await show(
        web,
        """<style>#always {position:fixed; top:90px}</style>
        <div id=row><button id=always onmouseover='row.append(this)'>A</button>
        <button id=once onmouseover='row.append(this); this.onmouseover = null'>B</button></div>""",
    )
    assert "before mouse up, so no click happened" in await web.do("browser_click", selector="#always")
    assert await received(web, "mousedown", "click") == ["mousedown:row"]
    assert "Clicked" in await web.do("browser_click", selector="#once")
    assert await received(web, "mousedown", "click") == ["mousedown:once", "click:once"]


async def test_a_release_follows_a_target_that_its_press_has_shifted(web):
    await show(
        web,
        "<input id=i onblur='p.hidden = false'><p id=p hidden style='height:90px'>Too short</p>"
        "<div><button id=send>Send</button> <b id=option onmousedown='this.remove()'>Option</b></div>",
    )
    await web.do("browser_type", selector="#i", text="a")
    await web.do("browser_click", selector="#send")
    assert await received(web, "mousedown", "click") == ["mousedown:send", "click:send"]
    assert "before mouse up, so no click happened" in await web.do("browser_click", selector="#option")


async def test_a_press_that_is_not_seen_to_arrive_is_not_called_done(web):
    swallow = """for (const type of ["pointerdown", "mousedown"])
        addEventListener(type, (event) => event.stopImmediatePropagation(), true)"""
    await web.show(f"<script>{swallow}</script><button>Go</button>")
    assert "Could not confirm that the mouse press" in await web.refused("browser_click", selector="button")


async def test_a_picker_of_the_browser_is_not_left_in_the_way(web):
    await show(
        web,
        "<select id=s><option>S<option id=m>M</select><br><button id=b>Go</button>"
        "<input type=color><input id=i>",
    )
    assert "browser_type" in await web.refused("browser_click", selector="#m")
    assert "Set the value with browser_type" in await web.do("browser_click", selector="#s")
    await web.do("browser_type", selector="#s", text="M")
    await web.do("browser_click", selector="[type=color]")
    await web.do("browser_type", selector="#i", text="typed")
    await web.do("browser_click", selector="#s")
    await web.do("browser_click", selector="#b")
    assert (await clicks(web))[-1] == "click:b"
    assert await web.value("[s.value, i.value]") == ["M", "typed"]


async def test_hover_opens_a_menu_that_can_then_be_used(web):
    await show(
        web,
        "<style>nav a {display:none} nav:hover a {display:block}</style>"
        "<nav><button disabled>More</button><a id=help href=#h>Help</a></nav>",
    )
    told = await web.do("browser_hover", selector="button")
    await web.do("browser_click", ref=ref_of(told, "link", "Help"))
    assert await clicks(web) == ["click:help"]


async def test_a_selector_says_when_it_matches_several_and_prefers_an_open_dialog(web):
    await show(
        web, "<button id=a hidden>A</button><button id=b>B</button><dialog id=d><button id=c>C</button>"
    )
    await web.do("browser_click", selector="button")
    await web.value("d.showModal()")
    assert "first of 2 matches" in await web.do("browser_click", selector="button")
    assert await clicks(web) == ["click:b", "click:c"]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("click", {}, "Give a target"),
        ("click", {"ref": 1, "selector": "a"}, "only one of"),
        ("click", {"x": 1}, "x and y together"),
        ("click", {"ref": "the second"}, "number in brackets"),
        ("click", {"ref": True}, "number in brackets"),
        ("click", {"selector": "a:has-text('x')"}, "not a valid CSS selector"),
        ("click", {"selector": "a", "count": 4}, "count"),
        ("click", {"selector": "a", "button": "back"}, "button"),
        ("click", {"selector": "a", "modifiers": ["hyper"]}, "not a modifier"),
        ("type", {"text": "x" * 100_001}, "100000"),
        ("press", {"key": "Entr"}, "Enter"),
        ("scroll", {"dy": 0}, "how far"),
        ("drag", {"from": {"ref": 1}}, "where to drag"),
        ("fill", {"fields": []}, "fields"),
        ("upload", {"paths": []}, "paths"),
    ],
)
async def test_bad_arguments(shared_browser, tool, arguments, words):
    await shared_browser.do("browser_open")
    assert words in await shared_browser.refused(f"browser_{tool}", **arguments)


async def test_a_list_that_opened_under_the_resting_mouse_takes_the_item_that_is_clicked(web):
    await web.show("""<button style="position: absolute; top: 0" onclick="list.hidden = false">Open</button>
    <div id=list hidden style="position: absolute; top: 0">
    <div id=a>Apple, the first</div><div id=b>Banana</div></div>
    <script>let active;
    window.hovered = new Promise((done) => a.addEventListener("mouseover", () => done(1)));
    hovered.then(() => addEventListener("mousemove", () => (active = a), {once: true}));
    b.onmouseover = () => (active = b);
    list.onclick = () => (window.chosen = active.id)</script>""")
    await web.do("browser_click", selector="button")
    await web.value("hovered")
    await web.do("browser_click", selector="#b")
    assert await web.value("chosen") == "b"


async def test_a_hover_enters_an_element_that_a_new_page_has_under_the_mouse(web):
    await web.show("<a href=/next>Next</a>", next="<!doctype html><a id=menu>Menu</a>")
    await web.do("browser_click", selector="a")
    await web.value("(menu.onmouseenter = () => (window.entered = true), 0)")
    await web.do("browser_hover", selector="#menu")
    assert await web.value("window.entered") is True
