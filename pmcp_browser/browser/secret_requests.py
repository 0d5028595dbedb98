"""What secrets mean for a request that Chromium holds for us."""

import base64

from harness.common.errors import HarnessError
from harness.common.text import one_line
from harness.policy.secrets import origin_of
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.policy.origins import PageRequest
from pmcp_browser.policy.secrets import gets_header, may_carry
from pmcp_browser.tab.secrecy.secrets import Secrets
from pmcp_browser.traffic.request import header


def header_patterns(secrets: Secrets) -> list[Json]:
    origins = {origin for each in secrets.listed.values() if each.header for origin in each.origins}
    # With and without a user's name before the host.
    return [
        {"urlPattern": f"{origin.replace('//', start)}/*"} for origin in origins for start in ("//", "//*@")
    ]


async def secret_changes(secrets: Secrets, event: Json, request: PageRequest) -> Json:
    """The parameters for `Fetch.continueRequest`. Raises if the request must not go out.

    Chromium shows us each hop of a redirect anew, without the headers that we added to the last.
    """
    site = origin_of(request.url) or ""
    await secrets.learn(site)
    if event["resourceType"] == "Document":
        _require_no_leak(secrets, event["request"], request)
    added = {
        secret.header.lower(): await secrets.header_value(name)
        for name, secret in secrets.listed.items()
        if secret.header and gets_header(secret, request)
    }
    headers = {name: value for name, value in request.headers.items() if name.lower() not in added} | added
    return {"headers": [{"name": name, "value": value} for name, value in headers.items()]} if added else {}


def _require_no_leak(secrets: Secrets, sent: Json, request: PageRequest) -> None:
    """A form may get another address after the typing, from its button, a script or a redirect."""
    body = b"".join(base64.b64decode(each.get("bytes", "")) for each in sent.get("postDataEntries", ()))
    after_host = request.url.split("/", 3)[-1] + sent.get("urlFragment", "")
    referrer = header(sent["headers"], "referer").split("/", 3)[-1]
    text = f"{after_host}\n{referrer}\n{body.decode(errors='replace')}"
    # Two secrets may have one value, and each its own origins.
    held = [name for name, values in secrets.by_name.items() if values.finds(text)]
    for name in held:
        twins = (each for each in held if secrets.by_name[each].pattern == secrets.by_name[name].pattern)
        if not may_carry({origin for each in twins for origin in secrets.listed[each].origins}, request):
            raise HarnessError(
                f"It held the secret {name}, and {one_line(origin_of(request.url) or '')} is not among that "
                "secret's origins. Only a person can add it, in control.toml."
            )
