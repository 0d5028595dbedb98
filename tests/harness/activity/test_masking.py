import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.activity.entries import CallEntry
from harness.activity.masking import Masker
from harness.activity.story import story
from harness.calls.intent import Call, Client


def kept(masker, tool, **arguments):
    return masker.arguments(Call(Client("1", "test"), tool, arguments))


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("https://ada:pw@a.test/p?page=2&q=red+shoes#top", "https://a.test/p?page=2&q=red+shoes#top"),
        ("a.test/cb?code=4&state=x&keyword=y&apiKey=z", "a.test/cb?code=•••&state=•••&keyword=y&apiKey=•••"),
        ("https://a.test/#access_token=x&expires=9", "https://a.test/#access_token=•••&expires=9"),
        (
            "https://a.test/f?X-Amz-Signature=1&v=9f86d081884c7d659a2f",
            "https://a.test/f?X-Amz-Signature=•••&v=•••",
        ),
        ("https://a.test/in?next=%2Fx%3Ftoken%3Dabc", "https://a.test/in?next=•••"),
        ("https://a.test/in?next=http://u:p@b.test/", "https://a.test/in?next=•••"),
        ("https://a.test/x;jsessionid=1A2B", "https://a.test/x;jsessionid=•••"),
        ("https://a.test/reset/MQ/c4zq1x-5e1b9d0f3a7c42d8b6/", "https://a.test/reset/MQ/c4zq•••/"),
        ("https://a.test/d/123e4567-e89b-12d3-a456-426614174000", "https://a.test/d/123e•••"),
        ("https://a.test/top-10-things-in-python-3/internationalization/7", None),
        ("https://d1a2b3c4e5f6g7h8i9.cdn.test/", None),
    ],
)
def test_an_address_loses_its_credentials_and_tokens_and_nothing_else(url, masked):
    assert Masker().url(url) == (masked or url)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("browser_type", {"text": "hunter2"}),
        ("browser_type", {"txet": "hunter2", "pin": 222333}),
        ("browser_type", {"text": 222333}),
        (
            "browser_fill",
            {"fields": [{"ref": 1, "value": "hunter2"}, {"value": 222333}, "hunter2", ["hunter2"]]},
        ),
        ("browser_fill", {"fields": '[{"value": "hunter2"}]'}),
        ("browser_dialog", {"username": "hunter2", "password": "hunter2"}),
        ("browser_mock", {"body": "hunter2"}),
        ("computer_clipboard", {"text": "hunter2"}),
        ("browser_eval", {"expression": "fetch('https://a.test/?token=hunter2')"}),
    ],
)
def test_typed_text_is_not_kept(tool, arguments):
    text = json.dumps(kept(Masker(), tool, **arguments))
    assert "hunter2" not in text and "222333" not in text


def test_what_was_typed_is_masked_where_it_comes_back():
    masker = Masker()
    assert kept(masker, "browser_type", ref=3, text="Zoë Smith") == {"ref": 3, "text": {"length": 9}}
    kept(masker, "browser_fill", fields=[{"ref": 4, "value": 7}])
    assert (
        masker.url("http://a.test/?who=Zo%C3%AB+Smith&n=7&page=17") == "http://a.test/?who=•••&n=•••&page=17"
    )
    assert kept(masker, "browser_wait", text="Hello ZOË SMITH, 7") == {"text": "Hello •••, 7"}
    keys = [kept(masker, "browser_press", key=key)["key"] for key in ("a", "Shift+a", "ctrl+a", "Enter")]
    assert keys == [{"length": 1}, {"length": 7}, "ctrl+a", "Enter"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["length", "value", "x"]), inner),
    max_leaves=6,
)
NAMES = st.sampled_from(["text", "key", "url", "paths", "fields", "x", "selector", "secret", "name"])
TOOLS = st.sampled_from(["browser_type", "browser_press", "browser_upload", "computer_open_app", "nothing"])


@given(TOOLS, st.dictionaries(NAMES, VALUES))
def test_any_arguments_make_one_line_and_valid_json(tool, arguments):
    entry = CallEntry(client="test", tool=tool, arguments=kept(Masker(), tool, **arguments))
    assert len(story(entry).splitlines()) == 1 and "\x1b" not in story(entry)
    assert json.loads(json.dumps(entry.to_json(), allow_nan=False))["tool"] == tool
