"""The clock and the memory gauge that all benchmarks share."""

import resource
import sys
import timeit
from collections.abc import Callable


def best_time(function: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs in seconds, which is the one least disturbed by the machine."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


def peak_memory_mb() -> float:
    """This process's largest resident size so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10
