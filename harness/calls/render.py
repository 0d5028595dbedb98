"""An Outcome as the text that a model reads, within the size limit."""

from harness.calls.fitting import fitting_length, utf8_size
from harness.calls.outcome import Outcome
from harness.common.text import notice, printable

MAX_REPLY_CHARS = 20_000
# Codex cuts the middle out of a reply of about 40 kB, which 13,500 Chinese characters are.
MAX_REPLY_BYTES = 32_000
MAX_CHANGE_CHARS = 2_000
MAX_NOTICE_CHARS = 1_200
MAX_NOTICE_BYTES = 2_400


def render(outcome: Outcome) -> str:
    notices = "\n".join(map(notice, outcome.notices))
    notices = clip(notices, "they were more notices.", MAX_NOTICE_CHARS, MAX_NOTICE_BYTES)
    lines = (notices, outcome.text, *map(notice, outcome.events), *outcome.changes)
    return clip(printable("\n".join(filter(None, lines))), "ask for a smaller part.")


def clip(
    text: str, way_to_the_rest: str, limit: int = MAX_REPLY_CHARS, max_bytes: int = MAX_REPLY_BYTES
) -> str:
    """`text`, cut to `limit` characters and `max_bytes`, with a last line that says so."""
    if len(text) <= limit and utf8_size(text) <= max_bytes:
        return text
    last_line = utf8_size(way_to_the_rest) + 60
    kept = fitting_length(text, limit - last_line, max_bytes - last_line)
    return f"{text[:kept]}\n" + notice(f"{len(text) - kept:,} more characters were cut: {way_to_the_rest}")
