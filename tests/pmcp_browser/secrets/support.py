"""A browser that has secrets for shop.test, and none for other.test."""

import base64
import os
from contextlib import asynccontextmanager
from urllib.parse import parse_qs

from tests.support.browsing import browsing
from tests.support.lab import sealed_lab
from tests.support.lab_sites import Response

PASSWORD = 'Tr0ub4dor &"<é>/+x'
CARD = "c4rd-number-zq17"
TOKEN = "t0ken-for-the-api"
SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
CONFIG = """
browser.max_running = 1000
[secrets]
shop = {file = "shop", origins = ["http://shop.test"]}
card = {file = "card", origins = ["http://shop.test"], kind = "text"}
code = {file = "code", origins = ["http://shop.test"], kind = "totp"}
api = {file = "api", origins = ["http://api.test"], header = "Authorization"}
lost = {file = "missing", origins = ["http://lost.test"], header = "X-Key"}
debug = {file = "shop", origins = ["http://debug.test"], scripts = true}
"""
FORM = """<form method=post action="{action}"><input id=user name=user aria-label=User>
<input id=pw name=pw type=password aria-label=Password {more}><button id=send>Sign in</button></form>"""


def form(action="/in", more=""):
    return FORM.format(action=action, more=more)


def sign_in(request):
    return "Welcome" if parse_qs(request.body.decode()).get("pw") == [PASSWORD] else "Wrong"


def basic(request):
    if request.headers["Authorization"] == f"Basic {base64.b64encode(f'ada:{PASSWORD}'.encode()).decode()}":
        return "Welcome"
    return Response("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="Staff"'})


def leaks(text):
    """Also a part of one, or its base64 at any place in a longer text."""
    encoded = (base64.b64encode(PASSWORD[start : start + 6].encode()).decode() for start in range(3))
    return [part for part in ("Tr0u", "ub4d", "c4rd", "zq17", "t0ken", SEED[:8], *encoded) if part in text]


def received(site):
    return " ".join(f"{each.path} {each.query} {each.headers} {each.body}" for each in site.requests)


@asynccontextmanager
async def with_secrets(home):
    for name, value in {"shop": PASSWORD, "card": CARD, "code": SEED, "api": f"Bearer {TOKEN}"}.items():
        (home / name).write_text(f"{value}\n")
    config = f'browser.executable = "{os.environ.get("TEST_CHROMIUM", "")}"{CONFIG}'
    with sealed_lab() as lab:
        async with browsing(lab, home, config=config) as web:
            for name in ("shop", "other", "api", "lost", "debug"):
                setattr(web, name, lab.site(f"{name}.test", {"/": form(), "/in": sign_in, "/basic": basic}))
            yield web


async def visit(web, html, site=None):
    """A page of the shop."""
    site = site or web.shop
    site.pages["/case"] = f"<!doctype html>{html}"
    return await web.do("browser_navigate", url=site.url("/case"))


async def typed(web, html):
    """A page of the shop, with the password in its field."""
    await visit(web, html)
    return await web.do("browser_type", selector="#pw", secret="shop")
