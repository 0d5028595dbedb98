"""Tools for a page's requests: looking into them, and answering them in the server's place."""

import json
import mimetypes
import os
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from harness.calls.outcome import Outcome
from harness.calls.paging import page_of, split_pages
from harness.calls.saving import SaveName, require_room, save
from harness.calls.tool import tool
from harness.common.errors import BadInput, HarnessError
from harness.common.tasks import together
from harness.common.text import notice, one_line, quoted
from harness.policy.secrets import origin_of
from pmcp_browser.browser.script_access import closed_to, require_mockable
from pmcp_browser.tab.faults import may_be_guards_doing
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import endpoint, shown
from pmcp_browser.tools.arguments import InProfile, InTab, PageNumber
from pmcp_browser.tools.scopes import LOG, SESSION, InSession, OnTab
from pmcp_browser.traffic.bodies import Missing, posted_body, response_body
from pmcp_browser.traffic.detail import detail_lines
from pmcp_browser.traffic.har import har
from pmcp_browser.traffic.masking import Mask
from pmcp_browser.traffic.mocks import Mock
from pmcp_browser.traffic.request import Request

MAX_MOCK_CHARS = 1_000_000
_TYPE_BY_START = {"<": "text/html", "{": "application/json", "[": "application/json"}


def _without_hash(given: Any) -> Any:
    return given.strip().removeprefix("#") or None if isinstance(given, str) else given


def _as_json(given: Any) -> Any:
    """Models send a JSON body as it is."""
    return given if given is None or isinstance(given, str) else json.dumps(given, ensure_ascii=False)


class Network(InTab):
    find: str | None = Field(default=None, max_length=500)
    id: Annotated[int | None, BeforeValidator(_without_hash)] = None
    save: SaveName | None = None
    page: PageNumber = 1


class Mocking(InProfile):
    url: str | None = Field(default=None, max_length=2000, description="A glob: */api/orders*")
    status: int | None = Field(default=None, ge=200, le=599)
    body: Annotated[str | None, BeforeValidator(_as_json)] = Field(default=None, max_length=MAX_MOCK_CHARS)
    content_type: str | None = Field(default=None, max_length=200, pattern=r"^([\w.+-]+/[ -~]+)?$")
    fail: bool = False
    clear: bool = False

    @model_validator(mode="after")
    def _one_thing_to_do(self) -> Self:
        answers = self.status is not None or bool(self.body or self.content_type)
        if self.fail + self.clear + answers > 1:
            raise ValueError("give only one of fail, clear, or an answer (status, body, content_type)")
        if not self.clear and not (self.url or "").strip():
            raise ValueError("give url, such as */api/orders*, or clear=true")
        if self.status in (301, 302, 303, 307, 308):
            raise ValueError("status cannot be a redirect")
        return self


@tool(LOG, read_only=True, title="List requests")
async def browser_network(scene: OnTab, args: Network) -> Outcome:
    """The tab's requests as #N lines; refused ones with the reason. With id=N: its headers,
    bodies and timing. save writes that body, or without id a HAR file."""
    await scene.tab.shared.guard.flush()
    if args.save:
        require_room(scene.session.settings, args.save)
    mask = scene.tab.network.mask()
    return await (_all(scene, args, mask) if args.id is None else _one(scene, args, mask))


async def _all(scene: OnTab, args: Network, mask: Mask) -> Outcome:
    tab, wanted = scene.tab, (args.find or "").casefold()
    requests = list(tab.network.requests.values())
    listed = [(each, line) for each in requests if wanted in (line := _line(tab, each, mask)).casefold()]
    if args.save:
        kept = [(each, each.detail) for each, _ in listed if each.detail]
        bodies = await together(response_body(each) for each, _ in kept)
        content = har(((*each, body) for each, body in zip(kept, bodies, strict=True)), mask)
        return await save(scene.session.settings, args.save, content, f"{len(kept):,} requests in HAR format")
    # Workers and WebRTC make connections that the tab does not hear of.
    known = {endpoint(each.url) for each in requests}
    others = {
        each for _, each in tab.shared.events.failures if each.refused and (each.host, each.port) not in known
    }
    elsewhere = sorted(f"Elsewhere in this browser: {each.explain()}" for each in others)
    lines = [line for _, line in listed] + [line for line in elsewhere if wanted in line.casefold()]
    if tab.network.dropped:
        lines.insert(0, notice(f"{tab.network.dropped:,} earlier requests are no longer kept."))
    call = "browser_network" + (f" find={quoted(args.find, 100)}" if args.find else "")
    return Outcome(page_of(split_pages(lines or ["There are no such requests."]), args.page, call))


async def _one(scene: OnTab, args: Network, mask: Mask) -> Outcome:
    request = next((each for each in scene.tab.network.requests.values() if each.number == args.id), None)
    if not request:
        raise BadInput(f"id: this tab has no request #{args.id}. browser_network without id lists them.")
    body = await response_body(request)
    if args.save:
        if isinstance(body, Missing):
            raise HarnessError(f"Nothing was saved. The body of #{args.id}: {body.why}.")
        what = f"the {'mocked ' * request.is_mocked}body of #{args.id}"
        return await save(
            scene.session.settings, args.save, mask.text(body) if isinstance(body, str) else body, what
        )
    if isinstance(body, bytes):
        body = await _save_binary(scene, request, body)
    lines = [_line(scene.tab, request, mask), *detail_lines(request, posted_body(request), body, mask)]
    text = page_of(split_pages(lines), args.page, f"browser_network id={args.id}")
    return Outcome(text, files=(request.saved_as,) if request.saved_as else ())


async def _save_binary(scene: OnTab, request: Request, body: bytes) -> Missing:
    what = f"{len(body):,} bytes of {one_line(request.mime_type or 'no known type', 80)}"
    if not (request.saved_as and os.path.lexists(request.saved_as)):
        name = (
            f"request-{scene.tab.id}-{request.number}{mimetypes.guess_extension(request.mime_type) or '.bin'}"
        )
        try:
            (request.saved_as,) = (await save(scene.session.settings, name, body, what)).files
        except HarnessError as error:
            request.saved_as = None
            return Missing(f"{what}. {str(error).removesuffix('.')}")
    return Missing(f"{what}, saved as {request.saved_as}")


def _line(tab: Tab, request: Request, mask: Mask) -> str:
    start = f"#{request.number} {one_line(request.method)} {shown(mask.url(request.url))} {request.kind}"
    return f"{start}: {_result(tab, request)}{' (mocked)' * request.is_mocked}"


def _result(tab: Tab, request: Request) -> str:
    failure = may_be_guards_doing(request) and tab.shared.events.failure_for(request.url, request.started - 1)
    if failure:
        return f"{'refused' if failure.refused else 'failed'} ({failure.reason})"
    status = str(request.status or "")
    if request.error:
        return f"{status} failed ({one_line(request.error)})".strip()
    if request.finished and status:
        return status
    return f"{status} {'ended' if request.finished else 'under way'}".strip()


@tool(SESSION, read_only=False, title="Mock requests", destructive=False, idempotent=True)
async def browser_mock(scene: InSession, args: Mocking) -> Outcome:
    """Answer requests that match url in the server's place, or fail them, in all tabs until clear."""
    mocks, glob = scene.session.profile(args.profile).mocks, (args.url or "").strip()
    if args.clear:
        if glob and glob not in mocks.all:
            raise BadInput(f"url: there is no mock for {quoted(glob)}. clear=true alone removes them all.")
        removed = [mocks.all.pop(each) for each in ([glob] if glob else list(mocks.all))]
        told = f"Mocks removed: {len(removed)}. A page keeps its mocked data until browser_reload."
    else:
        if (site := origin_of(glob) or "") in scene.session.secrets.closed:
            raise closed_to("browser_mock", site)
        if running := scene.session.running().get(args.profile):
            await require_mockable(running.shared)
        body = args.body or ""
        content_type = (
            args.content_type or f"{_TYPE_BY_START.get(body.lstrip()[:1], 'text/plain')}; charset=utf-8"
        )
        mocks.add(mock := Mock(glob, args.status or 200, body, content_type, args.fail))
        told = f"From now on, {mock}. browser_reload makes the page ask again."
        if closed := ", ".join(sorted(scene.session.secrets.closed)):
            told += (
                " It does not apply to these origins, which are given secrets, or to their pages: "
                f"{one_line(closed, 500)}"
            )
    if browser := scene.session.running().get(args.profile):
        await browser.apply_mocks()
    return Outcome(told)
