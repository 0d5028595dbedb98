"""A company's proxies, on the inside of a lab: a real squid with its default port rules, and microsocks."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness.process.spawn import SYSTEM_PATH
from tests.support.lab import PUBLIC, STAGING
from tests.support.lab_sites import authority
from tests.support.processes import wait_until

USER, PASSWORD = "CORP\\ada", "p:ä ss@w0rd"
USUAL = "http://127.0.0.1:3128"
OVER_TLS = "https://proxy.test:3129"
BY_NAME = "http://127.0.0.1:3130"  # allows names under .test, and no address
UPGRADING = "http://127.0.0.1:3131"  # passes a WebSocket's handshake on
ANY_TUNNEL = "http://127.0.0.1:3132"  # has no port rules
SOCKS = "socks5://127.0.0.1:3133"
# squid alone knows these.
HOSTS = {"far.test": PUBLIC, "far-dev.test": STAGING}
_SIGN_IN = """#!/usr/bin/python3
import sys, urllib.parse
for line in sys.stdin:
    user, password = map(urllib.parse.unquote, line.split())
    print("OK" if (user.lower(), password) == {!a} else "ERR", flush=True)
"""
_SQUID = """
http_port 127.0.0.1:3128
https_port 127.0.0.1:3129 tls-cert={folder}/proxy.pem tls-key={folder}/proxy.key
http_port 127.0.0.1:3130 name=by_name
http_port 127.0.0.1:3131 name=upgrading
http_port 127.0.0.1:3132 name=any_tunnel
acl by_name myportname by_name
acl upgrading myportname upgrading
acl any_tunnel myportname any_tunnel
acl listed dstdomain -n .test
acl banned dstdomain -n banned.test
auth_param basic program {folder}/sign-in
acl staff proxy_auth REQUIRED
http_access allow any_tunnel staff
{port_rules}
http_access deny !staff
http_access deny by_name !listed
http_access deny banned
http_access allow all
http_upgrade_request_protocols websocket allow upgrading
hosts_file {folder}/hosts
logformat brief %rm %ru %>Hs
access_log stdio:{folder}/access.log brief
cache_log {folder}/cache.log
cache deny all
cache_mem 0
pid_filename none
pinger_enable off
visible_hostname proxy.test
max_filedescriptors 1024
shutdown_lifetime 0 seconds
"""


@contextmanager
def proxies(lab):
    """Gives a function for the lines of squid's log, such as `CONNECT 44.128.0.10:443 200`."""
    with tempfile.TemporaryDirectory(prefix="squid-") as name:
        folder = Path(name)
        _configure_squid(folder)
        lab.dns["proxy.test"] = ["127.0.0.1"]
        squid = ["squid", "-N", "-n", f"lab{os.getpid()}", "-f", folder / "squid.conf"]
        socks = ["microsocks", "-i", "127.0.0.1", "-p", "3133", "-u", USER, "-P", PASSWORD]
        with _running(lab, squid, 3132), _running(lab, socks, 3133):
            yield lambda: (folder / "access.log").read_text().splitlines()


def _configure_squid(folder):
    shipped = Path("/etc/squid/squid.conf").read_text()
    port_rules = re.findall(r"^(?:acl|http_access) .*(?:SSL|Safe)_ports.*", shipped, re.MULTILINE)
    assert "http_access deny CONNECT !SSL_ports" in port_rules
    certificate = authority().issue_cert("proxy.test")
    files = {
        "squid.conf": _SQUID.format(folder=folder, port_rules="\n".join(port_rules)),
        "sign-in": _SIGN_IN.format((USER.lower(), PASSWORD)),
        "hosts": "".join(f"{address} {name}\n" for name, address in HOSTS.items()),
        "proxy.pem": certificate.cert_chain_pems[0].bytes().decode(),
        "proxy.key": certificate.private_key_pem.bytes().decode(),
        "access.log": "",
        "cache.log": "",
    }
    folder.chmod(0o755)  # under root, squid becomes another user
    for name, content in files.items():
        (folder / name).write_text(content)
        (folder / name).chmod(0o666 if name.endswith(".log") else 0o755)


@contextmanager
def _running(lab, command, port):
    def listens():
        assert process.poll() is None, f"{command[0]} has ended"
        with lab.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*lab.prefix, *command], env={"PATH": SYSTEM_PATH}) as process:
        try:
            wait_until(listens, command[0])
            yield
        finally:
            process.terminate()
