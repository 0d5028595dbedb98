"""The JavaScript that runs in pages."""

import json
import re
import secrets
from functools import cache
from pathlib import Path

# Each lies beside the code that calls it. They share one scope, in this order.
_LIBRARY = """
    elements/dom elements/visibility elements/colours elements/generated elements/aria elements/widgets
    reading/walks/lines reading/walks/order reading/walks/tables reading/walks/walk reading/walks/modals
    reading/walks/controls reading/walks/clickables reading/walks/snapshot reading/walks/markdown
    elements/reach actions/scroll forms/fields forms/dropdowns actions/guards forms/editors elements/selectors
    actions/reporting/activity actions/reporting/effects reading/messages forms/passwords
    reading/small_screen actions/emulate tab/secrecy/concealing tab/secrecy/sealing
    forms/secret_entry recording/selectors
    person/person
"""
# These run in the page's own world, and share one scope.
_IN_THE_PAGE = [f"tab/injected/{name}" for name in ("timers", "clipboard", "internals", "console", "webgl")]
# The name of the events by which our world and the page's own talk about timers.
_CHANNEL = f'const CHANNEL = "t{secrets.token_hex(6)}";'
# Their name in a stack.
HOOKS_URL = "pmcp-hooks"
WEBGL_BINDING = f"w{secrets.token_hex(6)}"


@cache
def script(name: str) -> str:
    return (Path(__file__).parents[2] / f"{name}.js").read_text(encoding="utf-8")


@cache
def library() -> str:
    """An expression whose value is the `api` object of these files."""
    source = _compact("".join(map(script, _LIBRARY.split())))
    return f'(() => {{"use strict"; {_CHANNEL}\n{source}\nreturn api; }})()'


def _compact(source: str) -> str:
    """Without indents and comment lines, and in ASCII: one other character doubles what Chromium copies."""
    lines = (line for line in map(str.strip, source.split("\n")) if line and not line.startswith("//"))
    return re.sub(r"[^\0-\x7f]+", lambda found: json.dumps(found[0])[1:-1], "\n".join(lines))


def page_hooks() -> str:
    names = f'{_CHANNEL} const WEBGL_BINDING = "{WEBGL_BINDING}";'
    return f"(() => {{{names}\n{''.join(map(script, _IN_THE_PAGE))}}})()\n//# sourceURL={HOOKS_URL}"
