"""What a page expects of a desktop browser, and would miss in the sandbox or do unseen."""

import secrets

from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.event_queue import EventQueue
from pmcp_browser.tab.injected.scripts import script

PRINT_NOTICE = "The page asked to print, but nothing was printed. browser_pdf saves it as a PDF."
_PRINT_BINDING = f"p{secrets.token_hex(6)}"


def install_stand_ins(session: Session, events: EventQueue) -> None:
    source = f'(() => {{const PRINT_BINDING = "{_PRINT_BINDING}";\n{script("tab/injected/stand_ins")}}})()'

    def called(event: Json) -> None:
        if event["name"] == _PRINT_BINDING:
            events.tell(PRINT_NOTICE)

    session.on("Runtime.bindingCalled", called)
    session.send("Runtime.addBinding", name=_PRINT_BINDING)
    session.send("Page.addScriptToEvaluateOnNewDocument", source=source, runImmediately=True)


def appear_online(session: Session) -> None:
    """The sandbox has no network device, so `navigator.onLine` would be false. No request is slowed."""
    # With a latency of 0, Chromium would take this for the end of an override.
    unlimited = {"downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.overrideNetworkState", offline=False, latency=1, **unlimited)
