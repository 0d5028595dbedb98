"""An Intent in the words that a person is shown, in the console and by `harness approvals`. No I/O."""

import json
from dataclasses import dataclass
from typing import Any

from harness.activity.verbs import short_name, verb_of
from harness.calls.intent import Control, Intent, Subject
from harness.common.text import quoted, shorten

# A longer value, or one with anything unusual in it, stands below the sentence.
MAX_INLINE_CHARS = 80
MAX_URL_CHARS = 200
_LOADS = ("navigate", "open", "new_tab")
_CLICKS = {2: "double-click", 3: "triple-click"}


@dataclass(frozen=True)
class Detail:
    name: str
    text: str


@dataclass(frozen=True)
class Wording:
    """Each argument that `sentence` does not say is whole in `details`."""

    sentence: str
    details: list[Detail]


def visible(text: str) -> str:
    """Text in which nothing can hide: direction overrides and their kin are spelt out."""
    return "".join(char if char.isprintable() or char == "\n" else f"<U+{ord(char):04X}>" for char in text)


def word(intent: Intent) -> Wording:
    """Each part takes the arguments that it says out of `rest`."""
    tool, subject, rest = intent.call.tool, intent.subject, dict(intent.arguments)
    name, verb = short_name(tool), verb_of(tool, rest)
    if not verb:
        return Wording(f"Call {tool} {_place(subject)}".strip() + ".", _details(rest))
    if verb.implied not in (verb.told or ()):
        rest.pop(verb.implied, None)
    if rest.get("secret") and rest.get("text") == "":  # a model's filler
        del rest["text"]
    to_do, fields = verb.to_do, list[Detail]()
    if name == "click" and "count" in rest:
        to_do = _CLICKS[rest.pop("count")]
    parts = [to_do[0].upper() + to_do[1:], *(_value(key, rest) for key in verb.told or () if key in rest)]
    place = _place(subject)
    if name in _LOADS and rest.get("url"):
        parts += ["at" * (name != "navigate"), _value("url", rest)]
        place = f"in place of {_page(subject)}" if subject.page else ""
    elif name == "fill":
        fields = [_field(subject, index, each) for index, each in enumerate(rest.pop("fields"))]
        parts.append(f"{len(fields)} field{'s' * (len(fields) != 1)}")
    elif name == "drag":
        for index, end in enumerate(key for key in ("from", "to") if key in rest):
            parts += [end, _target(subject, index, dict(rest.pop(end))).removeprefix("at ") or "the page"]
    elif name == "dialog" and subject.dialog:
        message = subject.dialog.message
        parts.append(f"the {subject.dialog.kind} dialog {quoted(message, 600) if message else ''}".strip())
    elif name == "window":
        rest.pop("window", None)
        apps = ", ".join(map(_control, subject.controls))
        parts, place = [*parts, apps or _windows(subject)], ""
    elif target := _target(subject, 0, rest):
        parts.append(verb.on(target))
    elif name in ("type", "press") and subject.page:
        parts.append("with the focus on no element,")
    if subject.page:
        rest.pop("tab", None)
    ending = ", then press Enter." if rest.pop("submit", False) else "."
    return Wording(" ".join(filter(None, (*parts, place))) + ending, fields + _details(rest))


def _value(key: str, rest: dict[str, Any]) -> str:
    value = rest[key]
    if key == "expression":
        return "below"
    if key == "paths":
        return f"{len(value)} file{'s' * (len(value) != 1)}"
    if len(value) > (MAX_URL_CHARS if key == "url" else MAX_INLINE_CHARS) or not _is_plain(value):
        return f"the {'address' if key == 'url' else key} below"
    del rest[key]
    if key == "secret":
        return f"the secret {quoted(value)}" if value else ""
    return value if key in ("url", "key") and value and " " not in value else f'"{value}"'


def _is_plain(text: str) -> bool:
    """Whether it cannot be mistaken for the sentence's own words."""
    return text.isprintable() and '"' not in text


def _target(subject: Subject, index: int, table: dict[str, Any]) -> str:
    """The element that a ref or a selector has come to mean, and the point if it is one."""
    control = next((_control(each) for each in subject.controls if each.target == index), "")
    if control:
        table.pop("ref", None)
        table.pop("selector", None)
    point = f"at x={table.pop('x'):g} y={table.pop('y'):g}" if "x" in table else ""
    return f"{control} {point}".strip()


def _control(control: Control) -> str:
    named = f"{control.role} {quoted(control.name)}" if control.name else f"an unnamed {control.role}"
    return f"{named} (in a frame from {control.frame})" if control.frame else named


def _field(subject: Subject, index: int, field: dict[str, Any]) -> Detail:
    name = _target(subject, index, dict(field)) or "the page"
    if field.get("secret"):
        return Detail(f"{name}, from the secret", _text("secret", field["secret"]))
    return Detail(name, _text("value", field["value"]))


def _page(subject: Subject) -> str:
    assert subject.page
    title, url = subject.page.title, shorten(subject.page.url, MAX_URL_CHARS)
    return f"{quoted(title)} ({url})" if title else url


def _windows(subject: Subject) -> str:
    return " and ".join(
        f"the window {quoted(each.title)}{', which has a menu open' * each.menu_open}"
        for each in subject.windows
    )


def _place(subject: Subject) -> str:
    if subject.page:
        return f"on {_page(subject)}"
    return f"in {_windows(subject)}" if subject.windows else ""


def _details(arguments: dict[str, Any]) -> list[Detail]:
    details = []
    for key, value in arguments.items():
        text = _text(key, value)
        lines = text.count("\n") + 1
        details.append(Detail(f"{key}, {lines:,} lines" if lines > 1 else key, text))
    return details


def _text(key: str, value: object) -> str:
    if isinstance(value, list):
        return "\n".join(_text(key, each) for each in value)
    if not isinstance(value, str):
        return visible(json.dumps(value, ensure_ascii=False))
    if key in ("expression", "body"):
        return visible(value.replace("\r\n", "\n").replace("\t", "    "))
    # A typed line break may send a form, and at the end it would not be seen.
    return visible(value).replace("\n", "↵\n").removesuffix("\n") or "(empty)"
