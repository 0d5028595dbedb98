"""The CLIPBOARD selection. In X it is a promise by its owner, so text that we set is served by us."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from Xlib import X, Xatom
from Xlib.ext.xfixes import XFixesSetSelectionOwnerNotifyMask
from Xlib.protocol.event import SelectionNotify

from harness.common.errors import HarnessError
from harness.common.tasks import task_group
from pmcp_desktop.x11.connection import Connection, DisplayLost, Event

MAX_BYTES = 4 * 1024 * 1024
ANSWER_SECONDS = 5
_REQUEST_BYTES = 65536
_WAITING_REQUESTS = 64
_UTF8_TARGETS = ("UTF8_STRING", "text/plain;charset=utf-8", "TEXT")


class Clipboard:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self._text = ""
        self._owner: Any = None
        self._on_copy: Callable[[], None] | None = None

    async def set(self, text: str) -> None:
        self._text = text
        if not await self._x.run(self._own):
            raise HarnessError("Another program took the clipboard at the same moment. Try again.")

    async def get(self) -> str | None:
        """None if it holds no text."""
        for target, encoding in (("UTF8_STRING", "utf-8"), ("STRING", "latin-1")):
            if (content := await self._fetch(target)) is not None:
                return content.decode(encoding, "replace")
        return None

    def withdraw(self) -> None:
        """Serve nothing more of what we set. What an app has copied since then stays."""
        self._text = ""

    async def follow(self, on_copy: Callable[[], None]) -> None:
        """From now on, `on_copy` is called whenever an app takes the clipboard."""
        self._x.require("XFIXES", "following the clipboard")
        await self._x.run(self._select_owners)
        self._on_copy = on_copy

    def _select_owners(self) -> None:
        x = self._x
        x.display.xfixes_query_version()
        x.display.xfixes_select_selection_input(
            x.roots[0], x.atom("CLIPBOARD"), XFixesSetSelectionOwnerNotifyMask
        )
        x.display.sync()

    def _note_owner(self, event: Event) -> None:
        if self._on_copy:
            kind = (event.type, getattr(event, "sub_code", None))
            is_new_owner = kind == self._x.display.extension_event.SetSelectionOwnerNotify
            if is_new_owner and event.owner not in (X.NONE, self._owner):
                self._on_copy()

    def _new_window(self) -> Any:
        root = self._x.roots[0]
        return root.create_window(0, 0, 1, 1, 0, 0, X.InputOnly, event_mask=X.PropertyChangeMask)

    def _own(self) -> bool:
        self._owner = self._owner or self._new_window()
        selection = self._x.atom("CLIPBOARD")
        self._owner.set_selection_owner(selection, X.CurrentTime)
        return bool(self._x.display.get_selection_owner(selection) == self._owner)

    def _answer(self, request: Event) -> None:
        atom = self._x.atom
        place = request.property or request.target
        utf8 = [atom(name) for name in _UTF8_TARGETS]
        if request.target == atom("TARGETS"):
            request.requestor.change_property(place, Xatom.ATOM, 32, [request.target, *utf8, Xatom.STRING])
        elif request.target in (*utf8, Xatom.STRING):
            content = self._text.encode("latin-1" if request.target == Xatom.STRING else "utf-8", "replace")
            kind = utf8[0] if request.target == atom("TEXT") else request.target
            for start in range(0, len(content) or 1, _REQUEST_BYTES):
                mode = X.PropModeAppend if start else X.PropModeReplace
                request.requestor.change_property(
                    place, kind, 8, content[start : start + _REQUEST_BYTES], mode
                )
        else:
            place = X.NONE
        same = {key: getattr(request, key) for key in ("time", "requestor", "selection", "target")}
        request.requestor.send_event(SelectionNotify(property=place, **same))
        self._x.display.sync()

    async def _fetch(self, target: str) -> bytes | None:
        x = self._x
        # A new window each time, so that a late answer to an earlier request cannot pass for this one's.
        window, place, in_parts = await x.run(
            lambda: (self._new_window(), x.atom("CLIPBOARD"), x.atom("INCR"))
        )
        answers: list[Event] = []
        parts: list[Event] = []

        def notice(event: Event) -> None:
            if event.type == X.SelectionNotify and event.requestor == window:
                answers.append(event)
            elif answers and event.type == X.PropertyNotify and event.window == window:
                parts.extend([event] if event.state == X.PropertyNewValue else [])

        async def take(arrivals: list[Event]) -> Any:
            if not await x.until(lambda: arrivals, ANSWER_SECONDS):
                raise HarnessError("The app that holds the clipboard does not answer: it is busy or hung.")
            parts.clear()
            found = await x.run(window.get_property, place, X.AnyPropertyType, 0, MAX_BYTES // 4 + 1, True)
            return found if found and (found.format == 8 or found.property_type == in_parts) else None

        try:
            with x.listening(notice):
                await x.run(lambda: window.convert_selection(place, x.atom(target), place, X.CurrentTime))
                if not (found := await take(answers)):
                    return None
                content = b"" if found.property_type == in_parts else bytes(found.value)
                while found.property_type == in_parts and len(content) <= MAX_BYTES:
                    if not ((part := await take(parts)) and part.value):
                        break
                    content += bytes(part.value)
        finally:
            with anyio.CancelScope(shield=True), suppress(DisplayLost):
                await x.run(window.destroy)
        if len(content) > MAX_BYTES:
            raise HarnessError("The clipboard holds more than the limit of 4 MiB. Copy a smaller part.")
        return content


@asynccontextmanager
async def serve_clipboard(x: Connection) -> AsyncIterator[Clipboard]:
    clipboard = Clipboard(x)
    send, requests = anyio.create_memory_object_stream[Event](_WAITING_REQUESTS)

    def notice(event: Event) -> None:
        if event.type == X.SelectionRequest:
            with suppress(anyio.WouldBlock):
                send.send_nowait(event)

    async def answer() -> None:
        with suppress(DisplayLost):
            async for request in requests:
                await x.run(clipboard._answer, request)

    with send, requests, x.listening(notice), x.listening(clipboard._note_owner):
        async with task_group() as tasks:
            tasks.start_soon(answer)
            yield clipboard
