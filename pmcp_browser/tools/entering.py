"""Tools for the keyboard, forms, files and dialogs."""

from typing import Annotated, Any

import anyio
from pydantic import BeforeValidator, Field

from harness.calls.keys import parse_chord
from harness.calls.outcome import Outcome
from harness.calls.tool import tool
from harness.common.errors import BadInput, HarnessError
from harness.common.models import Model
from pmcp_browser.actions.pressing import press
from pmcp_browser.actions.reporting.report import watch
from pmcp_browser.elements.target import Implied, Target
from pmcp_browser.forms.fields import MAX_TEXT_CHARS, enter, find_field, submit
from pmcp_browser.forms.filling import fill
from pmcp_browser.forms.secret_entry import Secret
from pmcp_browser.forms.text_entry import Caret
from pmcp_browser.forms.upload import stage_files, upload
from pmcp_browser.policy.secrets import Destination
from pmcp_browser.tab.dialogs import Answer, Dialog
from pmcp_browser.tools.arguments import InTab, MaybeTargeted, Ref, Text
from pmcp_browser.tools.scopes import ACTION, DIALOG, OnTab

MAX_FIELDS = 50


def _truth_as_text(given: Any) -> Any:
    return str(given).lower() if isinstance(given, bool) else given


def _one_as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


# Some clients check a call against its schema. This is our only list of types, as a few refuse those.
FieldValue = Annotated[Text, BeforeValidator(_truth_as_text, json_schema_input_type=str | float | bool)]


def _text_or_secret(text: str | None, secret: str | None, key: str) -> str | Secret:
    """An empty one beside the other is a model's filler."""
    if secret and not text:
        return Secret(secret)
    if secret or text is None:
        raise BadInput(f"Give either {key} or secret.")
    return text


class Type(MaybeTargeted):
    text: Text | None = Field(default=None, max_length=MAX_TEXT_CHARS)
    secret: str | None = Field(default=None, description="Its name")
    clear: bool = Field(default=False, description="Replace what is there")
    submit: bool = Field(default=False, description="Then press Enter")

    @property
    def typed(self) -> str | Secret:
        return _text_or_secret(self.text, self.secret, "text")

    def check(self) -> None:
        _ = self.typed

    def targets(self) -> list[Target | Implied]:
        return super().targets() or [Implied.FOCUS]


class PressKey(InTab):
    key: str

    def check(self) -> None:
        parse_chord(self.key)

    def targets(self) -> list[Target | Implied]:
        return [Implied.FOCUS]


class Entry(Model):
    ref: Ref | None = None
    selector: str | None = None
    value: FieldValue | None = Field(default=None, max_length=MAX_TEXT_CHARS)
    secret: str | None = None

    @property
    def typed(self) -> str | Secret:
        return _text_or_secret(self.value, self.secret, "value")

    @property
    def target(self) -> Target:
        if self.ref is not None and self.selector is None:
            return self.ref
        if self.selector is not None and self.ref is None:
            return self.selector
        raise BadInput("Each field takes either ref or selector.")


class Fill(InTab):
    fields: list[Entry] = Field(min_length=1, max_length=MAX_FIELDS)
    submit: bool = Field(default=False, description="Then press Enter")

    def check(self) -> None:
        _ = [entry.typed for entry in self.fields]

    def targets(self) -> list[Target | Implied]:
        return [entry.target for entry in self.fields]


class Upload(MaybeTargeted):
    paths: Annotated[list[str], BeforeValidator(_one_as_list)] = Field(min_length=1, max_length=100)

    def targets(self) -> list[Target | Implied]:
        return super().targets() or [Implied.FILE_INPUT]

    def files(self) -> list[str]:
        return self.paths


class AnswerDialog(InTab):
    accept: bool = True
    text: Text | None = Field(default=None, max_length=MAX_TEXT_CHARS)
    username: Text = ""
    password: Text = ""
    secret: str | None = None

    def check(self) -> None:
        _text_or_secret(self.password, self.secret, "password")


@tool(ACTION, read_only=False, title="Type")
async def browser_type(scene: OnTab, args: Type) -> Outcome:
    """Type into a target or the focused element, and check the result. Also picks a select's option (several:
    A,B) and sets date (2026-03-31), time, colour and range inputs."""
    async with watch(scene.browser, scene.tab) as report:
        caret: Caret = "all" if args.clear else "kept" if args.target is None else "end"
        field = await enter(await find_field(scene.tab, args.target), args.typed, report, caret)
        if args.submit:
            await submit(field, report)
    return report.outcome()


@tool(ACTION, read_only=False, title="Fill in form")
async def browser_fill(scene: OnTab, args: Fill) -> Outcome:
    """Set up to 50 fields. Checkboxes and radios take true or false, multi-selects
    A,B."""
    async with watch(scene.browser, scene.tab) as report:
        entries = [(entry.target, entry.typed) for entry in args.fields]
        await fill(scene.tab, entries, report, send=args.submit)
    return report.outcome()


@tool(ACTION, read_only=False, title="Press key")
async def browser_press(scene: OnTab, args: PressKey) -> Outcome:
    """Press a key or a chord: Enter, ArrowDown, ctrl+a."""
    async with watch(scene.browser, scene.tab) as report:
        await press(scene.tab, parse_chord(args.key), report)
    return report.outcome()


@tool(ACTION, read_only=False, title="Upload files")
async def browser_upload(scene: OnTab, args: Upload) -> Outcome:
    """Give downloads or approved files to a file input or a button."""
    folders = scene.session.readable_folders()
    files = await anyio.to_thread.run_sync(stage_files, args.paths, folders, scene.browser.exchange)
    async with watch(scene.browser, scene.tab) as report:
        await upload(scene.tab, args.target, files, report)
    return report.outcome()


async def _secret_for(dialog: Dialog, name: str, scene: OnTab) -> str:
    if dialog.kind != "sign-in":
        raise BadInput(
            f"A secret can answer an HTTP sign-in, but not a {dialog.kind} dialog. The dialog is still open."
        )
    asker = Destination(dialog.origin, is_password=True)
    value = await scene.session.secrets.value_for(name, asker, "the sign-in dialog")
    if scene.open_dialog() is not dialog:
        raise HarnessError("Another dialog has taken its place. Look with browser_snapshot.")
    return value


@tool(DIALOG, read_only=False, title="Answer dialog")
async def browser_dialog(scene: OnTab, args: AnswerDialog) -> Outcome:
    """Answer the open confirm, prompt (text), leave-page or HTTP sign-in dialog."""
    tab, dialog = scene.tab, scene.open_dialog()
    password = await _secret_for(dialog, args.secret, scene) if args.secret and args.accept else args.password
    tab.set_dialog(None)
    async with watch(scene.browser, tab, compare=False) as report:
        report.resume()
        report.did(f"{'Accepted' if args.accept else 'Dismissed'} the {dialog.kind} dialog.")
        await dialog.answer(Answer(args.accept, args.text, args.username, password))
        if dialog.kind == "leave-page" and args.accept:
            await tab.signal.until(lambda: tab.loading.pending, timeout=0.5)
    return report.outcome()
