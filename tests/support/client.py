"""Our servers, through the official MCP client."""

import base64
import io
import os
import re
import subprocess
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters
from PIL import Image

from harness.paths import installed_program


@dataclass
class Answer:
    text: str
    images: list
    is_error: bool


def ref_of(text, role, name):
    """The ref of the first control with this role and name."""
    found = re.search(rf'\[(\d+)\] {role} "{re.escape(name)}"', text)
    assert found, f'No {role} "{name}" in:\n{text}'
    return int(found[1])


class Agent:
    def __init__(self, client, process=None):
        self.client = client
        self.process = process

    async def call(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        pictures = [part.data for part in result.content if part.type == "image"]
        images = [Image.open(io.BytesIO(base64.b64decode(data))) for data in pictures]
        return Answer(text, images, bool(result.is_error))

    async def do(self, tool, /, **arguments):
        """The text of a call that must work."""
        answer = await self.call(tool, **arguments)
        assert not answer.is_error, f"{tool} {arguments}: {answer.text}"
        return answer.text

    async def refused(self, tool, /, **arguments):
        """The text of a call that must fail, and not by accident."""
        answer = await self.call(tool, **arguments)
        assert answer.is_error and "unexpectedly" not in answer.text, f"{tool} {arguments}: {answer.text}"
        return answer.text

    def children(self, fragment=""):
        """The server's descendants whose command line holds `fragment`."""
        found = []
        for child in self.process.children(recursive=True):
            try:
                if fragment in " ".join(child.cmdline()):
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found


@asynccontextmanager
async def serve(program, *args, home=None, env=None, prefix=(), cwd=None):
    """Start `program` with `args`, which include its verb. `prefix` is a command that execs it."""
    home = Path(home or os.environ["PMCP_HOME"])
    command = [*map(str, prefix), str(installed_program(program)), *map(str, args)]
    environment = {"PMCP_HOME": str(home), **(env or {})}
    before = set(psutil.Process().children())
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=cwd)
    async with Client(parameters) as client:
        started = set(psutil.Process().children()) - before
        yield Agent(client, next((each for each in started if program in " ".join(each.cmdline())), None))


def run(program, *args, **options):
    """Run one of our commands to its end."""
    command = [installed_program(program), *map(str, args)]
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    result = subprocess.run(command, capture_output=True, text=True, timeout=150, **options)
    assert "Traceback" not in result.stderr and "Unexpected" not in result.stderr, result.stderr
    return result
