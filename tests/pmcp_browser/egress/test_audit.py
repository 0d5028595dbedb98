import json
import stat
from concurrent.futures import ThreadPoolExecutor

from pmcp_browser.egress.audit import AuditLog


def entries(state):
    return [json.loads(line) for file in state.glob("audit*.jsonl") for line in file.read_text().splitlines()]


def write_side_by_side(state, **limit):
    def write(server):
        log = AuditLog(state, server, **limit)
        for port in range(300):
            log.record("refused", 'a"\n.test', port, "private")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))


def test_several_servers_lose_no_line_across_a_rotation(tmp_path):
    write_side_by_side(tmp_path / "state", max_bytes=150_000)
    found = entries(tmp_path / "state")
    assert len(found) == len({(each["server"], each["port"]) for each in found}) == 1200
    assert {each["host"] for each in found} == {'a"\n.test'}
    assert [stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "state").iterdir()] == [0o600, 0o600]


def test_the_log_is_capped_and_keeps_the_newest(tmp_path):
    log = AuditLog(tmp_path, 1, max_bytes=5000)
    for port in range(500):
        log.record("allowed", "a.test", port)
    assert sum(file.stat().st_size for file in tmp_path.glob("audit*")) < 10_400
    ports = sorted(each["port"] for each in entries(tmp_path))
    assert ports == list(range(ports[0], 500)) and len(ports) > 25
