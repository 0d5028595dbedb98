from ipaddress import ip_address

import pytest

from harness.policy.approval import Approval
from harness.policy.config import BrowserConfig
from harness.policy.project import HostPolicy
from pmcp_browser.egress.guard import rules_for
from pmcp_browser.policy.proxying import direct_addresses, judge_unresolved
from pmcp_browser.policy.rules import Rules
from pmcp_browser.policy.verdict import Reason, Verdict

PROXY = {"proxy": "http://proxy.corp:3128"}


@pytest.mark.parametrize(
    ("host", "addresses", "direct"),
    [
        ("shop.example", "44.128.0.10", ""),
        ("localhost", "127.0.0.1 ::1", "127.0.0.1 ::1"),
        ("mixed.example", "44.128.0.10 127.0.0.1", "127.0.0.1"),
        ("wiki.corp", "192.168.0.4", "192.168.0.4"),
        ("a.b.corp.example", "44.128.0.10", "44.128.0.10"),
        ("corp.example", "44.128.0.10", ""),
        ("db.example", "10.1.2.3 fd77::1 fd77::2", "10.1.2.3 fd77::1"),
        ("db.example", "", ""),
    ],
)
def test_what_is_dialled_directly(host, addresses, direct):
    written = ["Wiki.Corp.", "*.corp.example", "10.0.0.0/8", "[fd77::1]"]
    bypass = BrowserConfig.parse({**PROXY, "proxy_bypass": written}).proxy_bypass
    found = direct_addresses(host, [*map(ip_address, addresses.split())], bypass)
    assert " ".join(map(str, found)) == direct


@pytest.mark.parametrize(
    ("host", "port", "lists", "verdict"),
    [
        ("shop.example", 443, {}, Verdict()),
        ("shop.example", 8443, {}, Verdict(Reason.PORT)),
        ("shop.example", 443, {"deny_domains": ["shop.example"]}, Verdict(Reason.DENIED_DOMAIN)),
        ("shop.example", 443, {"allow_domains": ["other.example"]}, Verdict(Reason.DOMAIN)),
        ("metadata.google.internal", 80, {}, Verdict(Reason.METADATA)),
        ("metadata", 80, {}, Verdict(Reason.INTERNAL_NAME)),
        ("db.eu.compute.internal", 443, {}, Verdict(Reason.INTERNAL_NAME)),
        ("shop.example", 8443, {"allow_private": ["10.0.0.0/8:*"]}, Verdict(Reason.PORT)),
        ("wiki", 80, {"allow_private": ["10.0.0.0/8:*"]}, Verdict(Reason.INTERNAL_NAME)),
        ("wiki.corp.example", 8443, {"allow_private": ["*.corp.example:*"]}, Verdict(private=True)),
        ("wiki", 80, {"allow_private": ["wiki:80"]}, Verdict(private=True)),
    ],
)
def test_a_name_that_only_the_proxy_resolves(host, port, lists, verdict):
    assert judge_unresolved(host, port, rules_for(Approval(HostPolicy.parse({"browser": lists})))) == verdict


def test_such_a_name_may_be_the_daemons():
    rules = Rules(frozenset({("build.example", None)}), daemon_port=7878)
    assert judge_unresolved("build.example", 7878, rules).refusal
    assert not judge_unresolved("build.example", 7879, rules).refusal


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"proxy": "proxy.corp:3128"}, "http://proxy.corp:3128"),
        ({"proxy": "http://proxy.corp"}, "a port"),
        ({"proxy": "http://proxy.corp:65536"}, "a port"),
        ({"proxy": "http://wpad:80/proxy.pac"}, "a port"),
        ({"proxy": "socks5h://proxy.corp:1080"}, "proxy_resolves"),
        ({"proxy": "http://ada:31337@proxy.corp:3128"}, "proxy_password"),
        ({**PROXY, "proxy_user": "ada"}, "both"),
        ({**PROXY, "proxy_user": "ada:31337", "proxy_password": "proxy"}, "colon"),
        ({**PROXY, "proxy_user": "ada", "proxy_password": "31337!"}, "name of a secret"),
        ({**PROXY, "proxy_user": "ada", "proxy_password": 31337}, "name of a secret"),
        *(({**PROXY, "proxy_bypass": [each]}, "*.corp.example") for each in (".corp", "*", "a:80", "10.1")),
        ({"proxy_resolves": True}, "without proxy"),
    ],
)
def test_a_bad_setting_is_explained_and_no_password_is_quoted(keys, said):
    with pytest.raises(ValueError) as raised:
        BrowserConfig.parse(keys)
    assert said in str(raised.value) and "31337" not in str(raised.value)
