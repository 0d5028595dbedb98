"""The files and commands of docs/company.md, behind a real squid."""

import json
import re
import shlex
from pathlib import Path

from PIL import Image

from tests.harness.daemon.support import Daemon, daemon_in, page
from tests.support import proxies
from tests.support.approvals import approve
from tests.support.lab import PRIVATE, STAGING
from tests.support.lab_sites import authority
from tests.support.processes import wait_until

GUIDE = (Path(__file__).parents[1] / "docs/company.md").read_text()
PROJECT, SERVER, LAPTOP = re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL)
_, _, START, WORK, WATCH = (
    [shlex.split(line, comments=True)[1:] for line in block.splitlines()]
    for block in re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)
)
LOGIN = page("CRM", "<form method=post action=/in><input type=password name=word aria-label=Password></form>")


def test_a_team_signs_in_to_an_inner_site_and_reads_a_public_one(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crm = lab.site("crm.corp.example", {"/": LOGIN, "/in": page("Welcome")}, address=STAGING)
    news = lab.site("news.test", {"/": page("News")})
    lab.dns |= {name: ["127.0.0.1"] for name in ("proxy.corp.example", "harness.corp.example")}
    certificate = authority().issue_cert("harness.corp.example")
    certificate.cert_chain_pems[0].write_to_path("chain.pem")
    certificate.private_key_pem.write_to_path("key.pem")
    (tmp_path / "laptop").mkdir()
    laptop = Daemon(tmp_path / "laptop", lab.prefix)
    laptop.write_control(LAPTOP)

    with proxies.proxies(lab) as squid_log, daemon_in(tmp_path / "server", lab.prefix) as server:
        settings = SERVER.replace('"svc-agents"', json.dumps(proxies.USER)).replace("= 6", "= 1000")
        approved = approve(tmp_path / "sales", PROJECT, server.home)
        server.write_control(re.sub(r'(?<=approved = )".*"', f'"{approved}"', settings))
        for name, text in (("proxy.password", proxies.PASSWORD), ("crm.password", "crm-Zq7-word")):
            (server.home / name).touch(mode=0o600)
            (server.home / name).write_text(text)
        for each in (server, laptop):
            authority().cert_pem.write_to_path(each.home / "corp-ca.pem")
        said = [server.do(*words) for words in START]
        (laptop.home / "sales.token").touch(mode=0o600)
        (laptop.home / "sales.token").write_text(said[1])

        said += [laptop.do(*words) for words in WORK]
        assert [each.body for each in crm.requests if each.path == "/in"] == [b"word=crm-Zq7-word"]
        assert Image.open("crm.png").size == (1280, 720)
        laptop.do("browser", "navigate", "https://news.test", "--profile=crm")
        assert "/" in news.paths()
        assert laptop.run("browser", "navigate", f"https://{PRIVATE}", "--profile=crm").returncode == 1

        said += [server.do(*words) for words in WATCH]
        assert "typed the secret crm" in said[-2] and f"to {PRIVATE}:443 (private)" in said[-2]
        assert laptop.run("browser", "tabs").returncode == 1
        server.do("daemon", "stop")
        wait_until(
            lambda: any(line.startswith("CONNECT") for line in squid_log()), "squid's line for a tunnel"
        )
    assert not lab.reached() and "Zq7" not in str(said) and proxies.PASSWORD not in str(said)
