"""Host entries as people write them, whole and damaged, against `ipaddress` and `urllib`."""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

import pytest
from hypothesis import strategies as st

from harness.common.errors import BadInput
from harness.policy.hosts import DEFAULT_PORTS, canonical_host, url_host
from harness.policy.project import BrowserPolicy, split_endpoint
from harness.policy.project_edit import grant_for
from harness.policy.proxy import split_proxy
from pmcp_browser.policy.rules import Rules
from tests.support.mutations import damaged, fuzzed

PORTS = st.sampled_from([1, 80, 443, 65535]) | st.integers(1, 65535)
ADDRESSES = st.ip_addresses(network="10.0.0.0/8") | st.ip_addresses(network="fd77::/16")
NAMES = st.sampled_from(
    ["localhost", "Dev.Corp.Example.", "bücher.example", "a_b.test", "xn--bcher-kva.test"]
)
HOSTS = NAMES | ADDRESSES.map(lambda address: url_host(str(address)))
NETWORKS = st.builds(
    lambda address, bits: ip_network((address, bits), strict=False), ADDRESSES, st.integers(8, 32)
)
ENTRIES = st.builds(
    "{}:{}".format,
    HOSTS | NAMES.map("*.{}".format) | NETWORKS.map(lambda network: url_host(str(network))),
    PORTS | st.sampled_from(["*", "3000-3999"]),
)
URLS = st.builds(
    "{}://{}{}{}".format,
    st.sampled_from(["http", "HTTPS", "ws", "socks5"]),
    HOSTS,
    st.sampled_from(["", ":8080", ":8080"]),
    st.sampled_from(["", "/", "/a:1?b#c", "?u=http://other.test:1/"]),
)
SCRAPS = st.sampled_from([*"[]:/*.-%@\\#? \t\n\0０。ß\u200d\udc80", "0x", "00", "::ffff:"]) | st.text(
    max_size=2
)


def approved(entry):
    (written,) = BrowserPolicy.parse({"allow_private": [entry]}).allow_private
    return written


@fuzzed(NETWORKS, st.lists(PORTS, min_size=2, max_size=2).map(sorted), st.data())
def test_a_range_opens_its_addresses_and_ports_and_no_others(network, ports, data):
    hosts = data.draw(st.sampled_from([str(network), network.exploded.upper()]))
    rules = Rules(frozenset({split_endpoint(approved(f" {url_host(hosts)}:{ports[0]}-{ports[1]} "))}))
    for address in (network[0] - 1, network[0], network[-1], network[-1] + 1, data.draw(ADDRESSES)):
        for port in (ports[0] - 1, *ports, ports[1] + 1):
            is_inside = address in network and (ports[0] <= port <= ports[1] or ports == [1, 65535])
            assert rules.approves_private(str(address), port) == is_inside


@fuzzed(ENTRIES | damaged(ENTRIES, SCRAPS))
def test_an_entry_has_one_spelling_that_means_the_same_or_a_clear_error(entry):
    try:
        written = approved(entry)
    except ValueError as error:
        assert "For example" in str(error) and "\n" not in str(error)
        return
    assert written.isascii() and approved(written) == written
    assert split_endpoint(written) == split_endpoint(entry)
    assert grant_for(written, BrowserPolicy()).entry == written
    given, hosts = entry.strip().rpartition(":")[0].strip("[]"), split_endpoint(written)[0]
    if "/" in hosts:
        assert ip_network(hosts) == ip_network(given)
    elif ":" in given:
        assert ip_address(hosts) == (ip_address(given).ipv4_mapped or ip_address(given))
    elif given.isascii():
        assert hosts == given.lower().removesuffix(".")


def endpoint_by_urllib(url):
    parts = urlsplit("".join(url.split()))  # we forgive a blank before the host or after the port
    wildcard = "*." * parts.hostname.startswith("*.")
    return wildcard + canonical_host(parts.hostname.removeprefix(wildcard)), parts.port or DEFAULT_PORTS[
        parts.scheme
    ]


@fuzzed(URLS | damaged(URLS | ENTRIES, SCRAPS))
def test_a_pasted_address_grants_its_own_host_and_port_or_is_refused(typed):
    try:
        entry = grant_for(typed, BrowserPolicy()).entry
    except BadInput as error:
        assert "For example" in str(error) and "metadata" not in str(error) and "\n" not in str(error)
        return
    assert approved(entry) == entry
    hosts, ports = split_endpoint(entry)
    if (
        typed.strip().partition("://")[0].lower() in DEFAULT_PORTS
        and isinstance(ports, int)
        and "/" not in hosts
    ):
        assert (hosts, ports) == endpoint_by_urllib(typed)


@fuzzed(URLS | damaged(URLS, SCRAPS))
def test_a_proxy_is_where_its_url_says_or_is_refused_without_being_quoted(url):
    try:
        _, host, port = split_proxy(url)
    except ValueError as error:
        assert str(error).startswith(("must be http://", "takes no user", "does not take socks5h"))
    else:
        assert (host, port) == endpoint_by_urllib(url)


@pytest.mark.parametrize("unit", ["a", "1.", "é", "ü.", ":", "[", "1/", "*.", " "])
def test_a_huge_entry_gets_a_short_refusal(unit):
    entry = unit * 200_000 + ":80"
    for read in (approved, split_proxy, lambda typed: grant_for(typed, BrowserPolicy())):
        with pytest.raises((ValueError, BadInput)) as raised:
            read(entry)
        assert len(str(raised.value)) < 1000
