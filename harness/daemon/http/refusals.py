"""A refused request's answer: JSON for a program, and a page for a person's browser."""

import base64
import hashlib
import html
import re

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response

# The console's own files are not for a stranger, so the page brings its style with it.
_STYLE = (
    ":root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif;"
    " background: light-dark(#f4f5f4, #101314); color: light-dark(#17201f, #e5eae9) }"
    "main { max-width: 32rem; margin: 20vh auto 0; padding: 0 1rem }"
    "h1 { font-size: 1.3rem; line-height: 1.3 }"
    "code { padding: 2px 6px; border-radius: 6px; background: light-dark(#e2e5e5, #252b2e);"
    " font-size: 0.9rem; white-space: nowrap }"
)
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Harness console</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<main><h1>{heading}</h1><p>{reason}</p></main>
"""
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'; frame-ancestors 'none'"


def refusal(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"error": reason}, status, _challenge(status))


def refusal_for(request: HTTPConnection, status: int, reason: str) -> Response:
    if not request.headers.get("accept", "").startswith("text/html"):
        return refusal(status, reason)
    page = _PAGE.format(
        style=_STYLE,
        heading="This link has no valid token" if status == 401 else "The daemon cannot show this page",
        reason=re.sub(r"`(.+?)`", r"<code>\1</code>", html.escape(reason)),
    )
    return HTMLResponse(page, status, _challenge(status) | {"Content-Security-Policy": _POLICY})


def _challenge(status: int) -> dict[str, str]:
    return {"WWW-Authenticate": "Bearer"} if status == 401 else {}
