"""`harness files` and its routes."""

import json
import os
import socket
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.harness.daemon.support import BOTH_BACKENDS, Daemon, loopback_site, page
from tests.support.processes import wait_until

pytestmark = pytest.mark.anyio

FORM = """<form method=post action=/sent enctype=multipart/form-data>
<input type=file name=file onchange="form.submit()"></form>"""


def ask(daemon, method, name="", body=None, workspace="shop", token=None):
    path = f"/files{'/' * bool(name)}{quote(os.fsencode(name), safe='')}?workspace={workspace}"
    return daemon.request(method, path, body, token or daemon.announced["token"])


def downloads_of(daemon, workspace):
    return Path(json.loads(ask(daemon, "PUT", "first.txt", "1", workspace)[1])["path"]).parent


def begin_put(daemon, name, size, workspace, token=None):
    """A connection on which the daemon has asked for the body, or has answered."""
    connection = socket.create_connection(("127.0.0.1", daemon.port), timeout=20)
    query = f"workspace={workspace}&token={token or daemon.announced['token']}"
    head = f"Host: localhost\r\nExpect: 100-continue\r\nContent-Length: {size}"
    connection.sendall(f"PUT /files/{name}?{query} HTTP/1.1\r\n{head}\r\n\r\n".encode())
    return connection, int(connection.recv(4096).split()[1])


@BOTH_BACKENDS
async def test_an_agent_elsewhere_sends_a_file_to_upload_and_fetches_its_screenshot(shared, tmp_path):
    (tmp_path / "home").mkdir()
    laptop, token = Daemon(tmp_path / "home"), {"PMCP_CONTROL_TOKEN": shared.announced["token"]}
    laptop.configure(control={"url": shared.announced["url"]})
    content, sent = os.urandom(5 * 1024 * 1024), tmp_path / "résumé #1 100%.bin"
    sent.write_bytes(content)

    def files(*words):
        return laptop.run("files", "--workspace", "trip", *words, env=token, cwd=laptop.home)

    path = json.loads(files("put", sent, "--json").stdout)["path"]
    with loopback_site({"/": page("Form", FORM), "/sent": page("Thanks")}) as site:
        async with shared.agent("trip") as agent:
            await agent.do("browser_navigate", url=site.url())
            await agent.do("browser_upload", paths=[path])
            wait_until(lambda: any(content in each.body for each in site.requests), "the upload")
            await agent.do("browser_screenshot", save="page.png")
    assert [each["name"] for each in json.loads(files("--json").stdout)] == ["page.png", sent.name]
    assert files("get", "page.png").stdout == f"{laptop.home}/page.png\n"
    assert (laptop.home / "page.png").read_bytes().startswith(b"\x89PNG")

    for words, status, cause in (
        (["get", "page.png"], 1, "exists already"),
        (["get", "missing", "--output", "page.png"], 1, "There is no file"),
        (["put", sent], 1, "never overwritten"),
    ):
        result = files(*words)
        assert result.returncode == status and cause in result.stderr
    assert (laptop.home / "page.png").read_bytes().startswith(b"\x89PNG")
    files("get", sent.name, "--output", "page.png")
    assert (laptop.home / "page.png").read_bytes() == content
    logged = [each["story"] for each in shared.get("log?workspace=trip&show=admin")["entries"]]
    assert len(logged) == 3 and logged[1].startswith('an agent at 127.0.0.1 fetched the file "page.png"')
    assert f'put the file "{sent.name}" (5,242,880 bytes)' in logged[2]


@BOTH_BACKENDS
def test_only_regular_files_with_plain_names_are_served(shared):
    folder = downloads_of(shared, "odd")
    (folder / "link").symlink_to(shared.home / "control.json")
    (folder / "dangling").symlink_to(shared.home / "planted")
    (folder / "folder").mkdir()
    os.mkfifo(folder / "pipe")
    for name in (".draft", "esc\x1b[2J", "two\nlines", os.fsdecode(b"\xff"), "folder/inner"):
        (folder / name).write_text("hidden")
    present = sorted(os.listdir(folder))
    assert [each["name"] for each in json.loads(ask(shared, "GET", workspace="odd")[1])] == ["first.txt"]
    assert ask(shared, "GET", "first.txt", workspace="odd") == (200, "1")

    unserved = ["..", "../last-used", str(shared.home / "control.json"), "folder/inner", "nul\0", "x" * 300]
    for name in {*present, *unserved} - {"first.txt"}:
        assert ask(shared, "GET", name, workspace="odd")[0] == 404, name
        assert ask(shared, "PUT", name, "new", workspace="odd")[0] in (400, 404, 409), name
    assert sorted(os.listdir(folder)) == present and not (shared.home / "planted").exists()


@BOTH_BACKENDS
def test_the_quota_counts_files_on_their_way_and_a_broken_one_leaves_nothing(shared):
    shared.configure(browser={"max_downloads_size": "1M"})
    folder = downloads_of(shared, "full")
    first, status = begin_put(shared, "a", 600_000, "full")
    with first:
        assert status == 100
        first.sendall(b"half")
        second, status = begin_put(shared, "b", 600_000, "full")
        second.close()
        assert status == 409
    wait_until(lambda: ask(shared, "PUT", "b", "x" * 600_000, "full")[0] == 201, "room")
    assert "browser.max_downloads_size" in ask(shared, "PUT", "c", "x" * 600_000, "full")[1]
    assert sorted(os.listdir(folder)) == ["b", "first.txt"]


@BOTH_BACKENDS
def test_a_team_has_only_its_own_files_under_its_own_permissions(shared):
    teams = {"red": {}, "blue": {"permissions": {"mode": "read-only"}}}
    shared.configure(teams=teams)
    red, blue = map(shared.team_token, teams)
    assert ask(shared, "PUT", "plans.txt", "Buy", token=red)[0] == 201
    assert "teams.blue.permissions" in ask(shared, "PUT", "plans.txt", "Sell", token=blue)[1]
    for token in (blue, None):
        assert ask(shared, "GET", token=token) == (200, "[]")
        assert ask(shared, "GET", "plans.txt", token=token)[0] == 404
    id = next(each["id"] for each in shared.get("workspaces") if each["team"] == "red")
    assert [ask(shared, "GET", "plans.txt", workspace=id, token=each)[0] for each in (red, blue)] == [
        200,
        404,
    ]
    assert shared.do("files", "get", "plans.txt", "--workspace", "red/shop", "--output", "-") == "Buy"

    arriving, _ = begin_put(shared, "late.txt", 2, "shop", red)
    with arriving:
        red = shared.team_token("red")
        assert b"401 Unauthorized" in arriving.recv(4096)
    assert "late.txt" not in ask(shared, "GET", token=red)[1]
    shared.configure(teams=teams, permissions={"deny": ["browser_downloads"]})
    assert "permissions.deny" in ask(shared, "GET", "plans.txt", token=red)[1]


def test_in_a_project_it_has_the_files_of_that_projects_shell_commands(daemon, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "pmcp.toml").touch()
    daemon.do("computer", "screenshot", "--save", "desk.png", cwd=project)
    assert "desk.png" in daemon.do("files", cwd=project)
    assert "has no files" in daemon.do("files", cwd="/")
    (workspace,) = daemon.get("workspaces")
    assert ask(daemon, "GET", "desk.png", workspace=workspace["name"])[0] == 400
