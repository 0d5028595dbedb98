"""An MCP connection to a daemon, over its WebSocket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost
from harness.common.text import one_line
from harness.daemon.address import WRONG_TOKEN, Address, Unreachable
from harness.daemon.backends.local import MAX_ANSWER_BYTES
from harness.mcp.client import McpClient, open_client

LOST = (
    "The connection to the daemon was lost during this call. It may have taken effect, and was not sent "
    "again: look before you repeat it. The next call connects again."
)


@asynccontextmanager
async def connected(address: Address, client_name: str) -> AsyncIterator[McpClient]:
    # Only now, as `harness stdio` starts sooner without them where there is no daemon.
    from websockets.asyncio.client import connect
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

    headers = {"Authorization": f"Bearer {address.token}"}
    try:
        # No proxy from the environment, which would see the token.
        socket = await connect(
            address.websocket_url,
            ssl=address.tls,
            additional_headers=headers,
            proxy=None,
            compression=None,
            max_size=MAX_ANSWER_BYTES,
            close_timeout=1,
        )
    except InvalidStatus as error:
        said = one_line(bytes(error.response.body or b"").decode(errors="replace"), 300)
        if (status := error.response.status_code) == 401:
            said = WRONG_TOKEN
        raise HarnessError(
            f"The daemon at {address.shown} refused the connection ({status}): {said}"
        ) from None
    except (OSError, WebSocketException) as error:
        raise address.failure(error) from None

    async def send(message: str) -> None:
        try:
            await socket.send(message)
        except ConnectionClosed:
            raise ConnectionLost from None

    async def messages() -> AsyncIterator[str | bytes]:
        with suppress(ConnectionClosed):
            async for message in socket:
                yield message

    try:
        async with open_client(send, messages(), client_name) as link:
            yield link
    except ConnectionLost:
        raise Unreachable(f"The daemon at {address.shown} closed the connection.") from None
    finally:
        with anyio.CancelScope(shield=True):
            await socket.close()
