"""Our commands, with a person at a terminal."""

import os
import pty

from tests.support.client import run


def run_at_a_terminal(answer, *args, program="harness", **options):
    """With `answer` typed ahead."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, answer)
        return run(program, *args, stdin=terminal, **options)
    finally:
        os.close(keyboard)
        os.close(terminal)
