"""A daemon that speaks TLS, and the commands that verify it."""

import codecs
import json
import os
from datetime import datetime

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from harness.common.errors import BadInput
from harness.daemon.options import Options
from harness.daemon.tls import server_tls
from tests.harness.daemon.support import Daemon, daemon_in, loopback_site, page
from tests.support.approvals import approve

pytestmark = pytest.mark.anyio

AUTHORITY = trustme.CA()


def certificate(path, **dates):
    """One file with the key and the chain, for the name localhost alone."""
    AUTHORITY.create_child_ca().issue_cert("localhost", **dates).private_key_and_cert_chain_pem.write_to_path(
        path
    )
    return ["--tls-cert", path, "--tls-key", path]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    with daemon_in(folder / "home") as daemon:
        approved = approve(folder / "project", '[host.browser]\nallow_private = ["localhost:*"]', daemon.home)
        daemon.configure(teams={"red": {"approved": str(approved.relative_to(daemon.home))}})
        yield daemon.start("--host", "localhost", *certificate(folder / "server.pem"))


@pytest.fixture
def laptop(server, pmcp_home):
    pmcp_home.mkdir(exist_ok=True)
    (pmcp_home / "ca.pem").write_bytes(codecs.BOM_UTF8 + AUTHORITY.cert_pem.bytes().replace(b"\n", b"\r\n"))
    trustme.CA().cert_pem.write_to_path(pmcp_home / "other.pem")
    (pmcp_home / "token").touch(mode=0o600)
    (pmcp_home / "token").write_text(server.team_token("red"))
    return Daemon(pmcp_home)


def point(laptop, server, origin="https://localhost", authority="ca.pem"):
    url = f"{origin}:{server.port}/mcp"
    laptop.configure(control={"url": url, "token_file": "token", "ca_certificates": authority})


async def test_a_team_works_over_tls_under_its_approval_and_cannot_browse_the_daemon(server, laptop):
    point(laptop, server)
    with loopback_site({"/": page("Dev")}) as site:
        async with laptop.stdio() as agent:
            assert "Dev" in await agent.do("browser_navigate", url=site.url())
            refusal = await agent.refused("browser_navigate", url=f"https://localhost:{server.port}/")
            assert "it is the harness daemon" in refusal
            assert "Dev" in laptop.do("browser", "navigate", site.url())
            laptop.do("files", "put", laptop.home / "ca.pem")
            assert "ca.pem" in await agent.do("browser_downloads")
            server.do("teams", "revoke", "red")
            await agent.refused("browser_tabs")  # this one may cross the closing of the connection
            assert "revoked" in await agent.refused("browser_tabs")


@pytest.mark.parametrize(
    ("origin", "authority", "cause"),
    [
        ("https://localhost", ["other.pem"], "control.ca_certificates"),
        ("https://127.0.0.1", ["ca.pem"], "mismatch"),
        ("https://localhost", ["token"], "holds no certificate"),
        ("http://localhost", [], "https://"),
    ],
)
def test_a_daemon_that_cannot_be_verified_is_not_used(server, laptop, origin, authority, cause):
    point(laptop, server, origin, authority)
    for command in (["browser", "tabs"], ["files"]):
        result = laptop.run(*command)
        assert result.returncode and cause in result.stderr, result.stderr


async def test_commands_beside_the_daemon_trust_its_certificate_alone_even_once_it_has_expired(
    daemon, tmp_path
):
    path = tmp_path / "server.pem"
    expired = certificate(path, not_before=datetime(2001, 1, 1), not_after=datetime(2002, 1, 1))
    assert "Console: https://localhost:" in daemon.do("daemon", "start", "--host", "localhost", *expired)
    earlier = daemon.announced["certificate"]
    certificate(path)  # a renewal
    async with daemon.stdio() as agent:
        assert "There is no tool" in await agent.refused("nothing")
    assert daemon.run("daemon", "restart", "--tls-key", tmp_path / "missing").returncode == 2
    daemon.do("daemon", "restart")
    assert daemon.announced["certificate"] != earlier and "PRIVATE" not in earlier
    (daemon.home / "control.json").write_text(json.dumps(daemon.announced | {"certificate": earlier}))
    assert "CERTIFICATE_VERIFY_FAILED" in daemon.run("approvals").stderr


def test_files_that_cannot_serve_are_refused_with_the_cause(tmp_path):
    issued = AUTHORITY.issue_cert("localhost")
    key, chain = issued.private_key_pem.bytes(), issued.cert_chain_pems[0].bytes()
    locked = serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"x"),
    )
    contents = {"key": key, "chain": chain, "locked": locked, "der": b"\x30\x82\xff"}
    contents |= {
        "other": AUTHORITY.private_key_pem.bytes(),
        "windows": codecs.BOM_UTF8 + chain.replace(b"\n", b"\r\n"),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")

    def load(cert, key):
        return server_tls(Options(tls_cert=str(tmp_path / cert), tls_key=key and str(tmp_path / key)))

    assert load("chain", "key") and load("windows", "key")
    for files, cause in {
        ("chain", None): "Give both",
        ("key", "chain"): "holds no certificate",
        ("chain", "chain"): "holds no private key",
        ("chain", "other"): "cannot be used together",
        ("chain", "locked"): "passphrase",
        ("der", "key"): "not in PEM form",
        ("chain", "pipe"): "not a regular file",
    }.items():
        with pytest.raises(BadInput, match=cause):
            load(*files)
