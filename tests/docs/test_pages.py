"""Every page of the manual: its links resolve, and the product accepts its examples."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest

from harness.common.models import Model
from scripts.reference import settings
from tests.docs.examples import check_block, check_mention
from tests.docs.pages import CHECKOUT, FILES, Block, read_page

each_page = pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(CHECKOUT)))


def resolves(file, link):
    parts = urlsplit(link)
    target = (file.parent / unquote(parts.path)).resolve() if parts.path else file
    return target.exists() and (not parts.fragment or parts.fragment in read_page(target).anchors)


def faults(check, examples):
    found = []
    for example in examples:
        try:
            check(example)
        except Exception as error:
            found.append(f"{getattr(example, 'text', example)}\n  -> {error!r}")
    return found


@each_page
def test_links_and_anchors_resolve(file):
    links = [link for link in read_page(file).links if not urlsplit(link).scheme]
    assert [link for link in links if not resolves(file, link)] == []


@each_page
def test_examples_and_command_lines_are_accepted(file):
    page = read_page(file)
    found = faults(check_block, page.blocks) + faults(check_mention, page.spans)
    assert not found, "\n\n".join(found)


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("toml", "[browser]\nheadless = false", "[browser]\nheaded = true"),
        ("toml", 'host.browser.allow_private = ["a:80"]', 'host.browser.allow_private = ["a"]'),
        ("toml", 'format = 1\n[[step]]\ntool = "browser_back"', 'format = 1\n[[step]]\ntool = "browser_pdf"'),
        ("json", '{"url": "a.test"}', '{"address": "a.test"}'),
        ("sh", "cd a && harness log --since 1h", "cd a && harness log --from 1h"),
        ("sh", "sudo /opt/bin/harness teams token a", "sudo /opt/bin/harness teams token"),
        ("sh", "claude mcp add harness -- harness stdio", "claude mcp add harness -- harness stdin"),
        ("console", "$ harness browser emulate --device phone", "$ harness browser emulate --device watch"),
        ("yaml", "- run: pmcp-browser doctor", "- run: pmcp-browser check"),
        ("yaml", "{uses: a/pmcp-harness@b, with: {digest: c}}", "{uses: a/pmcp-harness@b, with: {hash: c}}"),
        ("", "browser_click ref=3", "browser_click id=3"),
    ],
)
def test_a_wrong_example_is_noticed(language, right, wrong):
    assert not faults(check_block, [Block(language, right, "")])
    assert faults(check_block, [Block(language, wrong, "")])


def test_a_wrong_mention_or_link_is_noticed():
    assert len(faults(check_mention, ["harness host", "harness host add", "harness log --from"])) == 2
    links = ["docs/ci.md#limits", "docs/ci.md#limit", "docs/cd.md"]
    assert [resolves(CHECKOUT / "README.md", link) for link in links] == [True, False, False]


def test_the_index_lists_every_page():
    listed = read_page(CHECKOUT / "docs/README.md").links
    assert {file.name for file in CHECKOUT.glob("docs/*.md")} - {*listed} == {"README.md"}


def test_the_comparison_was_checked_against_the_peers_that_are_pinned():
    pinned = json.loads((CHECKOUT / "benchmarks/peers/package.json").read_text())["dependencies"]
    text = (CHECKOUT / "docs/comparison.md").read_text()
    assert dict(re.findall(r"\| `(\S+)` \| ([\d.]+) \|", text)) == pinned


def test_a_setting_without_a_description_fails_the_reference():
    with pytest.raises(SystemExit, match=r"no description of table\.forgotten\."):
        list(settings.sections(HalfDescribed, "table."))


class HalfDescribed(Model):
    described: int = 1
    """It has its docstring."""
    forgotten: int = 2
