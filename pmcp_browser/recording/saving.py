"""A recording's three files, with no password in any."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import anyio

from harness.calls.outcome import Outcome
from harness.calls.redaction import concealed
from harness.calls.saving import quota_excess, require_room, save
from harness.common.errors import HarnessError
from harness.flows.flow import SUFFIX, write_flow
from harness.flows.report import Run, StepResult, report_html
from harness.policy.settings import Settings
from pmcp_browser.recording.recording import Recording
from pmcp_browser.traffic.masking import UNMISTAKABLE_CHARS, Mask

_NO_SCRIPTS = (
    "browser_eval and browser_mock are refused on a secret's origins. Remove those steps from the flow, or "
    "set scripts = true for the secret, which weakens security."
)
_MASKED = "A password was masked in this step, which will not work as it is."


def file_names(name: str, with_video: bool) -> list[str]:
    return [f"{name}{SUFFIX}", f"{name}.html", *[f"{name}.mp4"] * with_video]


async def save_recording(
    recording: Recording, name: str, settings: Settings, passwords: Iterable[str]
) -> Outcome:
    passwords = {*passwords, *recording.secrets}
    # In a flow, a short one such as "admin" is more likely a word of the site, which the replay needs.
    in_flow = Mask(each for each in passwords if len(each) >= UNMISTAKABLE_CHARS)
    # A page may have logged a password at each key.
    starts = (each[:length] for each in recording.secrets for length in range(4, min(len(each), 64)))
    in_report = Mask([*passwords, *starts])
    results = [_masked(each, in_flow.text, in_report.text) for each in recording.without(passwords)]
    video = recording.video
    doubts = [
        f"Step {number}: {each.step.remark}" for number, each in enumerate(results, 1) if each.step.remark
    ]
    remarks = [*recording.remarks, *doubts, *filter(None, [video.remark if video else ""])]
    needs = recording.secrets.control_lines()
    if needs and any(each.step.tool in ("browser_eval", "browser_mock") for each in results):
        remarks.append(_NO_SCRIPTS)
    heading = ["It needs these lines in control.toml, and the variables set:", *needs, ""] if needs else []
    films = [video.content] if video and video.content else []
    names = file_names(name, bool(films))
    run = Run(name, results, True, recording.began, remarks, names[-1] if films else None)
    flow = write_flow([each.step for each in results], heading)
    contents = [flow.encode(), (await anyio.to_thread.run_sync(report_html, run)).encode(), *films]
    for each in names:
        require_room(settings, each)
    if excess := quota_excess(settings, list(map(len, contents))):
        raise HarnessError(f"Nothing was saved: {excess}.")
    saved: list[Outcome] = []
    try:
        for file, content, what in zip(
            names, contents, ("the flow", "the report", "the video"), strict=False
        ):
            saved.append(await save(settings, file, content, what))
    except BaseException:
        for file in names[: len(saved)]:  # all or none, so that the name can be tried again
            (settings.downloads / file).unlink(missing_ok=True)
        raise
    left_out = f" {recording.failed_calls} failed call(s) were left out." * bool(recording.failed_calls)
    lines = [f"Recorded {len(results)} step(s).{left_out}", *(each.text for each in saved)]
    if needs:
        lines += [
            "A password was replaced by a secret. To replay, a person must add this to "
            f"{settings.config_path} and put the password into that variable:",
            *needs,
        ]
    if not any(each.step.tool == "browser_wait" for each in results):
        remarks = [
            *remarks,
            "The flow has no browser_wait, so a replay checks only that each step can be done.",
        ]
    files = tuple(path for each in saved for path in each.files)
    return Outcome("\n".join(lines), events=tuple(remarks[:10]), files=files)


def _masked(result: StepResult, in_flow: Callable[[str], str], in_report: Callable[[str], str]) -> StepResult:
    def mask(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key == "secret" else mask(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(mask, value))
        return in_flow(value) if isinstance(value, str) else value

    step, arguments = result.step, mask(result.step.arguments)
    if arguments != step.arguments:
        step = replace(step, arguments=arguments, remark=f"{step.remark} {_MASKED}".strip())
    return replace(result, step=step, outcome=result.outcome and concealed(result.outcome, in_report))
