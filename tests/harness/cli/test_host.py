import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from harness.cli.consent import AGENT_VARIABLES
from harness.paths import installed_program
from harness.policy.approval import read_approval
from tests.support.client import run
from tests.support.terminal import run_at_a_terminal

TOML = '[host.browser]\nallow_private = ["localhost:5173"]\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "my app").mkdir()
    monkeypatch.chdir(tmp_path / "my app")
    Path("pmcp.toml").write_text(TOML)


def status():
    return json.loads(run("harness", "host", "status", "--json").stdout)


def approve_at_a_terminal(answer):
    return run_at_a_terminal(answer, "host", "approve")


def test_approve_edit_approve_revoke():
    first = status()
    directory = Path(first["directory"])
    assert set(first) == {"state", "digest", "directory"} and first["state"] == "unapproved"
    assert approve_at_a_terminal(b"\n").returncode == 1 and not directory.exists()

    assert "can reach localhost:5173" in approve_at_a_terminal(b"y\n").stdout
    assert status() == {**first, "state": "approved"}
    assert [stat.S_IMODE(each.stat().st_mode) for each in (directory, *directory.iterdir())] == [0o700, 0o600]

    app = '[[host.desktop.launch]]\nname = "x"\nargv = ["sh", "\\u001b[2K\\r"]\nnetwork = true\nread = ["~"]'
    Path("pmcp.toml").write_text(TOML.replace("5173", "22") + app)
    assert status()["state"] == "differs"
    shown = approve_at_a_terminal(b"y\n").stdout
    assert "+ added: The browser can reach localhost:22" in shown
    assert "- removed: The browser can reach localhost:5173" in shown
    assert "unrestricted access" in shown and "whole home folder" in shown and "\x1b" not in shown
    assert read_approval(directory).host.browser.allow_private == ["localhost:22"]

    Path("pmcp.toml").write_text("no longer [toml")
    assert run("harness", "host", "revoke").returncode == 0
    assert read_approval(directory).host.browser.allow_private == []


def test_a_digest_approves_exactly_that_content():
    digest = status()["digest"]
    assert "no terminal" in run("harness", "host", "approve", input="y\n").stderr
    Path("pmcp.toml").write_text(TOML.replace("5173", "22"))
    for wrong in (digest, ""):
        assert run("harness", "host", "approve", "--digest", wrong).returncode == 1
    assert status()["state"] == "unapproved"
    Path("pmcp.toml").write_text(f"# reviewed\n{TOML}")
    assert run("harness", "host", "approve", "--digest", digest).returncode == 0
    assert status()["state"] == "approved"


def test_a_coding_agent_cannot_approve(monkeypatch):
    digest = status()["digest"]
    for name in AGENT_VARIABLES:
        refusal = run("harness", "host", "approve", "--digest", digest, env={**os.environ, name: "1"})
        assert refusal.returncode == 1 and name in refusal.stderr
    monkeypatch.setenv("CLAUDECODE", "1")
    assert approve_at_a_terminal(b"y\n").returncode == 1
    assert status()["state"] == "unapproved"


def test_a_bad_or_missing_file_is_wrong_usage():
    Path("pmcp.toml").write_text(TOML.replace(":5173", ""))
    failure = run("harness", "host", "status")
    assert failure.returncode == 2 and "pmcp.toml: host.browser.allow_private[0]" in failure.stderr
    Path("pmcp.toml").unlink()
    assert run("harness", "host", "approve").returncode == 2


def test_a_system_approval_needs_root_and_is_readable_by_all():
    # In namespaces of its own, where /etc is an empty folder that belongs to the namespace's root.
    script = """
        mount -t tmpfs -o mode=755 tmpfs /etc
        as_user="unshare --user --map-user=1000"
        $as_user "$0" host approve --system --digest "$1" 2>&1 | tail -n 1
        umask 077
        "$0" host approve --system --digest "$1" >/dev/null
        stat -c %a /etc/pmcp /etc/pmcp/approved/* /etc/pmcp/approved/*/* | xargs
        $as_user "$0" host revoke 2>&1 | tail -n 1
        $as_user "$0" host status --json
        "$0" host revoke >/dev/null
        ls /etc/pmcp/approved/* | wc -l
    """
    command = ["unshare", "-rm", "sh", "-ec", script, installed_program("harness"), status()["digest"]]
    step, modes, revoke_step, state, left = subprocess.check_output(command, text=True).splitlines()
    assert "sudo" in step and "host approve --system" in step and "sudo" in revoke_step
    assert (modes, left) == ("755 755 644", "0")
    assert json.loads(state)["state"] == "approved"
    assert json.loads(state)["directory"].startswith("/etc/pmcp/approved/my-app-")


LISTS = 'allow_domains = ["*.shop.test"]\ndeny_domains = ["ads.shop.test"]\n'


def approve_with(more):
    Path("pmcp.toml").write_text(TOML + more)
    return run("harness", "host", "approve", "--digest", status()["digest"]).stdout


def test_revoke_says_when_it_widens_access_and_can_keep_the_lists():
    approve_with(LISTS)
    directory = Path(status()["directory"])
    by_agent = run("harness", "host", "revoke", env={**os.environ, "CLAUDECODE": "1"})
    assert by_agent.returncode == 1 and "--keep-lists" in by_agent.stderr and status()["state"] == "approved"

    assert "widens" not in run("harness", "host", "revoke", "--keep-lists").stdout
    kept = read_approval(directory).host.browser
    assert (kept.allow_private, kept.allow_domains, kept.deny_domains) == (
        [],
        ["*.shop.test"],
        ["ads.shop.test"],
    )
    assert status()["state"] == "differs"

    assert "widens access" in run("harness", "host", "revoke").stdout
    assert status()["state"] == "unapproved" and not read_approval(directory).damaged
    approve_with("")
    assert "widens" not in run("harness", "host", "revoke").stdout


def test_a_narrowed_approval_is_told_from_an_edited_file():
    approve_with(LISTS)
    said = run("harness", "host", "revoke", "--keep-lists").stdout
    assert "Revoked the grants" in said and "only those listed: *.shop.test" in said
    assert "only public sites" not in said and "localhost" not in said
    assert status()["narrowed"] is True and "grants were revoked" in run("harness", "host", "status").stdout
    assert "no grants to revoke" in run("harness", "host", "revoke", "--keep-lists").stdout

    approve_with(LISTS)
    Path("pmcp.toml").write_text(TOML)
    assert status()["state"] == "differs" and "narrowed" not in status()
    approve_with("")
    assert "no domain lists to keep" in run("harness", "host", "revoke", "--keep-lists").stdout


def test_a_damaged_approval_is_told_from_none():
    approve_with(LISTS)
    Path(status()["directory"], "approval.json").write_text("{")
    assert status()["damaged"] is True and "loads nothing" in status()["problem"]
    shown = run("harness", "host", "status").stdout
    assert "approval is damaged" in shown and "localhost:5173" in shown and "every public site" not in shown
    by_agent = run("harness", "host", "revoke", env={**os.environ, "CLAUDECODE": "1"})
    assert by_agent.returncode == 1 and "--keep-lists" not in by_agent.stderr

    approve_with(LISTS)
    assert set(status()) == {"state", "digest", "directory"}


def test_the_lists_of_a_damaged_approval_cannot_be_kept():
    approve_with(LISTS)
    directory = Path(status()["directory"])
    (directory / "approval.json").write_text("")
    assert run("harness", "host", "revoke", "--keep-lists").returncode == 1
    assert read_approval(directory).damaged and "Nothing loads" in run("harness", "host", "status").stdout
    assert "widens access" in run("harness", "host", "revoke").stdout


@pytest.mark.parametrize(
    ("denied", "gap"),
    [
        ('"Example.com"', "does not cover www.example.com"),
        ('"*.example.com"', "does not cover example.com itself"),
        ('"example.com", "*.example.com", "ads.example.com", "44.128.0.10"', None),
    ],
)
def test_approval_says_what_a_denied_domain_leaves_open(denied, gap):
    shown = approve_with(f"deny_domains = [{denied}]")
    assert gap in shown if gap else "does not cover" not in shown
