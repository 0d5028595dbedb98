"""The words for what an action did that no line of a snapshot shows."""

from contextlib import suppress

from harness.common.text import quoted
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.elements.element import Element
from pmcp_browser.tab.errors import Stale
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.world import World

NOTHING = "Nothing on the page has changed."


async def describe_side_effects(world: World | None) -> list[str]:
    """What is worth telling whether or not the snapshot has changed."""
    found: Json = {}
    with suppress(Stale):
        found = await world.call("sideEffects") if world and world.alive else {}
    told = [_icon_in_words(found["icon"])] if found.get("icon") else []
    if found.get("copied") is True:
        told.append("Something was copied to the clipboard.")
    elif found.get("copied") is False:
        told.append("Nothing was copied: this page may hold a secret. Read the text, and type it.")
    elif found.get("copied"):
        told.append(f"Copied to the clipboard: {quoted(found['copied'])}")
    return told


def _icon_in_words(icon: Json) -> str:
    name = icon.get("came", icon.get("went"))
    verb = (
        "disappeared beside"
        if "came" not in icon
        else "changed beside"
        if "went" in icon
        else "appeared beside"
    )
    return f"An icon {verb} it" + (f": hint {quoted(name)}." if name else ".")


async def describe_looks(tab: Tab, worlds: list[World]) -> list[str]:
    """For an action after which the snapshot is as it was. The first world is the one that had the input."""
    told = []
    for world in worlds:
        with suppress(Stale):
            told += _in_words(tab, world, await world.call("effects"), had_input=world is worlds[0])
    return list(dict.fromkeys(told))[:3]


def _in_words(tab: Tab, world: World, found: Json, *, had_input: bool) -> list[str]:
    told = []
    if icon := found.get("icon"):
        told.append(_icon_in_words(icon))
    elif found.get("look"):
        told.append("Its appearance changed, but no text did. browser_screenshot shows how.")
    elif elsewhere := found.get("elsewhere"):
        part = "the page" if elsewhere is True else Element(tab, world, elsewhere)
        told.append(f"The appearance of {part} changed, but no text did. browser_screenshot shows how.")
    if found.get("scrolled"):
        told.append("The page, or a box in it, scrolled.")
    if found.get("focused") and had_input:
        told.append(f"The focus is in {Element(tab, world, found['focused'])}.")
    if found.get("selected"):
        told.append(f"Selected: {found['selected']:,} characters.")
    if not told and found.get("drawing") and had_input:
        told.append("No text has changed. A canvas or video may have changed: check with browser_screenshot.")
    if not told and found.get("markup"):
        told.append("The page's script changed only parts that cannot be seen now.")
    return told
