"""Address ranges, domains and port ranges, from the entry as it is written to the verdict."""

import json
from contextlib import suppress
from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.policy.hosts import METADATA_NAMES, METADATA_RANGES, canonical_host, url_host
from harness.policy.project import BrowserPolicy, split_endpoint
from pmcp_browser.policy import rebinding
from pmcp_browser.policy.addresses import judge, judge_name, judge_unguarded
from pmcp_browser.policy.origins import PageRequest, judge_request, judge_websocket
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

PUBLIC = "44.128.0.10"
OWN = {ip_address(each) for each in ("44.128.0.1", "10.0.0.1", "fd77::1")}
ENTRIES = ("10.0.4.0/24:443", "[fd00:1::/64]:*", "*.corp.example:443", "localhost:3000-3999", "44.0.0.0/8:*")
INSIDE, OUTSIDE = Verdict(private=True, in_range=True), Verdict()
PORTS = st.integers(1, 65535)


def rules_of(*entries, **more):
    """As the guard gets them."""
    written = BrowserPolicy.parse({"allow_private": list(entries)}).allow_private
    rules = Rules(frozenset(map(split_endpoint, written)), **more)
    assert Rules.from_json(json.loads(json.dumps(rules.to_json()))) == rules
    return rules


@pytest.mark.parametrize(
    ("host", "addresses", "port", "expected"),
    [
        *(("any.test", each, 443, INSIDE) for each in ("10.0.4.0", "10.0.4.255", "::ffff:10.0.4.7")),
        *(("any.test", each, 443, "private") for each in ("10.0.3.255", "10.0.5.0", "fd00:1:0:1::")),
        ("any.test", "10.0.4.7 fd00:1::7", 443, INSIDE),
        ("any.test", "10.0.4.7 10.0.5.7", 443, "private"),
        ("any.test", "10.0.4.7 8.8.8.8", 443, "private"),
        ("any.test", "10.0.4.7", 80, "private"),
        ("any.test", "", 8443, "port"),
        ("any.test", PUBLIC, 443, OUTSIDE),
        ("any.test", PUBLIC, 8443, INSIDE),
        ("10.0.4.7", "10.0.4.7", 443, Verdict(private=True)),
        ("a.b.corp.example", "10.9.9.9", 443, Verdict(private=True)),
        *((each, "10.9.9.9", 443, "private") for each in ("corp.example", "xcorp.example", "corp.example.x")),
        *(("localhost", "127.0.0.1", port, Verdict(private=True)) for port in (3000, 3999)),
        *(("localhost", "127.0.0.1", port, "loopback") for port in (2999, 4000)),
    ],
)
def test_what_the_entries_open(host, addresses, port, expected):
    verdict = judge(host, [*map(ip_address, addresses.split())], port, rules_of(*ENTRIES))
    assert verdict == (expected if isinstance(expected, Verdict) else Verdict(Reason(expected)))


def test_the_domain_lists_hold_beside_a_range():
    lists = {
        "allow_domains": frozenset({"wiki.test"}),
        "deny_domains": frozenset({"x.corp.example", "10.0.4.9"}),
    }
    rules, inside = rules_of(*ENTRIES, **lists), [ip_address("10.0.4.7")]
    assert judge_name("other.test", 443, rules).refusal is Reason.DOMAIN
    for host in ("wiki.test", "10.0.4.7", "a.corp.example"):
        assert judge_name(host, 443, rules).refusal is judge(host, inside, 443, rules).refusal is None
    assert judge("other.test", inside, 443, rules).refusal
    assert judge("x.corp.example", inside, 443, rules).refusal is Reason.DENIED_DOMAIN
    assert judge("wiki.test", [ip_address("10.0.4.9")], 443, rules).refusal is Reason.DENIED_DOMAIN


def spellings(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}"] if address.version == 4 else []
    return st.sampled_from([address, *map(ip_address, wrapped)])


@st.composite
def rules_aimed_at(draw, address, port, name="a.corp.example", **more):
    """Any entries that `pmcp.toml` takes, of those that cover this address, name and port."""
    ports = (
        st.just("*")
        | st.just(port)
        | st.builds("{}-{}".format, st.integers(1, port), st.integers(port, 65535))
    )
    networks = st.integers(0, address.max_prefixlen).map(
        lambda bits: ip_network((address, bits), strict=False)
    )
    patterns = [name, f"*.{name.partition('.')[2]}", str(address), "0.0.0.0/0", "::/0"]
    entries = []
    for hosts in draw(st.lists(networks.map(str) | st.sampled_from(patterns), min_size=1, max_size=5)):
        entry = f"{url_host(hosts)}:{draw(ports)}"
        with suppress(ValueError):
            entries += BrowserPolicy.parse({"allow_private": [entry]}).allow_private
    return rules_of(*entries, **more)


def refusals(address, port, rules):
    """By a name, by the address itself, and as one answer of several; with the guard's tunnel and without."""
    cases = [("a.corp.example", [address]), (canonical_host(str(address)), [address])]
    cases += [("a.corp.example", [ip_address(PUBLIC), address])]
    return {each(*case, port, rules, OWN).refusal for case in cases for each in (judge, judge_unguarded)}


@given(st.data(), st.sampled_from(METADATA_RANGES).flatmap(lambda each: st.ip_addresses(network=each)), PORTS)
def test_no_entry_opens_a_metadata_address(data, address, port):
    rules = data.draw(rules_aimed_at(address, port))
    assert refusals(data.draw(spellings(address)), port, rules) == {Reason.METADATA}


@given(st.data(), st.sampled_from(sorted(METADATA_NAMES)), PORTS)
def test_no_entry_opens_a_metadata_name(data, name, port):
    rules = data.draw(rules_aimed_at(address := ip_address("10.0.4.7"), port, name))
    assert judge_name(name, port, rules) == judge(name, [address], port, rules) == Verdict(Reason.METADATA)


HERE = st.ip_addresses(network="127.0.0.0/8") | st.sampled_from(
    [*sorted(OWN, key=str), *map(ip_address, ("::1", "::", "0.0.0.0"))]
)


@given(st.data(), HERE, PORTS)
def test_no_entry_opens_the_daemons_port(data, address, port):
    rules = data.draw(rules_aimed_at(address, port, daemon_port=port))
    assert refusals(data.draw(spellings(address)), port, rules) == {Reason.DAEMON}


def test_the_widest_ranges_open_what_lies_beside_those():
    rules = rules_of("0.0.0.0/0:*", "[::/0]:*", daemon_port=7878)
    for address, port in [
        ("169.254.168.255", 80),
        ("fd00:ec3::", 80),
        ("127.0.0.1", 7879),
        ("10.0.0.2", 7878),
    ]:
        assert refusals(ip_address(address), port, rules) == {None}


@pytest.mark.parametrize(
    ("sender", "allowed"),
    [
        *((each, True) for each in ("https://Wiki.test.", "https://a.corp.example", "https://10.0.4.7")),
        *((each, True) for each in ("http://localhost:3001", "http://[fd00:1::7]")),
        *((each, False) for each in ("https://api.test", "http://wiki.test", "https://corp.example", "null")),
        *((each, False) for each in ("http://10.0.4.7", "http://localhost:4000", f"http://{PUBLIC}:8080")),
    ],
)
def test_who_may_use_a_name_in_a_range(sender, allowed):
    rules, refusal = rules_of(*ENTRIES), None if allowed else Reason.ORIGIN
    request = PageRequest("https://wiki.test/x", "POST", {"Origin": sender}, False, [])
    assert judge_request(request, rules, in_range=True).refusal is refusal
    assert judge_websocket(INSIDE, sender, rules, ("wiki.test", 443)).refusal is refusal
    assert judge_request(request, rules).refusal is None


def test_a_name_stays_on_its_side_and_a_full_record_lets_none_in(monkeypatch):
    monkeypatch.setattr(rebinding, "MAX_ENDPOINTS", 2)
    sides, moved, refused = rebinding.Sides(), Verdict(Reason.REBINDING), Verdict(Reason.PRIVATE)
    steps = [("in", refused, refused), ("in", INSIDE, INSIDE), ("in", OUTSIDE, moved), ("in", INSIDE, INSIDE)]
    steps += [
        ("out", OUTSIDE, OUTSIDE),
        ("out", INSIDE, moved),
        ("new", OUTSIDE, OUTSIDE),
        ("new", INSIDE, moved),
    ]
    assert [sides.hold(host, 80, verdict) for host, verdict, _ in steps] == [step[2] for step in steps]
