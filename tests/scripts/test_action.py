"""The step of action.yml, run as a runner would. Only uv is a stand-in, as a test downloads nothing."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from harness.flows.flow import Step, write_flow
from tests.harness.doctor.hosts import Host
from tests.support.client import run

CHECKOUT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(CHECKOUT / "action.yml")
(STEP,) = ACTION["runs"]["steps"]
DEV_SERVER = '[host.browser]\nallow_private = ["localhost:5173"]'


class Runner:
    def __init__(self, folder):
        self.host = Host(folder)
        self.project = self.host.folder
        self.path, self.output, self.uv_arguments = (folder / name for name in ("path", "output", "uv"))
        action = folder / "the action"
        shutil.copytree(CHECKOUT / "scripts", action / "scripts")
        (action / ".venv").symlink_to(sys.prefix)
        installers = action / ".tools/installers"
        write_program(installers / "bin/python", "true")
        write_program(installers / "bin/uv", f'echo "$@" > {self.uv_arguments}')
        (installers / "ready").touch()
        write_program(folder / "bin/sudo", "echo 'sudo: a password is required' >&2; exit 1")
        self.host.env |= {
            "PATH": f"{folder}/bin:{self.host.env['PATH']}",
            "GITHUB_ACTION_PATH": str(action),
            "GITHUB_PATH": str(self.path),
            "GITHUB_OUTPUT": str(self.output),
            "RUNNER_TEMP": str(folder),
        }

    def use(self, **given):
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | given
        for variable, expression in STEP["env"].items():
            self.host.env[variable] = inputs[re.fullmatch(r"\$\{\{ inputs\.([\w-]+) }}", expression)[1]]
        return self.host.execute("bash", "-eo", "pipefail", "-c", STEP["run"])


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def status(project):
    return json.loads(run("harness", "host", "status", "--json", cwd=project).stdout)


@pytest.fixture
def runner(tmp_path, pmcp_home):
    (pmcp_home / "control.toml").write_text("computer.enabled = false\nbrowser.enabled = false\n")
    return Runner(tmp_path)


def test_it_installs_runs_the_plan_approves_and_checks(runner, pmcp_home):
    project = runner.project / "-web $(touch hit)"
    project.mkdir()
    (project / "pmcp.toml").write_text(DEV_SERVER)
    pmcp_home.chmod(0o777)
    result = runner.use(digest=status(project)["digest"], project=project.name)
    assert result.returncode == 0, result.stdout + result.stderr

    assert "--frozen" in runner.uv_arguments.read_text()
    commands = Path(runner.path.read_text().strip())
    assert sorted(os.listdir(commands)) == ["harness", "pmcp-browser", "pmcp-desktop"]
    assert all(os.access(command, os.X_OK) for command in commands.iterdir())
    assert pmcp_home.stat().st_mode & 0o777 == 0o700
    after = status(project)
    assert after["state"] == "approved" and runner.output.read_text() == f"approved={after['directory']}\n"
    assert re.search(r"^ok +browser ", result.stdout, re.MULTILINE) and "0 fail" in result.stdout
    assert os.listdir(runner.project) == [project.name]


def test_it_replays_flows_and_a_failed_one_fails_the_job(runner, pmcp_home):
    (pmcp_home / "control.toml").write_text("computer.enabled = false\nbrowser.max_running = 1000")
    (runner.project / "my flows").mkdir()
    for path, text in (("my flows/a.flow.toml", "Hello"), ("-b.flow.toml", "Goodbye")):
        steps = [("browser_navigate", {"url": "data:,Hello"}), ("browser_wait", {"text": text, "timeout": 0})]
        (runner.project / path).write_text(write_flow([Step(*each) for each in steps]))
    result = runner.use(flows="my flows\r\n\n -b.flow.toml ", strict="true")
    assert result.returncode == 1 and "1 of 2 flows passed" in result.stdout, result.stdout + result.stderr
    reports = runner.output.read_text().partition("reports=")[2].strip()
    assert sorted(os.listdir(reports)) == ["-b.html", "a.html", "junit.xml"]


def test_a_widened_host_table_fails_the_job(runner):
    (runner.project / "pmcp.toml").write_text(DEV_SERVER)
    reviewed = status(runner.project)["digest"]
    (runner.project / "pmcp.toml").write_text(DEV_SERVER.replace("5173", "*"))
    result = runner.use(digest=reviewed)
    assert result.returncode == 1 and "does not have the digest" in result.stderr
    assert status(runner.project)["state"] == "unapproved" and not runner.output.exists()


def test_no_digest_approves_nothing_and_a_failing_doctor_fails_the_job(runner, pmcp_home):
    (runner.project / "pmcp.toml").write_text(DEV_SERVER)
    (pmcp_home / "control.toml").write_text('browser.executable = "/no/such"')
    result = runner.use()
    assert result.returncode == 1 and re.search(r"^fail +Chromium", result.stdout, re.MULTILINE)
    assert "approves nothing" in result.stderr and status(runner.project)["state"] == "unapproved"


def test_a_runner_without_sudo_is_told_what_to_do(runner):
    runner.host.remove("bwrap")
    result = runner.use(servers="desktop")
    assert result.returncode == 1 and "bubblewrap" in result.stdout and "have an admin run" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"), [("servers", "$(touch hit)"), ("project", "nowhere"), ("strict", "yes")]
)
def test_a_bad_input_is_named_before_anything_is_installed(runner, name, value):
    result = runner.use(**{name: value})
    assert result.returncode == 1 and f"`{name}` is '{value}'" in result.stderr
    assert not runner.uv_arguments.exists() and not os.listdir(runner.project)


def test_no_input_is_pasted_into_the_shell():
    assert "${{" not in STEP["run"]
