import json
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing

import pytest

from harness.activity import reader
from harness.activity.entries import AdminEntry, CallEntry, Place
from harness.activity.log import ActivityLog
from harness.activity.store import Query, Store
from harness.calls.intent import Call, Client
from harness.calls.supervisor import Refusal
from harness.policy.control_file import ControlFile
from tests.support.client import run

CLICK = Call(Client("1", "codex"), "browser_click", {"ref": 1})


@pytest.fixture
def log():
    with closing(ActivityLog(ControlFile(None))) as made:
        yield made


def entries(*flags):
    return [json.loads(line) for line in run("harness", "log", "--json", *flags).stdout.splitlines()]


def size_on_disk(home):
    return sum(each.stat().st_size for each in (home / "log").iterdir())


def test_it_filters_before_it_cuts(log, pmcp_home):
    shop = Place("shop", "ws-00000001")
    log.save(AdminEntry(by="ada", action="approve", what="approved", time=time.time() - 3 * 86400))
    log.refused(((Refusal("refused", "db.test", 5432, "private"), 3),), shop)
    log.save(CallEntry(client="codex", tool="browser_click", target='button "Löschen"', outcome="refused"))
    log.save(*(CallEntry(client="codex", tool="browser_snapshot", outcome="done") for _ in range(600)))

    everything = run("harness", "log")
    assert len(everything.stdout.splitlines()) == 500 and "Only the last 500" in everything.stderr
    first, second = run("harness", "log", "--refused").stdout.splitlines()[-2:]
    assert first[9:] == "the guard refused 3 connections to db.test:5432 (private)  [shop]"
    assert second[9:] == 'codex tried to click button "Löschen" → refused'
    assert [each["id"] for each in entries("--find", 'BUTTON "LÖSCH')] == [3]
    assert [each["id"] for each in entries("--workspace", "shop")] == [2]
    assert [each["id"] for each in entries("--since", "2d")] == list(range(2, 604))
    assert [each["id"] for each in entries("--after", "1", "--refused", "--limit", "1")] == [3]
    assert run("harness", "log", "--since", "lately").returncode == 2
    assert {stat.S_IMODE(each.stat().st_mode) for each in (pmcp_home / "log").iterdir()} == {0o600}


def test_old_entries_go_and_the_size_holds(log, pmcp_home):
    (pmcp_home / "control.toml").write_text('[log]\nkeep_days = 2\nmax_size = "1M"')
    log.save(*(AdminEntry(what=f"{days} days ago", time=time.time() - days * 86400) for days in (3, 1)))
    assert [each["what"] for each in entries()] == ["1 days ago"]
    for number in range(6000):
        log.save(
            CallEntry(tool="browser_click", url=f"https://shop.test/{number}/{'x' * 100}", outcome="done")
        )
        assert number % 100 or size_on_disk(pmcp_home) <= 1 << 20
    kept = [each["id"] for each in entries()]
    assert kept == list(range(kept[0], 6003)) and len(kept) > 1000


@pytest.mark.parametrize(
    "flood",
    [
        lambda n: ("a.test", 81),
        lambda n: ("127.0.0.1", n % 65536),
        lambda n: (f"{n}.a.test", 81),
        lambda n: (f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}", 80),
        lambda n: (f"a{n}.test", 81),
    ],
)
def test_a_flood_pushes_out_no_call_and_no_other_hosts_refusal(log, pmcp_home, monkeypatch, flood):
    monkeypatch.setattr("harness.activity.log.WINDOW_SECONDS", 0)  # each batch is a minute of its own
    (pmcp_home / "control.toml").write_text('log.max_size = "1M"')
    with log.call(CLICK):
        log.refused(((Refusal("refused", "vault.test", 8200, "private"), 1),))
    for start in range(0, 40_000, 500):
        log.refused(tuple((Refusal("refused", *flood(n), "port"), 25) for n in range(start, start + 500)))
    call, refusal, *rest = entries()
    assert (call["tool"], refusal["host"]) == ("browser_click", "vault.test")
    assert rest and size_on_disk(pmcp_home) <= 1 << 20


def test_a_minute_of_flood_is_counted_whole_and_another_host_still_gets_its_entry(log):
    log.refused(tuple((Refusal("refused", f"{n}.a.test", 81, "port"), 2) for n in range(5000)))
    log.refused(((Refusal("refused", "vault.test", 8200, "private"), 1),))
    found = entries()
    assert len(found) == 32 and sum(each["count"] for each in found) == 10_001
    assert [each["host"] for each in found[-2:]] == ["*.a.test", "vault.test"]


def test_a_follower_gets_each_call_once_when_it_has_ended(log):
    with closing(Store()) as store:
        following = reader.follow(store, Query())

        def news():
            return [(each.kind, each.details.get("outcome")) for each in iter(following.__next__, None)]

        assert news() == []
        with log.call(CLICK) as call:
            log.admin("ada", "approve", "approved")
            assert news() == [("admin", None)]
            call.end("done")
        assert (news(), news()) == ([("call", "done")], [])


def test_writers_that_start_together_lose_nothing():
    script = "from harness.activity.log import *\nfor n in range(40): log_command('test', str(n))"
    writers = [subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) for _ in range(3)]
    assert [each.communicate()[1] for each in writers] == [b""] * 3 and len(entries()) == 120


def test_a_log_that_is_damaged_moved_or_newer_is_said_and_what_waited_is_saved(log, pmcp_home):
    (folder := pmcp_home / "log").mkdir()
    (folder / "activity.db").write_text("not a database, whatever its name says" * 50)
    with log.call(CLICK) as call:
        assert "is damaged. Move its folder away" in call.call.unlogged
    assert "is damaged" in run("harness", "log").stderr
    for saved in (2, 1):
        shutil.rmtree(folder)
        with log.call(CLICK) as call:
            assert not call.call.unlogged and len(entries()) == saved
    with closing(sqlite3.connect(folder / "activity.db")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "written by a later release" in run("harness", "log").stderr
