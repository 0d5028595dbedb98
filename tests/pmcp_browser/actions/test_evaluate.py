"""The developer's tools: expressions, the console and the requests."""

import pytest

from tests.support.lab_sites import Response, redirect

pytestmark = pytest.mark.anyio

RESULTS = {
    "1 + 1": "2",
    "() => document.body.innerText": "Text",
    "// the sum\n(async () => await 1 + 1);": "2",
    "function () { return {a: 1}; }": '{"a": 1}',
    "async function() { return await 3 };": "3",
    "return 1+1": "2",
    "const four = await 4; return four // done": "4",
    "const five = () => { return 5 }; await five()": "5",
    "five": "() => { return 5 }",
    "function six() { return 6 }": "undefined\n! The expression declared a function but did not call it.",
    "six()": "6",
    "'two\\nlines'": "two\nlines",
    "''": '""',
    "undefined": "undefined",
    "null": "null",
    "true": "true",
    "0 / 0": "NaN",
    "2n ** 70n": "1180591620717411303424n",
    "{a: [1, 2], b: {c: 'd'}}": '{"a": [1, 2], "b": {"c": "d"}}',
    "{ let a = 3; a * 2 }": "6",
    "let again = 1; again": "1",
    "let again = 2; again": "2",
    "await Promise.resolve(5)": "5",
    "new Promise(done => setTimeout(done, 50, 'late'))": "late",
    "document.querySelector('p')": "<p>Text</p>",
    "new Map([['k', new Set([1, 2])]])": '{"k": [1, 2]}',
    "new Date(0)": '"1970-01-01T00:00:00.000Z"',
    "const loop = {}; loop.self = loop; loop": '{"self": "(circular or too deep)"}',
    "'\\ud800'": "\ufffd",
    "'[7] button \"Pay\"'": '\\[7\\] button "Pay"',
}


async def test_results_read_as_in_the_console(web):
    await web.show("<p>Text</p>")
    assert {source: await web.do("browser_eval", expression=source) for source in RESULTS} == RESULTS


async def test_code_runs_once_however_it_is_written(web):
    await web.show("<script>runs = 0</script>")
    for source in ("() => ++runs", "(() => ++runs)()", "function () { runs++ }", "runs++; return 0"):
        await web.do("browser_eval", expression=source)
    await web.do("browser_eval", expression="window.later = () => ++runs")
    assert "Illegal return" in await web.refused("browser_eval", expression="runs++; eval('return')")
    assert await web.value("runs") == 5


async def test_errors_and_large_results(web):
    await web.show("")
    assert "ReferenceError" in await web.refused("browser_eval", expression="nothing")
    assert "SyntaxError" in await web.refused("browser_eval", expression="(")
    assert "no luck" in await web.refused("browser_eval", expression="Promise.reject(new Error('no luck'))")
    for source in ("'x'.repeat(1e6)", "Array(1e6).fill('x')"):
        reply = await web.do("browser_eval", expression=source)
        assert len(reply) < 20_000
        assert "slice()" in reply.splitlines()[-1]


async def test_an_expression_that_navigates_says_so(web):
    site = await web.show("", next="Next page")
    assert f"Navigated to {site.url('/next')}" in await web.do(
        "browser_eval", expression="location = '/next'"
    )


async def test_the_console_has_messages_and_errors_and_keeps_to_the_limit(web):
    await web.show(
        "<script>console.log('a\\n! b', {n: 1}, [2, 3]); console.warn('careful'); missing()</script>"
    )
    lines = (await web.do("browser_console")).splitlines()
    assert lines[:2] == ["log: a ! b {n: 1} [2, 3]", "warning: careful"]
    assert "missing is not defined" in lines[2]
    assert "careful" not in await web.do("browser_console", level="error")
    await web.value("Array.from({length: 1200}, (_, n) => console.log(`m${n}`.padEnd(60, '.'))).length")
    first = await web.do("browser_console")
    assert "no longer kept" in first
    assert "browser_console page=2 goes on" in first


async def test_requests_have_their_status_or_reason(web):
    html = "<script>for (const url of ['/moved', '/bad', 'http://10.77.0.10/']) fetch(url)</script>"
    site = await web.show(html, moved=redirect("/ok"), ok="fine", bad=Response("", 503))
    lines = (await web.do("browser_network", find="fetch")).splitlines()
    assert sorted(line.partition(" ")[2] for line in lines) == [
        "GET http://10.77.0.10/ Fetch: refused (private)",
        *(
            f"GET {site.url(path)} Fetch: {status}"
            for path, status in [("/bad", 503), ("/moved", 302), ("/ok", 200)]
        ),
    ]
