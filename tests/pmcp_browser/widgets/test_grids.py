import re

import pytest

from tests.support.client import ref_of

pytestmark = pytest.mark.anyio

GRIDS = ["ag-grid", "tabulator", "slickgrid", "mui-grid"]


def parts_in(text):
    """A pair for each line that holds a part's name and its price."""
    return re.findall(r"(Bolt|Nut|Pin)\b.*?(?<![\[\d])([123]0)(?![\]\d])", text)


@pytest.mark.parametrize("name", [*GRIDS, "muuri"])
async def test_rows_are_read_as_they_are_drawn_after_a_sort(web, widget, name):
    await widget(name)
    page = await web.snapshot()
    assert parts_in(page) == [("Bolt", "30"), ("Nut", "10"), ("Pin", "20")]
    reply = await web.do("browser_click", ref=ref_of(page, r"\w+", "Price"))
    by_price = [("Nut", "10"), ("Pin", "20"), ("Bolt", "30")]
    assert parts_in(reply)[:3] == by_price
    assert parts_in(await web.snapshot()) == by_price
    assert parts_in(await web.do("browser_read")) == by_price


@pytest.mark.parametrize("name", GRIDS)
async def test_a_cell_is_edited_through_its_row(web, widget, name):
    await widget(name)
    await web.do("browser_fill", fields=[{"selector": 'row "Nut" >> gridcell "b"', "value": "new"}])
    assert await web.value("held()") == ["a", "new", "c"]


async def test_a_cell_that_opens_no_editor_is_an_error(web, widget):
    await widget("ag-grid")
    assert "did not open an editor" in await web.refused("browser_type", selector='gridcell "30"', text="5")
