"""Flows that were written by hand."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from harness.flows.flow import Step, write_flow
from harness.paths import installed_program
from tests.harness.daemon.support import loopback_site, page
from tests.pmcp_desktop.support import Project
from tests.support.approvals import approve
from tests.support.client import run
from tests.support.lab_sites import Response

LATE = """<script>
  const send = (what) => fetch(`/sent?${what}`);
  setTimeout(() => document.body.innerHTML += `<button onclick="setTimeout(() => confirm('Sure?') && send(1), 800)">Go</button>`, 3000);
</script>"""  # noqa: E501
PAGES = {
    "/late": Response(page("Late", LATE), headers={"Set-Cookie": "id=ada"}),
    "/twice": page(
        "Twice", "<button onclick=fetch('/hit')>A</button><button onclick=fetch('/hit')>B</button>"
    ),
    "/throws": page("Throws", "<button onclick=nothing()>Throw</button>"),
    "/me": lambda request: page(f"cookie={request.headers['Cookie']}"),
    "/sent": "",
}


@pytest.fixture
def site():
    with loopback_site(PAGES) as made:
        yield made


@pytest.fixture
def replay(tmp_path, pmcp_home, site, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (pmcp_home / "control.toml").write_text("browser.max_running = 1000")
    approve(tmp_path, f'[host.browser]\nallow_private = ["localhost:{site.port}"]')
    return lambda *words: run("harness", "replay", *words, "--approved=auto", f"--base-url={site.url('')}")


def flow(name, *steps):
    with open(f"{name}.flow.toml", "w") as file:
        file.write(write_flow([Step(tool, arguments) for tool, arguments in steps]))
    return file.name


def visit(path):
    return "browser_navigate", {"url": f"https://shop.example{path}"}


def test_it_waits_for_targets_and_dialogs_and_each_flow_has_a_fresh_browser(replay, site):
    flow("a", visit("/late"), ("browser_click", {"selector": 'button "Go"'}), ("browser_dialog", {}))
    flow(
        "b",
        visit("/me"),
        ("browser_wait", {"text": "cookie=None"}),
        ("browser_screenshot", {"save": "me.png"}),
    )
    result = replay(".", "--report=out")
    assert result.returncode == 0 and "2 of 2 flows passed" in result.stdout, result.stdout
    assert "/sent" in site.paths()
    assert sorted(os.listdir("out")) == ["a.html", "b-files", "b.html"] and os.listdir("out/b-files") == [
        "me.png"
    ]
    calls = [json.loads(line) for line in run("harness", "log", "--json").stdout.splitlines()]
    assert len(calls) == 6 and {each["client"] for each in calls} == {"harness replay"}


def test_it_never_guesses_and_is_confined_and_a_failure_stops_only_its_flow(replay, site):
    with loopback_site(PAGES) as other:
        result = replay(
            flow("twice", visit("/twice"), ("browser_click", {"selector": "button"}), visit("/late")),
            flow("other", visit("/me"), ("browser_navigate", {"url": other.url("/me")})),
            flow("lenient", visit("/throws"), ("browser_click", {"selector": "button"})),
        )
        assert not other.requests
    assert result.returncode == 1 and "/hit" not in site.paths() and "/late" not in site.paths()
    assert "twice.flow.toml:7: step 2 of 3" in result.stdout and "matches 2 elements" in result.stdout
    assert "(loopback)" in result.stdout and "passed lenient.flow.toml" in result.stdout
    strict = replay("lenient.flow.toml", "--strict")
    assert strict.returncode == 1 and "nothing is not defined" in strict.stdout


def test_no_step_runs_while_any_file_is_bad(replay, site):
    result = replay(flow("good", visit("/me")), flow("bad", visit("/me"), ("browser_wait", {"txet": "a"})))
    assert result.returncode == 2 and not site.requests
    assert "bad.flow.toml:9: step 2 (from line 7)" in result.stderr and "Did you mean text?" in result.stderr
    assert replay("missing.flow.toml").returncode == 2


def test_a_flow_uses_the_desktop_and_a_terminal_sees_each_step(tmp_path, pmcp_home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path, pmcp_home)
    approved = project.approve()
    name = flow("desk", ("computer_open_app", {"name": "recorder"}), ("computer_type", {"text": "Zoë"}))
    ours, theirs = pty.openpty()
    command = [installed_program("harness"), "replay", name, "--approved", approved, "--report=."]
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while part := terminal.read(4096):
                shown += part
    assert process.returncode == 0 and '✓ 2/2 computer type "Zoë"' in shown.decode()
    assert (tmp_path / "desk.html").read_text().count("data:image/jpeg") == 2
    assert "in the window" in run("harness", "log").stdout
