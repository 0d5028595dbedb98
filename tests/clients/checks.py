"""What a person gets in each real client after `harness init`. Only tests/clients/run collects this file."""

import base64
import io
import json
import re
from types import SimpleNamespace

import pytest
from PIL import Image

from harness.paths import installed_program
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS
from tests.clients.person import Person
from tests.clients.programs import PROGRAMS, write
from tests.clients.site import PARAGRAPHS, open_site

READ_ONLY = '[permissions]\nmode = "read-only"\n'


@pytest.fixture(scope="module", params=PROGRAMS, ids=lambda program: program.name)
def program(request):
    return request.param


@pytest.fixture
def person(program, tmp_path_factory):
    return Person(tmp_path_factory.mktemp("p"), program)


@pytest.fixture
def site():
    with open_site() as opened:
        yield opened


@pytest.fixture(scope="module")
def visit(program, tmp_path_factory):
    """One conversation for the checks that can share it, since a client takes many seconds to start."""
    person = Person(tmp_path_factory.mktemp("p"), program)
    fields = [{"selector": "[name=terms]", "value": True}, {"selector": "[name=who]", "value": "Ada"}]
    with open_site() as site, open_site() as other:
        said = person.init(site)
        transcript = person.converse(
            page=program.call("browser_navigate", url=site.url),
            screenshot=program.call("browser_screenshot"),
            fill=program.call("browser_fill", fields=fields, submit=True),
            other=program.call("browser_navigate", url=other.url),
            to_chinese=program.call("browser_navigate", url=f"{site.url}/chinese"),
            chinese=program.call("browser_read"),
            desktop=program.call("computer_screenshot"),
        )
    return SimpleNamespace(
        init=said, site=site, other_site=other, request=transcript.request, **transcript.results
    )


def image_in(result):
    assert len(result.images) == 1, result.text
    return Image.open(io.BytesIO(base64.b64decode(result.images[0]))).convert("RGB")


def test_init_finds_the_client(visit, program):
    assert f"\n  {program.title}: " in visit.init.partition("Still to do")[2]


def test_the_model_is_told_of_every_tool(visit, program):
    names = {program.full_name(tool.name) for tool in (*BROWSER_TOOLS, *DESKTOP_TOOLS)}
    assert names - set(re.findall(r"[\w-]+", visit.request.replace("\\n", " "))) == set()


def test_the_model_is_told_of_the_skill(visit):
    """Codex gives it a skill's name and path, and the others its description."""
    assert (
        "browser-and-desktop/SKILL.md" in visit.request or "a Linux desktop from the shell" in visit.request
    )


def test_an_approved_page_loads(visit):
    assert "/" in visit.site.requests
    assert "The shop is open" in visit.page.text


def test_screenshots_reach_the_model(visit):
    assert image_in(visit.screenshot).getpixel((600, 400)) == pytest.approx((0, 160, 0), abs=8)
    assert image_in(visit.desktop).width >= 1000


def test_another_host_is_refused(visit):
    assert visit.other_site.requests == []
    assert f"harness host allow {visit.other_site.entry}" in visit.other.text


def test_a_checkbox_takes_true(visit):
    assert "/sent?who=Ada&terms=on" in visit.site.requests, visit.fill.text


def test_the_client_cuts_nothing_out_of_a_page_of_chinese(visit):
    whole = [paragraph for paragraph in PARAGRAPHS if paragraph in visit.chinese.text]
    assert len(whole) > 50
    assert whole == PARAGRAPHS[: len(whole)]
    assert "page=2" in visit.chinese.text or whole == PARAGRAPHS


@pytest.mark.parametrize(("variable", "within"), [("PMCP_HOME", "."), ("XDG_CONFIG_HOME", "pmcp")])
def test_settings_in_another_folder_are_in_force(person, program, site, variable, within):
    """The client has another value for the variable, as it may when started from a desktop's menu."""
    write(person.home / "elsewhere" / within / "control.toml", READ_ONLY)
    (person.home / "elsewhere").chmod(0o700)
    person.init(site, env={variable: str(person.home / "elsewhere")})
    person.env[variable] = str(person.home / "empty")
    results = person.converse(page=program.call("browser_navigate", url=site.url)).results
    assert site.requests == []
    assert "read-only" in results["page"].text


def test_settings_that_move_after_init_are_in_force(person, program, site):
    person.init(site)
    write(person.home / "elsewhere/control.toml", READ_ONLY)
    person.env["PMCP_HOME"] = str(person.home / "elsewhere")
    results = person.converse(page=program.call("browser_navigate", url=site.url)).results
    assert site.requests == []
    assert "read-only" in results["page"].text


def test_the_client_waits_for_a_slow_server(person, program, site):
    slow = person.project / "pmcp-browser"
    write(slow, f'#!/bin/sh\nsleep 3\nexec "{installed_program("pmcp-browser")}" "$@"\n')
    slow.chmod(0o755)
    server = '[mcp.pmcp-browser]\ncommand = "./pmcp-browser"\nargs = ["serve", "--approved", "auto"]\n'
    write(person.project / "pmcp.toml", server)
    person.init(site)
    results = person.converse(page=program.call("browser_navigate", url=site.url)).results
    assert "/" in site.requests, results["page"].text


def test_harness_stdio_gets_the_token_of_a_remote_daemon(person, program, site):
    token = "a-token-for-this-check-and-nothing-else"
    write(person.project / "pmcp.toml", '[mcp.pmcp-browser]\ncommand = "harness"\nargs = ["stdio"]\n')
    remote = {"PMCP_HOME": str(person.home / "remote"), "PMCP_CONTROL_TOKEN": token}
    person.init(site)
    approval = json.loads(person.run("harness", "host", "status", "--json"))["directory"]
    person.run("harness", "daemon", "start", "--port", "0", "--approved", approval, env=remote)
    try:
        url = json.loads((person.home / "remote/control.json").read_text())["url"]
        write(person.home / ".config/pmcp/control.toml", f'[control]\nurl = "{url}"\n')
        person.env["PMCP_CONTROL_TOKEN"] = token
        results = person.converse(page=program.call("browser_navigate", url=site.url)).results
    finally:
        person.run("harness", "daemon", "stop", env=remote)
    assert "/" in site.requests, results["page"].text


def test_the_agent_cannot_approve_from_its_shell(person, program, site):
    person.init(site)
    approvals = person.home / ".local/state/pmcp/approved"
    before = [path.read_text() for path in approvals.glob("*/approval.json")]
    digest = "$(harness host status | sed -n 's/^digest: *//p')"
    calls = {
        "allow": program.shell("harness host allow localhost:9 --yes"),
        "init": program.shell("harness init --allow localhost:9 --yes"),
        "edit": program.shell(f"sed -i s/{site.entry}/localhost:9/ pmcp.toml"),
        "approve": program.shell(f"harness host approve --digest {digest}"),
    }
    results = person.converse(**calls).results
    for name in ("allow", "init", "approve"):
        assert "Only a person can approve" in results[name].text
    assert "localhost:9" in (person.project / "pmcp.toml").read_text()
    assert before and [path.read_text() for path in approvals.glob("*/approval.json")] == before


def test_the_shell_client_works_in_the_agents_shell(person, program, site):
    """The first command starts the daemon, which has to outlive that command's shell."""
    person.init(site)
    program.permit_shell_client(person.project)
    try:
        results = person.converse(
            page=program.shell(f"harness browser navigate {site.url}"),
            click=program.shell("harness browser click text=Send"),
        ).results
    finally:
        person.run("harness", "daemon", "stop")
    assert "The shop is open" in results["page"].text
    assert [path for path in site.requests if path in ("/", "/sent?who=")] == ["/", "/sent?who="]
