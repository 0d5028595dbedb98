"""The JavaScript that runs in pages."""

import secrets
from functools import cache
from pathlib import Path

_LIBRARY = """
    dom visibility colours generated aria lines tables walk modals snapshot markdown
    reach scroll fields guards editors activity
"""
# The name of the events by which our world and the page's own talk about timers.
_CHANNEL = f'const CHANNEL = "t{secrets.token_hex(6)}";'


@cache
def script(name: str) -> str:
    return (Path(__file__).with_name("js") / f"{name}.js").read_text(encoding="utf-8")


@cache
def library() -> str:
    """An expression whose value is the `api` object of these files."""
    return f'(() => {{"use strict"; {_CHANNEL}\n{"".join(map(script, _LIBRARY.split()))}\nreturn api; }})()'


def timer_watch() -> str:
    return f"(() => {{{_CHANNEL}\n{script('timers')}}})()"
