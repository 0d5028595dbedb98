"""The daemon's metrics as Prometheus reads them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from harness.daemon import metrics
from harness.daemon.backends.interface import KINDS
from harness.daemon.state import Daemon
from harness.daemon.workspaces.store import root_of
from harness.paths import teams_folder

type _ByLabels[T] = Mapping[tuple[str, ...], T]


def exposition(daemon: Daemon) -> bytes:
    return generate_latest(_Collector(daemon))


class _Collector(Collector):
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    def collect(self) -> Iterator[Metric]:
        daemon = self._daemon
        yield _counter("calls", "Tool calls that have ended.", ["tool", "outcome"], metrics.calls)
        yield _histogram("call", "How long calls took.", ["tool"], metrics.call_durations)
        yield _counter("errors", "Calls that failed or were invalid.", ["outcome"], metrics.errors)
        yield _counter("refused_calls", "Calls that were not run.", ["reason"], metrics.refused_calls)
        yield _counter(
            "refused_connections",
            "Connections that a browser's guard refused or dropped.",
            ["reason"],
            metrics.refused_connections,
        )
        yield _histogram("start", "How long starts took.", ["kind", "outcome"], metrics.start_durations)
        workspaces = GaugeMetricFamily("pmcp_workspaces", "Workspaces.", labels=["state"])
        for state, count in _workspace_states(daemon).items():
            workspaces.add_metric([state], count)
        yield workspaces
        yield GaugeMetricFamily("pmcp_running_calls", "Calls under way.", len(daemon.activity.running))
        yield GaugeMetricFamily(
            "pmcp_waiting_confirmations", "Calls that wait for a person.", len(daemon.confirmations.waiting)
        )
        yield from ProcessCollector(registry=None).collect()


def _counter(name: str, meaning: str, labels: list[str], counts: _ByLabels[int]) -> Metric:
    family = CounterMetricFamily(f"pmcp_{name}", meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family


def _histogram(name: str, meaning: str, labels: list[str], times: _ByLabels[metrics.Durations]) -> Metric:
    family = HistogramMetricFamily(f"pmcp_{name}_duration_seconds", meaning, labels=labels)
    bounds = [*map(floatToGoString, metrics.BUCKET_SECONDS), "+Inf"]
    for values, durations in times.items():
        family.add_metric(
            values, list(zip(bounds, accumulate(durations.counts), strict=True)), durations.total
        )
    return family


def _workspace_states(daemon: Daemon) -> Counter[str]:
    """From memory and one listing for each team: no workspace's own files are read, and no pod is asked."""
    busy = {call.entry.place.workspace_id for call in daemon.activity.running}
    states = Counter({"taken_over": 0, "busy": 0, "idle": 0})
    for workspace in daemon.workspaces:
        if workspace.person:
            states["taken_over"] += 1
        elif workspace.record.id in busy:
            states["busy"] += 1
        elif any((state := workspace.server(kind).state) and state.running for kind in KINDS):
            states["idle"] += 1
    roots = [root_of(None), *teams_folder().glob("*/workspaces")]
    stored = sum(1 for root in roots for _ in root.glob("ws-*"))
    states["asleep"] = max(stored - states.total(), 0)
    return states
