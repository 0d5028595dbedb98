"""What only the browser knows about a request, put to the rules: its scheme, and which page made it.

The guard sees connections, not pages. So it cannot tell an approved private host's own requests from those
that a public page sends there. In turn, only the guard knows which names lead into an approved address range.
"""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace

from anyio.abc import TaskGroup

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from harness.common.text import one_line
from pmcp_browser.browser.secret_requests import header_patterns, secret_changes
from pmcp_browser.browser.senders import Senders
from pmcp_browser.chromium.cdp import Json, Session
from pmcp_browser.egress.audit import AuditLog
from pmcp_browser.egress.failure import Failure
from pmcp_browser.policy.mocks import MockVerdict, judge_mock, receivers_of
from pmcp_browser.policy.origins import PageRequest, depends_on_sender, judge_request
from pmcp_browser.policy.rules import Rules, endpoint_of
from pmcp_browser.policy.schemes import judge_scheme
from pmcp_browser.policy.secrets import may_mock
from pmcp_browser.policy.verdict import Reason
from pmcp_browser.tab.dialogs import Answer, Dialog
from pmcp_browser.tab.tab import SharedState
from pmcp_browser.tab.urls import endpoint, scheme_refusal, shown
from pmcp_browser.traffic.mocks import Mock, is_preflight


class RequestFilter:
    """With `judges_documents`, for a browser that is not behind the guard, it judges each page's host."""

    def __init__(
        self, root: Session, shared: SharedState, tasks: TaskGroup, audit: AuditLog, judges_documents: bool
    ) -> None:
        self._root = root
        self._shared = shared
        self._senders = Senders(shared)
        self._tasks = tasks
        self._audit = audit
        self._judges_documents = judges_documents
        self.rules: Rules | None = None
        self._applied = Rules()
        root.on("Fetch.requestPaused", self._paused)
        root.on("Fetch.authRequired", self._sign_in_asked)

    async def prepare_for(self, rules: Rules) -> None:
        """Protect the hosts of `rules` too, before the guard opens them."""
        self._applied = replace(rules, allow_private=rules.allow_private | self._applied.allow_private)
        await self.intercept()

    async def enforce(self, rules: Rules) -> None:
        if rules != self.rules:
            self.rules = self._applied = rules
            await self.intercept()

    async def intercept(self) -> None:
        """Have Chromium show us the requests that the rules or the mocks are about."""
        # A headless shell ignores the managed policy's list of schemes, so this does that job too.
        patterns = [{"resourceType": "Document"}, {"urlPattern": "file:*"}]
        patterns += [{"urlPattern": f"*{host}*"} for host in self._applied.private_hosts]
        patterns += [{"urlPattern": "http*"}] * bool(self._shared.mocks.all or self._applied.ranges)
        patterns += header_patterns(self._shared.secrets)
        await self._root.send("Fetch.enable", patterns=patterns, handleAuthRequests=True)

    def _paused(self, event: Json) -> None:
        request = self._senders.describe(event)
        if self._senders.may_be_from_next_page(event, request) or self._earlier_pages_matter(event, request):
            self._tasks.start_soon(self._judge_once_sender_is_known, event)
        else:
            self._judge(event, request)

    def _earlier_pages_matter(self, event: Json, request: PageRequest) -> bool:
        return depends_on_sender(request, self._senders.earlier_origins(event), self._applied)

    async def _judge_once_sender_is_known(self, event: Json) -> None:
        is_known = await self._senders.hears_of_sender(event)
        if is_known and self._earlier_pages_matter(event, self._senders.describe(event)):
            is_known = await self._senders.is_from_current_page(event)
        request = self._senders.describe(event)
        self._judge(event, request if is_known else replace(request, documents=[]))

    def _judge(self, event: Json, request: PageRequest) -> None:
        url, rules = request.url, self._applied
        if judge_scheme(url).refusal:
            self._shared.events.tell(str(scheme_refusal(url)))
            self._block(event)
        elif reason := judge_request(request, rules).refusal:
            self._refuse_sender(event, Failure(*endpoint(url), reason))
        elif self._names_to_look_up([url]) and judge_request(request, rules, in_range=True).refusal:
            self._tasks.start_soon(self._pass_outside_ranges, event, request)
        else:
            self._pass(event, request)

    def _refuse_sender(self, event: Json, failure: Failure) -> None:
        self._refuse(event, failure)
        with suppress(OSError):
            self._audit.record("refused", failure.host, failure.port, failure.reason)

    def _names_to_look_up(self, urls: list[str]) -> set[tuple[str, int]]:
        endpoints = filter(None, map(endpoint_of, urls))
        return {each for each in endpoints if self._applied.needs_look_up(*each)}

    async def _check_outside_ranges(self, urls: list[str]) -> Failure | None:
        for host, port in self._names_to_look_up(urls):
            try:
                if failure := await self._shared.guard.check_outside_ranges(host, port):
                    return failure
            except HarnessError:
                return Failure(host, port, Reason.GUARD_ERROR)
        return None

    async def _pass_outside_ranges(self, event: Json, request: PageRequest) -> None:
        """For a request whose sender may not use an approved host, to a name that could be one."""
        if not (failure := await self._check_outside_ranges([request.url])):
            self._pass(event, request)
        elif failure.reason is Reason.ORIGIN:
            self._refuse_sender(event, failure)
        else:
            self._refuse(event, failure)

    def _pass(self, event: Json, request: PageRequest) -> None:
        url = request.url
        if endpoint(url)[0] and (mock := self._mock_for(request)):
            self._tasks.start_soon(self._ask_guard, event, request, mock)
        elif self._judges_documents and event["resourceType"] == "Document" and endpoint(url)[0]:
            self._tasks.start_soon(self._ask_guard, event, request)
        else:
            self._continue(event, request)

    def _mock_for(self, request: PageRequest) -> Mock | None:
        """Near a secret, none is even looked for: whether a glob fits would tell what the address holds."""
        url, mocks = request.url, self._shared.mocks
        if not mocks.all:
            return None
        if may_mock(self._shared.secrets.closed, request) and not KNOWN_SECRETS.finds(url):
            return mocks.match(url)
        self._shared.events.tell(
            "Requests that may involve a secret's origin are not mocked: real servers answered them."
        )
        return None

    async def _ask_guard(self, event: Json, request: PageRequest, mock: Mock | None = None) -> None:
        """A mock makes no connection, but must not make a refused host look open either."""
        host, port = endpoint(request.url)
        try:
            failure = await self._shared.guard.check(host, port)
        except HarnessError:
            failure = Failure(host, port, Reason.GUARD_ERROR)
        if failure:
            self._refuse(event, failure)
        elif mock:
            await self._answer(event, request, mock)
        else:
            self._continue(event, request)

    async def _answer(self, event: Json, request: PageRequest, mock: Mock) -> None:
        sent, mocks, tell = event["request"], self._shared.mocks, self._shared.events.tell
        what = f"{one_line(request.method, 20)} {shown(request.url.partition('?')[0], 120)}"
        in_range = await self._check_outside_ranges([request.url, *receivers_of(request)])
        verdict = judge_mock(request, mock.content_type, self._applied, bool(in_range))
        mocks.note_answered(event.get("networkId", ""), mock)
        if verdict is MockVerdict.REFUSED:
            tell(f"{what} was blocked: a mock cannot supply code to an approved host or its pages.")
        elif not is_preflight(sent):
            inert = verdict is MockVerdict.INERT and event["resourceType"] == "Document" and not mock.fails
            tell(
                f"{what} was mocked, with {mock.result}." + " A mocked page cannot run scripts here." * inert
            )
        if verdict is MockVerdict.REFUSED or (mock.fails and not is_preflight(sent)):
            self._root.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Failed")
        else:
            answer = mocks.answer(mock, sent, is_inert=verdict is MockVerdict.INERT)
            self._root.send("Fetch.fulfillRequest", requestId=event["requestId"], **answer)

    def _refuse(self, event: Json, failure: Failure) -> None:
        self._shared.events.record_failure(failure)
        self._block(event)

    def _block(self, event: Json) -> None:
        self._root.send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")

    def _continue(self, event: Json, request: PageRequest) -> None:
        if self._shared.secrets.origins:
            self._tasks.start_soon(self._continue_with_secrets, event, request)
        else:
            self._root.send("Fetch.continueRequest", requestId=event["requestId"])

    async def _continue_with_secrets(self, event: Json, request: PageRequest) -> None:
        try:
            changes = await secret_changes(self._shared.secrets, event, request)
        except HarnessError as error:
            self._shared.events.tell(f"A request to {shown(request.url, 120)} was stopped. {error}")
            # Any other reason would bring a page of errors, with the address in it and in the tab's history.
            self._root.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")
        else:
            self._root.send("Fetch.continueRequest", requestId=event["requestId"], **changes)

    def _sign_in_asked(self, event: Json) -> None:
        tab, _ = self._senders.find_frame(event.get("frameId", ""))

        def answer(given: Answer) -> Awaitable[object]:
            reply = {"response": "ProvideCredentials", "username": given.username, "password": given.password}
            return self._root.send(
                "Fetch.continueWithAuth",
                requestId=event["requestId"],
                authChallengeResponse=reply if given.accept else {"response": "CancelAuth"},
            )

        if tab and not tab.dialog:
            challenge = event["authChallenge"]
            message = f"{shown(challenge['origin'])} {challenge['realm']}".strip()
            origin = challenge["origin"] if challenge.get("source") != "Proxy" else ""
            tab.set_dialog(Dialog("sign-in", message, answer, origin=origin))
        else:
            answer(Answer(accept=False))
