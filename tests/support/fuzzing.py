"""A pytest plugin: `--fuzz N` runs the property tests alone, each with N examples from a new seed.

Without it they run with the others, and always on the same examples.
"""

import os
import secrets

import pytest

# For xdist's workers, which parse the command line anew.
SEED_VARIABLE = "PMCP_FUZZ_SEED"


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=int, metavar="N", help="only the property tests, with N examples each")
    parser.addoption("--seed", type=int, help="for --fuzz; by default a new one, which is printed")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    option = config.option
    if option.fuzz is None and option.seed is None:
        return
    if option.fuzz is None or option.fuzz < 1:
        raise pytest.UsageError("Give the number of examples, as in --fuzz 5000 --seed 1.")
    from hypothesis import HealthCheck, settings  # not before pytest has loaded its plugin

    if option.seed is None:
        option.seed = int(os.environ.setdefault(SEED_VARIABLE, str(secrets.randbelow(10**9))))
    option.hypothesis_seed, option.timeout = str(option.seed), 0
    settings.register_profile(
        "fuzz",
        max_examples=option.fuzz,
        derandomize=False,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("fuzz")


def pytest_collection_modifyitems(config, items):
    if config.option.fuzz:
        items[:] = [item for item in items if getattr(item.obj, "is_hypothesis_test", False)]


def pytest_terminal_summary(terminalreporter, config):
    if config.option.fuzz:
        terminalreporter.write_line(
            f"To repeat this: --fuzz {config.option.fuzz} --seed {config.option.seed}"
        )
