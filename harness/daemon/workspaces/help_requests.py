"""What a workspace's agents have asked a person to take over for. A request outlasts its call."""

import secrets
import time
from dataclasses import dataclass, field

from harness.calls.intent import Client
from harness.common.errors import HarnessError

MAX_OPEN = 4
# How long a request stays once no call waits for it. Its agent has probably gone by then.
UNATTENDED_SECONDS = 600


@dataclass(eq=False)
class HelpRequest:
    """`stopped` is why nobody can answer it now."""

    client: Client
    reason: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    asked: float = field(default_factory=time.time)
    attended: float = field(default_factory=time.monotonic)
    waiting_calls: int = 0
    handed_back: bool = False
    declined: bool = False
    stopped: str = ""

    @property
    def is_open(self) -> bool:
        return not (self.handed_back or self.declined or self.stopped)


class HelpRequests:
    """One for each client. One that was answered is kept for that client's next call."""

    def __init__(self) -> None:
        self._by_client: dict[str, HelpRequest] = {}

    def open(self, *, is_taken_over: bool) -> list[HelpRequest]:
        for request in list(self._by_client.values()):
            if request.waiting_calls or is_taken_over:
                request.attended = time.monotonic()
            elif time.monotonic() - request.attended > UNATTENDED_SECONDS:
                self.forget(request)
        return [each for each in self._by_client.values() if each.is_open]

    def of(self, client: Client) -> HelpRequest | None:
        return self._by_client.get(client.id)

    def add(self, request: HelpRequest) -> HelpRequest:
        if sum(each.is_open for each in self._by_client.values()) >= MAX_OPEN:
            raise HarnessError(
                f"{MAX_OPEN} other clients of this workspace wait for a person already, so nobody was asked. "
                "Call again later."
            )
        self._by_client[request.client.id] = request
        return request

    def forget(self, request: HelpRequest) -> None:
        if self.of(request.client) is request:
            del self._by_client[request.client.id]

    def note_hand_back(self) -> None:
        for request in self.open(is_taken_over=True):
            request.handed_back = True

    def stop(self, why: str) -> None:
        while self._by_client:
            self._by_client.popitem()[1].stopped = why
