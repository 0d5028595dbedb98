"""The demo's steps."""

import shlex
import shutil
import tempfile
from pathlib import Path

import anyio
import tomlkit

from harness.common.errors import HarnessError
from harness.demo.agent import Agent, connect, console, harness, ref_in
from harness.demo.site import Shop, open_shop
from harness.paths import SERVERS, installed_program, write_atomically
from harness.policy.approval import approval_directory, propose, store_approval
from harness.policy.config import config_path, load_config
from harness.policy.project import PROJECT_FILE
from harness.process.spawn import SYSTEM_PATH

EDITOR = "mousepad"
ORDER = {"name": "Zoë", "packet": "Sunflower", "gift": "on"}
NOTE = "Ordered for Zoë: sunflower seeds ✓\nTyped by an MCP client, into a sandboxed app.\n"


async def run_tour(output: Path) -> None:
    if not shutil.which(EDITOR, path=SYSTEM_PATH):
        raise HarnessError(f"The demo types into Mousepad. Install the package `{EDITOR}`, then try again.")
    with (
        tempfile.TemporaryDirectory(prefix="pmcp-demo-") as scratch,
        open_shop() as shop,
        open_shop() as other,
    ):
        home, note = Path(scratch, "home"), Path(scratch, "notes", "note.txt").resolve()
        write_atomically(note, "")
        approved = _approve(home, shop, note)
        async with connect("pmcp-browser", home, approved) as agent:
            await _order(agent, shop, output / "browser.jpg")
            await _be_refused(agent, other)
        flow = shutil.copyfile(home / "downloads/order.flow.toml", output / "order.flow.toml")
        async with connect("pmcp-desktop", home, approved) as agent:
            await _write_note(agent, note, output / "desktop.jpg")
        await _replay(flow, shop, home, approved)
        _heading("5. Read what was done, with harness log")
        await harness(home, "log")
    _heading("Screenshots")
    _lines(*(str(output / name) for name in ("browser.jpg", "desktop.jpg")))
    _heading("Set up a project and its MCP clients, in its folder")
    _lines(f"{shlex.quote(str(installed_program('harness')))} init --allow localhost:5173")
    for name, client in (("Claude Code", "claude"), ("Codex", "codex")):
        _heading(f"Or add the servers to {name}, for public sites only")
        paths = {server: shlex.quote(str(installed_program(server))) for server in SERVERS}
        _lines(*(f"{client} mcp add {server} -- {path} serve" for server, path in paths.items()))
    _heading("Open the report of the replay, in any browser")
    _lines(str(output / "order.html"))


def _approve(home: Path, shop: Shop, note: Path) -> Path:
    """A state folder of the demo's own, which approves only what the demo itself has made."""
    editor = {"name": "editor", "argv": [EDITOR, "--disable-server", str(note)], "write": [str(note.parent)]}
    host = {"browser": {"allow_private": [shop.endpoint]}, "desktop": {"launch": [editor]}}
    policy = tomlkit.dumps({"host": host})
    write_atomically(home / PROJECT_FILE, policy)
    _heading("The demo's pmcp.toml, approved in a temporary folder")
    _lines(policy.strip())
    directory = approval_directory(home, state=home)
    store_approval(propose(home), directory)

    # Of the user's settings, only those that tell how a browser can run on this host.
    browser = load_config().browser.model_dump(include={"executable", "max_running"}, exclude_none=True)
    if "/" in browser.get("executable", ""):
        browser["executable"] = str(config_path().parent / Path(browser["executable"]).expanduser())
    write_atomically(home / "control.toml", tomlkit.dumps({"browser": browser}))
    return directory


async def _order(agent: Agent, shop: Shop, screenshot: Path) -> None:
    _heading("1. Fill in a form, on the one approved address, and record it")
    await agent.call("browser_record", action="start")
    page = await agent.call("browser_navigate", url=f"http://{shop.endpoint}/")
    await agent.call("browser_type", ref=ref_in(page, "Name"), text="Zoë")
    await agent.call("browser_type", ref=ref_in(page, "Packet"), text="Sunflower")
    await agent.call("browser_click", ref=ref_in(page, "Gift wrap"))
    await agent.save_screenshot("browser_screenshot", screenshot)
    await agent.call("browser_click", ref=ref_in(page, "Send"))
    await agent.call("browser_wait", text="Thank you, Zoë")
    await agent.call("browser_record", action="stop", name="order")
    _check(shop.orders == [ORDER], f"The site received {shop.orders}")


async def _be_refused(agent: Agent, other: Shop) -> None:
    _heading("2. Try an address that nobody approved")
    await agent.call("browser_navigate", url=f"http://{other.endpoint}/", expect_refusal=True)
    _check(other.connections == 0, f"The server at {other.endpoint} saw {other.connections} connections")


async def _write_note(agent: Agent, note: Path, screenshot: Path) -> None:
    _heading("3. Type into a desktop app")
    await agent.call("computer_open_app", name="editor")
    await agent.call("computer_type", text=NOTE)
    await agent.call("computer_key", key="ctrl+s")
    with anyio.move_on_after(10):
        while note.read_bytes() != NOTE.encode():
            await anyio.sleep(0.05)
    await agent.save_screenshot("computer_screenshot", screenshot)
    saved = note.read_text(errors="replace")
    _check(saved == NOTE, f"The app saved {saved!r}")


async def _replay(flow: Path, shop: Shop, home: Path, approved: Path) -> None:
    _heading("4. Replay the recording, with no model")
    await harness(home, "replay", str(flow), f"--approved={approved}", f"--report={flow.parent}", "--strict")
    _check(shop.orders == [ORDER] * 2, f"The site has now received {len(shop.orders)} such orders")


def _check(as_expected: bool, finding: str) -> None:
    if not as_expected:
        raise HarnessError(f"The demo went wrong. {finding}.")
    console.print(f"Checked: {finding}.", style="green")


def _heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def _lines(*lines: str) -> None:
    console.print(*lines, sep="\n")
