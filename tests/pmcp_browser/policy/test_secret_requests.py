import pytest

from harness.policy.secrets import SecretConfig
from pmcp_browser.policy.origins import PageRequest
from pmcp_browser.policy.secrets import gets_header, may_carry, may_mock

SHOP, OTHER = "https://shop.test", "https://other.test"
SECRET = SecretConfig(env="A", origins=[SHOP], header="X-Key")


@pytest.mark.parametrize(
    ("url", "method", "headers", "loads_tab", "documents", "allowed"),
    [
        (SHOP, "GET", {}, True, [OTHER], "header carry"),
        (SHOP, "POST", {"Origin": OTHER}, True, [OTHER], "carry"),
        (SHOP, "POST", {"Origin": "null"}, True, [SHOP], "header carry"),
        (SHOP, "GET", {"Referer": SHOP}, False, [SHOP], "header carry"),
        (SHOP, "GET", {"Origin": "null"}, False, [SHOP], "carry"),
        (SHOP, "GET", {}, False, [], "carry"),
        ("http://shop.test", "GET", {}, True, [SHOP], "mock"),
        (f"{SHOP}:8443", "GET", {"Referer": SHOP}, False, [SHOP], ""),
        (f"{SHOP}@other.test", "GET", {}, True, [], "mock"),
        (OTHER, "POST", {"Origin": OTHER}, False, [OTHER], "carry mock"),
        (OTHER, "GET", {"Referer": OTHER}, False, [f"blob:{SHOP}/1"], ""),
        (OTHER, "GET", {}, False, [OTHER], ""),
    ],
)
def test_what_a_request_may_have(url, method, headers, loads_tab, documents, allowed):
    request = PageRequest(url, method, headers, loads_tab, documents)
    found = {
        "header": gets_header(SECRET, request),
        "carry": may_carry([SHOP], request),
        "mock": may_mock([SHOP], request),
    }
    assert [name for name, holds in found.items() if holds] == allowed.split()
    assert may_mock([], request)
