"""What each browser server does on the same small pages, for docs/comparison.md. It runs in the sealed lab.

    .venv/bin/python -m benchmarks.behaviour [--chromium PATH]

It needs Node.js 22 on PATH, and installs the peers from npm. It prints each reply beside what the site
received, and leaves the verdict to the reader.
"""

import argparse

import anyio

from benchmarks.contenders import CONTENDERS, PEERS, install
from benchmarks.running import ErrorReply, running, usual_chromium
from tests.support.lab import sealed_lab
from tests.support.lab_sites import Response

PAGES = {
    "/covered": """<title>Covered</title><button onclick="fetch('/clicked')">Buy</button>
        <div style="position: fixed; inset: 0; background: #0008">We use cookies</div>""",
    "/short": """<title>Short</title><input aria-label=Code
        oninput="this.value = this.value.slice(0, 4); fetch('/holds-' + this.value)">""",
    "/failing": """<title>Failing</title><button onclick="fetch('/order', {method: 'POST'})">Buy</button>""",
    "/unseen": """<title>Unseen</title><p>Plain text</p><p style="opacity: 0">Transparent text</p>
        <p style="color: #fff; background: #fff">White text</p>""",
    "/order": Response("Out of stock", 500),
    **dict.fromkeys(("/clicked", *(f"/holds-{'12345678'[:end]}" for end in range(9))), ""),
}


async def open_loopback(contender, sites):
    await contender.load(sites["loopback"].url("/unseen"))


async def click_on(contender, url):
    await contender.load(url)
    await contender.click(contender.ref(await contender.snapshot(), "button", "Buy"))


async def click_a_covered_button(contender, sites):
    await click_on(contender, sites["public"].url("/covered"))


async def click_and_get_a_500(contender, sites):
    await click_on(contender, sites["public"].url("/failing"))


async def type_more_than_a_field_keeps(contender, sites):
    await contender.load(sites["public"].url("/short"))
    await contender.fill(contender.ref(await contender.snapshot(), "textbox", "Code"), "12345678")


async def read_unseen_text(contender, sites):
    await contender.load(sites["public"].url("/unseen"))
    await contender.snapshot()


TRIALS = (
    read_unseen_text,
    open_loopback,
    click_a_covered_button,
    type_more_than_a_field_keeps,
    click_and_get_a_500,
)


async def try_all(contender, sites):
    call, replies = contender.call, []

    async def keeping_the_reply(tool, /, **arguments):
        replies.append(reply := await call(tool, **arguments))
        return reply

    contender.call = keeping_the_reply
    for trial in TRIALS:
        for site in sites.values():
            site.requests.clear()
        try:
            await trial(contender, sites)
            reply = replies[-1][0]
        except ErrorReply as error:
            reply = f"Error from {error}"
        await anyio.sleep(1)  # for the page's last requests
        received = {name: site.paths() for name, site in sites.items()}
        print(f"\n## {trial.__name__}\n\n{reply}\n\nReceived: {received}", flush=True)


async def main(chromium):
    install(PEERS)
    with sealed_lab() as lab:
        sites = {
            "public": lab.site("bench.test", PAGES),
            "loopback": lab.site("localhost", PAGES, address="127.0.0.1", port=5173),
        }
        for kind in CONTENDERS:
            async with running(kind, chromium, lab) as (contender, client, _):
                names = [tool.name for tool in (await client.list_tools()).tools]
                print(f"\n# {kind.name}\n\nTools: {', '.join(names)}")
                await try_all(contender, sites)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chromium", help="the binary for all four; by default the one that ours would pick")
    anyio.run(main, parser.parse_args().chromium or usual_chromium())
