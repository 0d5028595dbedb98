"""What `harness replay` prints. A terminal sees each step; a CI log, each flow and each failure."""

import sys

from rich.cells import set_cell_size
from rich.console import Console

from harness.common.text import notice, printable
from harness.flows.flow import Flow
from harness.flows.report import Run, StepResult, duration


class Progress:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._told: set[str] = set()
        self._has_browsed = False

    def begin_step(self, flow: Flow, number: int) -> None:
        if number == 1:
            self._has_browsed = False
        if self._console.is_terminal:
            if number == 1:
                self.say(str(flow.path), "bold")
            self._step_line("…", flow, number, "", "dim", end="\r")

    def end_step(self, flow: Flow, number: int, result: StepResult) -> None:
        if self._console.is_terminal:
            mark, style = ("✗", "red") if result.failure else ("✓", None)
            self._step_line(mark, flow, number, duration(result.seconds), style)
        if not (outcome := result.outcome):
            return
        # A browser tells of its weaker modes among the events of its first step.
        is_launch = result.step.tool.startswith("browser_") and not self._has_browsed
        self._has_browsed |= is_launch
        for text in (*outcome.notices, *(outcome.events if is_launch and not result.failure else ())):
            if text not in self._told:
                self._told.add(text)
                print(notice(printable(text)), file=sys.stderr)

    def end_flow(self, flow: Flow, run: Run) -> None:
        if run.failed_at:
            self.say(f"FAILED {failure_heading(flow, run.failed_at)}", "bold red")
            self.say("\n".join(f"  {line}" for line in run.results[run.failed_at - 1].failure))
        else:
            self.say(f"passed {flow.path}: {len(flow.steps)} steps in {duration(run.seconds)}", "green")

    def say(self, text: str, style: str | None = None) -> None:
        self._console.print(printable(text), style=style)

    def _step_line(
        self, mark: str, flow: Flow, number: int, took: str, style: str | None, end: str = "\n"
    ) -> None:
        total = len(flow.steps)
        line = f"  {mark} {number:{len(str(total))}}/{total} {flow.steps[number - 1]}"
        width = min(self._console.width, 120) - 10
        self._console.print(f"{set_cell_size(line, width)} {took:>8}", style=style, end="")
        print(end=end, flush=True)


def failure_heading(flow: Flow, number: int) -> str:
    step = flow.steps[number - 1]
    return f"{flow.path}:{step.line}: step {number} of {len(flow.steps)}, {step}"
