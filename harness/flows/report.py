"""A run of a flow as one HTML file, with no script and nothing to fetch. The template escapes all text."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from harness.calls.outcome import Evidence, Image, Outcome
from harness.common.text import printable
from harness.flows.flow import Step

MAX_PICTURE_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class StepResult:
    """`outcome` is None for a step that was not run. `failure` is why it failed, as lines."""

    step: Step
    outcome: Outcome | None = None
    seconds: float = 0
    failure: tuple[str, ...] = ()

    @property
    def evidence(self) -> Evidence:
        return (self.outcome and self.outcome.evidence) or Evidence()

    @property
    def picture_bytes(self) -> int:
        return sum(len(each.data) for each in (self.evidence.before, self.evidence.after) if each)


@dataclass(frozen=True)
class Run:
    """`video` is the name of a file beside the report."""

    name: str
    results: Sequence[StepResult]
    is_recording: bool = False
    began: datetime = field(default_factory=lambda: datetime.now().astimezone())
    remarks: Sequence[str] = ()
    video: str | None = None

    @property
    def failed_at(self) -> int | None:
        return next((number for number, each in enumerate(self.results, 1) if each.failure), None)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.results)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def report_html(run: Run) -> str:
    import jinja2  # only now, as every server imports this module

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(duration=duration, data_url=_data_url)
    return printable(templates.get_template("report.html").render(run=run))


def _data_url(picture: Image) -> str:
    return f"data:{picture.mime_type};base64,{base64.b64encode(picture.data).decode()}"
