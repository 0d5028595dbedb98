"""The manual's pages, read as GitHub reads them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
FILES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]


@dataclass
class Command:
    """`output` has the lines that the page shows after it."""

    line: str
    output: list = field(default_factory=list)


@dataclass
class Block:
    """A fenced block, under the heading `section`."""

    language: str
    text: str
    section: str

    def commands(self):
        """In `sh` each line is a command. In `console` only those after a prompt are."""
        found = []
        for line in self.text.replace("\\\n", " ").splitlines():
            if self.language == "sh" and line.strip() and not line.lstrip().startswith("#"):
                found.append(Command(line))
            elif self.language == "console" and line.startswith("$ "):
                found.append(Command(line[2:]))
            elif self.language == "console" and found:
                found[-1].output.append(line)
        return found


class Page:
    """`spans` are its pieces of inline code."""

    def __init__(self, file):
        self.blocks, self.links, self.spans, self.anchors = [], [], [], set()
        tokens = MarkdownIt("commonmark").enable("table").parse(file.read_text())
        section, headings = "", Counter()
        for before, token in zip([None, *tokens], tokens, strict=False):
            parts = token.children or []
            self.links += filter(None, (each.attrGet("href") or each.attrGet("src") for each in parts))
            self.spans += [each.content for each in parts if each.type == "code_inline"]
            if token.type == "fence":
                self.blocks.append(Block(token.info, token.content, section))
            elif before and before.type == "heading_open":
                section = "".join(each.content for each in parts)
                anchor = re.sub(r"[^\w -]", "", section.lower()).replace(" ", "-")
                self.anchors.add(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
                headings[anchor] += 1

    def examples(self, language):
        return [block.text for block in self.blocks if block.language == language]


read_page = cache(Page)
