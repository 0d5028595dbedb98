"""A pod for each workspace. Only this package needs the `kubernetes` extra."""

from importlib.util import find_spec

from harness.common.errors import HarnessError


def require_extra() -> None:
    if not find_spec("lightkube"):
        raise HarnessError(
            'daemon.backend is "kubernetes", which needs the `kubernetes` extra. The image has it. In a '
            'checkout, run: pip install ".[kubernetes]"'
        )
