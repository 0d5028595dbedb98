import pytest

from harness.activity.verbs import verb_of
from harness.calls.intent import Call, Client, Control, Intent, Page, Subject, Window
from harness.daemon.confirmations.wording import word
from pmcp_browser.tools import TOOLS as BROWSER_TOOLS
from pmcp_desktop.tools import TOOLS as DESKTOP_TOOLS

URL = "https://shop.example/"
PAGE = Subject(Page("t1", "1", URL, URL))
FIELD = Subject(PAGE.page, controls=(Control(3, "textbox", ""),))
SECOND_END = Subject(windows=(Window(1, "Files"),), controls=(Control(4, "option", "Bin", target=1),))


def test_every_tool_that_can_need_a_yes_has_a_verb():
    for tool in (*BROWSER_TOOLS, *DESKTOP_TOOLS):
        for action in tool.input_schema.get("properties", {}).get("action", {}).get("enum", [None]):
            assert tool.read_only or verb_of(tool.name, {"action": action}), (tool.name, action)


@pytest.mark.parametrize(
    ("tool", "arguments", "subject", "sentence", "details"),
    [
        ("browser_press", {"key": "Enter"}, PAGE, f"Press Enter with the focus on no element, on {URL}.", {}),
        (
            "browser_type",
            {"ref": 3, "text": "", "secret": "shop", "clear": True},
            FIELD,
            f'Type the secret "shop" into an unnamed textbox on {URL}.',
            {"clear": "true"},
        ),
        (
            "browser_upload",
            {"paths": ["/a", "/b"]},
            PAGE,
            f"Upload 2 files on {URL}.",
            {"paths, 2 lines": "/a\n/b"},
        ),
        (
            "browser_new_tab",
            {"url": URL + "a" * 300, "profile": "work"},
            Subject(),
            "Open a tab at the address below.",
            {"url": URL + "a" * 300, "profile": "work"},
        ),
        (
            "computer_drag",
            {"from": {"x": 1, "y": 2}, "to": {"x": 3, "y": 4}},
            SECOND_END,
            'Drag from x=1 y=2 to option "Bin" at x=3 y=4 in the window "Files".',
            {},
        ),
        (
            "computer_clipboard",
            {"text": "a\x1b[2K"},
            Subject(),
            "Set the clipboard to the text below.",
            {"text": "a<U+001B>[2K"},
        ),
        ("computer_open_app", {"name": "gimp"}, Subject(), 'Open the app "gimp".', {}),
    ],
)
def test_what_the_sentence_does_not_say_is_whole_below_it(tool, arguments, subject, sentence, details):
    wording = word(Intent(Call(Client("1", "test"), tool, arguments), subject, arguments))
    assert (wording.sentence, {each.name: each.text for each in wording.details}) == (sentence, details)
