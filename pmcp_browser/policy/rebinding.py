"""A name stays on the side of the approved address ranges where a browser first found it.

Whoever owns a name chooses its addresses, and may give others at each look-up. If one origin could be both
outside and inside, its page from outside could read the server inside.
"""

from pmcp_browser.policy.verdict import Reason, Verdict

# A page can make up names without end.
MAX_ENDPOINTS = 100_000


class Sides:
    """For each host and port, whether a range opened it. Kept without ranges too, as one may come later."""

    def __init__(self) -> None:
        self._in_range: dict[int, bool] = {}

    def in_range(self, host: str, port: int) -> bool | None:
        """None for one that has not been found yet."""
        return self._in_range.get(hash((host, port)))

    def hold(self, host: str, port: int, verdict: Verdict) -> Verdict:
        """`verdict`, unless it is from the other side. Once this is full, no new name gets into a range."""
        if verdict.refusal:
            return verdict
        if len(self._in_range) < MAX_ENDPOINTS:
            self._in_range.setdefault(hash((host, port)), verdict.in_range)
        return verdict if verdict.in_range == bool(self.in_range(host, port)) else Verdict(Reason.REBINDING)
