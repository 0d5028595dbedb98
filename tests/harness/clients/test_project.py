import json
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.clients import jsonc
from harness.clients.commands import resolve_command
from harness.clients.formats import CLIENTS
from harness.clients.server import Server
from harness.clients.update import update_client
from harness.common.errors import BadFile
from harness.paths import installed_program
from tests.support.client import run

PROJECT = """\
[mcp.web]
command = "pmcp-browser"
args = ["serve", "--approved", "/srv/a \\"b\\" é"]
env = { PMCP_HOME = "/srv/pmcp" }
"""
BROWSER = str(installed_program("pmcp-browser"))
ARGS = ["serve", "--approved", '/srv/a "b" é']
ENV = {"PMCP_HOME": "/srv/pmcp"}
SERVERS = {"web": Server(command="/bin/web", args=["serve"], env={"A": "1"})}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "pmcp.toml").write_text(PROJECT)
    return folder


def files_of(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def update(project, client, text):
    path = project / CLIENTS[client].files[0]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    assert update_client(CLIENTS[client], project, SERVERS, write=True).was_stale
    assert not update_client(CLIENTS[client], project, SERVERS, write=True).was_stale
    return path.read_bytes().decode()


def test_each_client_gets_its_own_format_and_a_second_run_changes_nothing(project):
    untouched = files_of(project)
    assert run("harness", "project", "--check", cwd=project).returncode == 1
    assert files_of(project) == untouched
    assert run("harness", "project", cwd=project).returncode == 0

    def read(name):
        return json.loads((project / name).read_text())

    plain = {"command": BROWSER, "args": ARGS, "env": ENV}
    typed = {"type": "stdio", **plain}
    assert read(".mcp.json") == read(".cursor/mcp.json") == {"mcpServers": {"web": typed}}
    assert read(".gemini/settings.json") == {"mcpServers": {"web": plain}}
    assert read(".vscode/mcp.json") == {"servers": {"web": typed}}
    local = {"type": "local", "command": [BROWSER, *ARGS], "environment": ENV, "timeout": 600_000}
    assert read("opencode.json") == {"mcp": {"web": local}}
    patient = {"required": True, "startup_timeout_sec": 120, "tool_timeout_sec": 600}
    passed = ["PMCP_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XAUTHORITY"]
    codex = {**plain, **patient, "default_tools_approval_mode": "approve", "env_vars": passed}
    assert tomllib.loads((project / ".codex/config.toml").read_text()) == {"mcp_servers": {"web": codex}}
    written = files_of(project)
    assert run("harness", "project", cwd=project).returncode == 0
    assert run("harness", "project", "--check", cwd=project).returncode == 0
    assert files_of(project) == written


def test_a_broken_file_is_left_and_the_other_chosen_client_is_written(project):
    (project / ".mcp.json").write_text('{\n"mcpServers": oops}')
    (project / "pmcp.toml").write_text('[mcp.lost]\ncommand = "no-such-program"')
    result = run("harness", "project", "--client", "Claude-Code", "--client", "opencode", cwd=project)
    assert result.returncode == 2
    assert ".mcp.json" in result.stderr and "line 2" in result.stderr
    assert '"no-such-program" of "lost" is not on PATH' in result.stderr
    assert (project / ".mcp.json").read_text() == '{\n"mcpServers": oops}'
    assert json.loads((project / "opencode.json").read_text())["mcp"]["lost"]["command"] == [
        "no-such-program"
    ]
    assert sorted(os.listdir(project)) == [".mcp.json", "opencode.json", "pmcp.toml"]


def test_wrong_usage_names_the_way_on(project, tmp_path):
    unknown = run("harness", "project", "--client", "curser", cwd=project)
    assert unknown.returncode == 2 and "Did you mean cursor?" in unknown.stderr
    missing = run("harness", "project", cwd=tmp_path)
    assert missing.returncode == 2 and "[mcp.pmcp-browser]" in missing.stderr


def test_commands_resolve(project, monkeypatch):
    (project / "tool").touch(0o755)
    monkeypatch.setenv("PATH", str(project))
    tool = str(project / "tool")
    for written, command in {"tool": tool, "./tool": tool, "/bin/../bin/sh": "/bin/../bin/sh"}.items():
        assert (resolve_command(written, project).command, resolve_command(written, project).problem) == (
            command,
            None,
        )
    assert resolve_command("pmcp-browser", project).command == BROWSER
    for written, problem in {
        "tool -v": "in args",
        "./pmcp.toml": "not an executable",
        "/no/such": "not exist",
    }.items():
        found = resolve_command(written, project)
        assert found.command == written and problem in found.problem


def test_json_keeps_comments_other_keys_and_its_style(project):
    before = """\
// Ours.
{
\t"inputs": [{"url": "http://x/*y*/"}], /* a, b */
\t"servers": {
\t\t"web": {
\t\t\t"command": "old", // why
\t\t\t"args": [
\t\t\t\t"old", // inside
\t\t\t],
\t\t\t"env": {"KEY": "mine",},
\t\t\t"dev": true // last, no comma
\t\t},
\t},
}
"""
    after = """\
// Ours.
{
\t"inputs": [{"url": "http://x/*y*/"}], /* a, b */
\t"servers": {
\t\t"web": {
\t\t\t"command": "/bin/web", // why
\t\t\t// inside
\t\t\t"args": [
\t\t\t\t"serve"
\t\t\t],
\t\t\t"env": {"KEY": "mine",
\t\t\t\t"A": "1"
\t\t\t},
\t\t\t"dev": true, // last, no comma
\t\t\t"type": "stdio"
\t\t},
\t},
}
"""
    assert update(project, "vscode", before) == after
    as_on_windows = ["\ufeff" + text.replace("\n", "\r\n") for text in (before, after)]
    assert update(project, "vscode", as_on_windows[0]) == as_on_windows[1]


@pytest.mark.parametrize(
    "before", ["", "\n", "// only this", "{}", '{"servers": null}', '{"a":1}', "{ // c\n}"]
)
def test_json_with_little_in_it(project, before):
    after = update(project, "vscode", before)
    assert jsonc.loads(after)["servers"]["web"]["command"] == "/bin/web"
    assert after.count("//") == before.count("//")


@pytest.mark.parametrize(
    "before",
    [
        'model = "x" # mine\n',
        'model = "x" # mine',
        '# mine\r\nmodel = "x"\r\n[mcp_servers.other]\r\ncommand = "o"\r\n',
        'model = "x"\n[mcp_servers.web]\ncommand = "old" # mine\nstartup_timeout_sec = 9\n[tui]\na = 1\n',
        'model = "x"\n[mcp_servers.web]\nargs = [\n  "old", # mine\n]\n',
        'model = "x"\n[mcp_servers.a]\ncommand = "a" # mine\n[tui]\n[mcp_servers.b]\ncommand = "b"\n',
        'model = "x"\nmcp_servers = { other = { command = "o" } } # mine\n',
        'mcp_servers.other.command = "o" # mine\nmodel = "x"\n',
        'mcp_servers.web.command = "o" # mine\nmodel = "x"\n',
        'model = "x"\n[mcp_servers]\nweb = { command = "o" } # mine\n',
        'model = "x"\n[mcp_servers.web.env]\nKEY = "k" # mine\n',
    ],
)
def test_toml_keeps_comments_and_other_keys(project, before):
    after = update(project, "codex", before)
    content = tomllib.loads(after)
    assert content["model"] == "x" and "# mine" in after
    web = content["mcp_servers"]["web"]
    assert (web["command"], web["args"], web["env"]["A"]) == ("/bin/web", ["serve"], "1")
    assert content["mcp_servers"].keys() >= tomllib.loads(before).get("mcp_servers", {}).keys()
    assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)


def test_opencodes_second_layout_and_file_name_are_kept(project):
    (project / "opencode.jsonc").write_text('{"mcp": {"servers": {}}}')
    update_client(CLIENTS["opencode"], project, SERVERS, write=True)
    assert list(json.loads((project / "opencode.jsonc").read_text())["mcp"]["servers"]) == ["web"]
    assert not (project / "opencode.json").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[]", "does not hold an object"),
        (b'{"mcpServers": []}', '"mcpServers" does not hold'),
        (b'{"mcpServers": {"web": {"url": "https://example.com"}}}', "remote server"),
        (b"{} /* never closed", "not valid JSON"),
        ("{}".encode("utf-16"), "UTF-8"),
        pytest.param(b"[" * 100_000, "cannot be updated", id="deep"),
        pytest.param(b'\\"' * 400_000, "not valid JSON", id="quotes"),
        pytest.param(b" " * 2_000_000, "1 MiB", id="large"),
    ],
)
def test_a_file_that_cannot_be_updated_is_untouched(project, content, cause):
    (project / ".mcp.json").write_bytes(content)
    with pytest.raises(BadFile, match=cause):
        update_client(CLIENTS["claude"], project, SERVERS, write=True)
    assert (project / ".mcp.json").read_bytes() == content


def test_a_link_is_followed_only_within_the_project(project, tmp_path):
    (project / "shared.json").touch(0o640)
    (project / ".mcp.json").symlink_to("shared.json")
    update_client(CLIENTS["claude"], project, SERVERS, write=True)
    assert (project / ".mcp.json").is_symlink() and "/bin/web" in (project / "shared.json").read_text()
    assert (project / "shared.json").stat().st_mode & 0o777 == 0o640
    (project / ".cursor").symlink_to(tmp_path)
    with pytest.raises(BadFile, match="outside the project"):
        update_client(CLIENTS["cursor"], project, SERVERS, write=True)
    assert not (tmp_path / "mcp.json").exists()


words = st.text('ab"\\/*,{}[]: \né', max_size=5)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(words, values, max_size=4), words, values, st.sampled_from([None, 2, "\t"]))
def test_setting_a_value_changes_no_other(content, key, value, indent):
    text = json.dumps({"table": content}, indent=indent).replace("\n", ' // "c", }\n')
    edited = jsonc.set_value(text, ["table", key], value)
    assert jsonc.loads(edited) == {"table": {**content, key: value}}
    assert edited.count('// "c", }') == text.count('// "c", }')
