"""MCP on standard input and output, until the input ends or a signal comes."""

import asyncio
import base64
import json
import os
import re
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, cast

import anyio
import mcp_types as types
from anyio.streams.memory import MemoryObjectSendStream
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from harness.runtime.reply import Reply
from harness.runtime.tool import Tool
from harness.runtime.toolbox import Toolbox
from harness.version import version

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{0,200}")'
# Clients put the id before the parameters or after them, never inside.
_ID_FIRST = re.compile(rb"^\s*\{[^{]*?" + _ID)
_ID_LAST = re.compile(_ID + rb"[^{}]*\}\s*$")


def describe(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
    )


def to_result(reply: Reply) -> types.CallToolResult:
    """Text and images only: some clients would show `structuredContent` in their place."""
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=reply.text)]
    for image in reply.images:
        data = base64.b64encode(image.data).decode()
        content.append(types.ImageContent(type="image", data=data, mime_type=image.mime_type))
    return types.CallToolResult(content=content, is_error=reply.is_error)


def tool_server(
    name: str,
    instructions: str,
    list_tools: Callable[[ServerRequestContext[Any]], Awaitable[list[types.Tool]]],
    call: Callable[[ServerRequestContext[Any], str, Mapping[str, Any]], Awaitable[Reply]],
) -> Server[Any]:
    async def on_list(context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await list_tools(context))

    async def on_call(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return to_result(await call(context, params.name, params.arguments or {}))

    return Server(
        name,
        version=version(),
        instructions=instructions,
        on_list_tools=on_list,
        on_call_tool=on_call,
        # No argument of ours is mirrored in a header. Without this, each HTTP call lists all tools to see.
        get_tool_input_schema=lambda _name: None,
    )


def mcp_server(name: str, instructions: str, toolbox: Toolbox[Any]) -> Server[Any]:
    async def list_tools(_context: object) -> list[types.Tool]:
        return [describe(tool) for tool in toolbox.listed()]

    return tool_server(name, instructions, list_tools, lambda _context, *call: toolbox.call(*call))


class Wire:
    """The real standard input and output. From here on, stray output goes to standard error."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb", closefd=False)
        self._output = os.fdopen(os.dup(1), "wb", closefd=False)
        self._writing = threading.Lock()
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    async def serve(self, server: Server[Any]) -> None:
        send, lines = anyio.create_memory_object_stream[str](0)
        # A daemon thread, since a blocked read cannot be cancelled and must not hold up the exit.
        threading.Thread(target=self._read, args=(send, asyncio.get_running_loop()), daemon=True).start()
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals, lines:
            async with anyio.create_task_group() as tasks:

                async def run() -> None:
                    async with stdio_server(cast(Any, lines), cast(Any, self)) as (incoming, outgoing):
                        await server.run(incoming, outgoing, server.create_initialization_options())
                    tasks.cancel_scope.cancel()

                tasks.start_soon(run)
                await anext(signals)
                tasks.cancel_scope.cancel()

    async def write(self, message: str) -> None:
        await anyio.to_thread.run_sync(self._write, message, abandon_on_cancel=True)

    async def flush(self) -> None:
        """`write` has flushed; the transport calls this all the same."""

    def _write(self, message: str) -> None:
        with self._writing, suppress(BrokenPipeError):
            self._output.write(message.encode())
            self._output.flush()

    def _read(self, send: MemoryObjectSendStream[str], loop: asyncio.AbstractEventLoop) -> None:
        read: Callable[[], bytes] = lambda: self._input.readline(MAX_MESSAGE_BYTES + 1)  # noqa: E731
        with suppress(RuntimeError, CancelledError, anyio.BrokenResourceError):  # the server ended first
            while line := read():
                if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
                    tail = line
                    while not tail.endswith(b"\n") and (more := read()):
                        tail = tail[-500:] + more
                    self._refuse_oversized(line[:500], tail[-500:])
                elif line.strip():
                    text = line.decode("utf-8-sig", "replace")
                    asyncio.run_coroutine_threadsafe(send.send(text), loop).result()
            loop.call_soon_threadsafe(send.close)

    def _refuse_oversized(self, head: bytes, tail: bytes) -> None:
        found = _ID_FIRST.search(head) or _ID_LAST.search(tail)
        error: Mapping[str, object] = {
            "code": types.INVALID_REQUEST,
            "message": "The message is larger than the limit of 4 MiB. Send it in smaller parts.",
        }
        request = None
        if found:
            with suppress(ValueError):
                request = json.loads(found[1])
        self._write(json.dumps({"jsonrpc": "2.0", "id": request, "error": error}) + "\n")
