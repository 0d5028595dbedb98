"""A pytest plugin: `--quick`, and keeping the tests that load the machine away from the others."""

import fcntl
import os
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent
# All that needs no browser or desktop, and one real pass through each of the three programs.
QUICK = """
    harness/activity/test_store.py harness/activity/test_masking.py harness/flows/*
    harness/calls/* harness/common/* harness/policy/* harness/clients/* harness/mcp/test_wire.py
    harness/process/test_display.py harness/process/test_restart.py harness/process/test_sandbox.py
    harness/doctor/test_files.py harness/daemon/test_gateway.py harness/daemon/test_settings.py
    harness/daemon/test_routes.py
    harness/daemon/test_store.py harness/shell/test_command.py release/test_interface.py
    pmcp_browser/policy/* pmcp_browser/egress/test_audit.py pmcp_browser/tab/test_urls.py
    pmcp_browser/reading/test_diff.py pmcp_browser/reading/test_snapshot.py
    pmcp_browser/actions/test_report.py pmcp_browser/forms/test_typing_result.py
    pmcp_desktop/x11/test_geometry.py pmcp_desktop/x11/test_pixels.py pmcp_desktop/x11/test_settle.py
    pmcp_desktop/input/test_keymap.py
""".split()  # noqa: SIM905
_held = []


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests that take under two minutes in all")
    parser.addoption("--all-backends", action="store_true", help="every test of the daemon on Kubernetes too")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return not any(fnmatch(collection_path, f"{TESTS}/{pattern}") for pattern in QUICK) or None
    return None


def _loads_machine(item):
    return bool(item and item.get_closest_marker("loads_machine"))


def pytest_collection_modifyitems(items):
    """They come first and together, as before each one alone the other workers would have to run dry."""
    items.sort(key=lambda item: not _loads_machine(item))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    """Outermost, so that it covers a test's fixtures, and the wait does not count toward its time limit."""
    if not _held:
        _held.append(os.open(TESTS, os.O_RDONLY))
        # flock lets a new reader pass a waiting writer, so each first takes its place in a queue.
        with _opened(__file__) as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(_held[0], fcntl.LOCK_EX if _loads_machine(item) else fcntl.LOCK_SH)
    try:
        return (yield)
    finally:
        if not (_loads_machine(item) and _loads_machine(nextitem)):
            os.close(_held.pop())


@contextmanager
def _opened(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
