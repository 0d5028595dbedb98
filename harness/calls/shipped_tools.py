"""The two servers' tools, for whoever must list them without starting or importing a server."""

import json
from functools import cache
from pathlib import Path

from harness.calls.tool import Hints, ToolListing

# scripts/tool_listing.py writes it from the tools' own declarations, and a test keeps it true.
LISTING_FILE = Path(__file__).with_suffix(".json")


@cache
def shipped_tools(tool_set: str) -> tuple[ToolListing, ...]:
    """All of `browser` or `computer`, whatever the permissions are now."""
    tools = json.loads(LISTING_FILE.read_bytes())[tool_set]
    return tuple(ToolListing(**tool | {"hints": Hints(**tool["hints"])}) for tool in tools)
