"""While a tab is filmed, a new document stays blank until it conceals its secrets."""

import asyncio
from collections.abc import Iterable

from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.injected.scripts import script


class Curtain:
    """`exposures` counts the times that a page may have drawn a secret before it was concealed."""

    def __init__(self) -> None:
        self.exposures = 0
        self._scripts: dict[Session, asyncio.Future[Json]] = {}

    def lower(self, sessions: Iterable[Session]) -> list[asyncio.Future[Json]]:
        source = {"source": f"{{{script('tab/secrecy/curtain')}}}", "worldName": "pmcp-curtain"}
        added = {each: each.send("Page.addScriptToEvaluateOnNewDocument", **source) for each in sessions}
        self._scripts |= added
        return list(added.values())

    def follow(self, session: Session) -> None:
        if self._scripts:
            self.lower([session])

    def remove(self) -> None:
        scripts, self._scripts = self._scripts, {}
        for session, added in scripts.items():
            if added.done() and not added.cancelled() and not added.exception():
                session.send("Page.removeScriptToEvaluateOnNewDocument", **added.result())
