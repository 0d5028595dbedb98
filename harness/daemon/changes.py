"""Waking whoever waits for something to change, so that nobody polls."""

import anyio


class Changes:
    def __init__(self) -> None:
        self._next: anyio.Event | None = None

    def next(self) -> anyio.Event:
        """Set at the next change. Take it before looking at the state, and none is missed."""
        self._next = self._next or anyio.Event()
        return self._next

    def tell(self) -> None:
        if self._next:
            self._next.set()
            self._next = None
