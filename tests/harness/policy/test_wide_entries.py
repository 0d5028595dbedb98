"""Address ranges, domains and port ranges, as they are written, typed and shown."""

import pytest

from harness.common.errors import BadInput
from harness.policy.grants import cautions, describe
from harness.policy.project import BrowserPolicy, HostPolicy
from harness.policy.project_edit import Grant, grant_for
from tests.support.client import run


def host(*entries, **lists):
    return HostPolicy.parse({"browser": {"allow_private": list(entries), **lists}})


@pytest.mark.parametrize(
    ("written", "entry", "words"),
    [
        ("10.0.4.0/24:443", "10.0.4.0/24:443", "port 443, at all 256 addresses from 10.0.4.0 to 10.0.4.255"),
        ("10.0.4.7/32:1-65535", "10.0.4.7/32:*", "(every port, at 10.0.4.7), under any name"),
        ("[FD00:1:0::/64]:*", "[fd00:1::/64]:*", "every port, at all 2^64 addresses from fd00:1:: to"),
        (" *.Corp.Example.:443-443", "*.corp.example:443", "port 443 of every name under corp.example"),
        ("localhost:03000-3999", "localhost:3000-3999", "the 1,000 ports from 3000 to 3999 of localhost"),
    ],
)
def test_an_entry_has_one_spelling_and_its_extent_is_said(written, entry, words):
    assert host(written).browser.allow_private == host(entry).browser.allow_private == [entry]
    assert grant_for(written, BrowserPolicy()) == Grant("allow_private", entry)
    assert words in describe(host(written))[-1]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("10.0.4.7/24:443", "start of its range, which is 10.0.4.0/24"),
        ("[fd00::1/64]:443", r"which is \[fd00::/64\]"),
        *((f"{each}:80", "not a range") for each in ("10.0.4.0/33", "010.0.4.0/24", "10.0/16", "[a.test/8]")),
        ("[fe80::%eth0/64]:80", "zone"),
        ("[::ffff:10.0.0.0/104]:80", "as IPv4"),
        *((f"{each}:80", "never be approved") for each in ("169.254.169.128/25", "[fd00:ec2::/64]")),
        *((f"{each}:80", "one host") for each in ("*", "*.", "*.*.corp", "a.*.corp", "*corp")),
        ("*.10.0.4.7:80", "before an address"),
        ("localhost:3999-3000", "ends before it begins"),
        *((f"localhost:{each}", "outside 1 to 65535") for each in ("0-80", "80-65536")),
        *((each, "not host:port") for each in ("localhost:80-", "localhost:80,443", "10.0.0.0/255.0.0.0:80")),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(entry, cause):
    with pytest.raises(ValueError, match=cause):
        host(entry)
    with pytest.raises(BadInput, match=cause):
        grant_for(entry, BrowserPolicy())


def test_a_typed_range_needs_a_port_and_a_path_is_no_range():
    for typed in ("10.0.4.0/24", "[fd00:1::/64]"):
        with pytest.raises(BadInput, match="needs a port"):
            grant_for(typed, BrowserPolicy(allow_domains=["example.com"]))
    assert grant_for("http://10.0.4.0/24", BrowserPolicy()).entry == "10.0.4.0:80"
    assert grant_for("https://*.corp.example/", BrowserPolicy()).entry == "*.corp.example:443"


def test_a_person_is_told_what_a_wide_entry_hides():
    assert cautions(host("10.0.4.0/24:443", "localhost:1-9")) == []
    told = " ".join(cautions(host("0.0.0.0/0:*", "*.corp.example:443", allow_domains=["example.com"])))
    for words in ("own loopback", "metadata", "create a name under corp.example", "not looked up"):
        assert words in told


def test_the_commands_take_and_show_them(tmp_path):
    entries = ["10.0.4.0/24:443", "[fd00:1::/64]:*", "*.corp.example:443", "localhost:3000-3999"]
    assert run("harness", "init", "--allow", entries[0], "--yes", cwd=tmp_path).returncode == 0
    assert "2^64 addresses" in run("harness", "host", "allow", *entries[1:], "--yes", cwd=tmp_path).stdout
    status = run("harness", "host", "status", cwd=tmp_path).stdout
    assert "state:     approved" in status and all(f"can reach {entry} (" in status for entry in entries)
