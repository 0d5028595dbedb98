"""What `tools/list` says of each tool, on every way in."""

import json

import pytest
from jsonschema import Draft202012Validator
from websockets.asyncio.server import serve as serve_sockets

from harness.calls.schema import flat_schema
from harness.calls.shipped_tools import shipped_tools
from harness.calls.tool import Arguments
from harness.mcp.listing import to_wire
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS
from tests.harness.daemon.support import daemon_in
from tests.support.client import serve

pytestmark = pytest.mark.anyio

LISTED = [to_wire(tool.listing) for tool in (*BROWSER_TOOLS, *DESKTOP_TOOLS)]


async def tools_of(agent):
    return (await agent.client.list_tools()).tools


def named(hint, value):
    return {tool.name for tool in LISTED if getattr(tool.annotations, hint) is value}


def test_each_tool_has_a_title_of_its_own_and_no_click_or_key_is_called_harmless():
    assert len({tool.annotations.title for tool in LISTED} - {None}) == len(LISTED)
    assert named("destructive_hint", False) == {
        *(
            f"browser_{name}"
            for name in ("new_tab", "resize", "emulate", "hover", "scroll", "mock", "record")
        ),
        *(f"computer_{name}" for name in ("move", "scroll", "open_app")),
    }
    assert named("destructive_hint", None) == named("read_only_hint", True)
    # Codex runs such a tool without asking.
    assert not named("destructive_hint", False) & named("open_world_hint", False)
    assert named("idempotent_hint", True) <= named("read_only_hint", False)


@pytest.mark.parametrize(("tool_set", "tools"), [("browser", BROWSER_TOOLS), ("computer", DESKTOP_TOOLS)])
def test_the_shipped_list_is_that_of_the_code(tool_set, tools):
    declared = tuple(tool.listing for tool in tools)
    assert shipped_tools(tool_set) == declared, "Run: .venv/bin/python scripts/tool_listing.py"


async def test_the_browsers_list_is_small_and_the_same_through_the_daemon(pmcp_home):
    async with serve("pmcp-browser", "serve") as agent:
        listed = await agent.client.list_tools()
    assert listed.tools == LISTED[: len(BROWSER_TOOLS)]
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < 13_000
    with daemon_in(pmcp_home) as daemon:
        async with daemon.start().agent() as over_http, daemon.stdio() as bridged:
            assert (offered := await tools_of(over_http)) == await tools_of(bridged)
            assert not daemon.servers()
    assert [tool for tool in offered if tool.name != "ask_person"] == LISTED != offered


async def test_hints_that_an_earlier_daemon_does_not_send_are_filled_in(pmcp_home):
    old = [
        tool.model_dump(by_alias=True, exclude_none=True)
        | {"annotations": {"readOnlyHint": tool.annotations.read_only_hint}}
        for tool in LISTED
    ]
    unknown = old[1] | {"name": "browser_of_theirs"}

    async def earlier_daemon(socket):
        async for line in socket:
            if "id" in (request := json.loads(line)):
                result = {"tools": [*old, unknown]} if request["method"] == "tools/list" else {}
                await socket.send(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}))

    async with serve_sockets(earlier_daemon, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/mcp"
        (pmcp_home / "control.toml").write_text(f'control.url = "{url}"')
        async with serve("harness", "stdio", env={"PMCP_CONTROL_TOKEN": "any"}) as agent:
            *known, theirs = await tools_of(agent)
            assert known == LISTED and not agent.children()
            cautious = {"annotations": {"readOnlyHint": False, "destructiveHint": True}}
            assert theirs.model_dump(by_alias=True, exclude_none=True) == unknown | cautious


async def test_a_client_that_checks_arguments_lets_through_what_a_form_takes(web):
    await web.show(
        "<input id=a type=checkbox><input id=b type=checkbox><input id=c><input id=d type=range>"
        "<select id=e multiple><option>A<option>B<option>C</select>"
    )
    values = {"a": True, "b": "true", "c": 2.5, "e": "A,C"}
    calls = {
        "browser_fill": {"fields": [{"selector": f"#{id}", "value": value} for id, value in values.items()]},
        "browser_type": {"selector": "#d", "text": "70"},
    }
    schemas = {tool.name: Draft202012Validator(tool.input_schema) for tool in await tools_of(web)}
    for name, arguments in calls.items():
        schemas[name].validate(arguments)
        await web.do(name, **arguments)
    held = await web.value("[a.checked, b.checked, c.value, d.value, e.selectedOptions.length]")
    assert held == [True, True, "2.5", "70", 2]
    assert not schemas["browser_fill"].is_valid({"fields": [{"ref": 1, "value": ["A"]}]})


def test_every_schema_is_valid_and_a_union_that_clients_refuse_cannot_be_declared():
    for tool in LISTED:
        Draft202012Validator.check_schema(tool.input_schema)

    class Either(Arguments):
        paths: str | list[str]

    with pytest.raises(TypeError, match="text, numbers and booleans only"):
        flat_schema(Either.model_json_schema())
