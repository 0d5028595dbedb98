"""`files/playwright-state.json` is as Playwright 1.66.1 wrote it, with `indexedDB: true`."""

import json
import time
from pathlib import Path

import pytest

from harness.common.errors import BadFile
from harness.policy.config import Config
from pmcp_browser.chromium.storage_state import MAX_BYTES, MAX_ORIGINS, read_storage_state
from tests.support.browsing import browsing
from tests.support.client import run

pytestmark = pytest.mark.anyio

SAVED = Path(__file__).with_name("files") / "playwright-state.json"
SECRET = "s3cr3t-value"
COOKIE = {"name": "id", "value": SECRET, "domain": "shop.test", "path": "/"}


def cookies_sent(site, path):
    request = [each for each in site.requests if each.path == path][-1]
    return set(filter(None, (request.headers["Cookie"] or "").split("; ")))


def with_cookie(**changes):
    return json.dumps({"cookies": [COOKIE, {**COOKIE, **changes}]})


async def test_a_profile_starts_signed_in_and_then_keeps_its_own_logins(lab, pmcp_home):
    frame = '<iframe src="https://widget.test/frame"></iframe>'
    shop = lab.site("shop.test", {"/": "Shop", "/admin": "Admin", "/framing": frame})
    www, widget = lab.site("www.shop.test", {"/": "www"}), lab.site("widget.test", {"/": "", "/frame": ""})
    state, file = json.loads(SAVED.read_text()), pmcp_home / "auth.json"
    for cookie in state["cookies"]:
        if cookie["expires"] > 0:
            cookie["expires"] = time.time() + 3600
    state["cookies"] += [{**COOKIE, "name": "old", "expires": 1}, {**COOKIE, "name": "__Host-plain"}]
    state["cookies"] += [{"name": "typed", "value": "1", "url": "http://www.shop.test/page"}]
    state["origins"] += [
        {"origin": "http://full.test", "localStorage": [{"name": "a", "value": "b" * 6_000_000}]}
    ]
    config = (
        f'browser.ca_certificates = ["{lab.ca_file}"]\nbrowser.profiles.default.storage_state = "auth.json"'
    )
    async with browsing(lab, pmcp_home, config=config) as web:
        assert f"{file} cannot be read" in await web.refused("browser_open")
        file.write_text(json.dumps(state))
        reply = await web.do("browser_open")
        assert "7 cookie(s), and the local storage of 3 origin(s)" in reply and SECRET not in reply
        for left_out in ("1 expired", "IndexedDB", "1 cookie(s) that Chromium refused", "full.test"):
            assert left_out in reply.partition("Not loaded")[2]
        assert lab.lookups == [] and shop.requests == [] and len(reply.split("about:blank")) == 2

        for url in (shop.url("/admin"), www.url(), widget.url("/", "https"), shop.url("/framing", "https")):
            await web.do("browser_navigate", url=url)
        assert await web.value("localStorage.token") == "over tls"
        assert cookies_sent(shop, "/admin") == {"id=ada", "wide=1", "deep=1"}
        assert cookies_sent(shop, "/framing") == {"id=ada", "wide=1", "__Host-safe=1"}
        assert cookies_sent(www, "/") == {"wide=1", "typed=1"}
        assert (cookies_sent(widget, "/frame"), cookies_sent(widget, "/")) == ({"chip=1"}, set())
        await web.do("browser_navigate", url=shop.url())
        assert await web.value("document.cookie") == "wide=1"
        expected = json.dumps(['t0k"en</script>\né😀', "\ud800x", "p"])
        stored = "['token', 'packed', '__proto__'].map((key) => localStorage.getItem(key))"
        assert await web.value(f"JSON.stringify({stored}) == JSON.stringify({expected})") is True

        await web.value("localStorage.token = 'newer', document.cookie = 'own=1'")
        await web.do("browser_close")
        file.write_text(with_cookie())
        record = pmcp_home / "browser/default.loaded.json"
        assert f"must delete {record}" in await web.do("browser_navigate", url=shop.url())
        assert await web.value("localStorage.token") == "newer" and "id=ada" in cookies_sent(shop, "/")

        await web.do("browser_close")
        record.unlink()
        await web.do("browser_navigate", url=shop.url())
        assert cookies_sent(shop, "/") == {f"id={SECRET}", "wide=1", "own=1"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "state.json").write_text(SAVED.read_text(), encoding, newline="\r\n")
    assert read_storage_state(tmp_path / "state.json")[0] == read_storage_state(SAVED)[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid JSON"),
        (with_cookie()[:-20], "not valid JSON, at line 1"),
        (f"\udcff{SECRET}", "not JSON text"),
        pytest.param("[" * 100_000, "not (valid )?JSON", id="deep"),
        (json.dumps([COOKIE]), 'with "cookies" and "origins"'),
        (json.dumps({SECRET: 1}), 'with "cookies" and "origins"'),
        (json.dumps({"cookies": [f"id={SECRET}"]}), r"cookies\[0\]: Input should be an object"),
        (json.dumps({"cookies": {SECRET: SECRET}}), "cookies: .*list"),
        (with_cookie(value=[SECRET]), r"cookies\[1\].value: .*string"),
        (with_cookie(sameSite=SECRET), r"cookies\[1\].sameSite: .*'Lax'"),
        (with_cookie(expires=SECRET), r"cookies\[1\].expires"),
        (with_cookie(expires=1.8e12), r"cookies\[1\].expires"),
        (with_cookie(domain=""), r"cookies\[1\]: needs a domain"),
        (json.dumps({"origins": [{"origin": f"file:///{SECRET}"}]}), r"origins\[0\].origin: must be an http"),
        (
            json.dumps({"origins": [{"origin": f"http://a:{SECRET}"}]}),
            r"origins\[0\].origin: must be an http",
        ),
        pytest.param(
            json.dumps({"origins": [{"origin": "http://a"}] * (MAX_ORIGINS + 1)}), "at most", id="many"
        ),
        pytest.param(" " * (MAX_BYTES + 1), "larger than the limit", id="large"),
    ],
)
def test_a_bad_file_is_named_with_its_fault_and_no_value(tmp_path, content, cause):
    (tmp_path / "state.json").write_text(content, errors="surrogateescape")
    with pytest.raises(BadFile, match=f"state.json.*{cause}") as raised:
        read_storage_state(tmp_path / "state.json")
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("other", ["clone_from", "cdp_url"])
def test_a_profile_has_one_source(other):
    with pytest.raises(ValueError, match="storage_state without"):
        Config.parse({"browser": {"profiles": {"ci": {"storage_state": "a.json", other: "x"}}}})


def test_doctor_reads_each_file(pmcp_home):
    files = {"good": with_cookie(), "stale": with_cookie(expires=1), "bad": with_cookie(secure=SECRET)}
    for name, content in files.items():
        (pmcp_home / name).write_text(content)
    profiles = "".join(f'profiles.{name}.storage_state = "{name}"\n' for name in files)
    (pmcp_home / "control.toml").write_text(f'[browser]\nexecutable = "none"\n{profiles}')
    output = run("pmcp-browser", "doctor", "--json").stdout
    found = {row["check"]: row["status"] for row in json.loads(output)}
    assert [found[f"profile {name}"] for name in files] == ["ok", "warn", "fail"] and SECRET not in output
