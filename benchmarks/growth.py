"""Time and memory at the usual size of a page, and at ten times that.

.venv/bin/python -m benchmarks.growth
"""

import re
import tempfile
import time
from pathlib import Path

import anyio

from benchmarks.measures import memory, since
from benchmarks.pages import table
from tests.support.browsing import browsing
from tests.support.lab import sealed_lab
from tests.support.pdfs import make_pdf


async def last_page(web, tool):
    first = await web.do(tool)
    pages = re.search(r"^page 1 of (\d+):", first, re.MULTILINE)
    return await web.do(tool, page=int(pages[1])) if pages else first


async def rows(web, count):
    site = web.site({"/": table(count)})
    yield
    await web.do("browser_navigate", url=site.url())
    assert f"Open {count - 1}" in await last_page(web, "browser_snapshot")


async def frames(web, count):
    other = web.site({f"/{n}": f"<button>Frame {n}</button>" for n in range(count)})
    tags = (f"<iframe src={other.url(f'/{n}')}></iframe>" for n in range(count))
    site = web.site({"/": "".join(tags)})
    yield
    await web.do("browser_navigate", url=site.url())
    await web.do("browser_wait", text=f"Frame {count - 1}", timeout=60)
    assert (await web.snapshot()).count('button "Frame') == count


async def requests(web, count):
    # A hundred at a time: Chromium itself fails a page that has over about a thousand under way.
    script = (
        f"for (let n = 0; n < {count}; n += 100) await Promise.all(Array.from({{length: 100}}, "
        "(_, m) => fetch('/data?' + (n + m)).then(answer => answer.text()))); document.body.append('Done')"
    )
    site = web.site({"/": f"<body><script type=module>{script}</script>", "/data": "x"})
    yield
    await web.do("browser_navigate", url=site.url())
    await web.do("browser_wait", text="Done", timeout=60)
    assert f"/data?{count - 1} Fetch: 200" in await last_page(web, "browser_network")


async def pdf_pages(web, count):
    pdf = make_pdf(
        [[f"Page {page} line {line} of the report" for line in range(50)] for page in range(count)]
    )
    site = web.site({"/report.pdf": pdf})
    yield
    await web.do("browser_navigate", url=site.url("/report.pdf"))
    assert f"Page {count - 1} line 49" in await last_page(web, "browser_read")


async def measure(lab, work, count):
    """Each piece of work makes its site, yields, and then does what is timed."""
    with tempfile.TemporaryDirectory() as home:
        async with browsing(lab, Path(home)) as web:
            await web.show("Warm")
            before = memory([web.process, *web.children()])
            steps = work(web, count)
            await anext(steps)
            start = time.perf_counter()
            await anext(steps, None)
            return since(start), memory([web.process, *web.children()]) - before


async def main():
    print("| Page | Usual: ms | Ten times: ms | Factor | Usual: added MB | Ten times: added MB |")
    print("|---" * 6 + "|")
    with sealed_lab() as lab:
        for work, count in ((rows, 5000), (frames, 20), (requests, 200), (pdf_pages, 50)):
            (usual, small), (large, big) = [await measure(lab, work, each) for each in (count, 10 * count)]
            name = f"{count:,} and {10 * count:,} {work.__name__.replace('pdf_', 'PDF ')}"
            print(
                f"| {name} | {usual:,.0f} | {large:,.0f} | {large / usual:.1f} | {small:.0f} | {big:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    anyio.run(main)
