import re

import pytest

pytestmark = pytest.mark.anyio

RICH = ["prosemirror", "quill", "lexical"]
CODE = ["codemirror6", "monaco", "ace", "codemirror5"]
TEXT = 'function f(a) {\n    if (a[0]) {\n\n\n  return "<b>é🙂</b>";\n\t}\n1. * -- (\n}'


@pytest.mark.parametrize("name", RICH + CODE)
async def test_append_replace_and_clear_are_exact(web, widget, name):
    await widget(name)
    ref = int(re.search(r"\[(\d+)\] textbox", await web.snapshot())[1])
    long = "\n\n".join(f"  line({number}) <{{" for number in range(200))
    steps = [
        ("er\n\n  (", False, "older\n\n  ("),
        (TEXT, True, TEXT),
        (" // end", False, f"{TEXT} // end"),
        ("one\n", True, "one\n"),
        (long, True, long),
        ("", True, ""),
    ]
    for text, clear, wanted in steps:
        told = await web.do("browser_type", ref=ref, text=text, clear=clear)
        assert re.fullmatch(
            r'(Typed into|Cleared) \[\d+\] textbox "[^"]*"( hint "[^"]*")?\.', told.splitlines()[0]
        )
        assert await web.value("held()") == wanted
    await web.do("browser_type", x=300, y=24, text="{\n  new", clear=True)
    assert await web.value("held()") == "{\n  new"
