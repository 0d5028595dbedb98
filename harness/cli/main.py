"""The `harness` command."""

import importlib
import pkgutil
import sys

from harness.cli import verbs
from harness.cli.program import new_program, run_program

# Clients wait for these, so the other verbs are not loaded for them. Each is in the module of its name.
_LOADED_ALONE = ("stdio", "daemon")


def main() -> None:
    app = new_program(
        "harness",
        "Approve, check and serve a confined browser and desktop for AI agents.",
        "harness.doctor.combined",
    )
    alone = [word for word in sys.argv[1:2] if word in _LOADED_ALONE]
    for name in alone or [verb.name for verb in pkgutil.iter_modules(verbs.__path__)]:
        importlib.import_module(f"{verbs.__name__}.{name}").register(app)
    run_program(app)
