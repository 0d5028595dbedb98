"""Leaving parts of a library out, without spoiling it for a later import."""

import importlib
import sys

import pytest

from harness.common.imports import leaving_out, postpone_init


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    files = {
        "__init__": "from sample.heavy import Heavy",
        "heavy": "class Heavy: ...",
        "light": "",
        "user": "from sample.heavy import Heavy\ndef make() -> Heavy | None: return Heavy()",
    }
    (tmp_path / "sample").mkdir()
    for name, code in files.items():
        (tmp_path / f"sample/{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
        del sys.modules[name]


def test_a_package_runs_its_init_only_when_one_of_its_own_names_is_used():
    postpone_init("sample")
    from sample import light

    assert light.__name__ == "sample.light" and "sample.heavy" not in sys.modules
    from sample import Heavy

    assert Heavy is sys.modules["sample.heavy"].Heavy
    assert not hasattr(sys.modules["sample"], "missing")


def test_what_was_left_out_fails_when_it_is_used_and_can_still_be_imported():
    postpone_init("sample")
    with leaving_out("sample.heavy"):
        user = importlib.import_module("sample.user")
    with pytest.raises(ImportError, match=r"sample\.heavy\.Heavy was left out"):
        user.make()
    assert importlib.import_module("sample.heavy").Heavy()
