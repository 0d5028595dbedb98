"""Tasks of buttons, fields and text, won through snapshots and refs."""

import re
from datetime import datetime

from benchmarks.miniwob.episode import controls_in, solves


def ordinal(text):
    return int(re.search(r"(\d+)(?:st|nd|rd|th)", text)[1]) - 1


async def answer(page, text):
    await page.type(page.all("textbox")[-1], text)
    await page.submit()


@solves("click-button", "click-link", "click-dialog-2", "unicode-test")
async def named(page):
    await page.click("Close" if page.quotes == ["x"] else page.quotes[0])


@solves("click-test", "click-dialog", "focus-text")
async def only_control(page):
    await page.click(page.one())


@solves("click-test-2", "click-test-transfer", "click-button-sequence")
async def buttons_in_order(page):
    for name in re.findall("ONE|TWO", page.goal):
        await page.click(name)


@solves("ascending-numbers")
async def ascending(page):
    # Covers take the numbers' places after the first click, in the same order.
    while not page.is_over:
        await page.click(page.one("clickable"))


@solves("focus-text-2")
async def nth_field(page):
    await page.click(page.all("textbox")[ordinal(page.goal)])


@solves("click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer", "click-option")
async def tick(page):
    names = page.asked("Select (.*) and click").split(", ")
    if fields := [{"ref": each.ref, "value": True} for each in page.all() if each.name in names]:
        await page.do("fill", fields=fields)
    await page.submit()


@solves("choose-list", "click-scroll-list")
async def choose(page):
    await page.type(page.one(), page.asked("Select (.*) from the"))
    await page.submit()


@solves("click-widget")
async def widget(page):
    kind = page.quotes[0]
    if kind.startswith("text"):
        await page.click(
            {"selector": "textarea" if kind == "textarea" else "input:not([type=checkbox], [type=radio])"}
        )
    else:
        await page.click(page.one(kind))


@solves("enter-text", "enter-text-dynamic", "enter-text-2", "enter-password")
async def enter(page):
    text = page.quotes[0]
    text = text.lower() if "lower case" in page.goal else text.upper() if "upper case" in page.goal else text
    await page.do("fill", fields=[{"ref": each.ref, "value": text} for each in page.all("textbox")])
    await page.submit()


@solves("enter-date")
async def date(page):
    await answer(page, f"{datetime.strptime(page.asked(r'Enter (\S+)'), '%m/%d/%Y'):%Y-%m-%d}")


@solves("enter-time")
async def time(page):
    await answer(
        page, f"{datetime.strptime(page.asked(r'Enter (.*M) as').replace('\u202f', ' '), '%I:%M %p'):%H:%M}"
    )


@solves("login-user", "login-user-popup")
async def log_in(page):
    for field, text in zip(page.all("textbox"), page.quotes, strict=True):
        await page.click(field)
        if page.all("button", "Cancel"):
            await page.click("Cancel")
        await page.type(field, text)
    await page.submit()


@solves("copy-paste", "copy-paste-2")
async def copy(page):
    sources = [box for box in page.all("textbox") if box.value]
    [empty] = [box for box in page.all("textbox") if not box.value]
    await page.click(sources[ordinal(page.goal) if "from the" in page.goal else 0])
    for key in ("ctrl+a", "ctrl+c"):
        await page.do("press", key=key)
    await page.click(empty)
    await page.do("press", key="ctrl+v")
    await page.submit()


@solves("find-word", "scroll-text")
async def word(page):
    found = re.findall(r"[A-Za-z]+", page.one("textbox").value or page.lines[0])
    await answer(
        page, found[-1 if "last" in page.goal else 0 if "first" in page.goal else ordinal(page.goal)]
    )


@solves("text-transform")
async def transform(page):
    await answer(page, page.lines[0].replace(" ", ""))


@solves("simple-arithmetic")
async def arithmetic(page):
    left, sign, right, _ = page.lines[0].split()
    await answer(page, {"+": int.__add__, "-": int.__sub__, "x": int.__mul__}[sign](int(left), int(right)))


@solves("simple-algebra")
async def algebra(page):
    left, sign, right, _, result = page.lines[0].split()
    sign = 1 if sign == "+" else -1
    await answer(page, int(result) - sign * int(right) if left == "x" else sign * (int(result) - int(left)))


@solves("read-table", "read-table-2")
async def table(page):
    rows = dict(line.split(" | ") for line in page.lines if " | " in line)
    keys = [line[:-1] for line in page.lines if line.endswith(":")] or [page.asked("value of (.*) into")]
    for field, key in zip(page.all("textbox"), keys, strict=True):
        await page.type(field, rows[key])
    await page.submit()


@solves("multi-layouts", "multi-orderings")
async def film_search(page):
    wanted = page.asked(r"for (.*) movies directed by (.*) from year (\d+)")
    form = "\n".join(page.lines)
    labels = re.findall(r"(genre)|(director)|(year|date)", re.sub(r'hint ".*?"', "", form.lower()))
    for field, label in zip(page.all("textbox"), dict.fromkeys(labels), strict=True):
        await page.type(field, next(text for text, said in zip(wanted, label, strict=True) if said))
    await page.click(page.all()[-1])


@solves("form-sequence-2")
async def radio_and_field(page):
    await page.click(page.all("radio")[ordinal(page.goal)])
    await page.type(page.all("textbox")[ordinal(page.asked("into the (.*)"))], page.quotes[0])
    await page.submit()


@solves("odd-or-even")
async def parity(page):
    numbers = [int(line) for line in page.lines if re.fullmatch(r"-?\d+", line)]
    for index, number in enumerate(numbers):
        await page.click(page.all("button", "Odd" if number % 2 else "Even")[index])
    await page.submit()


@solves("generate-number")
async def generate(page):
    def fits(number):
        if "than" not in page.goal:
            return number % 2 == ("odd" in page.goal)
        bound = int(page.asked(r"than (\d+)"))
        return number < bound if "less" in page.goal else number > bound

    while not (page.lines[0].isdigit() and fits(int(page.lines[0]))):
        await page.click("Generate")
    await page.submit()


@solves("guess-number")
async def guess(page):
    low, high = 0, 9
    while not page.is_over:
        middle = (low + high) // 2
        await answer(page, middle)
        low, high = (middle + 1, high) if "higher" in page.text else (low, middle - 1)


@solves("find-greatest")
async def greatest(page):
    cards = {}
    for card in page.all("clickable"):
        await page.click(card)
        cards[int(next(each.name for each in page.all() if each.ref == card.ref))] = card
    if cards[max(cards)] is not card:
        await page.click(cards[max(cards)])
    await page.submit()


@solves("buy-ticket")
async def ticket(page):
    minutes = [60 * int(hours) + int(rest) for hours, rest in re.findall(r"(\d+)h (\d+)m", page.text)]
    buttons = [each for each in page.all("button") if "$" in each.name]
    prices = [int(each.name.rpartition("$")[2]) for each in buttons]
    measure = minutes if re.search("shortest|longest", page.goal) else prices
    best = min if re.search("shortest|cheapest", page.goal) else max
    await page.click(buttons[measure.index(best(measure))])


@solves("sign-agreement")
async def agreement(page):
    if not page.quotes:
        return await page.click("Cancel")
    await page.do("scroll", ref=page.one("textbox").ref, dy=5000)
    await page.type(page.all("textbox")[-1], page.quotes[0])
    return await page.click(page.quotes[1])


@solves("scroll-text-2")
async def scroll(page):
    await page.do("scroll", ref=page.one("textbox").ref, dy=5000 if "bottom" in page.goal else -5000)
    await page.submit()


@solves("order-food")
async def food(page):
    menu = re.findall(r'^([A-Z].*)\n((?:\(image.*\n)?)(.*"\+")', "\n".join(page.lines), re.MULTILINE)
    if "each item" in page.goal:
        orders = [line for name, _, line in menu if name in page.asked(": (.*)").split(", ")]
    else:
        count, kind = page.asked(r"Order (\d+) items that are (.*)")
        orders = [next(line for _, kinds, line in menu if kind in kinds)] * int(count)
    for line in orders:
        await page.click(controls_in(line, name="+")[0])
    await page.submit()


@solves("grid-coordinate")
async def coordinate(page):
    await page.click(page.one(rest=page.asked(r"(\(.*\))")))
