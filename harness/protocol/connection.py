"""Typed messages over JSON-RPC."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, partial
from types import get_original_bases
from typing import Any, cast, get_args

from pydantic import TypeAdapter

from harness.calls.progress import Listener, progress_listener, progress_to
from harness.common.errors import HarnessError
from harness.common.jsonrpc import ConnectionLost, Peer, Send
from harness.protocol.messages import Message, Progress, RunCall

_KINDS = {kind.__name__: kind for kind in Message.__subclasses__()}


class Connection:
    """`handle` gives the answer to each message of the other end. The caller runs `peer`.

    The progress of a `RunCall` comes back to the listener of the task that asked.
    """

    def __init__(self, send: Send, handle: Callable[[Message[Any]], Awaitable[object]]) -> None:
        self.peer = Peer(send, self._handle)
        self._handle_message = handle
        self._listeners: dict[int, Listener] = {}

    async def ask[Answer](self, message: Message[Answer]) -> Answer:
        if isinstance(message, RunCall) and (listener := progress_listener()):
            self._listeners[message.call.id] = listener
        try:
            answer = await self.peer.request(type(message).__name__, _to_json(type(message), message))
        finally:
            if isinstance(message, RunCall):
                self._listeners.pop(message.call.id, None)
        return cast(Answer, adapter_of(_answer_type(message)).validate_python(answer))

    async def tell(self, message: Message[None]) -> None:
        """The other end handles it before anything that is sent later."""
        await self.peer.notify(type(message).__name__, _to_json(type(message), message))

    async def _handle(self, method: str, params: object) -> object:
        if method not in _KINDS:
            raise HarnessError("The daemon and its server differ in version. Run `harness daemon restart`.")
        kind: Any = _KINDS[method]
        message = adapter_of(kind).validate_python(params)
        return _to_json(_answer_type(message), await self._answer(message))

    async def _answer(self, message: Message[Any]) -> object:
        if isinstance(message, Progress):
            if listener := self._listeners.get(message.call_id):
                await listener(message.text)
            return None
        if isinstance(message, RunCall):
            with progress_to(partial(self._tell_progress, message.call.id)):
                return await self._handle_message(message)
        return await self._handle_message(message)

    async def _tell_progress(self, call_id: int, text: str) -> None:
        with suppress(ConnectionLost):
            await self.tell(Progress(call_id, text))


def _answer_type(message: Message[Any]) -> Any:
    return get_args(get_original_bases(type(message))[0])[0]


def _to_json(kind: Any, value: object) -> object:
    return adapter_of(kind).dump_python(value, mode="json")


@cache
def adapter_of(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
