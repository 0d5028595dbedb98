"""Typing a secret, of which the agent knows only the name."""

from contextlib import suppress
from dataclasses import dataclass, replace

import anyio

from harness.common.errors import BadInput, HarnessError
from pmcp_browser.actions.pointer import ask_unless_leaving
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.forms.text_entry import BUSY_LOOKS, BUSY_SECONDS
from pmcp_browser.policy.secrets import Destination
from pmcp_browser.tab.errors import Obstacle, Stale


@dataclass(frozen=True)
class Secret:
    name: str


async def type_secret(field: Element, secret: Secret, report: ActionReport) -> Element:
    """It replaces what the field holds. Gives the field that had the last of it."""
    name, secrets = secret.name, field.tab.shared.secrets
    judged = await _destination(field, name)
    rest = await secrets.value_for(name, Destination(**judged), str(field))
    await field.frame.world()  # which now conceals this value too
    room = await field.call("roomIn")
    # Only a one-time code goes in by parts, since a page may repeat a part, and no part is masked.
    if room == 0 or (0 < room < len(rest) and secrets.listed[name].kind != "totp"):
        raise HarnessError(f"The secret {name} was not given to {field}: it is too long for that field.")
    size, where = room if room > 0 else len(rest), str(field)
    while True:
        await _put(field, name, rest[:size], judged, report)
        if not (rest := rest[size:]):
            break
        report.did(f"Typed only a part of the secret {name}, starting at {where}.")
        field = await _next_box(field)
        judged = await _destination(field, name)
        secrets.require_allowed(name, Destination(**judged), str(field))
    report.did(f"Typed the secret {name} into {where}{' and the boxes after it' * (where != str(field))}.")
    await report.settle()
    with suppress(Obstacle):
        contents = await ask_unless_leaving(field.tab, field.world, "contents", field.id)
        if contents and not contents["text"]:
            report.did(f"{report.summary} The page has since emptied the field.")
    return field


async def _destination(field: Element, name: str) -> Json:
    if field.about["kind"] != "input":
        raise BadInput(f"The secret {name} was not given to {field}: that is not a plain text field.")
    return dict(await field.call("destination"))


async def _put(field: Element, name: str, text: str, judged: Json, report: ActionReport) -> None:
    report.aim(field.world)
    before = report.summary
    report.did(f"Began to type the secret {name} into {field}.")  # a dialog may interrupt it
    result = await field.call("putSecret", text, judged)
    if result != "kept":
        report.did(before)
        raise HarnessError(
            f"The page did not keep the secret {name} as it was typed, so {field} was cleared."
            if result == "changed"
            else f"The secret {name} was not given to {field}: the page moved the focus or changed the field "
            "meanwhile. Look again."
        )


async def _next_box(field: Element) -> Element:
    for _ in range(BUSY_LOOKS):
        with suppress(Stale):
            if about := await field.call("nextBox"):
                return replace(field, about=about, remark="")
        await anyio.sleep(BUSY_SECONDS)
    raise HarnessError(f"{field} is full, and the page did not pass the focus on to another box.")
