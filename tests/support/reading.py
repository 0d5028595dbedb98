"""Snapshots in a form that tests can compare."""

import re
from itertools import count


def numbered(text):
    """With its refs counted from 1, whatever the browser has shown before."""
    numbers = count(1)
    return re.sub(r'\[\d+\](?= \w+ ")', lambda _: f"[{next(numbers)}]", text)


async def whole(web, tool="browser_snapshot"):
    """The lines of every page, without headings and footers."""
    lines = []
    pages = count(1)
    while True:
        text = await web.do(tool, page=next(pages))
        assert len(text) <= 20_000
        lines += text.split("\n")[1:]
        footer = lines.pop() if re.match(r"page \d+ of \d+: ", lines[-1]) else ""
        if not footer.endswith("goes on"):
            return lines


async def lines_of(web, html, **more_pages):
    await web.show(html, **more_pages)
    return numbered("\n".join(await whole(web))).split("\n")
