"""Reads AT-SPI, one JSON request and answer to a line.

This is a script for the system's Python, which has PyGObject where ours has no wheel for it. It runs in a
sandbox, as it parses what apps send. pydbus's proxies need introspection data that toolkits do not give, so
calls go straight to its connection, many at a time.
"""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

import pydbus
from gi.repository import Gio, GLib

Node = dict[str, Any]
# An element's bus name and path, an interface, a method, and its arguments.
Call = tuple[Any, str, str, Any]

REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
NO_ELEMENT = "/org/a11y/atspi/null"
ANSWER_SECONDS = 3
CALLS_AT_ONCE = 200
NODES_AT_ONCE = 100
MAX_NODES = 4000
MAX_DEPTH = 100
MAX_NAME_CHARS = 2000
# A sheet or a long list has more children than can be asked for. Those on screen are found by position.
MAX_LISTED_CHILDREN, MAX_LISTED_CELLS = 3000, 200
PROBE_STEP = 8
MAX_HEADERS = 50
ON_SCREEN = GLib.Variant("(u)", (0,))
# GTK calls every cell of a list showing, and puts those that are scrolled away at the least integer.
NOWHERE = -(2**30)
LABELLED_BY = 2
# Of AtspiStateType and AtspiRole.
DEFUNCT, EDITABLE, FOCUSABLE, SELECTABLE, SHOWING = (1 << bit for bit in (6, 7, 11, 22, 25))
MANAGES_DESCENDANTS = 1 << 31
COMBO_BOX, PASSWORD_TEXT, TERMINAL = 11, 40, 60


class Bus:
    def __init__(self) -> None:
        self._bus = pydbus.connect(os.environ["AT_SPI_BUS_ADDRESS"])
        self.silent: set[str] = set()

    def ask(self, calls: list[Call]) -> list[Any]:
        """The answer to each call, or None. An app that lets one time out is not asked again."""
        answers: list[Any] = [None] * len(calls)
        waiting: set[int] = set()

        def receive(connection: Any, result: Any, index: int) -> None:
            waiting.remove(index)
            try:
                answers[index] = next(iter(connection.call_finish(result).unpack()), None)
            except GLib.Error as error:
                if error.matches(Gio.io_error_quark(), Gio.IOErrorEnum.TIMED_OUT):
                    self.silent.add(calls[index][0][0])

        context = GLib.MainContext.default()
        for index, ((name, path), interface, method, arguments) in enumerate(calls):
            if name not in self.silent and Gio.dbus_is_name(name) and GLib.Variant.is_object_path(path):
                waiting.add(index)
                options = None, Gio.DBusCallFlags.NO_AUTO_START, ANSWER_SECONDS * 1000, None
                self._bus.con.call(name, path, interface, method, arguments, *options, receive, index)
            while len(waiting) >= CALLS_AT_ONCE:
                context.iteration(True)
        while waiting:
            context.iteration(True)
        return answers

    def one(self, call: Call) -> Any:
        return self.ask([call])[0]

    def fill(self, wanted: list[tuple[Node, str, Call]]) -> None:
        """Store the answer to each call in its node, under its key."""
        answers = self.ask([call for _, _, call in wanted])
        for index, (node, key, _) in enumerate(wanted):
            if answers[index] is not None:
                node[key] = answers[index]


def method(element: Any, name: str, arguments: Any = None) -> Call:
    interface, _, member = name.partition(".")
    return element, f"org.a11y.atspi.{interface}", member, arguments


def attribute(element: Any, name: str) -> Call:
    interface, _, member = name.partition(".")
    arguments = GLib.Variant("(ss)", (f"org.a11y.atspi.{interface}", member))
    return element, "org.freedesktop.DBus.Properties", "Get", arguments


def has(node: Node, interface: str) -> bool:
    return f"org.a11y.atspi.{interface}" in node.get("interfaces", ())


def with_states(bus: Bus, nodes: list[Node]) -> list[Node]:
    """Those of `nodes` that still exist."""
    bus.fill([(node, "words", method(node["id"], "Accessible.GetState")) for node in nodes])
    for node in nodes:
        low, high = node.pop("words", (DEFUNCT, 0))
        node["states"] = low | high << 32
    return [node for node in nodes if not node["states"] & DEFUNCT]


def showing(bus: Bus, nodes: list[Node]) -> list[Node]:
    """Those of `nodes` that are on screen, with their areas."""
    nodes = [node for node in with_states(bus, nodes) if node["states"] & SHOWING]
    bus.fill([(node, "area", method(node["id"], "Component.GetExtents", ON_SCREEN)) for node in nodes])
    for node in nodes:
        if node["states"] & SELECTABLE and node.get("area", (0,))[0] < NOWHERE:
            node["states"] &= ~SHOWING
    return [node for node in nodes if node["states"] & SHOWING]


def describe(bus: Bus, nodes: list[Node]) -> None:
    wanted = []
    for node in nodes:
        element = node["id"]
        wanted += [
            (node, "role", method(element, "Accessible.GetRole")),
            (node, "name", attribute(element, "Accessible.Name")),
            (node, "count", attribute(element, "Accessible.ChildCount")),
            (node, "interfaces", method(element, "Accessible.GetInterfaces")),
        ]
    bus.fill(wanted)


def add_details(bus: Bus, nodes: list[Node], text_chars: int) -> None:
    wanted = []
    for node in nodes:
        element, role = node["id"], node.get("role")
        own_text = (
            node["states"] & EDITABLE or role == TERMINAL or not (node.get("count") or node.get("name"))
        )
        if has(node, "Text") and (own_text or role == PASSWORD_TEXT):
            wanted.append((node, "length", attribute(element, "Text.CharacterCount")))
        if has(node, "Value"):
            for key in ("Current", "Minimum", "Maximum"):
                wanted.append((node, key.lower(), attribute(element, f"Value.{key}Value")))
        if role == COMBO_BOX:
            first = GLib.Variant("(i)", (0,))
            wanted.append((node, "chosen", method(element, "Selection.GetSelectedChild", first)))
        if role == COMBO_BOX or not node.get("name"):
            wanted.append((node, "description", attribute(element, "Accessible.Description")))
            if role == COMBO_BOX or node["states"] & FOCUSABLE:
                wanted.append((node, "relations", method(element, "Accessible.GetRelationSet")))
                wanted.append((node, "attributes", method(element, "Accessible.GetAttributes")))
    bus.fill(wanted)
    wanted = []
    for node in nodes:
        # A password never leaves its app.
        if node.get("length") and node.get("role") not in (PASSWORD_TEXT, None):
            span = GLib.Variant("(ii)", (0, min(node["length"], text_chars)))
            wanted.append((node, "text", method(node["id"], "Text.GetText", span)))
        for kind, elements in node.pop("relations", ()):
            if kind == LABELLED_BY and elements:
                wanted.append((node, "label", attribute(elements[0], "Accessible.Name")))
        if "chosen" in node:
            wanted.append((node, "choice", attribute(node.pop("chosen"), "Accessible.Name")))
        node["placeholder"] = node.pop("attributes", {}).get("placeholder-text", "")
    bus.fill(wanted)


def children_by_position(bus: Bus, node: Node, deadline: float) -> list[Any]:
    """Headers, then the children on screen, found by stepping over each from left to right."""
    element = node["id"]
    columns = range(min(bus.one(attribute(element, "Table.NColumns")) or 0, MAX_HEADERS))
    found = bus.ask([method(element, "Table.GetColumnHeader", GLib.Variant("(i)", (n,))) for n in columns])
    left, y, width, height = node.get("area", (0, 0, 0, 0))
    bottom = y + height
    while y < bottom and time.monotonic() < deadline:
        x, below = left, []
        while x < left + width and time.monotonic() < deadline:
            child = bus.one(
                method(element, "Component.GetAccessibleAtPoint", GLib.Variant("(iiu)", (x, y, 0)))
            )
            area = None
            if child and child[1] != NO_ELEMENT and child != element:
                area = bus.one(method(child, "Component.GetExtents", ON_SCREEN))
            if area:
                found.append(child)
                below.append(area[1] + area[3])
                x = max(x + PROBE_STEP, area[0] + area[2])
            else:
                x += PROBE_STEP if below else max(PROBE_STEP, x - left)
        y = max(y + PROBE_STEP, min(below, default=y))
    return [child for child in found if child]


def list_children(bus: Bus, nodes: list[Node], deadline: float) -> None:
    wanted = []
    for node in nodes:
        by_cell = node["states"] & MANAGES_DESCENDANTS or has(node, "Table")
        if node.get("count", 0) > (MAX_LISTED_CELLS if by_cell else MAX_LISTED_CHILDREN):
            node["elements"] = children_by_position(bus, node, deadline)
        elif node.get("count") and node.get("role") != PASSWORD_TEXT:
            wanted.append((node, "elements", method(node["id"], "Accessible.GetChildren")))
    bus.fill(wanted)


def read_trees(bus: Bus, roots: list[Any], seconds: float, text_chars: int) -> Node:
    """What shows under each root, first things first. An element appears only where it is first reached."""
    deadline = time.monotonic() + seconds
    trees: list[Node] = [{"id": tuple(root), "depth": 0} for root in roots]
    seen = {tree["id"] for tree in trees}
    waiting = trees
    done: list[Node] = []
    too_deep = False
    while waiting and len(done) < MAX_NODES and time.monotonic() < deadline:
        nodes, waiting = showing(bus, waiting[:NODES_AT_ONCE]), waiting[NODES_AT_ONCE:]
        describe(bus, nodes)
        add_details(bus, nodes, text_chars)
        list_children(bus, nodes, deadline)
        for node in nodes:
            fresh = [each for each in dict.fromkeys(node.pop("elements", ())) if each not in seen]
            if fresh and node["depth"] == MAX_DEPTH:
                fresh, too_deep = [], True
            seen.update(fresh)
            node["children"] = [{"id": each, "depth": node["depth"] + 1} for each in fresh]
        waiting = [child for node in nodes for child in node["children"]] + waiting
        done += nodes
    for node in done:
        node["children"] = [child for child in node["children"] if "role" in child]
    cut = bool(waiting) or too_deep or time.monotonic() > deadline
    return {"nodes": [tidy(tree) for tree in trees], "cut": cut}


def tidy(node: Node) -> Node:
    node.pop("interfaces", None)
    for key in ("name", "description", "label", "choice", "placeholder"):
        node[key] = str(node.get(key, ""))[:MAX_NAME_CHARS]
    for child in node.get("children", ()):
        tidy(child)
    return node


def read_windows(bus: Bus) -> Node:
    apps = bus.one(method(REGISTRY, "Accessible.GetChildren"))
    if apps is None:
        raise RuntimeError("the accessibility registry does not answer")
    windows = bus.ask([method(app, "Accessible.GetChildren") for app in apps])
    nodes = showing(bus, [{"id": window} for each in windows for window in (each or ())[:MAX_LISTED_CELLS]])
    describe(bus, nodes)
    return {"nodes": [tidy(node) for node in nodes]}


def read_elements(bus: Bus, elements: list[Any]) -> Node:
    nodes: list[Node] = [{"id": tuple(element)} for element in elements]
    describe(bus, showing(bus, nodes))
    return {"nodes": [tidy(node) for node in nodes]}


def main() -> None:
    bus = Bus()
    readers: dict[str, Any] = {"windows": read_windows, "trees": read_trees, "elements": read_elements}
    for line in sys.stdin:
        request = json.loads(line)
        bus.silent.clear()
        answer = readers[request.pop("read")](bus, **request)
        print(json.dumps({**answer, "silent": list(bus.silent)}), flush=True)


if __name__ == "__main__":
    main()
