"""Signing in to a real Gitea, with a password and a one-time code that the agent never sees."""

import http.cookiejar
import os
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest

from harness.policy.one_time_codes import Seed
from tests.pmcp_browser.secrets.support import PASSWORD, leaks
from tests.support.approvals import approve
from tests.support.client import serve
from tests.support.processes import wait_until

GITEA = Path(__file__).parents[3] / ".tools/gitea/bin"
SETTINGS = """
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


@contextmanager
def gitea(folder):
    """Gives its origin. It has the user ada."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder.mkdir()
    (folder / "app.ini").write_text(SETTINGS.format(port=port))
    command = [GITEA / "gitea", "--work-path", folder, "--config", folder / "app.ini"]
    options = {"env": {"HOME": str(folder), "PATH": f"{GITEA}:{os.environ['PATH']}"}, "cwd": folder}
    user = ["--username", "ada", "--password", PASSWORD, "--email", "ada@example.com"]
    for words in (["migrate"], ["admin", "user", "create", *user, "--must-change-password=false"]):
        subprocess.run([*command, *words], check=True, stdout=subprocess.DEVNULL, **options)

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options) as server:
        try:
            wait_until(listens, "Gitea's start")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def enrol(origin):
    """As ada would, by herself. Gives the seed."""
    cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)

    def load(path, **fields):
        with client.open(origin + path, urlencode(fields).encode() or None) as answer:
            return answer.read().decode()

    load("/user/login", user_name="ada", password=PASSWORD)
    page = load(path := "/user/settings/security/two_factor/enroll")
    seed, token = re.search(r"\b[A-Z2-7]{32,}\b", page)[0], re.search(r'name="_csrf" value="(.*?)"', page)[1]
    load(path, _csrf=token, passcode=Seed.parse(seed).code(time.time()))
    return seed


@pytest.mark.anyio
async def test_an_agent_signs_in_with_a_password_and_a_code(tmp_path, pmcp_home):
    with gitea(tmp_path / "gitea") as origin:
        (pmcp_home / "control.toml").write_text(
            "browser.max_running = 1000\n"
            f'secrets.git = {{env = "GIT", origins = ["{origin}"]}}\n'
            f'secrets.git-code = {{env = "SEED", origins = ["{origin}"], kind = "totp"}}'
        )
        policy = f'[host.browser]\nallow_private = ["{origin.removeprefix("http://")}"]'
        flags, env = (
            ("--approved", approve(tmp_path, policy, pmcp_home)),
            {"GIT": PASSWORD, "SEED": enrol(origin)},
        )
        async with serve("pmcp-browser", "serve", *flags, env=env) as agent:
            replies = [await agent.do("browser_navigate", url=f"{origin}/user/login")]
            assert "git (password), git-code (totp)" in replies[0]
            for user in ("nobody", "ada"):  # after a failure, Gitea writes the password into its page
                fields = [
                    {"selector": "#user_name", "value": user},
                    {"selector": "#password", "secret": "git"},
                ]
                replies.append(await agent.do("browser_fill", fields=fields, submit=True))
            replies.append(
                await agent.do("browser_type", selector="#passcode", secret="git-code", submit=True)
            )
            replies.append(await agent.do("browser_navigate", url=f"{origin}/user/settings/account"))
            assert "ada@example.com" in await agent.do("browser_read")
            assert (await agent.call("browser_screenshot")).images
            await agent.do("browser_network", save="all.har")
    har = (pmcp_home / "downloads/all.har").read_text()
    assert "passcode=•••" in har and not leaks("".join(replies)) and "Tr0ub" not in har
