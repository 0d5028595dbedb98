import re
import stat

import pytest

from harness.common.errors import BadFile, BadInput, HarnessError
from harness.daemon.http.settings_form import save_form
from harness.policy.control_file import ControlFile

LAYOUTS = {
    "table": '# mine\n[permissions]\nmode = "auto"  # for now\n',
    "CRLF": '# mine\r\n[permissions]\r\nmode = "auto"  # for now\r\n',
    "BOM, no last newline": '\ufeff# mine\n[permissions]\nmode = "auto"  # for now',
    "dotted": '# mine\npermissions.mode = "auto"  # for now\nbrowser.headless = true\n',
    "inline": '# mine\npermissions = { mode = "auto" }  # for now\n',
    "only a profile": "# mine\n[browser.profiles.work]  # for now\n",
    "out of order": "# mine\n[browser.profiles.work]\n[daemon]  # for now\n[browser]\nheadless = true\n",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_an_edit_keeps_comments_and_everything_else(pmcp_home, text):
    control = ControlFile(None)
    control.path.write_bytes(text.encode())
    before = control.current()
    save_form(
        control, {"permissions.mode": "ask", "permissions.deny": ['*_[e"\n]val'], "browser.max_running": 5}
    )
    after, written = control.current(), control.path.read_bytes().decode()
    assert (after.permissions.mode, after.permissions.deny, after.browser.max_running) == (
        "ask",
        ['*_[e"\n]val'],
        5,
    )
    assert after.browser.profiles == before.browser.profiles
    assert "# mine" in written and "# for now" in written
    assert written.count("\r\n") == (written.count("\n") if "\r" in text else 0)


@pytest.mark.parametrize(
    "values",
    [
        {"permissions.mode": "sometimes"},
        {"daemon.port": 1, "computer.max_screenshot_width": 100},
        {"daemon.idle_minutes": None},
        {"permissions.allow": ["browser_click", "mcp__harness__browser_click"]},
        {"browser.executable": "/bin/sh"},
    ],
)
def test_a_bad_value_is_named_and_nothing_is_written(values):
    control = ControlFile(None)
    with pytest.raises(BadInput, match=list(values)[-1]):
        save_form(control, values)
    assert not control.path.exists()


LIST = """[permissions]
deny = [  # agreed in March
  # scripts
  "browser_eval",  # reads cookies
  'browser_upload',
  "browser_evl",  # a slip, but a person's own
  # the end
]  # see the wiki
"""


def test_comments_in_a_list_stay_beside_their_entries():
    control = ControlFile(None)
    control.path.write_text(LIST)
    save_form(control, {"permissions.deny": ["browser_evl", "*_key", "browser_eval"]})
    expected = LIST.replace("  'browser_upload',\n", "").replace("end\n", 'end\n  "*_key",\n')
    assert control.path.read_text() == expected
    save_form(control, {"permissions.deny": []})
    assert control.current().permissions.deny == []
    assert re.findall("#.*", control.path.read_text()) == re.findall("#.*", LIST)


def test_a_new_rule_must_match_a_tool():
    control = ControlFile(None)
    with pytest.raises(BadInput, match=r"denies nothing\. Did you mean browser_eval"):
        save_form(control, {"permissions.deny": ["browser_evl"]})
    save_form(control, {"permissions.deny": ["Browser_Eval"]})
    assert control.current().permissions.denies("browser_eval")
    assert stat.S_IMODE(control.path.stat().st_mode) == 0o600


def test_a_key_that_was_changed_meanwhile_is_not_overwritten():
    control, theirs = ControlFile(None), '[permissions]\ndeny = ["browser_eval"]\n'
    control.path.write_text(theirs)
    with pytest.raises(HarnessError, match=r"changed permissions\.deny to .*browser_eval"):
        save_form(control, {"permissions.deny": ["*_key"]}, {"permissions.deny": []})
    assert control.path.read_text() == theirs
    save_form(control, {"daemon.idle_minutes": 5}, {"daemon.idle_minutes": 120})
    assert control.path.read_text().split() == f"{theirs} [daemon] idle_minutes = 5".split()


def test_a_broken_file_is_left_alone():
    control = ControlFile(None)
    control.path.write_text("[daemon")
    with pytest.raises(BadFile):
        save_form(control, {"daemon.port": 1})
    assert control.path.read_text() == "[daemon"


def test_a_link_stays_a_link(tmp_path):
    control, real = ControlFile(None), tmp_path / "dotfiles.toml"
    real.touch()
    real.chmod(0o640)
    control.path.symlink_to(real)
    save_form(control, {"daemon.port": 1})
    assert control.path.is_symlink() and "port = 1" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
