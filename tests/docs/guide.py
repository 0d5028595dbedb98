"""Following a guide: its commands run in a real shell, and must print what the guide shows."""

import os
import re
import sys
from pathlib import Path

from tests.docs.pages import CHECKOUT, read_page
from tests.support.terminal import run_at_a_terminal


class Terminal:
    """A person's shell in a lab. They answer yes, and `cd` and `export` hold for later commands."""

    def __init__(self, daemon, folder):
        self.prefix = daemon.prefix
        self.env = {
            "HOME": str(folder),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PMCP_HOME": str(daemon.home),
        }
        self._folder = folder
        self._so_far = []

    def type(self, line):
        script = "\n".join([*self._so_far, line])
        shell = [*self.prefix[1:], "/bin/sh", "-ec", script]
        result = run_at_a_terminal(b"y\n", *shell, program=self.prefix[0], env=self.env, cwd=self._folder)
        assert result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"
        if line.startswith(("cd ", "export ")):
            self._so_far.append(line)
        return result.stdout


class Guide:
    """`left` has the commands that have not been run, so that a test can show that it has missed none."""

    def __init__(self, name):
        self.page = read_page(CHECKOUT / "docs" / name)
        self.left = [(block.section, each) for block in self.page.blocks for each in block.commands()]

    def follow(self, terminal, *sections):
        """Run the commands under the headings that begin so, or else all. Gives what each one printed."""
        chosen = [each for each in self.left if each[0].startswith(sections or "")]
        assert chosen, f"There is no command under {sections}"
        self.left = [each for each in self.left if each not in chosen]
        printed = []
        for _, command in chosen:
            printed.append(terminal.type(command.line))
            for line in command.output:
                pattern = ".*".join(map(re.escape, line.split("…")))
                assert re.search(f"^{pattern}$", printed[-1], re.MULTILINE), (
                    f"`{command.line}` does not print\n{line}\nbut\n{printed[-1]}"
                )
        return printed

    def sections_left(self):
        return list(dict.fromkeys(section for section, _ in self.left))
