import os
from typing import get_args

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.common.errors import BadFile
from harness.policy.config import Config, load_config

SAMPLE = '[browser]\nmax_running = 3\n[browser.profiles.work]\n[permissions]\ndeny = ["browser_eval"]\n'


@pytest.fixture
def load(pmcp_home):
    def write_and_load(content):
        (pmcp_home / "control.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config()

    return write_and_load


def test_no_file_means_the_defaults_but_a_named_one_must_exist(tmp_path):
    assert load_config() == Config()
    with pytest.raises(BadFile, match="No such file"):
        load_config(tmp_path / "missing.toml")


@pytest.mark.parametrize("saved", [SAMPLE, "\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.rstrip()])
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    config = load(saved)
    assert (config.browser.max_running, list(config.browser.profiles)) == (3, ["work"])
    assert config.permissions.denies("browser_eval")


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("[browsr]", "Did you mean browser?"),
        ("[computer]\nmax_screenshot_width = 100", "computer.max_screenshot_width: .* 320"),
        ('[browser]\nenabled = "no"', "browser.enabled"),
        ('[permissions]\nmode = "never"', "'auto', 'ask' or 'read-only'"),
        ('[browser.profiles."../up"]', "letters, digits"),
        ('[browser.profiles.a]\nclone_from = "x"\ncdp_url = "y"', "not both"),
        ('secrets.a = {env = "A", header = "Host"}', "only the browser"),
        ('secrets.a = {env = "A", header = "X-Key: 1"}', "name of a header alone"),
        ('secrets.a = {env = "A", header = "X-Key", kind = "totp"}', "cannot be a header"),
        ("browser = 1", "a table"),
        ("[browser\n", "line 1"),
        (SAMPLE.encode("utf-16"), "Save it as UTF-8"),
        pytest.param("#" * (2**20 + 1), "1 MiB", id="too large"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(load, content, told):
    with pytest.raises(BadFile, match=rf"control\.toml.*{told}"):
        load(content)


def test_a_pipe_is_refused_and_not_waited_on(pmcp_home):
    os.mkfifo(pmcp_home / "control.toml")
    with pytest.raises(BadFile, match="not a regular file"):
        load_config()


def keys_of(table, model):
    if named := get_args(model):  # a table for each name
        table, model = f"{table}.a", named[1]
    return [f"{table}.{key}" for key in model.model_fields]


KEYS = [key for table, field in Config.model_fields.items() for key in keys_of(table, field.annotation)]
VALUES = ["1", "-1", "1.5", "nan", "true", '""', '"x"', "[]", "[1]", '["a"]', "{}", "{a = {}}", "2026-01-01"]
LINES = st.builds("{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)) | st.text(max_size=20)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, max_size=3))
def test_any_file_gives_settings_or_a_clear_error(load, lines):
    try:
        assert isinstance(load("\n".join(lines)), Config)
    except BadFile as error:
        assert "control.toml" in str(error)
