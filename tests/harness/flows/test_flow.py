import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.common.errors import BadFile
from harness.flows.flow import Flow, Step, read_flow, write_flow
from harness.flows.report import Run, StepResult
from harness.replay.junit import junit_xml

FIRST = 'format = 1\n\n[[step]]\ntool = "browser_eval"\nexpression = """\n[[step]]\nref = 1"""\n\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.flow.toml").write_bytes(text.encode())
        return read_flow(tmp_path / "a.flow.toml")

    return read


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", ":1: a flow must begin with `format = 1`"),
        ("\nformat = 2", ":2: .* a later release"),
        ("format = 1", ":1: a flow needs steps"),
        ("format = 1\n\n[[steps]]", ':3: unknown key "steps"'),
        (FIRST + "[[step]]\ntool = browser_click", "line 10"),
        (FIRST + '[[step]]\nurl = "a"', ":9: step 2: it needs a tool"),
        (FIRST + '[[step]]\n# "\ntool = "browser_clik"', r":11: step 2 \(from line 9\).* browser_click\?"),
        (FIRST + '[[step]]\ntool = "browser_click"\nref = 3', ":11: .*a ref means nothing"),
        (FIRST + '[[step]]\ntool = "browser_fill"\nfields = [{ref = 3}]', ":9: .*a ref means nothing"),
        (FIRST + '[[step]]\ntool = "browser_type"\ntext = 2026-03-31', ":11: .*in quotes"),
        ("format = 1\n" + "[[step]]\n" * 1001, "the limit is 1,000"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_file_is_refused_with_its_line(read, text, told):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        with pytest.raises(BadFile, match=rf"a\.flow\.toml.*{told}"):
            read(saved)


def test_a_flow_moves_only_its_own_origin(read):
    urls = ["HTTP://Shop.test:80/a?b", "shop.test/c", "/d", "http://shop.test.evil/", "https://sso.test/"]
    steps = [Step("browser_navigate", {"url": url}) for url in urls]
    flow = read(write_flow([*steps, Step("browser_mock", {"url": "http://shop.test/api/*"})]))
    moved = [step.arguments["url"] for step in flow.moved_to("https://stage.test/v2/").steps]
    base = "https://stage.test/v2"
    assert moved == [f"{base}/a?b", f"{base}/c", f"{base}/d", *urls[3:], f"{base}/api/*"]


@given(st.text(), st.text())
def test_any_text_stays_text_in_a_flow_and_in_junit(text, remark):
    step = Step(
        "browser_fill", {"fields": [{"selector": text, "value": text}], "submit": True}, remark=remark
    )
    written = tomllib.loads(write_flow([step], [remark]))
    assert written == {"format": 1, "step": [{"tool": step.tool, **step.arguments}]}
    run = Run("a", [StepResult(step, failure=(text, remark))])
    assert (
        len(ElementTree.fromstring(junit_xml([(Flow(Path("a"), (step,)), run)])).findall(".//failure")) == 1
    )
