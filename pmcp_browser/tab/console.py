"""A tab's console: what its scripts log, their uncaught errors, and the browser's own complaints."""

import json
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from harness.common.concealment import KNOWN_SECRETS
from harness.common.text import one_line
from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.tab.injected.scripts import HOOKS_URL
from pmcp_browser.tab.urls import shown

KEPT_MESSAGES = 1000
KEPT_UNCAUGHT = 100
MAX_MESSAGE_CHARS = 2000
MAX_CALLS = 10
_WITHHELD = "(Not shown: the browser has cut this message short, and it may hold a part of a secret.)"
_LEVELS = {"error": "error", "assert": "error", "warning": "warning", "debug": "debug", "verbose": "debug"}
# A line of V8's `error.stack`: `at name (url:line:column)`, or `at url:line:column`.
_CALL = re.compile(r"    at (?:(.{1,200}?) \()?(?:async )?(\S{1,2000}):(\d{1,9}):(\d{1,9})\)?")


@dataclass(slots=True)
class Context:
    """Where a document's scripts run."""

    session: Session
    id: int
    origin: str = ""
    alive: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """A place in a stack. Lines and columns count from 1."""

    function: str
    url: str
    line: int
    column: int

    @property
    def place(self) -> str:
        return f"{shown(self.url, 200)}:{self.line}:{self.column}"

    def __str__(self) -> str:
        return f"{one_line(self.function, 80)} ({self.place})" if self.function else self.place


@dataclass(slots=True, eq=False)
class Message:
    """`is_mapped` once its stack has been through the source maps. `remark` is ours, about that."""

    level: str
    text: str
    stack: list[Call] = field(default_factory=list)
    context: Context | None = None
    is_mapped: bool = False
    remark: str = ""

    def lines(self) -> list[str]:
        remark = [f"  ({self.remark})"] if self.remark else []
        return [f"{self.level}: {self.text}", *(f"  at {call}" for call in self.stack), *remark]


class Console:
    """`first_uncaught` is the first line of `first_error`. An action clears it, to learn of the next.

    `guards` says whether an origin's pages may hold a secret.
    """

    def __init__(self, guards: Callable[[str], bool]) -> None:
        self._guards = guards
        self.messages: deque[Message] = deque(maxlen=KEPT_MESSAGES)
        # Apart, so that a flood of other messages does not push them out.
        self.uncaught: deque[Message] = deque(maxlen=KEPT_UNCAUGHT)
        self.total = 0
        self.first_uncaught: str | None = None
        self.first_error: Message | None = None

    def follow(self, session: Session) -> None:
        contexts = _Contexts(session)
        session.on("Runtime.consoleAPICalled", partial(self._logged, contexts))
        session.on("Runtime.exceptionThrown", partial(self._thrown, contexts))
        session.on("Log.entryAdded", self._complained)

    def _add(self, level: str, text: str, stack: list[Call], context: Context | None = None) -> Message:
        text = one_line(self._without_secrets(text, context)[: 2 * MAX_MESSAGE_CHARS], MAX_MESSAGE_CHARS)
        calls = [call for call in stack if call.url != HOOKS_URL]
        self.messages.append(Message(_LEVELS.get(level, "log"), text, calls[:MAX_CALLS], context))
        self.total += 1
        return self.messages[-1]

    def _without_secrets(self, text: str, context: Context | None) -> str:
        """A long string inside an object is cut before we get it, and only a whole secret can be masked."""
        is_cut = "…" in text.replace(", …", "").replace("{…}", "").replace("[…]", "").replace(": …", "")
        return _WITHHELD if is_cut and context and self._guards(context.origin) else KNOWN_SECRETS.hide(text)

    def _logged(self, contexts: "_Contexts", event: Json) -> None:
        parts = [_describe(each) for each in event["args"][:50]]
        stack = next((calls for _, calls in parts if calls), [])
        if not stack and event["type"] in ("trace", "assert"):
            stack = _calls_of(event)
        text = " ".join(KNOWN_SECRETS.hide(text)[: MAX_MESSAGE_CHARS + 1] for text, _ in parts)
        self._add(event["type"], text, stack, contexts.get(event["executionContextId"]))

    def _thrown(self, contexts: "_Contexts", event: Json) -> None:
        details = event["exceptionDetails"]
        text, stack = _describe(details["exception"]) if "exception" in details else (details["text"], [])
        stack = stack or _calls_of(details)
        if not stack and details.get("url"):  # a syntax error has a place, and no stack
            stack = [_call(details)]
        context = contexts.get(details.get("executionContextId", 0))
        text = self._without_secrets(text, context)
        self.uncaught.append(self._add("error", f"Uncaught {text}", stack, context))
        if not self.first_uncaught:
            self.first_uncaught = one_line(text[:1000].partition("\n")[0])
            self.first_error = self.uncaught[-1]

    def _complained(self, event: Json) -> None:
        entry = event["entry"]
        message = self._add(entry["level"], entry["text"], [])
        if entry.get("url"):
            message.text += f" ({shown(entry['url'], 200)})"
        # A worker's error comes only in this way, and in Chromium's words.
        if entry["level"] == "error" and entry["text"].startswith("Uncaught "):
            self.uncaught.append(message)


class _Contexts:
    """Those of one session. Their numbers come again in the next process."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._live: dict[int, Context] = {}
        session.on("Runtime.executionContextCreated", lambda event: self._made(event["context"]))
        session.on("Runtime.executionContextDestroyed", lambda event: self._end(event["executionContextId"]))
        session.on("Runtime.executionContextsCleared", lambda _: self._end(*self._live))

    def get(self, number: int) -> Context:
        return self._live.get(number) or Context(self._session, number)

    def _made(self, about: Json) -> None:
        self._end(about["id"])
        self._live[about["id"]] = Context(self._session, about["id"], about["origin"], alive=True)

    def _end(self, *numbers: int) -> None:
        for number in numbers:
            if context := self._live.pop(number, None):
                context.alive = False


def _call(about: Json) -> Call:
    name, line, column = about.get("functionName", ""), about["lineNumber"], about["columnNumber"]
    return Call(name[:200], about["url"][:2000], line + 1, column + 1)


def _calls_of(event: Json) -> list[Call]:
    return [_call(each) for each in event.get("stackTrace", {}).get("callFrames", ()) if each["url"]]


def _describe(value: Json) -> tuple[str, list[Call]]:
    """A logged value as text, and its stack if it is an error."""
    drawn = _drawn(value)
    if value.get("subtype") != "error":
        return drawn or preview(value), []
    text, _, rest = KNOWN_SECRETS.hide(preview(value))[:50_000].partition("\n    at ")
    found = filter(None, map(_CALL.fullmatch, f"    at {rest}".split("\n")[: 3 * MAX_CALLS]))
    calls = [Call(each[1] or "", each[2], int(each[3]), int(each[4])) for each in found]
    return f"{text} {drawn}".strip(), calls


def _drawn(value: Json) -> str:
    """What console.js made of the value as it was logged."""
    header = json.loads(value["customPreview"]["header"]) if "customPreview" in value else None
    return header[-1] if isinstance(header, list) and header and isinstance(header[-1], str) else ""


def thrown_text(details: Json) -> str:
    return preview(details["exception"]) if "exception" in details else str(details["text"])


def preview(value: Json) -> str:
    """A value as the protocol sums it up."""
    if "preview" in value and value.get("subtype") in (None, "array"):
        is_list, about = "subtype" in value, value["preview"]
        parts = [
            ("" if is_list else f"{each['name']}: ") + each.get("value", "…") for each in about["properties"]
        ]
        inside = ", ".join([*parts, "…"] if about["overflow"] else parts)
        return f"[{inside}]" if is_list else f"{{{inside}}}"
    if "description" in value or "value" not in value:
        return str(value.get("description", value["type"]))
    return str(value["value"]) if value["type"] == "string" else json.dumps(value["value"])
