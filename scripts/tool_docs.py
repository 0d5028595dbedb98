"""Write the reference pages of tools, commands and settings. With --check, fail if that would change one."""

import argparse
import sys
from pathlib import Path

from scripts.reference import commands, settings, tools

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = {"tools.md": tools.page, "commands.md": commands.page, "settings.md": settings.page}
NOTE = "<!-- scripts/tool_docs.py writes this page from the code. Edit the code, then run that script. -->"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for name, blocks in PAGES.items():
        file, text = DOCS / name, "\n\n".join([NOTE, *blocks()]) + "\n"
        if not check:
            file.write_text(text)
        elif not file.exists() or file.read_text() != text:
            sys.exit(f"docs/{name} is out of date. Run: .venv/bin/python scripts/tool_docs.py")


if __name__ == "__main__":
    main()
