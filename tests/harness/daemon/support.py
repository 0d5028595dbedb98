"""A real daemon with a home of its own, and a site on loopback for its browsers."""

import http.client
import json
import os
import socket
import threading
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import psutil
import pytest
import tomlkit
from mcp import Client

from harness.daemon.team_tokens import make_token
from harness.paths import installed_program
from tests.support.client import Agent, run, serve
from tests.support.lab_sites import Site, serve_connection
from tests.support.processes import alive, eventually, marked_processes, wait_until

BOTH_BACKENDS = pytest.mark.backends("local", "kubernetes")
LOCAL_ONLY = pytest.mark.backends("local")


class Daemon:
    """`prefix` runs its commands in a lab, and `new_socket` reaches it there.

    It takes a free port, and never waits for a slot.
    """

    new_socket = socket.socket

    def __init__(self, home, prefix=()):
        self.home = home
        self.prefix = list(prefix)
        self.configure()

    def configure(self, **tables):
        usual = {"daemon": {"port": 0}, "browser": {"max_running": 1000}}
        merged = {name: usual.get(name, {}) | tables.get(name, {}) for name in usual | tables}
        self.write_control("# Written by a test.\n" + tomlkit.dumps(merged))

    def write_control(self, text):
        (self.home / "draft").write_text(text)
        (self.home / "draft").replace(self.home / "control.toml")

    def run(self, *args, env=None, cwd=None):
        command = [*self.prefix, installed_program("harness"), *args]
        return run(*command, env=os.environ | {"PMCP_HOME": str(self.home)} | (env or {}), cwd=cwd)

    def do(self, *args, **options):
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def start(self, *flags):
        self.do("daemon", "start", *flags)
        return self

    def end(self):
        for process in marked_processes(self.home):
            with suppress(psutil.Error):
                if "run" in process.cmdline():
                    process.terminate()
        wait_until(lambda: not marked_processes(self.home), "the daemon's end")

    def kill(self):
        """kill -9, and the wait until all that it started has gone."""
        family = [self.process, *self.process.children(recursive=True)]
        family[0].kill()
        wait_until(lambda: not any(map(alive, family)), "the end of the daemon's processes")
        return family

    @property
    def announced(self):
        return json.loads((self.home / "control.json").read_text())

    @property
    def process(self):
        return psutil.Process(self.announced["pid"])

    @property
    def port(self):
        return urlsplit(self.announced["url"]).port

    @property
    def console_token(self):
        return (self.home / "daemon" / "console-token").read_text().strip()

    def servers(self, program=""):
        return [
            each for each in self.process.children() if alive(each) and program in " ".join(each.cmdline())
        ]

    def request(self, method, path, body=None, token=None, **headers):
        """The status and the text. The console's token is sent unless another, or "", is given."""
        token = self.console_token if token is None else token
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        } | headers
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.sock = self.new_socket()
            connection.sock.settimeout(60)
            connection.sock.connect(("127.0.0.1", self.port))
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get(self, path):
        status, text = self.request("GET", f"/api/{path}")
        assert status == 200, text
        return json.loads(text)

    def workspace(self, name):
        return next(each for each in self.get("workspaces") if each["name"] == name)

    def folder_of(self, workspace):
        """Where the servers of that listed workspace keep their state."""
        return Path(workspace["folder"])

    async def until(self, part, length):
        """A list of the daemon's status, once it has this length."""
        found = await eventually(
            lambda: len(rows := self.get("status")[part]) == length and [rows], f"{length} {part}"
        )
        return found[0]

    def team_token(self, team):
        """A new one, as `harness teams token` makes it, without the second that a command takes."""
        with patch.dict(os.environ, PMCP_HOME=str(self.home)):
            return make_token(team)

    def url(self, workspace=None, token=None):
        query = f"?token={token or self.announced['token']}" + (
            f"&workspace={workspace}" if workspace else ""
        )
        return self.announced["url"] + query

    @asynccontextmanager
    async def agent(self, workspace=None, mode="auto", token=None):
        """The official client, over HTTP."""
        async with Client(self.url(workspace, token), mode=mode) as client:
            yield Agent(client)

    def stdio(self, *flags, **options):
        return serve("harness", "stdio", *flags, home=self.home, prefix=self.prefix, **options)


@contextmanager
def daemon_in(home, prefix=()):
    """Not yet started."""
    home.mkdir(mode=0o700, exist_ok=True)
    daemon = Daemon(home, prefix)
    try:
        yield daemon
    finally:
        daemon.end()


@contextmanager
def loopback_site(pages):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = Site("localhost", listener.getsockname()[1], pages)

        def accept():
            with suppress(OSError):
                while True:
                    arguments = (listener.accept()[0], {site.host: site})
                    threading.Thread(target=serve_connection, args=arguments, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        try:
            yield site
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def page(title, body=""):
    return f"<!doctype html><title>{title}</title><h1>{title}</h1>{body}"
