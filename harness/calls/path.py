"""The one path of every call: validate, resolve, authorise, run, redact and record. `render` comes last."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from harness.calls.deadline import call_deadline
from harness.calls.intent import Call, Client, Intent, Page, Subject
from harness.calls.outcome import Decision, Outcome, Status
from harness.calls.progress import waiting_for
from harness.calls.redaction import aim_of, concealed, redact
from harness.calls.supervisor import Supervisor
from harness.calls.tool import Arguments, Tool
from harness.calls.trace import Trace, tracing
from harness.common.errors import BadInput, HarnessError, describe_os_error, did_you_mean, first_cause
from harness.common.models import WrongData
from harness.common.text import one_line, quoted
from harness.policy.control_file import ControlFile
from harness.policy.permissions import ASK_PERSON

log = logging.getLogger(__name__)


class Session(Protocol):
    """What a server's tools act on."""

    def conceal(self, text: str) -> str:
        """A part of a reply, without the secrets that this session knows."""

    async def finish_call(self, client: Client) -> tuple[str, ...]:
        """Save what must outlast the server, and give what this client has yet to be told."""


@dataclass
class _Progress:
    """How far a call has come. `status` is what a failure now would amount to."""

    intent: Intent
    trace: Trace
    status: Status = Status.INVALID
    decision: Decision | None = None


@dataclass(frozen=True)
class Complaint:
    """What is wrong with a call. `key` is the argument at fault, where that is known."""

    text: str
    key: str


class _WrongArgument(BadInput):
    def __init__(self, text: str, key: str) -> None:
        super().__init__(text)
        self.key = key


def unknown_tool(name: str, offered: Iterable[str]) -> BadInput:
    if name == ASK_PERSON:
        return BadInput(
            f"{ASK_PERSON} works only through the daemon, where a person can take over in the console. "
            "Nobody was asked. Tell the user what you need. They can run `harness daemon start`, and "
            "connect you again through `harness stdio`."
        )
    return BadInput(f"There is no tool {quoted(name, 80)}.{did_you_mean(name, offered)}")


def require_logged(call: Call) -> None:
    if call.unlogged:
        raise HarnessError(
            f"{call.tool} was not run, because every action must be logged and the activity log cannot be "
            f"written: {call.unlogged}. A person must fix that. Tools that only read or close still work."
        )


class CallPath[S: Session]:
    """`open_session` gives the same session each time. It raises while the server cannot work."""

    def __init__(
        self,
        tools: Iterable[Tool[S]],
        control: ControlFile,
        open_session: Callable[[], Awaitable[S]],
        supervisor: Supervisor,
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._control = control
        self.open_session = open_session
        self._supervisor = supervisor
        self._warned: list[str] = []

    def offered(self) -> list[Tool[S]]:
        config = self._control.last_good()
        return [tool for tool in self._tools.values() if config.offers(tool.name)]

    async def call(self, call: Call) -> Outcome:
        progress, session = _Progress(Intent(call), Trace(call.replay), Status.REFUSED), None
        try:
            session = await self.open_session()
            with tracing(progress.trace):
                outcome = await self._perform(session, call, progress)
        except Exception as error:
            cause = first_cause(error)
            if progress.status is Status.INVALID and not isinstance(cause, BadInput):
                progress.status = Status.REFUSED  # well formed, and forbidden, as a file: address is
            outcome = Outcome(_explain(cause, progress), status=progress.status)
        conceal = session.conceal if session else str
        outcome = concealed(outcome, conceal)
        await self._supervisor.flush_refusals()
        await self._supervisor.record(
            redact(progress.intent, progress.decision, outcome, progress.trace, conceal)
        )
        notices = [*map(conceal, await session.finish_call(call.client))] if session else []
        if call.unlogged and progress.status is Status.FAILED:
            notices.append(f"This call is not in the activity log yet: {call.unlogged}.")
        return replace(outcome, notices=(*self._new_warnings(), *notices, *outcome.notices))

    async def _perform(self, session: S, call: Call, progress: _Progress) -> Outcome:
        async def record_aim() -> None:
            await self._supervisor.record_aim(aim_of(progress.intent, progress.trace, session.conceal))

        progress.status = Status.INVALID
        tool, args = self._validate(call)
        progress.status = Status.REFUSED
        if not (tool.read_only or args.is_harmless):
            require_logged(call)
        confirmed = (
            await self._confirm(session, tool, args, progress) if self._needs_confirmation(tool) else None
        )
        with _within_deadline(args, tool, progress):
            async with tool.scope.enter(session, call.client, args, confirmed) as scene:
                if confirmed is not None and confirmed.page:
                    # First, as the search for an element of the old document would fail for another cause.
                    _require_same_load(confirmed.page, await tool.scope.inspect(scene, args, closely=False))
                subject = await tool.scope.inspect(scene, args, closely=confirmed is not None)
                if confirmed is not None:
                    _require_unchanged(confirmed, subject)
                # The permissions may have changed during the wait for a person, or for an earlier call.
                if self._needs_confirmation(tool) and confirmed is None:
                    raise HarnessError(
                        f"{tool.name} was not run: it now needs a person's confirmation. Call again."
                    )
                progress.intent, progress.status = Intent(call, subject), Status.FAILED
                if not tool.read_only:
                    progress.trace.on_aim = record_aim
                    await record_aim()
                outcome = await tool.scope.perform(call, tool, scene, args)
        return outcome

    def check(self, call: Call) -> Complaint | None:
        """The first step of the path alone."""
        try:
            self._validate(call)
        except HarnessError as error:
            return Complaint(str(error), error.key if isinstance(error, _WrongArgument) else "")
        return None

    def _validate(self, call: Call) -> tuple[Tool[S], Arguments]:
        if call.tool not in self._tools:
            raise unknown_tool(call.tool, (tool.name for tool in self.offered()))
        tool = self._tools[call.tool]
        # Some clients send null for each argument that the model left out.
        given = {key: value for key, value in call.arguments.items() if value is not None}
        try:
            args = tool.arguments.parse(given)
        except WrongData as error:
            raise _WrongArgument(f"Wrong arguments for {tool.name}: {error}", error.key) from None
        args.check()
        return tool, args

    def _needs_confirmation(self, tool: Tool[S]) -> bool:
        """Raises where the call is refused outright."""
        config = self._control.current()
        config.require_enabled(tool.name)
        return config.permissions.needs_confirmation(tool.name, tool.read_only)

    async def _confirm(self, session: S, tool: Tool[S], args: Arguments, progress: _Progress) -> Subject:
        """What a person has allowed the call to act on. Nothing is held meanwhile: other calls go on."""
        if not self._supervisor.can_ask:
            raise HarnessError(
                f'{tool.name} needs a person\'s confirmation, because permissions.mode is "ask" in '
                "control.toml, and only the daemon can ask for one. Run `harness daemon start` and connect "
                "again through `harness stdio`, or add the tool to permissions.allow."
            )
        call = progress.intent.call
        with _within_deadline(args, tool, progress):
            intent = await tool.scope.preview(session, call, args)
        arguments = args.model_dump(by_alias=True, exclude_defaults=True)
        progress.intent = replace(intent, arguments=arguments)
        await self._supervisor.record_aim(aim_of(progress.intent, progress.trace, session.conceal))
        seconds = self._control.current().daemon.approval_seconds
        async with waiting_for("a person's confirmation, in the console or with `harness approvals`"):
            progress.decision = await self._supervisor.confirm(progress.intent)
        if progress.decision is Decision.UNANSWERED:
            raise HarnessError(
                f"{tool.name} was refused and not run: it needs a person's confirmation, and nobody "
                f"answered within {seconds:g} s. Ask the user to answer in the console or with "
                "`harness approvals`, then call again."
            )
        if not progress.decision.is_yes:
            raise HarnessError(
                f"A person denied this {tool.name} call, and it was not run. Ask them what they want."
            )
        return progress.intent.subject

    def warnings(self) -> list[str]:
        return self._control.last_good().permissions.warnings()

    def _new_warnings(self) -> list[str]:
        """A person seldom sees a server's standard error, so the agent is told too."""
        told, self._warned = self._warned, self.warnings()
        return [warning for warning in self._warned if warning not in told]


@contextmanager
def _within_deadline(args: Arguments, tool: Tool[Any], progress: _Progress) -> Iterator[None]:
    seconds = args.deadline() + progress.trace.patience
    with call_deadline(seconds):
        yield
        return
    if progress.status is not Status.FAILED:
        raise HarnessError(f"{tool.name} could not begin within {seconds:g} s, and was not run.")
    effect = "" if tool.read_only else " It may have taken effect in part: look before you try again."
    raise HarnessError(f"{tool.name} did not finish within {seconds:g} s, and was stopped.{effect}")


def _require_same_load(confirmed: Page, now: Subject) -> None:
    if now.page and now.page.url == confirmed.url and now.page.document != confirmed.document:
        raise HarnessError(
            "The page was loaded again while the call waited. Check the page, then call again."
        )


def _require_unchanged(confirmed: Subject, now: Subject) -> None:
    if now == confirmed:
        return
    if confirmed.page:
        _require_same_load(confirmed.page, now)
    if str(now) == str(confirmed):
        raise HarnessError("That target has since been replaced or moved. Check it, then call again.")
    raise HarnessError(f"It would now act {_on(now)} instead. Check the target, then call again.")


def _on(subject: Subject) -> str:
    if subject.controls or subject.dialog:
        return f"on {subject}"
    return str(subject) or f"on {subject.site or 'no page or window'}"


def _explain(error: BaseException, progress: _Progress) -> str:
    name, has_begun = one_line(progress.intent.call.tool, 80), progress.status is Status.FAILED
    effect = "It may have taken effect in part." if has_begun else "It was not run."
    if isinstance(error, HarnessError):
        text = str(error)
    elif isinstance(error, OSError) and error.errno:
        text = f"{name} failed: {one_line(describe_os_error(error), 500)}. {effect} A person must fix that."
    else:
        log.error("%s failed", name, exc_info=error)
        text = (
            f"{name} failed unexpectedly ({type(error).__name__}: {one_line(str(error), 500)}). {effect} "
            "The server's standard error has the details."
        )
    if progress.decision and progress.decision.is_yes and not has_begun:
        return f"{name} was not run, though a person allowed it {_on(progress.intent.subject)}. {text}"
    return text
