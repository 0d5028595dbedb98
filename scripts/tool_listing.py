"""Write the shipped list of tools from the tools' own declarations. Run it after changing a tool."""

import json
from dataclasses import asdict

from harness.calls.shipped_tools import LISTING_FILE
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS

if __name__ == "__main__":
    sets = {"browser": BROWSER_TOOLS, "computer": DESKTOP_TOOLS}
    listing = {name: [asdict(tool.listing) for tool in tools] for name, tools in sets.items()}
    LISTING_FILE.write_text(json.dumps(listing, indent=1) + "\n")
