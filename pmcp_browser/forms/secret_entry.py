"""Typing a secret, of which the agent knows only the name."""

from dataclasses import dataclass

from harness.common.errors import BadInput, HarnessError
from pmcp_browser.actions.reporting.report import ActionReport
from pmcp_browser.elements.element import Element
from pmcp_browser.policy.secrets import Destination


@dataclass(frozen=True)
class Secret:
    name: str


async def type_secret(field: Element, secret: Secret, report: ActionReport) -> Element:
    """It replaces what the field holds. Gives the field that had the last of it."""
    name = secret.name
    if field.about["kind"] != "input":
        raise BadInput(f"The secret {name} was not given to {field}: that is no plain text field.")
    judged = await field.call("destination")
    value = await field.tab.shared.secrets.value_for(name, Destination(**judged), str(field))
    if 0 <= await field.call("roomIn") < len(value):
        raise HarnessError(f"The secret {name} was not given to {field}: it is too long for that field.")
    report.aim(field.world)
    result = await field.call("putSecret", value, judged)
    if result == "stopped":
        raise HarnessError(
            f"The secret {name} was not given to {field}: the page moved the focus or changed the field "
            "meanwhile. Look again."
        )
    if result == "kept":
        report.did(f"Typed the secret {name} into {field}.")
    else:
        report.did(f"The page did not keep the secret {name} as typed, so {field} was cleared.", failed=True)
    await report.settle()
    return field
