"""Selectors of any steps, whole and damaged."""

import pytest
from hypothesis import strategies as st

from harness.common.errors import BadInput
from pmcp_browser.elements.selectors import MAX_STEPS, parse_selector, write_selector
from tests.support.mutations import damaged, fuzzed

NAMES = st.text("an\"'\\>= é[", max_size=6).map(lambda name: " ".join(name.split()))
# As `CSS.escape` writes an id, and as a value stands in a string.
IDS = st.text("a\"'\\> ", min_size=1, max_size=4).map(
    lambda name: "#" + "".join(char if char == "a" else f"\\{char}" for char in name)
)
CSS = IDS | st.sampled_from(["a > b", '[title=">>"]', "[a='\\'>>']", "text", 'a [b="c"]', "li:nth-child(2)"])
STEPS = st.lists(
    st.fixed_dictionaries({"css": CSS})
    | st.fixed_dictionaries({"text": NAMES.filter(bool)})
    | st.fixed_dictionaries({"role": st.sampled_from(["button", "row", "text"]), "name": NAMES}),
    min_size=1,
    max_size=MAX_STEPS,
)
SCRAPS = st.sampled_from([*"\"'\\> \n\t\xa0=", ">>", "text="])


@fuzzed(STEPS)
def test_steps_are_read_as_they_were_written(steps):
    parsed = parse_selector(write_selector(steps))
    assert list(parsed.steps) == steps
    assert parsed.takes_first == ([*map(list, steps)] == [["css"]])


@fuzzed(damaged(STEPS.map(write_selector), SCRAPS))
def test_any_text_gives_steps_that_each_stand_alone_or_a_clear_error(selector):
    try:
        parsed = parse_selector(selector, strict=True)
    except BadInput as error:
        assert ">>" in str(error) and "\n" not in str(error)
        return
    assert not parsed.takes_first and len(parsed.steps) <= min(MAX_STEPS, selector.count(">>") + 1)
    for step in parsed.steps:
        assert step.get("css", "") in selector
        assert parse_selector(write_selector([step])).steps == (step,)


@pytest.mark.parametrize(
    ("selector", "steps"),
    [
        ("#a\\  >> b ", [{"css": "#a\\ "}, {"css": "b"}]),
        ("#a\\\\ ", [{"css": "#a\\\\"}]),
        ('text="a\\\nb"', [{"text": "a b"}]),
    ],
)
def test_an_escaped_blank_is_a_blank(selector, steps):
    assert list(parse_selector(selector).steps) == steps


@pytest.mark.parametrize("unit", ["a", " '", '\\"', " ", "text "])
def test_a_huge_selector_is_read(unit):
    assert len(parse_selector(f"a{unit * 200_000} >> b").steps) == 2
