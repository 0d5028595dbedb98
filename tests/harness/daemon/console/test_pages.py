"""Workspaces, settings and health, as a person meets them."""

import tomllib

import pytest

from tests.harness.daemon.console.support import HOLD_DOCTOR

pytestmark = pytest.mark.anyio

DENY = "document.getElementsByName('permissions.deny')[0]"
MODE = "document.getElementsByName('permissions.mode')[0]"
FINE = "asked.shift()(Response.json([{ check: 'disk', status: 'ok', found: 'Plenty of room' }]))"


def denied(scene):
    return tomllib.loads((scene.daemon.home / "control.toml").read_text())["permissions"]["deny"]


async def enters(scene, text):
    await scene.person.do("browser_type", selector="[name='permissions.deny']", text=text, clear=True)


async def test_an_open_form_follows_the_file_and_drops_nobodys_entry(scene):
    scene.daemon.configure(permissions={"deny": ["*_pdf", "*_zoom"]})
    await scene.clicks("link", "Settings")
    await scene.sees(f"{DENY}.value === '*_pdf, *_zoom'")
    await enters(scene, "*_pdf, *_key")
    scene.daemon.configure(permissions={"mode": "ask", "deny": ["*_pdf", "*_zoom", "*_eval"]})
    await scene.sees(f"{MODE}.value === 'ask' && {DENY}.value === '*_pdf, *_key'")

    await scene.presses("Enter")
    await scene.reads("someone has changed permissions.deny")
    assert denied(scene) == ["*_pdf", "*_zoom", "*_eval"]
    await scene.sees(f"{DENY}.value === '*_pdf, *_eval, *_key'")
    await scene.presses("Enter")
    await scene.reads("Saved")
    assert denied(scene) == ["*_pdf", "*_eval", "*_key"]

    await enters(scene, "browser_evl")
    await scene.presses("Enter")
    await scene.reads("Did you mean browser_eval?")
    assert denied(scene) == ["*_pdf", "*_eval", "*_key"]


async def test_the_form_comes_back_when_a_broken_file_is_fixed(scene):
    scene.daemon.write_control("[permissions")
    await scene.clicks("link", "Settings")
    await scene.reads("The settings cannot be read")
    scene.daemon.configure(permissions={"deny": ["*_pdf"]})
    await scene.sees(f"{DENY}.checkVisibility() && {DENY}.value === '*_pdf'")
    await scene.sees("!document.body.innerText.includes('cannot be read')")


async def test_health_never_shows_an_old_result_as_current(scene):
    async def is_asked_afresh():
        await scene.sees("asked.length === 1 && !document.body.innerText.includes('Plenty of room')")

    await scene.value(HOLD_DOCTOR)
    await scene.clicks("link", "Health")
    await is_asked_afresh()
    await scene.value(FINE)
    await scene.reads("Checked at")
    await scene.value("((now) => void (Date.now = () => now() + 3_600_000))(Date.now)")
    await scene.reads("60 minutes ago. Things may have changed")

    await scene.clicks("link", "Settings")
    await scene.clicks("link", "Health")
    await is_asked_afresh()
    await scene.value(FINE)
    await scene.reads("Plenty of room")

    scene.daemon.write_control("[permissions")
    await is_asked_afresh()
    await scene.value("asked.shift()(Response.json({ error: 'It took too long.' }, { status: 409 }))")
    await scene.reads("Not checked. It took too long.")
    await scene.sees("!/Plenty of room|Checked at/.test(document.body.innerText)")


async def test_a_link_without_a_token_gets_a_page_and_a_program_gets_json(scene):
    for link in (scene.link.partition("?")[0], scene.link + "0"):
        await scene.opens(link)
        await scene.sees("document.querySelector('main code')?.innerText === 'harness daemon status'")
    status, text = scene.daemon.request("GET", "/", token="")
    assert status == 401 and text.startswith('{"error":')
