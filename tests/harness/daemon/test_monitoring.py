"""The health routes, the metrics and further Host names, on the local backend."""

from collections import Counter, defaultdict
from contextlib import asynccontextmanager

import anyio
import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.calls.supervisor import Refusal
from harness.daemon import metrics
from harness.policy.config import Config
from tests.harness.daemon.support import loopback_site, page
from tests.support.processes import eventually


def scrape(daemon):
    """Each sample by its name and the values of its labels, and the whole text."""
    token = (daemon.home / "daemon/metrics-token").read_text().strip()
    status, text = daemon.request("GET", "/metrics", token=token)
    assert status == 200, text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {
        (each.name, *(value for _, value in sorted(each.labels.items()))): each.value for each in samples
    }, text


def test_health_takes_any_host_and_tells_nothing(shared):
    shared.write_control("[broken")
    for path in ("/healthz", "/readyz"):
        assert shared.request("GET", path, token="", Host="10.1.2.3.example:80") == (200, "ok\n")
    assert shared.request("GET", "/metrics", token="", Host="other.example")[0] == 421


def test_further_host_names_count_at_once(shared):
    def status(host, **headers):
        return shared.request("GET", "/api/status", Host=host, **headers)[0]

    assert status("agents.example.com") == 421
    shared.configure(daemon={"host_names": ["Agents.Example.com."]})
    assert status("agents.example.com", Origin="https://agents.example.com") == 200
    assert status("AGENTS.example.com:8443") == 200
    assert status("agents.example.com", Origin="https://other.example") == 403
    assert status("x.agents.example.com") == 421


@pytest.mark.parametrize("name", ["", "*.example.com", "https://example.com", "example.com:7878"])
def test_a_host_name_is_a_name_alone(name):
    with pytest.raises(ValueError, match="host name alone"):
        Config.parse({"daemon": {"host_names": [name]}})


@pytest.mark.anyio
async def test_calls_refusals_and_workspaces_are_counted_without_their_names(shared):
    shared.configure(permissions={"deny": ["browser_eval"]})
    with loopback_site({"/": page("Plans")}) as site:
        async with shared.agent("merger") as agent, shared.agent("unused") as other:
            await agent.do("browser_navigate", url=f"http://localhost:{site.port}/")
            await agent.refused("browser_navigate", url=f"http://127.0.0.1:{site.port}/")
            await agent.refused("browser_eval", expression="1")
            await agent.refused("browser_made_up")
            await other.refused("made_up")
    await eventually(lambda: ("pmcp_refused_connections_total", "loopback") in scrape(shared)[0], "the guard")
    samples, text = scrape(shared)
    wanted = {
        ("pmcp_calls_total", "done", "browser_navigate"): 1,
        ("pmcp_calls_total", "invalid", "other"): 2,
        ("pmcp_call_duration_seconds_count", "browser_navigate"): 2,
        ("pmcp_call_duration_seconds_bucket", "300.0", "browser_navigate"): 2,
        ("pmcp_errors_total", "invalid"): 2,
        ("pmcp_start_duration_seconds_count", "browser", "started"): 1,
        ("pmcp_refused_calls_total", "permissions"): 1,
        ("pmcp_refused_calls_total", "denied"): 0,
        ("pmcp_workspaces", "idle"): 1,
        ("pmcp_workspaces", "asleep"): 1,
        ("pmcp_workspaces", "busy"): 0,
    }
    assert {key: samples.get(key) for key in wanted} == wanted, text
    assert not any(word in text for word in ("merger", "made_up", "localhost", "127.0.0.1", "ws-"))


def test_a_given_token_opens_only_the_metrics_and_scrapes_keep_nothing_running(daemon):
    refusal = daemon.run("daemon", "start", "--token=same", env={"PMCP_METRICS_TOKEN": "same"})
    assert refusal.returncode == 2 and "PMCP_METRICS_TOKEN" in refusal.stderr
    daemon.do("daemon", "start", env={"PMCP_METRICS_TOKEN": "given"})
    exits_at = daemon.get("status")["exits_at"]
    paths = ("/metrics", "/healthz", "/readyz", "/api/status")
    assert [daemon.request("GET", path, token="given")[0] for path in paths] == [200, 200, 200, 401]
    assert exits_at and daemon.get("status")["exits_at"] == exits_at


def test_a_server_cannot_add_series_at_will(monkeypatch):
    monkeypatch.setattr(metrics, "refused_connections", counted := Counter())
    reasons = [
        "private",
        "https://a.example",
        *(f"r{'x' * a}-{'y' * b}" for a in range(12) for b in range(12)),
    ]
    metrics.count_connections(tuple((Refusal("refused", "a.test", 80, each), 2) for each in reasons))
    metrics.count_connections(((Refusal("refused", "a.test", 80, "private"), -5),))
    assert len(counted) == 50 and counted[("private",)] == 2 and counted.total() == 2 * len(reasons)
    assert ("https://a.example",) not in counted


@pytest.mark.anyio
async def test_a_start_is_timed_by_its_own_outcome(monkeypatch):
    monkeypatch.setattr(metrics, "start_durations", timed := defaultdict(metrics.Durations))
    faults = [OSError(), None]

    @asynccontextmanager
    async def run():
        if fault := faults.pop(0):
            raise fault
        yield "server"

    for _ in range(2):
        with pytest.raises(OSError):
            async with metrics.with_timed_start("browser", run)() as started:
                assert started == "server"
                raise OSError  # a later death is no failed start
    with anyio.move_on_after(0), metrics.timing_start("pod"):
        await anyio.sleep_forever()
    counts = {key: sum(each.counts) for key, each in timed.items()}
    assert counts == {("browser", "failed"): 1, ("browser", "started"): 1, ("pod", "cancelled"): 1}
