"""What can stand between a call and its page."""

from harness.common.errors import HarnessError
from pmcp_browser.chromium.cdp import Json


class Obstacle(HarnessError):
    """Raised in the page, with no words yet: `Element.call` adds them, as it knows what was aimed at."""

    def __init__(self, details: Json) -> None:
        super().__init__("The page changed during that call. Look again with browser_snapshot.")
        self.kind: str = details["obstacle"]
        self.details = details


class Stale(HarnessError):
    """The element, or its whole document, has gone."""


class NotReady(HarnessError):
    """The target cannot be used now, and may be in a moment."""


class Missing(NotReady):
    pass


class Hidden(NotReady):
    """`point` is where it would be, in its frame, if it is only transparent."""

    point: tuple[float, float] | None = None


class Covered(NotReady):
    pass


class Disabled(NotReady):
    pass


class ReadOnly(NotReady):
    pass


class Interrupted(HarnessError):
    """The tab itself cannot go on."""


class NotAsConfirmed(Interrupted):
    """The call would hit something else than a person has allowed."""


class DialogOpen(Interrupted):
    pass


class TabClosed(Interrupted):
    pass


class Busy(Interrupted):
    pass


class Trapped(Interrupted):
    """Between two pages, behind a dialog that Chromium lets nobody answer."""


class Crashed(Interrupted):
    pass
