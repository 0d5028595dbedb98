"""An entry as a sentence: `codex clicked button "Delete" on shop.example/products/7 → went to /products`."""

import json
import re
from typing import Any

from harness.activity.entries import (
    CONSOLE,
    INTERRUPTED,
    UNDER_WAY,
    AdminEntry,
    CallEntry,
    ConnectionEntry,
    Entry,
)
from harness.activity.verbs import short_name, verb_of
from harness.common.concealment import MASK
from harness.common.text import one_line, printable, quoted, shorten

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
_DECISIONS = {"allowed": "(a person allowed it) ", "permitted": "(under a person's permit) "}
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
    name, arguments = short_name(call.tool), call.arguments
    if (verb := verb_of(call.tool, arguments)) and verb.told is not None:
        done, tried = verb.done, verb.to_do
        values = [_value(key, arguments[key]) for key in verb.told if key in arguments]
        target = call.target or _as_asked(arguments)
        if name == "wait" and ("text" in arguments or target):
            values = ["for", *values, target, "to go" * bool(arguments.get("gone"))]
        elif target:
            values.append(verb.on(target))
    elif verb:
        rest = {key: value for key, value in arguments.items() if key != verb.implied}
        done, tried, values = verb.done, verb.to_do, [summarise_arguments(rest)]
    else:
        done, tried, values = f"called {call.tool}", f"call {call.tool}", [summarise_arguments(arguments)]
    attempt = "asked" if call.outcome == "asking" else "began" if call.outcome in UNDER_WAY else "tried"
    deed = done if call.outcome == "done" else f"{attempt} to {tried}"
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
    return _DECISIONS.get(call.decision or "", "") + (f"→ {'; '.join(parts)}" if parts else "")


def _short(url: str, beside: str | None = None) -> str:
    """Without its scheme, and without its host where that is the one of `beside`."""
    if not (found := _ORIGIN.match(url)):
        return shorten(url, 160)
    other, rest = _ORIGIN.match(beside or ""), url[found.end() :]
    return shorten(rest or "/" if other and other[0] == found[0] else found[1] + rest, 160)
