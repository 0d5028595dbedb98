import base64
import html
import io
import json
import logging
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.common import concealment
from harness.common.concealment import MASK, Concealer, ConcealingFormatter

VALUES = st.text(min_size=3, max_size=12).filter(str.isprintable).map("Tr0{}ub4".format)


def knowing(value):
    concealer = Concealer()
    concealer.add(value)
    return concealer


@settings(max_examples=50)
@given(VALUES)
def test_each_spelling_is_masked(value):
    in_json = json.dumps(value)[1:-1]
    in_urls = (quote(value), quote_plus(value), quote(quote(value)))
    for spelled in (value, html.escape(value), in_json, json.dumps(in_json)[1:-1], *in_urls):
        assert knowing(value).hide(f"x{spelled}y") == f"x{MASK}y"


@settings(max_examples=50)
@given(VALUES, st.binary(max_size=5), st.binary(max_size=5))
def test_so_is_base64_wherever_it_begins(value, before, after):
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        assert MASK in knowing(value).hide(encode(before + value.encode() + after).decode())


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        ("123", "[123] 41234 cvc=123", "[123] 41234 cvc=•••"),
        ("hunter22", "hunter2 hunter2…", "hunter2 hunter2…"),
    ],
)
def test_neither_a_part_nor_a_ref_is_masked(value, text, shown):
    assert knowing(value).hide(text) == shown


def test_a_file_is_searched_across_its_chunks():
    data = bytes((1 << 20) - 3) + b"hunter22"
    assert knowing("hunter22").finds_in_file(io.BytesIO(data))
    assert not knowing("hunter23").finds_in_file(io.BytesIO(data))


def test_a_logged_error_is_masked(monkeypatch):
    monkeypatch.setattr(concealment, "KNOWN_SECRETS", knowing("hunter22"))
    record = logging.makeLogRecord({"msg": "failed", "exc_info": (KeyError, KeyError("hunter22"), None)})
    assert ConcealingFormatter().format(record) == f"failed\nKeyError: '{MASK}'"
