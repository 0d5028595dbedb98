"""What a person allows is what runs: judged by what the site or the app received."""

import asyncio
import re
from contextlib import asynccontextmanager

import pytest

from tests.harness.daemon.support import BOTH_BACKENDS, LOCAL_ONLY, loopback_site, page
from tests.pmcp_desktop.support import LINGERING, Project, leave_without_window, window_in
from tests.support.approvals import approve
from tests.support.client import ref_of
from tests.support.processes import alive, eventually

pytestmark = pytest.mark.anyio

# What a test does behind the waiting call's back needs no yes.
ASK = {"mode": "ask", "allow": ["browser_navigate", "browser_new_tab", "browser_eval", "computer_window"]}


def button_page(title, label, path):
    send = f"navigator.sendBeacon('{path}?' + this.innerText + field.value)"
    form = f'<button id=go onclick="{send}" style="position: fixed; inset: 0 auto auto 0">{label}</button>'
    return page(title, f"{form}<input id=field aria-label=Amount><input id=other aria-label=Other>")


@pytest.fixture(scope="module")
def _daemon(new_daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("confirmations")
    with new_daemon(folder / "home") as daemon:
        daemon.project = project = Project(folder, daemon.home)
        project.approve(ghost=LINGERING)
        toml = (project.folder / "pmcp.toml").read_text() + '[host.browser]\nallow_private = ["localhost:*"]'
        yield daemon.start("--approved", approve(project.folder, toml, daemon.home))


class Scene:
    def __init__(self, daemon, agent, other, site):
        self.daemon, self.agent, self.other, self.site = daemon, agent, other, site

    @asynccontextmanager
    async def waiting(self, tool, **arguments):
        """The block runs while the call waits, which is then allowed. Gives its card, and later its reply."""
        call = asyncio.ensure_future(self.agent.call(tool, **arguments))
        await eventually(lambda: call.done() or self.daemon.get("approvals"), "the card")
        assert not call.done(), call.result().text
        (card,) = self.daemon.get("approvals")
        yield card
        assert self.daemon.request("POST", f"/api/approvals/{card['id']}", {"allow": True})[0] == 200
        card["reply"] = await call

    async def received(self):
        """A beacon that was sent before this one has arrived by then."""
        await self.other.do("browser_eval", expression="fetch('/sync').then(() => 1)")
        return [f"{each.path} {each.query}" for each in self.site.requests if each.method == "POST"]


@pytest.fixture
async def scene(_daemon):
    _daemon.configure()
    pages = {
        "/shop": button_page("Shop", "Add to basket", "/basket"),
        "/bank": button_page("Bank", "Transfer all money", "/transfer"),
    }
    with loopback_site(pages) as site:
        async with _daemon.agent(mode="legacy") as agent, _daemon.agent(mode="legacy") as other:
            await agent.do("browser_new_tab", url=site.url("/shop"))
            _daemon.configure(permissions=ASK)
            yield Scene(_daemon, agent, other, site)


@BOTH_BACKENDS
@pytest.mark.parametrize("who", ["agent", "other"])
async def test_it_hits_the_tab_on_the_card_whichever_is_current_by_then(scene, who):
    async with scene.waiting("browser_click", selector="#go") as card:
        assert 'button "Add to basket" on Shop' in card["subject"]
        await getattr(scene, who).do("browser_new_tab", url=scene.site.url("/bank"))
    assert not card["reply"].is_error
    await eventually(lambda: "/basket" in scene.site.paths(), "the click")
    assert await scene.received() == ["/basket Add%20to%20basket"]


CHANGES = {
    "a redirect": "location = '/bank'",
    "a reload": "location.reload()",
    "another route": "history.pushState({}, '', '/bank')",
    "a new label": "go.innerText = 'Transfer all money'",
    "a new element": "go.replaceWith(go.cloneNode(true))",
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("target", [{"selector": "#go"}, {"x": 10, "y": 10}], ids=["selector", "point"])
async def test_a_click_is_refused_once_its_page_or_element_has_changed(scene, change, target):
    async with scene.waiting("browser_click", **target) as card:
        await scene.other.do("browser_eval", expression=change)
    assert card["reply"].is_error and "was not run" in card["reply"].text
    assert "Add to basket" in card["reply"].text and await scene.received() == []


@pytest.mark.parametrize("by", ["selector", "ref"])
async def test_a_refusal_says_that_the_page_was_loaded_again(scene, by):
    async def target():
        ref = ref_of(await scene.agent.do("browser_snapshot"), "button", "Add to basket")
        return {by: ref if by == "ref" else "#go"}

    async with scene.waiting("browser_click", **await target()) as card:
        await scene.other.do("browser_eval", expression="location.reload()")
    assert card["reply"].is_error and "The page was loaded again" in card["reply"].text
    assert await scene.received() == []

    async with scene.waiting("browser_click", **await target()) as card:
        pass
    await eventually(lambda: "/basket" in scene.site.paths(), "the click")


async def test_a_target_that_changes_while_the_click_waits_for_it_is_not_clicked(scene):
    await scene.other.do("browser_eval", expression="go.disabled = true")
    async with scene.waiting("browser_click", selector="#go") as card:
        later = "setTimeout(() => Object.assign(go, {disabled: false, innerText: 'Transfer'}), 1500), 0"
        await scene.other.do("browser_eval", expression=later)
    assert card["reply"].is_error and await scene.received() == []


@pytest.mark.parametrize(
    ("tool", "arguments", "shown", "change"),
    [
        ("browser_type", {"text": "9"}, 'textbox "Amount"', "other.focus()"),
        ("browser_press", {"key": "Enter"}, 'textbox "Amount"', "go.focus()"),
        (
            "browser_fill",
            {"fields": [{"selector": "#field", "value": "9"}, {"selector": "#other", "value": "9"}]},
            'textbox "Other"',
            "other.ariaLabel = 'Tip'",
        ),
    ],
)
async def test_keys_go_only_to_the_field_on_the_card(scene, tool, arguments, shown, change):
    await scene.other.do("browser_eval", expression="field.focus()")
    async with scene.waiting(tool, **arguments) as card:
        assert shown in card["subject"]
        await scene.other.do("browser_eval", expression=change)
    assert card["reply"].is_error and await scene.received() == []
    assert await scene.other.do("browser_eval", expression="field.value + other.value") == '""'

    await scene.other.do("browser_eval", expression="field.focus()")
    async with scene.waiting(tool, **arguments) as card:
        pass
    assert not card["reply"].is_error
    assert ("9" in await scene.other.do("browser_eval", expression="field.value")) == (
        tool != "browser_press"
    )


async def test_a_script_runs_only_in_the_document_on_the_card(scene):
    scene.daemon.configure(permissions={"mode": "ask", "allow": ["browser_navigate"]})
    async with scene.waiting("browser_eval", expression="go.click()") as card:
        await scene.other.do("browser_navigate", url=scene.site.url("/bank"))
    assert card["reply"].is_error and "/transfer" not in scene.site.paths()
    async with scene.waiting("browser_eval", expression="document.title") as card:
        assert "Bank" in card["subject"]
    assert card["reply"].text == "Bank"


async def test_an_answer_goes_only_to_the_dialog_on_the_card(scene):
    async def ask(question):
        await scene.other.do("browser_navigate", url=scene.site.url("/shop"))
        script = f"confirm('{question}') && navigator.sendBeacon('/yes?{question}')"
        assert question in await scene.other.do("browser_eval", expression=script)

    await ask("Save")
    async with scene.waiting("browser_dialog") as card:
        assert 'confirm dialog "Save"' in card["subject"]
        await ask("Delete")
    assert card["reply"].is_error and "Delete" in await scene.other.refused("browser_snapshot")
    async with scene.waiting("browser_dialog") as card:
        pass
    await eventually(lambda: "/yes" in scene.site.paths(), "the answer")
    assert await scene.received() == ["/yes Delete"]


async def test_the_permissions_are_read_again_after_the_wait(scene):
    async with scene.waiting("browser_click", selector="#go") as card:
        scene.daemon.configure(permissions=ASK | {"deny": ["browser_click"]})
    assert "permissions.deny" in card["reply"].text and await scene.received() == []


async def test_a_call_that_cannot_run_is_never_put_to_a_person(scene):
    scene.daemon.configure(permissions={"mode": "ask"})
    for tool, arguments in [
        ("browser_click", {}),
        ("browser_click", {"selector": "#go", "count": 9}),
        ("browser_click", {"ref": 999_999}),
        ("browser_click", {"selector": "#go", "tab": "nope"}),
        ("browser_close", {"profile": "nope"}),
        ("browser_navigate", {"url": "file:///etc/passwd"}),
        ("browser_press", {"key": "Entre"}),
        ("browser_drag", {"from": {"selector": "#go"}}),
        ("browser_fill", {"fields": [{"value": "9"}]}),
        ("browser_upload", {"selector": "#go", "paths": ["/etc/passwd"]}),
        ("browser_dialog", {}),
        ("computer_key", {"key": "Entre"}),
        ("computer_click", {"x": 99_999, "y": 1}),
        ("computer_open_app", {"name": "xterm"}),
        ("computer_window", {"action": "kill", "app": "ghost"}),
    ]:
        call = asyncio.ensure_future(scene.agent.refused(tool, **arguments))
        await eventually(lambda call=call: call.done() or scene.daemon.get("approvals"), "the refusal")
        assert scene.daemon.get("approvals") == [], (tool, arguments)
        await call


async def test_no_browser_starts_before_the_yes(scene):
    scene.daemon.configure(permissions={"mode": "ask"})
    async with scene.daemon.agent("fresh") as scene.agent:
        async with scene.waiting("browser_navigate", url=scene.site.url("/bank")) as card:
            assert scene.daemon.workspace("fresh")["tabs"] == []
        assert "# Bank" in card["reply"].text


async def test_on_the_desktop_input_goes_only_to_the_window_and_control_on_the_card(scene):
    daemon, agent, other = scene.daemon, scene.agent, scene.other
    daemon.configure(permissions=ASK | {"allow": ["computer_window", "computer_open_app", "computer_key"]})
    await agent.do("computer_open_app", name="galculator")
    calculator = window_in(await agent.do("computer_windows"), "galculator")
    seven = ref_of(await agent.do("computer_snapshot"), "button", "7")
    inside = {
        "x": calculator["x"] + calculator["width"] // 2,
        "y": calculator["y"] + calculator["height"] - 60,
    }

    async with scene.waiting("computer_click", ref=seven) as card:
        assert re.fullmatch(rf'\[{seven}\] button "7" in window \d+ "galculator"', card["subject"])
    assert not card["reply"].is_error and '= "7"' in await agent.do("computer_snapshot")

    async with scene.waiting("computer_click", **inside) as card:
        assert "button" in card["subject"] and "galculator" in card["subject"]
        await other.do(
            "computer_window",
            window=calculator["window"],
            action="move",
            x=calculator["x"] + 30,
            y=calculator["y"],
        )
    assert card["reply"].is_error and '= "7"' in await agent.do("computer_snapshot")

    async with scene.waiting("computer_type", text="42") as card:
        assert "galculator" in card["subject"]
        await other.do("computer_open_app", name="recorder")
    assert card["reply"].is_error and daemon.project.take_events("KeyPress") == []

    async with scene.waiting("computer_type", text="42") as card:
        assert "galculator" not in card["subject"]
    assert not card["reply"].is_error and len(daemon.project.take_events("KeyPress")) == 2


@LOCAL_ONLY  # it looks for the app among the daemon's children
async def test_only_the_windowless_apps_on_the_card_are_killed(scene):
    async def another_ghost():
        scene.daemon.configure(permissions=ASK | {"allow": ["computer_window", "computer_open_app"]})
        ghost = await leave_without_window(scene.other, "ghost", scene.daemon.process)
        scene.daemon.configure(permissions={"mode": "ask"})
        return ghost

    ghosts = [await another_ghost()]
    async with scene.waiting("computer_window", action="kill", app="ghost") as card:
        assert re.fullmatch(r'\[\d+\] app "ghost"', card["subject"])
        ghosts.append(await another_ghost())
    assert card["reply"].is_error and all(map(alive, ghosts))

    async with scene.waiting("computer_window", action="kill", app="ghost") as card:
        assert card["subject"].count('app "ghost"') == 2
    assert not card["reply"].is_error and not any(map(alive, ghosts))


async def test_a_frame_is_no_way_around_the_card(scene):
    frames = "document.body.innerHTML = '<iframe src=/shop></iframe><iframe src=/bank></iframe>'"
    await scene.other.do("browser_eval", expression=frames)
    await scene.other.do("browser_wait", text="Transfer all money")
    assert "Target the inner element" in await scene.agent.refused("browser_click", selector="iframe")
    await scene.other.do("browser_eval", expression="frames[0].focus()")
    async with scene.waiting("browser_press", key="a") as card:
        await scene.other.do("browser_eval", expression="frames[1].focus()")
    assert card["reply"].is_error and "was not run" in card["reply"].text
