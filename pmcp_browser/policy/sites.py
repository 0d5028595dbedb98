"""The one site on which a call acts, for a person's permit. In any doubt there is none."""

import re
from collections.abc import Iterable

from harness.policy.secrets import origin_of

# Python and Chromium may find different hosts in anything else, as in `http://a.example\\@b.example`.
_PLAIN_START = re.compile(r"https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]+)?(?:[/?#]|\Z)", re.I | re.A)


def only_site(addresses: Iterable[str]) -> str:
    """The origin that all of these addresses or origins have, or else nothing."""
    sites = {origin_of(each) if _PLAIN_START.match(each) else None for each in addresses}
    return (sites.pop() or "") if len(sites) == 1 else ""
