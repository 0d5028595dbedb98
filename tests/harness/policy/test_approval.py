import os

import pytest

from harness.common.errors import BadFile
from harness.policy.approval import APPROVAL_FILE, Approval, approval_status, propose, read_approval
from harness.policy.grants import cautions, describe
from harness.policy.project import HostPolicy
from tests.support.approvals import approve

TOML = """[host.browser]
allow_private = ["localhost:5173", "staging.corp:*"]
upload = ["./fixtures"]

[[host.desktop.launch]]
name = "editor"
argv = ["mousepad", "a", "b"]
write = ["./work/out"]
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/work/out").mkdir(parents=True)
    return tmp_path / "project"


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("\n", "  # why\r\n\r\n", "approved"),
        ("[host.browser]", "\ufeff[mcp.x]\ncommand = 'x'\n[host.browser]\ndeny_domains = []", "approved"),
        ('"localhost:5173", "staging.corp:*"', "\n'Staging.corp:*',\n'localhost:5173',\n", "approved"),
        ("./fixtures", "fixtures/", "approved"),
        ("5173", "5174", "differs"),
        ('"a", "b"', '"b", "a"', "differs"),
        ("write", "read", "differs"),
        ("write", "network = true\nwrite", "differs"),
    ],
)
def test_an_edit_changes_the_state_and_never_what_is_in_force(project, old, new, state):
    directory = approve(project, TOML)
    before = read_approval(directory)
    (project / "pmcp.toml").write_text(TOML.replace(old, new))
    assert approval_status(project).state == state
    assert read_approval(directory) == before
    assert before.problem is None and before.host.browser.upload == [str(project / "fixtures")]


def test_the_digest_is_the_same_in_another_checkout_unless_a_link_leads_elsewhere(project, tmp_path):
    other = tmp_path / "other"
    approve(project, TOML), approve(other, TOML)
    assert propose(project).digest == propose(other).digest
    (other / "fixtures").symlink_to("/etc")
    assert propose(project).digest != propose(other).digest
    assert propose(other).host.browser.upload == ["/etc"]


@pytest.mark.parametrize("swapped", ["work", "work/out"])
def test_a_link_swapped_in_later_widens_nothing(project, tmp_path, swapped):
    directory = approve(project, TOML)
    (project / swapped).rename(tmp_path / "moved")
    (project / swapped).symlink_to(tmp_path / "moved")
    approval = read_approval(directory)
    assert approval.host.desktop.launch[0].write == [] and "link" in approval.problem
    assert approval.host.browser.upload and approval_status(project).state == "differs"


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"\xff[]"),
        lambda file: file.write_text("[" * 100_000),
        lambda file: file.write_text(file.read_text()[:-20]),
        lambda file: file.write_text(file.read_text().replace("5173", "22")),
        lambda file: file.write_text(file.read_text().replace('"format": 1', '"format": 2')),
        lambda file: file.chmod(0o666),
        lambda file: (file.unlink(), os.mkfifo(file)),
        lambda file: (file.unlink(), file.mkdir()),
        lambda file: (file.unlink(), file.symlink_to("nowhere")),
    ],
)
def test_a_damaged_approval_lets_nothing_load_and_says_so(project, damage):
    directory = approve(project, TOML)
    assert read_approval(directory).host != HostPolicy()
    damage(directory / APPROVAL_FILE)
    approval = read_approval(directory)
    assert approval.host == HostPolicy() and approval_status(project).state == "unapproved"
    assert (
        approval.damaged
        and "loads nothing" in approval.problem
        and "harness host approve" in approval.problem
    )


def test_a_missing_approval_is_public_only(project):
    directory = approve(project, TOML)
    (directory / APPROVAL_FILE).unlink()
    approval = read_approval(directory)
    assert approval.host == HostPolicy() and not approval.damaged and "only public sites" in approval.problem


def test_no_directory_is_no_problem():
    assert read_approval(None) == Approval(HostPolicy(), None)


def test_the_downloads_are_approved_as_a_word_that_no_folder_can_pass_for(project):
    (project / "@downloads").symlink_to("/etc")
    approval = read_approval(approve(project, TOML.replace("./work/out", "@downloads")))
    assert approval.problem is None and approval.host.desktop.launch[0].write == ["@downloads"]
    assert "everything in the downloads folder of the workspace or server" in describe(approval.host)[-1]
    assert not [caution for caution in cautions(approval.host) if "@downloads" in caution]

    (project / "@downloads").unlink()
    folder = read_approval(approve(project, TOML.replace("./work/out", "./@downloads")))
    assert folder.host.desktop.launch[0].write == [str(project / "@downloads")]
    assert folder.digest != approval.digest


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("./work/out", "@downloads/..", "the whole downloads folder"),
        ("./work/out", "@Download", "the whole downloads folder"),
        ("./fixtures", "@downloads", "can always upload"),
    ],
)
def test_what_only_looks_like_the_downloads_is_refused(project, old, new, advice):
    (project / "pmcp.toml").write_text(TOML.replace(old, new))
    with pytest.raises(BadFile, match=advice):
        propose(project)
    (project / "pmcp.toml").write_text(TOML.replace(old, "@scope/package"))
    assert str(project / "@scope/package") in propose(project).host.folders()
