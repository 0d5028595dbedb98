"""Telling the agent that a page asked for WebGL while it is off."""

from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.event_queue import EventQueue
from pmcp_browser.tab.injected.scripts import WEBGL_BINDING

WEBGL_IS_OFF = (
    "The page asked for WebGL, which is off, so it may fail or draw nothing. A person can set "
    "browser.webgl = true in control.toml, which weakens security, and restart the server."
)


def watch_for_webgl(session: Session, events: EventQueue) -> None:
    """To be sent before the page's scripts are added: `webgl.js` does nothing without this binding."""

    def called(event: Json) -> None:
        if event["name"] == WEBGL_BINDING:
            events.retract(WEBGL_IS_OFF)  # once, however many frames ask
            events.tell(WEBGL_IS_OFF)

    session.on("Runtime.bindingCalled", called)
    session.send("Runtime.addBinding", name=WEBGL_BINDING)
