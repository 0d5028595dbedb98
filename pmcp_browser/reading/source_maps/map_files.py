"""Fetching scripts and source maps, always through the browser. A page chose their addresses."""

import json

from harness.common.sizes import MIB
from pmcp_browser.chromium.cdp import Json
from pmcp_browser.policy.origins import PageRequest, is_trusted, judge_request
from pmcp_browser.policy.rules import Rules
from pmcp_browser.tab.streams import read_stream
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import endpoint

MAX_BYTES = 24 * MIB
_TOO_LARGE = f"it is over {MAX_BYTES // MIB} MiB"
_FETCH = """async (url, limit) => {
  const answer = await fetch(url, {redirect: "error", signal: AbortSignal.timeout(10000)});
  const resource = {httpStatusCode: answer.status, headers: Object.fromEntries(answer.headers), text: ""};
  const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let part; !(part = await reader.read()).done; ) {
    resource.text += part.value;
    if (resource.text.length > limit) return reader.cancel(), {tooLarge: true};
  }
  return resource;
}"""


class Unavailable(Exception):
    """Its text says why, as a clause."""


async def fetch_for(tab: Tab, rules: Rules, origin: str, url: str) -> tuple[bytes, dict[str, str]]:
    """The body and headers of `url`, if a page at `origin` could have asked for it itself."""
    if not url.startswith(("http://", "https://")):
        raise Unavailable("only http and https are fetched")
    if judge_request(PageRequest(url, "GET", {}, False, [origin]), rules).refusal:
        raise Unavailable("it is on a private host, and the page is not")
    if tab.shared.attached and (failure := await tab.shared.guard.check(*endpoint(url))):
        raise Unavailable(failure.headline)
    # DevTools' own loader passes the guard, and needs no CORS. But it follows redirects, and the request
    # filter is not asked about those. So it is not used where one could lead past that filter.
    needs_filter = tab.shared.attached or (rules.allow_private and not is_trusted(origin, rules))
    resource, body = await (_as_the_page(tab, url) if needs_filter else _as_devtools(tab, url))
    if (status := resource.get("httpStatusCode", 0)) >= 400:
        raise Unavailable(f"HTTP {status}")
    if body is None:
        raise Unavailable("it was refused, or the request failed")
    return body, {name.lower(): value for name, value in resource.get("headers", {}).items()}


async def _as_devtools(tab: Tab, url: str) -> tuple[Json, bytes | None]:
    options = {"disableCache": False, "includeCredentials": True}
    loaded = await tab.session.send(
        "Network.loadNetworkResource", frameId=tab.target_id, url=url, options=options
    )
    if not (stream := loaded["resource"].get("stream")):
        return loaded["resource"], None
    if (body := await read_stream(tab.session, stream, MAX_BYTES)) is None:
        raise Unavailable(_TOO_LARGE)
    return loaded["resource"], body


async def _as_the_page(tab: Tab, url: str) -> tuple[Json, bytes | None]:
    world = await tab.session.send("Page.createIsolatedWorld", frameId=tab.target_id, worldName="pmcp-maps")
    answer = await tab.session.send(
        "Runtime.evaluate",
        expression=f"({_FETCH})({json.dumps(url)}, {MAX_BYTES}).catch(() => ({{}}))",
        contextId=world["executionContextId"],
        awaitPromise=True,
        returnByValue=True,
    )
    resource = answer["result"].get("value", {})
    if resource.get("tooLarge"):
        raise Unavailable(_TOO_LARGE)
    return resource, resource["text"].encode(errors="replace") if "text" in resource else None
