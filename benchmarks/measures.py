"""Time and memory, as the benchmarks count them."""

import time
from contextlib import suppress

import psutil


def since(start):
    """Milliseconds since a reading of `time.perf_counter`."""
    return (time.perf_counter() - start) * 1000


def memory(processes):
    """PSS in MB, which counts a page that the processes share once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6
