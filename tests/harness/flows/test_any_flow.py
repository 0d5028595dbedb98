"""Flows in any layout, whole and damaged, against tomllib."""

import re
import tomllib

import pytest
from hypothesis import strategies as st

from harness.common.errors import BadFile
from harness.common.tomlfile import MAX_TOML_BYTES
from harness.flows.flow import Step, read_flow, write_flow
from tests.support.mutations import damaged, fuzzed

HEADERS = ["[[step]]", "  [[ step ]]  # [[step]]", '[["step"]]', "[['step']]", '[["st\\u0065p"]]']
# Most hold something that looks like a step's header, or like the start or the end of a string.
LINES = [
    *('a = """\n[[step]]\n\\""""', "b = '''\n[[step]]\n''''", 'c = \'"""\'', "d = \"'''\\\\\"", "# '''", ""),
    *('e = [\n[["step"]]\n]', "f = [\n  { g = 1 },\n]", "'h]' = 1.5", "url = 'shop.test/a'", "i.j = true"),
]
STEPS = st.tuples(st.sampled_from(HEADERS), st.lists(st.sampled_from(LINES), unique=True, max_size=3))
SCRAPS = st.sampled_from(
    [*"\"'[]{}=.,#\\\n\r\0 ", '"""', "\n[[step]]\n", "\n[step.k]\n", '\n"" = 1\n', "nan"]
)
KEYS = st.sampled_from(["text", "url", "fields", "from"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("flows") / "a.flow.toml"

    def read(text):
        path.write_bytes(text.encode())
        return read_flow(path)

    return read


def laid_out(steps):
    """The text, and the line of each step."""
    text, lines = "format = 1\n", []
    for header, body in steps:
        lines.append(text.count("\n") + 1)
        text += "\n".join([header, *body, 'tool = "browser_navigate"\n'])
    return text, lines


def tables_of(flow):
    return [{"tool": step.tool, **step.arguments} for step in flow.steps]


FILES = st.lists(STEPS, min_size=1, max_size=4).map(laid_out)


@fuzzed(FILES, st.sampled_from(["\n", "\r\n"]))
def test_each_step_is_read_with_its_line(read, file, newline):
    text, lines = file
    flow = read(text.replace("\n", newline))
    assert tables_of(flow) == tomllib.loads(text)["step"]
    assert [step.line for step in flow.steps] == lines
    assert all(text.split("\n")[step.lines["tool"] - 1].startswith("tool = ") for step in flow.steps)


@fuzzed(damaged(FILES.map(lambda file: file[0]), SCRAPS))
def test_a_damaged_flow_is_read_whole_or_refused_with_a_place(read, text):
    try:
        flow = read(text)
    except BadFile as error:
        place = re.search(r"a\.flow\.toml(?::(\d+): | is not valid TOML)", str(error))
        assert place and int(place[1] or 1) <= text.count("\n") + 1 and str(error).isprintable()
    else:
        assert {"format": 1, "step": tables_of(flow)} == tomllib.loads(text)
        assert all(str(step).isprintable() for step in flow.moved_to("http://stage.test").steps)


@fuzzed(st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=1, max_size=2))
def test_any_arguments_are_read_as_they_were_written(read, tables):
    flow = read(write_flow([Step("computer_type", each) for each in tables]))
    assert [step.arguments for step in flow.steps] == tables


STEP = '[[step]]\ntool = "browser_back"\n'


def test_no_step_is_dropped_for_the_spelling_of_its_header(read):
    assert len(read(f"format = 1\n{STEP}" + STEP.replace("step", '"st\\u0065p"')).steps) == 2


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (f'"" = 1\nbase = 2\n{STEP}', 'unknown key ""'),
        (f"[[step]]\ntool = 0x{'f' * 5000}", "needs a tool"),
        (f"{STEP}{'a.' * 900}a = 1", "nested"),
        (f"{STEP}{'a.' * (MAX_TOML_BYTES // 3)}a = 1", "nested"),
        (f"{STEP}{' ' * (MAX_TOML_BYTES // 2)}\nref = 1", "a ref means nothing"),
        (f'{STEP}"a\\u001b\\n" = nan', ": a: put a date"),
    ],
    ids=range(6),
)
def test_an_odd_or_huge_file_is_refused_in_our_words(read, text, told):
    with pytest.raises(BadFile, match=told):
        read(f"format = 1\n{text}")
