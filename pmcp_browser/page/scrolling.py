"""Scrolling, and saying how far it really went."""

from pmcp_browser.chromium.cdp import Json
from pmcp_browser.page.changes import Account
from pmcp_browser.page.element import Element
from pmcp_browser.page.geometry import Point
from pmcp_browser.page.pointer import mouse
from pmcp_browser.page.tab import Tab
from pmcp_browser.page.target import Target, locate, reach, when_ready
from pmcp_browser.page.world import World

SHARE_OF_VIEWPORT = 0.85


async def scroll(tab: Tab, target: Target | None, delta: Point | None, account: Account) -> None:
    if target is not None and not isinstance(target, tuple) and delta is None:
        await when_ready(lambda: _into_view(tab, target, account))
        return
    main = await tab.frames.main.world()
    delta = delta or (0, round((await main.call("viewport"))["height"] * SHARE_OF_VIEWPORT))
    if target is None:
        await _main_box(tab, main, delta, account)
    else:
        await _wheel(tab, target, delta, account)


async def _into_view(tab: Tab, target: Target, account: Account) -> None:
    element = await locate(tab, target)
    account.aim(element.world)
    await element.call("scrollIntoView")
    account.did(f"Scrolled {element} into view.")


async def _main_box(tab: Tab, world: World, delta: Point, account: Account) -> None:
    before = await world.call("mainScroller", *delta)
    account.aim(world)
    after = await world.call("scrollBy", before["id"], *delta)
    account.did(await _describe(tab, world, before, after))


async def _wheel(tab: Tab, target: Target, delta: Point, account: Account) -> None:
    """A real wheel, as maps and grids that scroll by themselves need."""
    reached = await when_ready(lambda: reach(tab, target, enabled=False))
    element = reached.element
    inner = tab.frames.by_id.get(
        next((key for key, ids in element.world.owners.items() if ids[0] == element.id), "")
    )
    worlds = [await frame.world() for frame in (inner or element.frame).lineage()]
    start = [
        (world, await world.call("scrollPositions", element.id if world is element.world else 0, *delta))
        for world in worlds
    ]
    account.aim(element.world)
    account.expect_change = True
    account.did(f"Turned the wheel over {element}.")
    await mouse(tab, "mouseMoved", reached.point)
    await mouse(tab, "mouseWheel", reached.point, deltaX=delta[0], deltaY=delta[1])
    await account.settle()
    account.expect_change = False
    for world, boxes in start:
        for before, after in zip(
            boxes, await world.call("scrollPositionsOf", [box["id"] for box in boxes]), strict=True
        ):
            if (before["x"], before["y"]) != (after["x"], after["y"]):
                account.did(await _describe(tab, world, before, after))
                return
    account.did(
        f"Turned the wheel over {element}. No box scrolled: it is at its end, or moves by its own script."
    )


async def _describe(tab: Tab, world: World, before: Json, after: Json) -> str:
    name = (
        "the page" if after["isPage"] else str(Element(tab, world, await world.call("describe", after["id"])))
    )
    place = f"y={after['y']} of {after['maxY']}" + (
        f", x={after['x']} of {after['maxX']}" if after["maxX"] > 0 else ""
    )
    if (before["x"], before["y"]) == (after["x"], after["y"]):
        return f"Nothing scrolled: {name} is already at its end that way ({place})."
    return f"Scrolled {name} to {place}."
