"""What each tool does, in the words that the log and the cards share."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Verb(NamedTuple):
    """`told` are the arguments that say enough, or None if it takes all. `implied` is one that chose it."""

    done: str
    to_do: str
    told: tuple[str, ...] | None
    before_target: str
    implied: str

    def on(self, target: str) -> str:
        """`target` is an element, or a point as `at x=1 y=2`."""
        return f"{self.before_target} {target.removeprefix('at ')}" if self.before_target else target


# By a tool's name without its prefix.
_VERBS: dict[str, tuple[str, str, tuple[str, ...] | None]] = {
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
    "person": ("asked a person for help:", "ask a person for help:", ("reason",)),
    "resize": ("resized the tab", "resize the tab", None),
    "emulate": ("changed the emulation", "change the emulation", None),
    "mock": ("mocked requests", "mock requests", None),
    "move": ("moved the pointer", "move the pointer", ()),
    "clipboard": ("read the clipboard", "read the clipboard", ()),
}
# By a tool, an argument and its value. `...` is any value.
_VARIANTS: dict[tuple[str, str, object], tuple[str, str, tuple[str, ...] | None]] = {
    ("dialog", "accept", False): ("dismissed", "dismiss", ()),
    ("mock", "clear", True): ("removed mocks", "remove mocks", None),
    ("clipboard", "text", ...): ("set the clipboard to", "set the clipboard to", ("text",)),
    ("record", "action", "start"): ("started a recording", "start a recording", None),
    ("record", "action", "stop"): ("saved the recording", "save the recording", None),
    ("mouse", "action", "press"): ("held a mouse button down", "hold a mouse button down", ()),
    ("mouse", "action", "release"): ("released a mouse button", "release a mouse button", ()),
    ("window", "action", "focus"): ("focused", "focus", None),
    ("window", "action", "move"): ("moved", "move", None),
    ("window", "action", "resize"): ("resized", "resize", None),
    ("window", "action", "maximize"): ("maximized", "maximize", None),
    ("window", "action", "restore"): ("restored", "restore", None),
    ("window", "action", "close"): ("closed", "close", None),
    ("window", "action", "kill"): ("killed", "kill", None),
}
_BEFORE_TARGET = {
    "type": "into",
    "press": "in",
    "key": "in",
    "upload": "to",
    "move": "to",
    "mouse": "on",
    "snapshot": "of",
    "screenshot": "of",
}


def short_name(tool: str) -> str:
    return tool.partition("_")[2]


def verb_of(tool: str, arguments: Mapping[str, Any]) -> Verb | None:
    name = short_name(tool)
    before_target = _BEFORE_TARGET.get(name, "")
    for (each, key, value), words in _VARIANTS.items():
        if each == name and key in arguments and value in (..., arguments[key]):
            return Verb(*words, before_target, key)
    return Verb(*_VERBS[name], before_target, "") if name in _VERBS else None
