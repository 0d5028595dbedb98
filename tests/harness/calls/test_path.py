from contextlib import asynccontextmanager

import anyio
import pytest
import tomlkit

from harness.calls.deadline import deadline_paused
from harness.calls.intent import Call, Client, Control, Subject
from harness.calls.outcome import Decision, Outcome, Status
from harness.calls.path import CallPath
from harness.calls.render import MAX_REPLY_CHARS, render
from harness.calls.supervisor import Supervisor
from harness.calls.tool import Arguments, Scope, tool
from harness.policy.control_file import ControlFile

pytestmark = pytest.mark.anyio


class Notebook:
    def __init__(self):
        self.written = []
        self.notices = []
        self.open_at = "Shopping"

    def conceal(self, text):
        return text

    async def finish_call(self, client):
        notices, self.notices = self.notices, []
        return tuple(notices)


class OpenPage(Scope):
    @asynccontextmanager
    async def enter(self, session, client, args, confirmed):
        yield session

    async def inspect(self, scene, args, *, closely):
        return Subject(controls=(Control(1, "page", scene.open_at),))


class Write(Arguments):
    text: str
    times: int = 1


class Quick(Arguments):
    def deadline(self):
        return 0.01


@tool(OpenPage(), read_only=False)
async def computer_type(notebook, args: Write):
    notebook.written.append(args.text)
    return Outcome(args.text * args.times)


@tool(OpenPage(), read_only=True)
async def computer_snapshot(notebook, args: Arguments):
    return Outcome(notebook.written[0])


@tool(OpenPage(), read_only=False)
async def computer_key(notebook, args: Quick):
    with deadline_paused():
        await anyio.sleep(0.03)
    await anyio.sleep_forever()


class Desk(Supervisor):
    """A server and its daemon. `meanwhile` happens while the person thinks."""

    def __init__(self, *, can_ask=False, **permissions):
        super().__init__()
        self.can_ask, self.decision, self.meanwhile = can_ask, Decision.ALLOWED, lambda: None
        self.notebook, self.control, self.asked, self.records = Notebook(), ControlFile(None), [], []
        self.permit(**permissions)
        self.path = CallPath([computer_type, computer_snapshot, computer_key], self.control, self.open, self)

    def permit(self, **permissions):
        self.control.path.write_text(tomlkit.dumps({"permissions": permissions}))

    async def open(self):
        return self.notebook

    async def confirm(self, intent):
        self.asked.append(str(intent.subject))
        self.meanwhile()
        return self.decision

    async def record(self, record):
        self.records.append(record)

    async def call(self, name, **arguments):
        return await self.path.call(Call(Client("1", "test"), name, arguments))


@pytest.mark.parametrize(
    ("name", "arguments", "status", "told"),
    [
        ("computer_type", {}, Status.INVALID, "text: is required"),
        ("computer_type", {"txet": "a"}, Status.INVALID, '"txet". Did you mean text?'),
        ("computer_type", {"body": "a"}, Status.INVALID, '"body". The keys here are text, times.'),
        (
            "computer_type",
            {"text": "a", "times": "x"},
            Status.INVALID,
            "times: Input should be a valid integer",
        ),
        ("computer_tpye", {}, Status.INVALID, "Did you mean computer_type?"),
        ("computer_key", {}, Status.FAILED, "did not finish within 0.01 s"),
        ("computer_snapshot", {}, Status.FAILED, "failed unexpectedly (IndexError"),
    ],
)
async def test_a_failure_is_an_outcome_that_names_its_cause(name, arguments, status, told):
    desk = Desk()
    outcome = await desk.call(name, **arguments)
    assert told in outcome.text and desk.notebook.written == []
    assert [outcome.status] == [record.status for record in desk.records] == [status]


async def test_a_reply_keeps_to_the_limit_and_tells_each_notice_once():
    desk = Desk(deny=["computer_typing"])
    desk.notebook.notices.append("It restarted.")
    text = render(await desk.call("computer_type", text="ab", times=50_000))
    warning, notice, *_, last = text.splitlines()
    assert len(text) <= MAX_REPLY_CHARS and "were cut" in last
    assert "Did you mean computer_type?" in warning and notice == "! It restarted."
    assert render(await desk.call("computer_type", text="a", times=None)) == "a"


@pytest.mark.parametrize(
    ("permissions", "refusal"),
    [
        ({}, None),
        ({"mode": "read-only"}, "read-only"),
        ({"mode": "read-only", "allow": ["computer_t*"]}, None),
        ({"mode": "ask"}, "daemon"),
        ({"mode": "ask", "allow": ["Computer_Type"]}, None),
        ({"deny": ["*_type"], "allow": ["computer_type"]}, "permissions.deny"),
    ],
)
async def test_permissions(permissions, refusal):
    desk = Desk(**permissions)
    desk.notebook.written.append("first")
    outcome = await desk.call("computer_type", text="second")
    assert desk.notebook.written == (["first"] if refusal else ["first", "second"])
    assert (refusal or "second") in outcome.text
    assert (computer_type in desk.path.offered()) == ("deny" not in permissions)
    assert (await desk.call("computer_snapshot")).text == "first"


@pytest.mark.parametrize(
    ("decision", "meanwhile", "refusal"),
    [
        (Decision.ALLOWED, lambda desk: None, None),
        (Decision.ALLOWED, lambda desk: desk.permit(mode="auto"), None),
        (Decision.DENIED, lambda desk: desk.permit(mode="auto"), "denied"),
        (Decision.UNANSWERED, lambda desk: None, "nobody answered"),
        (Decision.ALLOWED, lambda desk: setattr(desk.notebook, "open_at", "Will"), 'act on [1] page "Will"'),
        (Decision.ALLOWED, lambda desk: desk.permit(deny=["*"]), "permissions.deny"),
        (Decision.ALLOWED, lambda desk: desk.permit(mode="read-only"), "read-only"),
        (Decision.ALLOWED, lambda desk: desk.control.path.write_text("["), "not valid TOML"),
    ],
)
async def test_a_call_runs_only_as_it_was_allowed_and_still_may(decision, meanwhile, refusal):
    desk = Desk(can_ask=True, mode="ask")
    desk.decision, desk.meanwhile = decision, lambda: meanwhile(desk)
    outcome = await desk.call("computer_type", text="milk")
    assert desk.asked == ['[1] page "Shopping"'] and desk.records[0].decision is decision
    assert desk.notebook.written == ([] if refusal else ["milk"])
    assert (refusal or "milk") in outcome.text
    assert outcome.status is (Status.REFUSED if refusal else Status.DONE)


async def test_a_record_never_holds_typed_text():
    desk = Desk()
    assert "hunter2" in (await desk.call("computer_type", text=["hunter2"])).text
    await desk.call("computer_type", text="hunter2")
    assert "hunter2" not in str(desk.records)
