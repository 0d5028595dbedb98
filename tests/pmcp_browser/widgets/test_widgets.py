import re

import pytest

from tests.support.client import ref_of

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("framework", ["react", "vue"])
async def test_controlled_fields_reach_the_frameworks_state(web, widget, framework):
    await widget(framework)
    values = {
        "notes": "a\n\n  b",
        "day": "2026-03-31",
        "level": "70",
        "size": "M",
        "gift": True,
        "name": "Zoë",
    }
    await web.do(
        "browser_fill", fields=[{"selector": f"#{key}", "value": each} for key, each in values.items()]
    )
    assert await web.value("held()") == values
    await web.do("browser_type", selector="#notes", text="c")
    assert await web.value("held().notes") == "a\n\n  bc"
    await web.do("browser_type", selector="#notes", text="x\n" * 100, clear=True)
    assert await web.value("held().notes") == "x\n" * 100
    await web.do("browser_type", selector="#notes", text="", clear=True)
    assert await web.value("held().notes") == ""


async def test_controlled_fields_that_take_input_late_or_never(web, widget):
    await widget("react")
    await web.do("browser_type", selector="#late", text="search")
    assert await web.value("held().late") == "search"
    assert 'it holds "fixed"' in await web.refused("browser_type", selector="#fixed", text="new", clear=True)


async def test_a_custom_select_by_keys_and_by_mouse(web, widget):
    await widget("react")
    ref = await web.ref("combobox", "Fruit")
    await web.do("browser_type", ref=ref, text="ban", submit=True)
    assert await web.value("held().fruit") == "Banana"
    opened = await web.do("browser_click", ref=ref)
    await web.do("browser_click", ref=ref_of(opened, "option", "Cherry"))
    assert await web.value("held().fruit") == "Cherry"


async def test_a_virtual_list(web, widget):
    await widget("react")
    page = await web.snapshot()
    told = await web.do("browser_scroll", ref=int(re.search(r"\[(\d+)\] region", page)[1]), dy=30_000)
    assert "stale" in await web.refused("browser_click", ref=ref_of(page, "button", "Row 1"))
    await web.do("browser_click", ref=ref_of(told, "button", "Row 1011"))
    assert await web.value("held().row") == 1011


async def test_a_mask_and_date_pickers(web, widget):
    await widget("pickers")
    for number in ("5551234567", "2025550199"):
        assert "reformatted" in await web.do("browser_type", selector="#phone", text=number, clear=True)
    await web.do("browser_type", selector="#typed", text="2026-05-17", submit=True)
    await web.do("browser_click", selector="#picked")
    await web.do("browser_click", ref=await web.ref("clickable", "March 20, 2026"))
    assert await web.value("held()") == ["2025550199", 17, 20]


@pytest.mark.parametrize("kind", ["html5", "pointer"])
async def test_a_sortable_list(web, widget, kind):
    await widget("sortable", f"?{kind}")
    for source, destination, wanted in (("a", "c", ["bcad", "xy"]), ("d", "b", ["dbca", "xy"])):
        await web.do(
            "browser_drag", **{"from": {"selector": f"#{source}"}}, to={"selector": f"#{destination}"}
        )
        assert await web.value("held()") == wanted
    await web.do("browser_drag", **{"from": {"selector": "#b"}}, to={"selector": "#y"})
    first, second = await web.value("held()")
    assert first == "dca" and "b" in second
