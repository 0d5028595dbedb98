"""`[teams]`: what a team's servers are left with."""

import tomllib

import pytest

from harness.common.errors import BadFile, HarnessError
from harness.policy.config import Config
from harness.policy.control_file import ControlFile

COMPANY = """
[permissions]
mode = "ask"
allow = ["browser_click"]
deny = ["browser_eval"]
[secrets]
crm = { env = "CRM", origins = ["https://crm.example"] }
bank = { env = "BANK", origins = ["https://bank.example"] }
[browser.profiles]
sales = {}
books = {}
desk = { cdp_url = "http://127.0.0.1:9222" }
[teams.finance]
secrets = ["bank"]
profiles = ["books", "desk"]
[teams.sales]
"""


def company(sales=""):
    return Config.parse(tomllib.loads(COMPANY + sales))


def fate(config, tool):
    try:
        return "asks" if config.permissions.needs_confirmation(tool, read_only=False) else "runs"
    except HarnessError:
        return "refused"


@pytest.mark.parametrize(
    ("permissions", "click", "typing"),
    [
        ("{}", "runs", "asks"),
        ('{ deny = ["browser_click"] }', "refused", "asks"),
        ('{ allow = ["browser_type"] }', "asks", "runs"),
        ('{ mode = "read-only" }', "refused", "refused"),
        ('{ mode = "auto", allow = ["*"], deny = [] }', "runs", "runs"),
    ],
)
def test_a_team_has_its_own_permissions_under_the_daemons_deny(permissions, click, typing):
    config = company(f"permissions = {permissions}").for_team("sales")
    fates = [fate(config, f"browser_{verb}") for verb in ("click", "type", "eval")]
    assert fates == [click, typing, "refused"]


def test_a_teams_settings_hold_no_word_of_what_it_is_not_given():
    config = company('secrets = ["crm"]\nprofiles = ["sales"]').for_team("sales")
    assert (list(config.secrets), list(config.browser.profiles)) == (["crm"], ["sales"])
    assert not any(word in config.model_dump_json() for word in ("finance", "bank", "books", "desk"))
    bare = company().for_team("sales")
    assert not bare.secrets and not bare.browser.profiles


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('secrets = ["crn"]', 'teams.sales.secrets: there is no "crn" in .secrets.. Did you mean crm?'),
        ('profiles = ["sale"]', "Did you mean sales?"),
        ('profiles = ["desk"]', "would see the other's tabs"),
        ('approved = "auto"', "harness host status"),
        ("max_workspaces = 0", "max_workspaces"),
        ('[teams."../up"]', "a team's name"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(table, cause):
    with pytest.raises(ValueError, match=cause):
        company(table)


def test_a_teams_file_fails_closed_and_keeps_the_cause_to_itself(tmp_path):
    path = tmp_path / "control.toml"
    path.write_text(COMPANY)
    control = ControlFile(path).of_team("sales")
    assert list(control.current().teams) == ["sales"]
    assert control.withheld_variables() == {"CRM", "BANK"}
    assert ControlFile(path).of_team("finance").withheld_variables() == {"CRM"}
    path.write_text(COMPANY.replace('["bank"]', '["banks"]'))
    with pytest.raises(BadFile, match="harness daemon status") as refusal:
        control.current()
    assert "finance" not in str(refusal.value) and "bank" not in str(refusal.value)
    path.write_text(COMPANY.replace("[teams.sales]", ""))
    with pytest.raises(BadFile, match="no longer in"):
        control.current()
