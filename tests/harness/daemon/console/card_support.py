"""Calls that wait for a person."""

import asyncio
from contextlib import asynccontextmanager

from tests.support.processes import eventually


async def card_of(daemon, call, part="approvals"):
    """The newest card, once the running `call` has one."""
    await eventually(lambda: call.done() or daemon.get("status")[part], "the card")
    assert not call.done(), call.result().text
    return daemon.get("status")[part][-1]


@asynccontextmanager
async def asked(daemon, agent, tool, /, **arguments):
    """The block gets the call's card. Unless it answers, the call is denied. The card then has a `reply`."""
    call = asyncio.ensure_future(agent.call(tool, **arguments))
    card = await card_of(daemon, call)
    try:
        yield card
    finally:
        answer(daemon, card, allow=False)
        card["reply"] = await call


def answer(daemon, card, **body):
    return daemon.request("POST", f"/api/approvals/{card['id']}", body)[0]
