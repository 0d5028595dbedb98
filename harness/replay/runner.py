"""Running a flow's steps until one fails."""

from dataclasses import dataclass, replace

import anyio

from harness.calls.intent import Replay
from harness.calls.outcome import Evidence, Outcome
from harness.common.text import quoted
from harness.flows.flow import Flow, Step, tables_in
from harness.flows.report import MAX_PICTURE_BYTES, Run, StepResult
from harness.replay.progress import Progress
from harness.replay.servers import Servers


@dataclass(frozen=True)
class Rules:
    """`timeout` is how many seconds a step waits for its target."""

    timeout: float
    strict: bool
    pictures: bool


async def check_flow(flow: Flow, servers: Servers) -> None:
    for number, step in enumerate(flow.steps, 1):
        if complaint := await servers.check(step.tool, step.arguments):
            raise flow.fault(number, complaint.text, complaint.key)


async def run_flow(flow: Flow, servers: Servers, rules: Rules, progress: Progress) -> Run:
    results: list[StepResult] = []
    run = Run(flow.name, results)
    last_in_browser = next((step for step in flow.steps[::-1] if step.tool.startswith("browser_")), None)
    for number, step in enumerate(flow.steps, 1):
        if run.failed_at:
            results.append(StepResult(step))
            continue
        has_room = sum(each.picture_bytes for each in results) < MAX_PICTURE_BYTES
        replay = Replay(rules.timeout, rules.pictures and has_room, rules.strict and step is last_in_browser)
        progress.begin_step(flow, number)
        results.append(await _run_step(step, servers, rules, replay))
        progress.end_step(flow, number, results[-1])
    return run


async def _run_step(step: Step, servers: Servers, rules: Rules, replay: Replay) -> StepResult:
    arguments = (
        {"timeout": rules.timeout, **step.arguments} if step.tool == "browser_wait" else step.arguments
    )
    began = anyio.current_time()
    outcome = await servers.call(step.tool, arguments, replay)
    seconds = anyio.current_time() - began - (outcome.evidence.own_seconds if outcome.evidence else 0)
    if replay.pictures and step.tool.startswith("computer_"):
        pictures = outcome.images or (await servers.call("computer_screenshot", {})).images
        outcome = replace(outcome, evidence=Evidence(after=next(iter(pictures), None)))
    failure = _failure(step, outcome, rules.strict)
    return StepResult(step, replace(outcome, images=()), seconds, failure)


def _failure(step: Step, outcome: Outcome, strict: bool) -> tuple[str, ...]:
    evidence = outcome.evidence or Evidence()
    page = [f"Page: {evidence.url}"] * bool(evidence.url)
    if outcome.is_error:
        nearest = [f"Nearest controls: {', '.join(evidence.nearest)}"] * bool(evidence.nearest)
        got = "\n".join((outcome.text, *outcome.events))
        return f"Expected: {_expectation(step)}.", *f"Got: {got}".splitlines(), *page, *nearest
    if strict and evidence.faults:
        faults = "\n".join(evidence.faults)
        return "Expected: no uncaught error and no 5xx (--strict).", *f"Got: {faults}".splitlines(), *page
    return ()


def _expectation(step: Step) -> str:
    selectors = [str(each["selector"]) for each in tables_in(step.arguments) if each.get("selector")]
    if step.tool == "browser_wait":
        text = [f"the text {quoted(str(step.arguments['text']))}"] if step.arguments.get("text") else []
        return f"{' and '.join(text + selectors)} to {'go' if step.arguments.get('gone') else 'appear'}"
    if selectors:
        return f"exactly one {' and one '.join(selectors)}, on which {step.tool} works"
    return f"{step.tool} to work"
