"""Pages that tell their site what they receive."""

import json

from tests.harness.daemon.support import page
from tests.support.processes import eventually

# Without waiting, the reports could overtake each other.
_TELL = """<script>function tell(what) {
  const request = new XMLHttpRequest();
  request.open("POST", "/told", false);
  request.send(JSON.stringify(what));
}</script>"""


def telling(site, body, path="/"):
    """Serve `body`, whose scripts have `tell`, and forget what was told. Gives its address."""
    site.pages |= {path: page("Shop", _TELL + body), "/told": ""}
    site.requests.clear()
    return site.url(path)


def told(site):
    return [json.loads(each.body) for each in site.requests if each.path == "/told"]


async def is_told(site, *expected):
    """All that has been told since this was last asked."""
    await eventually(lambda: len(told(site)) >= len(expected), f"the page to tell {expected}"[:300])
    assert told(site) == list(expected)
    site.requests.clear()
