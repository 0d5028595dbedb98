"""An entry as a sentence: `codex clicked button "Delete" on shop.example/products/7 → went to /products`."""

import json
import re
from typing import Any

from harness.activity.entries import CONSOLE, INTERRUPTED, AdminEntry, CallEntry, ConnectionEntry, Entry
from harness.common.concealment import MASK
from harness.common.text import one_line, printable, quoted, shorten

# By a tool's name without its prefix: as it is done, as it is tried, and the arguments that say enough.
_VERBS = {
    "navigate": ("loaded", "load", ()),
    "open": ("opened the browser", "open the browser", ()),
    "new_tab": ("opened a tab", "open a tab", ()),
    "back": ("went back", "go back", ()),
    "forward": ("went forward", "go forward", ()),
    "reload": ("reloaded the page", "reload the page", ()),
    "close_tab": ("closed a tab", "close a tab", ()),
    "close": ("closed the browser", "close the browser", ()),
    "click": ("clicked", "click", ()),
    "hover": ("hovered over", "hover over", ()),
    "drag": ("dragged", "drag", ()),
    "scroll": ("scrolled", "scroll", ()),
    "type": ("typed", "type", ("text", "secret")),
    "fill": ("filled in", "fill in", ()),
    "press": ("pressed", "press", ("key",)),
    "key": ("pressed", "press", ("key",)),
    "upload": ("uploaded", "upload", ("paths",)),
    "dialog": ("accepted", "accept", ()),
    "eval": ("ran the script", "run the script", ("expression",)),
    "wait": ("waited", "wait", ("text", "ms", "seconds")),
    "snapshot": ("took a snapshot", "take a snapshot", ()),
    "screenshot": ("took a screenshot", "take a screenshot", ()),
    "read": ("read the text", "read the text", ()),
    "open_app": ("opened the app", "open the app", ("name",)),
}
_DISMISSED = ("dismissed", "dismiss", ())
_BEFORE_TARGET = {"type": "into", "press": "in", "upload": "to", "snapshot": "of", "screenshot": "of"}
_VALUES = {
    "secret": "the secret {}",
    "ms": "{} ms",
    "seconds": "{} s",
    "key": "{}",
    "name": "{}",
}
_ENDINGS = {
    "running": "running",
    "asking": "waits for a person",
    "cancelled": "cancelled by its client",
    INTERRUPTED: "interrupted: its server ended, and it may have taken effect",
}
_ORIGIN = re.compile(r"https?://([^/?#]*)")


def story(entry: Entry) -> str:
    match entry:
        case CallEntry():
            told = _call(entry)
        case ConnectionEntry():
            many = f"{entry.count:,} connections" if entry.count > 1 else "a connection"
            port = ", other ports" if entry.port is None else f":{entry.port}"
            host = f"[{entry.host}]" if ":" in entry.host else entry.host
            where = "further hosts" if host == "*" else host if "*" in host else host + port
            told = f"the guard {entry.outcome} {many} to {where} ({entry.reason})"
        case AdminEntry():
            told = f"{'a person in the console' if entry.by == CONSOLE else entry.by} {entry.what}"
    return " ".join(printable(told).split())


def summarise_arguments(arguments: dict[str, Any]) -> str:
    pairs = (f"{name}={_text_of(value)}" for name, value in arguments.items())
    return one_line(" ".join(pairs))


def _call(call: CallEntry) -> str:
    name, arguments = call.tool.partition("_")[2], call.arguments
    is_refused_dialog = name == "dialog" and arguments.get("accept") is False
    if verb := _DISMISSED if is_refused_dialog else _VERBS.get(name):
        done, tried, told = verb
        values = [_value(key, arguments[key]) for key in told if key in arguments]
        target = call.target or _as_asked(arguments)
        if name == "wait" and ("text" in arguments or target):
            values = ["for", *values, target, "to go" * bool(arguments.get("gone"))]
        elif target:
            values += [_BEFORE_TARGET.get(name, ""), target]
    else:
        done, tried, values = f"called {call.tool}", f"call {call.tool}", [summarise_arguments(arguments)]
    deed = (
        done if call.outcome == "done" else f"{'began' if call.outcome in _ENDINGS else 'tried'} to {tried}"
    )
    page = f"{'' if name == 'navigate' else 'on '}{_short(call.url)}" if call.url else ""
    window = f"in the window {quoted(call.window)}" if call.window else ""
    return " ".join(filter(None, (call.client, deed, *values, page, window, _ending(call))))


def _as_asked(arguments: dict[str, Any]) -> str:
    """For a target that was never found, or is no element."""
    if "x" in arguments:
        return f"at x={arguments['x']} y={arguments.get('y')}"
    return f"ref {arguments['ref']}" if "ref" in arguments else str(arguments.get("selector", ""))


def _value(name: str, value: object) -> str:
    if isinstance(value, dict) and isinstance(length := value.get("length"), int):
        return "a character key" if name == "key" else f"{length:,} character{'s' * (length != 1)}"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return _VALUES[name].format(value) if name in _VALUES else quoted(str(value), 120)


def _text_of(value: object) -> str:
    if isinstance(value, dict) and set(value) == {"length"}:
        return MASK
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _ending(call: CallEntry) -> str:
    parts = []
    if call.outcome != "done":
        cause = f": {shorten(call.cause, 240)}" if call.cause else ""
        parts.append(_ENDINGS.get(call.outcome, call.outcome) + cause)
    if call.went_to:
        parts.append(f"went to {_short(call.went_to, beside=call.url)}")
    parts += (f"saved {path.rpartition('/')[2]}" for path in call.files)
    allowed = "(a person allowed it) " * (call.decision == "allowed")
    return allowed + (f"→ {'; '.join(parts)}" if parts else "")


def _short(url: str, beside: str | None = None) -> str:
    """Without its scheme, and without its host where that is the one of `beside`."""
    if not (found := _ORIGIN.match(url)):
        return shorten(url, 160)
    other, rest = _ORIGIN.match(beside or ""), url[found.end() :]
    return shorten(rest or "/" if other and other[0] == found[0] else found[1] + rest, 160)
