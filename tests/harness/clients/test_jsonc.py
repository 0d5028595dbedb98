"""JSONC in any layout, against the same tokens as strict JSON."""

import json
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import strategies as st

from harness.clients import jsonc
from harness.common.editing import changed
from harness.common.tomlfile import MAX_TOML_BYTES
from tests.support.mutations import damaged, fuzzed

WORDS = st.text('ab"\\/*,{}[]: \né\u2028', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)
GAPS = [
    "",
    "",
    " ",
    "\n",
    "\n\t",
    "\r\n  ",
    "\r",
    '// N "a", }\n',
    "// N /* \r\n",
    '/* N ", \n // ] */',
    "/*N**/",
]
SCRAPS = st.sampled_from([*'"\\/*,{}[]:\n\0\xa0\x0c', "//", "/*", "*/"])


def tokens_of(value, last_comma):
    if not isinstance(value, dict | list):
        return [json.dumps(value, ensure_ascii=False)]
    is_object, inner = isinstance(value, dict), []
    for key, each in value.items() if is_object else enumerate(value):
        inner += [*[json.dumps(key), ":"] * is_object, *tokens_of(each, last_comma), ","]
    return ["[{"[is_object], *(inner if last_comma else inner[:-1]), "]}"[is_object]]


@st.composite
def files(draw):
    """The content, its text, and the comments in that, of which no two are alike."""
    content, numbers = draw(OBJECTS), count()
    tokens, usual = tokens_of(content, draw(st.booleans())), draw(st.lists(st.sampled_from(GAPS), min_size=1))
    gaps = [usual[at % len(usual)].replace("N", f"#{next(numbers)}#") for at in range(len(tokens) + 1)]
    text = "".join(gap + token for gap, token in zip(gaps, [*tokens, ""], strict=True))
    return content, text, [gap.strip() for gap in gaps if "#" in gap]


@fuzzed(files(), st.data(), VALUES)
def test_an_edit_keeps_every_other_value_and_every_comment(file, data, value):
    content, text, comments = file
    assert jsonc.loads(text) == content
    path, table = [], content
    while (inner := [key for key in table if isinstance(table[key], dict)]) and data.draw(st.booleans()):
        path.append(data.draw(st.sampled_from(inner)))
        table = table[path[-1]]
    path.append(data.draw(WORDS | st.sampled_from([*table, "new"])))
    edited = jsonc.set_value(text, path, value)
    assert json.dumps(jsonc.loads(edited)) == json.dumps(changed(content, [(path, value)]))
    assert [edited.count(each) for each in comments] == [1] * len(comments)
    if path[-1] not in table:
        rest = iter(edited)
        assert all(char in rest for char in text if not char.isspace())


@fuzzed(OBJECTS, st.sampled_from([None, 2, "\t"]), WORDS, VALUES)
def test_strict_json_stays_strict(content, indent, key, value):
    edited = jsonc.set_value(json.dumps(content, indent=indent), [key], value)
    assert json.loads(edited) == {**content, key: value}


def without_extras(text):
    """A scanner that shares nothing with ours. Raises ValueError."""
    tokens = []
    while text := text.lstrip(" \t\r\n"):
        if text.startswith("//"):
            text = text[min((text + "\r\n").index(end) for end in "\r\n") :]
        elif text.startswith("/*"):
            text = text[text.index("*/", 2) + 2 :]
        else:
            length = json.JSONDecoder().raw_decode(text)[1] if text[0] not in "{}[],:" else 1
            if text[0] in "]}" and tokens[-1:] == [","] and tokens[-2:-1] not in (["["], ["{"]):
                tokens.pop()
            tokens, text = [*tokens, text[:length]], text[length:]
    return " ".join(tokens) or "{}"


@fuzzed(damaged(files().map(lambda file: file[1]), SCRAPS))
def test_a_damaged_file_is_read_as_json_reads_it_or_refused(text):
    ours = theirs = "refused"
    with suppress(ValueError):
        ours = [jsonc.loads(text)]
    with suppress(ValueError):
        theirs = [json.loads(without_extras(text))]
    assert ours == theirs


@pytest.mark.parametrize("text", ["{,}", '{"a": [ /* none */ ,]}', '{"a": 1,\xa0}', "\xa0"])
def test_what_no_client_would_read_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)


@pytest.mark.parametrize("unit", [" ", '"', '\\"', "/*", "/", ", ", "[ ", "\n "])
def test_the_largest_file_of_one_thing_is_refused(unit):
    with pytest.raises((ValueError, RecursionError)):
        jsonc.loads('{"a": 1,' + unit * (MAX_TOML_BYTES // 4 // len(unit)))
