"""Whole tasks in real apps, under the default memory cap, judged by the file or the app's own state."""

import csv
import subprocess

import pytest

from tests.support.client import ref_of
from tests.support.processes import eventually

pytestmark = pytest.mark.anyio
NOTE = "Grüße, <world>! Привет 你好 😀\n\tsecond line\n"


async def click(agent, role, name):
    return await agent.do("computer_click", ref=ref_of(await agent.do("computer_snapshot"), role, name))


async def holds(file, content):
    await eventually(
        lambda: file.exists() and file.read_bytes() == content.encode(), f"{content!r} in {file}"
    )


async def test_write_and_save_through_a_gtk_file_dialog(project):
    async with project.serve() as agent:
        await agent.do("computer_open_app", name="mousepad")
        await agent.do("computer_type", text=NOTE)
        assert '"Save As", which has the focus' in await agent.do("computer_key", key="ctrl+s")
        await agent.do("computer_type", text="note.txt\n")
        await holds(project.out / "note.txt", NOTE)

        await agent.do("computer_wait", seconds=0.2)
        await agent.do("computer_type", text="more")
        await click(agent, "menuitem", "File")
        await click(agent, "menuitem", "Save As...")
        await agent.do("computer_type", text="copy")
        await click(agent, "button", "Save")
        await holds(project.out / "copy.txt", NOTE + "more")


async def test_calculate_by_refs_alone(project):
    async with project.serve() as agent:
        await agent.do("computer_open_app", name="galculator")
        keypad = await agent.do("computer_snapshot")
        for key in "(12+30)*77=":
            await agent.do("computer_click", ref=ref_of(keypad, "button", key))
        assert 'textbox "" = "3234"' in await agent.do("computer_snapshot")


async def test_enter_a_formula_in_a_spreadsheet_and_save_it(project):
    async with project.serve(sheet=["gnumeric", "--no-splash"]) as agent:
        await agent.do("computer_open_app", name="sheet")
        await agent.do("computer_type", text="19\n23\n=SUM(A1:A2)*2\n")
        await click(agent, "button", "Save")
        await agent.do("computer_key", key="ctrl+a")
        await agent.do("computer_type", text="sums.gnumeric\n")
        book = project.out / "sums.gnumeric"
        await eventually(lambda: book.exists() and book.stat().st_size, "the saved book")
    subprocess.run(["ssconvert", book, book.with_suffix(".csv")], check=True, capture_output=True)
    assert list(csv.reader(book.with_suffix(".csv").read_text().splitlines())) == [["19"], ["23"], ["84"]]


async def test_edit_a_file_in_a_terminal(project):
    async with project.serve(terminal=["xterm"]) as agent:
        await agent.do("computer_open_app", name="terminal")
        await agent.do("computer_type", text="nano --locking note.txt\n")
        await eventually((project.out / ".note.txt.swp").exists, "the editor's start")
        await agent.do("computer_type", text=NOTE.rstrip())  # nano ends the last line itself
        for key in ("ctrl+o", "enter", "ctrl+x"):
            await agent.do("computer_key", key=key)
        await holds(project.out / "note.txt", NOTE)
