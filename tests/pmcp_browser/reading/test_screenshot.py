import re

import pytest

pytestmark = pytest.mark.anyio

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
STRIPES = "<body style=margin:0>" + "".join(
    f"<div style='height:1568px;background:rgb{colour}'></div>" for colour in (RED, GREEN, BLUE)
)


def shows(image, point, colour):
    return all(abs(got - wanted) < 12 for got, wanted in zip(image.getpixel(point), colour, strict=True))


async def picture(web, **arguments):
    answer = await web.call("browser_screenshot", **arguments)
    assert not answer.is_error, answer.text
    return answer.images[0], answer.text


async def test_the_viewport_is_shown_in_css_pixels_where_it_stands(web):
    await web.show(STRIPES)
    await web.value("scrollTo(0, 1268)")
    image, _ = await picture(web)
    assert (image.format, image.size) == ("JPEG", (1280, 720))
    assert shows(image, (600, 290), RED) and shows(image, (600, 310), GREEN)


async def test_a_tall_page_comes_in_parts_and_stays_where_it_was(web):
    await web.show(STRIPES)
    await web.value("scrollTo(0, 500)")
    for page, colour in enumerate((RED, GREEN, BLUE), 1):
        image, text = await picture(web, full_page=True, page=page)
        assert image.size == (1280, 1568)
        assert shows(image, (9, 9), colour) and shows(image, (1270, 1560), colour)
        assert f"page {page} of 3" in text
    assert "last is page 3" in await web.refused("browser_screenshot", full_page=True, page=4)
    assert await web.value("[scrollY, innerWidth, innerHeight]") == [500, 1280, 720]


async def test_an_element_in_a_frame_far_down(web):
    inner = web.site(
        {"/": f"<button style='width:120px;height:60px;border:0;background:rgb{BLUE}' title=Blue>"}
    )
    await web.show(f"<div style=height:2000px></div><iframe src={inner.url()}></iframe>")
    image, _ = await picture(web, ref=await web.ref("button", "Blue"))
    assert image.size == (120, 60)
    assert shows(image, (4, 4), BLUE) and shows(image, (115, 55), BLUE)


async def test_a_large_viewport_is_scaled_down_and_says_so(web):
    await web.show(STRIPES)
    await web.do("browser_resize", width=3136, height=2000)
    assert await web.value("[innerWidth, innerHeight]") == [3136, 2000]
    image, text = await picture(web)
    assert image.size == (1568, 1000)
    assert "2.000" in text
    assert shows(image, (9, 770), RED) and shows(image, (9, 800), GREEN)


@pytest.mark.parametrize("place", ["page", "frame", "other tab"])
async def test_it_shows_what_the_last_action_left(web, place):
    """This typing changes no markup, so the action ends without waiting for the page to be drawn."""
    field = (
        "<style>input {position: fixed; inset: 0; width: 100%; height: 100%; border: 0}"
        f"input {{background: rgb{RED}}} input:valid {{background: rgb{GREEN}}}</style>"
        "<input title=Field required pattern=yes>"
    )
    await web.show(f"<iframe src={web.site({'/': field}).url()}></iframe>" if place == "frame" else field)
    ref = await web.ref("textbox", "Field")
    tab = re.search(r"^\* (\w+) ", await web.do("browser_tabs"), re.MULTILINE)[1]
    for text, colour in [("yes", GREEN), ("no", RED)] * 3:
        await web.do("browser_type", ref=ref, text=text, clear=True, tab=tab)
        if place == "other tab":
            await web.do("browser_new_tab")
        image, _ = await picture(web, tab=tab)
        assert shows(image, (200, 40), colour)
