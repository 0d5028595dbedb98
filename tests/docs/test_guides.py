"""The guides, followed from top to bottom in a lab. Each is judged by what its sites received."""

import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

from PIL import Image

from tests.docs.guide import Guide, Terminal
from tests.harness.daemon.support import Daemon, daemon_in, page
from tests.pmcp_browser.widgets.bundling import HERE as WIDGETS
from tests.support import proxies
from tests.support.lab import PRIVATE, STAGING
from tests.support.lab_sites import Response, authority
from tests.support.processes import wait_until

SHOP = Path(__file__).with_name("shop")
JSON = {"Content-Type": "application/json"}
SIGN_IN = {
    "/login": page(
        "Sign in", "<form method=post action=/in><input type=password name=word aria-label=Password></form>"
    ),
    "/in": page("Welcome back"),
}


def dev_server(lab, built):
    """The shop with its planted bugs, minified as a real app would be."""
    options = ["--bundle", "--minify", "--sourcemap", "--log-level=error", f"--outdir={built}"]
    subprocess.run([WIDGETS / "node_modules/.bin/esbuild", SHOP / "shop.js", *options], check=True)
    pages = {
        "/": (SHOP / "index.html").read_text(),
        "/api/items": Response(json.dumps([{"name": "Bolt", "price": 3}]), headers=JSON),
        "/api/order": Response(json.dumps({"error": "quantity is required"}), 500, JSON),
    }
    return lab.site("localhost", pages | SIGN_IN, folder=built, address="127.0.0.1", port=5173)


def sign_ins(site):
    return [each.body for each in site.requests if each.path == "/in"]


def write_private(file, text):
    file.touch(mode=0o600)
    file.write_text(text)


def test_a_developer_gets_started_debugs_an_app_and_tests_it_in_ci(lab, tmp_path):
    """One test, since each of these guides goes on from the one before."""
    shop = dev_server(lab, tmp_path / "built")
    api = lab.site("localhost", {"/": page("API")}, address="127.0.0.1", port=3000)
    (project := tmp_path / "shop").mkdir()
    with daemon_in(tmp_path / "home", lab.prefix) as daemon:
        terminal = Terminal(daemon, tmp_path)
        terminal.type("cd shop")

        start = Guide("getting-started.md")
        start.follow(terminal, "2.", "3.")
        assert daemon.run("browser", "navigate", api.url(), cwd=project).returncode == 1
        assert not api.requests
        start.follow(terminal, "4.")
        daemon.do("browser", "navigate", api.url(), cwd=project)
        assert api.paths() == ["/"]
        # These install packages. The demo has its own test.
        assert start.sections_left() == ["1. Install", "Try the demo", "Other ways to install"]

        Guide("debugging.md").follow(terminal)
        assert Image.open(project / "after.png").width == 1280

        ci = Guide("ci.md")
        flow, secrets = ci.page.examples("toml")
        recorded = "".join(ci.follow(terminal, "1."))
        assert tomllib.loads((project / "flows/login.flow.toml").read_text()) == tomllib.loads(flow)
        assert all(line in recorded for line in secrets.splitlines())
        (project / "flows/control.toml").write_text(secrets)
        ci.follow(terminal, "3.")
        assert sign_ins(shop) == [b"word=test-password"] * 2
        assert (project / "reports/login.html").exists() and "login" in (project / "junit.xml").read_text()
        (status,) = ci.follow(terminal, "4.")
        terminal.env["PMCP_DIGEST"] = re.search("[0-9a-f]{64}", status)[0]
        assert "From 3 euros" in ci.follow(terminal)[-1]
    assert not lab.reached()


def test_a_company_serves_two_teams_from_behind_its_proxy(lab, tmp_path):
    guide = Guide("company.md")
    project, settings, remote = guide.page.examples("toml")
    crm = lab.site("crm.corp.example", SIGN_IN | {"/": SIGN_IN["/login"]}, address=STAGING)
    news = lab.site("news.test", {"/": page("News")})
    lab.dns |= {name: ["127.0.0.1"] for name in ("proxy.corp.example", "harness.corp.example")}
    (sales := tmp_path / "teams/sales").mkdir(parents=True)
    (sales / "pmcp.toml").write_text(project)
    certificate = authority().issue_cert("harness.corp.example")
    certificate.cert_chain_pems[0].write_to_path(sales / "chain.pem")
    certificate.private_key_pem.write_to_path(sales / "key.pem")
    (tmp_path / "laptop").mkdir()
    laptop = Daemon(tmp_path / "laptop", lab.prefix)
    laptop.write_control(remote)

    with proxies.proxies(lab) as squid_log, daemon_in(tmp_path / "server", lab.prefix) as server:
        admin, agent = Terminal(server, tmp_path), Terminal(laptop, tmp_path)
        said = guide.follow(admin, "1.")
        approved = re.search(rf"{re.escape(str(server.home))}/approved/[\w-]+", said[-1])[0]
        settings = settings.replace('"svc-agents"', json.dumps(proxies.USER))
        server.write_control(re.sub(r'(?<=approved = )".*"', f'"{approved}"', settings))
        write_private(server.home / "proxy.password", proxies.PASSWORD)
        write_private(server.home / "crm.password", "crm-Zq7-word")
        for each in (server, laptop):
            shutil.copy(lab.ca_file, each.home / "corp-ca.pem")
        said += guide.follow(admin, "2.", "3.")
        write_private(laptop.home / "sales.token", said[-2])

        said += guide.follow(agent, "4.")
        assert sign_ins(crm) == [b"word=crm-Zq7-word"]
        assert Image.open(tmp_path / "crm.png").size == (1280, 720)
        laptop.do("browser", "navigate", "https://news.test", "--profile=crm")
        assert "/" in news.paths()
        assert laptop.run("browser", "navigate", f"https://{PRIVATE}", "--profile=crm").returncode == 1

        said += guide.follow(admin)
        assert "typed the secret crm" in said[-2] and f"to {PRIVATE}:443 (private)" in said[-2]
        assert laptop.run("browser", "tabs").returncode == 1
        server.do("daemon", "stop")
        wait_until(
            lambda: any(line.startswith("CONNECT") for line in squid_log()), "squid's line for a tunnel"
        )
    assert not lab.reached() and "Zq7" not in str(said) and proxies.PASSWORD not in str(said)
