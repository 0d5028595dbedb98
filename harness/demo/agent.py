"""An MCP client and a shell that show each call and its reply."""

import base64
import json
import os
import re
import shlex
import subprocess
import textwrap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from rich.console import Console

from harness.common.errors import HarnessError
from harness.paths import installed_program

console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


class Agent:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def call(self, tool: str, *, expect_refusal: bool = False, **arguments: object) -> str:
        text, _ = await self._call(tool, arguments, expect_refusal)
        return text

    async def save_screenshot(self, tool: str, file: Path) -> None:
        _, images = await self._call(tool, {}, expect_refusal=False)
        file.write_bytes(base64.b64decode(images[0]))

    async def _call(
        self, tool: str, arguments: dict[str, object], expect_refusal: bool
    ) -> tuple[str, list[str]]:
        shown = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
        console.print(">", tool, *shown, style="cyan")
        result = await self._client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if bool(result.is_error) != expect_refusal:
            raise HarnessError(f"The demo stopped at {tool}: {text}\n`harness doctor` checks this host.")
        console.print(textwrap.indent(text, "  "), style="yellow" if expect_refusal else "dim")
        return text, [part.data for part in result.content if part.type == "image"]


async def harness(home: Path, *words: str) -> None:
    console.print("$ harness", shlex.join(words), style="cyan")
    command, env = [str(installed_program("harness")), *words], os.environ | {"PMCP_HOME": str(home)}
    result = await anyio.run_process(command, env=env, stderr=subprocess.STDOUT, check=False)
    console.print(textwrap.indent(result.stdout.decode(errors="replace").rstrip(), "  "), style="dim")
    if result.returncode:
        raise HarnessError(f"The demo stopped at harness {words[0]}. `harness doctor` checks this host.")


def ref_in(snapshot: str, name: str) -> int:
    found = re.search(rf'\[(\d+)\] \w+ "{re.escape(name)}"', snapshot)
    if not found:
        raise HarnessError(f'The demo stopped: the snapshot has no control named "{name}".')
    return int(found[1])


@asynccontextmanager
async def connect(program: str, home: Path, approved: Path) -> AsyncIterator[Agent]:
    server = StdioServerParameters(
        command=str(installed_program(program)),
        args=["serve", "--approved", str(approved)],
        env={"PMCP_HOME": str(home)},
    )
    async with Client(server) as client:
        yield Agent(client)
