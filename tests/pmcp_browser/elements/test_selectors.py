import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.common.errors import BadInput
from harness.common.text import quoted
from pmcp_browser.elements.selectors import parse_selector
from tests.support.client import ref_of

pytestmark = pytest.mark.anyio

PAGE = """
<table><tr><th>Part<th>
<tr><td>Bolt M8<td><button id=bolt>Edit</button>
<tr><td><input value=Nut><td><button id=nut>Edit</button></table>
<ul><li>Fruit<ul><li>Pear <a href=#pear id=pear>Remove</a><li>Plum <a href=#plum id=plum>Remove</a></ul></ul>
<button id=send><b>Send</b></button> <button id=later>Send later</button> <button hidden>Send</button>
<input type=submit id=save value="Save it"> <span id=open onclick=0>Bob's "box" >> here</span>
<label>Name <input id=name></label> <p hidden>Secret</p> <div id=host></div>
<iframe title=Pay srcdoc="<button onclick='top.hit = `pay`'>Confirm</button>"></iframe>
<button id=own>Confirm</button>
<script>
host.attachShadow({mode: 'closed'}).innerHTML = '<button>Inside</button>';
onclick = ({target}) => window.hit = target.closest('[id]').id;
</script>"""


@pytest.mark.parametrize(
    ("selector", "steps"),
    [
        ("a > b", [{"css": "a > b"}]),
        ('[title=">>"]', [{"css": '[title=">>"]'}]),
        ("text=Bob's  box", [{"text": "Bob's box"}]),
        ('text="a >> b"', [{"text": "a >> b"}]),
        ("Row 'Bolt'>>text=It's >> b", [{"role": "row", "name": "Bolt"}, {"text": "It's"}, {"css": "b"}]),
        ('button ""', [{"role": "button", "name": ""}]),
    ],
)
def test_a_selector_is_cut_into_steps(selector, steps):
    assert list(parse_selector(selector).steps) == steps


@pytest.mark.parametrize("selector", ["a >>", ">> a", "text=", " >> ".join("a" * 11)])
def test_a_selector_with_an_empty_step_or_too_many_is_refused(selector):
    with pytest.raises(BadInput):
        parse_selector(selector)


@given(st.text("ab[1]\"'\\> n\n", max_size=12))
def test_a_name_is_read_back_as_a_snapshot_writes_it(name):
    assert parse_selector(f"link {quoted(name)}").steps == ({"role": "link", "name": " ".join(name.split())},)


async def test_each_form_finds_its_element(web):
    await web.show(PAGE)
    for selector, wanted in {
        'button "Send"': "send",
        'button "send LATER"': "later",
        "text=Send": "send",
        "text=later": "later",
        "text=Save it": "save",
        'row "Bolt" >> button "Edit"': "bolt",
        'row "nut" >> button': "nut",
        'listitem "Plum" >> link "Remove"': "plum",
        'ul >> listitem "Pear" >> text=Remove': "pear",
        'clickable "Bob\'s \\"box\\" >> here"': "open",
        'textbox "Name"': "name",
        'button "Inside"': "host",
        'iframe "Pay" >> button "Confirm"': "pay",
    }.items():
        await web.do("browser_click", selector=selector)
        assert await web.value("hit") == wanted, selector


async def test_several_matches_fail_and_are_listed_with_working_refs(web):
    await web.show(PAGE)
    for selector in ('button "Confirm"', "table >> button", "text=Edit"):
        reply = await web.refused("browser_click", selector=selector)
        assert "matches 2 elements" in reply
    assert await web.value("window.hit") is None
    assert 'in "Bolt M8' in reply
    await web.do("browser_click", ref=ref_of(reply, "button", "Edit"))
    assert await web.value("hit") == "bolt"
    assert "the first of" in await web.do("browser_click", selector="table button")
    await web.do("browser_wait", selector='button "Edit"', timeout=0)


async def test_hidden_text_and_wrong_roles_match_nothing(web):
    await web.show(PAGE)
    await web.refused("browser_wait", selector="text=Secret", timeout=0)
    assert 'Closest matches: button "Send"' in await web.refused("browser_click", selector='link "Send"')


async def test_what_lies_behind_a_modal_dialog_is_no_rival(web):
    await web.show("<button>Delete</button><dialog id=ask><button onclick='hit = 1'>Delete</button></dialog>")
    await web.value("ask.showModal()")
    await web.do("browser_click", selector='button "Delete"')
    assert await web.value("hit") == 1
