"""The pages that the browser's benchmarks share."""

from html import escape
from pathlib import Path
from urllib.parse import parse_qsl

DOCS = Path("/usr/share/doc/python3/html")
FIELDS = {"Name": "Ada Lovelace", "Email": "ada@example.com", "Street": "12 Engine Lane", "City": "London"}
FORM = (
    "<!doctype html><title>Order</title><h1>Order</h1><form method=post action=/order>"
    + "".join(f"<p><label for={name}>{name}</label> <input id={name} name={name}>" for name in FIELDS)
    + "<p><button>Send</button></form>"
)


def confirm_order(request):
    sent = dict(parse_qsl(request.body.decode()))
    ordered = "; ".join(sent.get(name, "") for name in FIELDS)
    return f"<!doctype html><h1>Thanks</h1><p>Ordered: {escape(ordered)}"


def table(rows):
    body = "".join(
        f"<tr><td>{n}<td>Item {n}<td>{n * 37 % 1000}.50<td>In stock<td><a href=/item/{n}>Open {n}</a>"
        for n in range(rows)
    )
    head = "<tr><th>No<th>Name<th>Price<th>State<th>Link"
    return f"<!doctype html><title>Stock</title><table>{head}{body}</table>"
