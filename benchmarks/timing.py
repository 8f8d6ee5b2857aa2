"""The clock and the memory gauge that all benchmarks share."""

import itertools
import resource
import sys
import threading
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


def best_time(function: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs in seconds, which is the one least disturbed by the machine."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


def peak_memory_mb() -> float:
    """This process's largest resident size so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10


@contextmanager
def watching_memory() -> Iterator[dict[str, float]]:
    """Yields peaks in MB: "own" is this process's growth, "child" its largest descendant."""
    me, peak, finished = psutil.Process(), {"own": 0.0, "child": 0.0}, threading.Event()
    before = me.memory_info().rss

    def watch() -> None:
        children: list[psutil.Process] = []
        for tick in itertools.count():
            with suppress(psutil.NoSuchProcess):
                children = children if tick % 25 else me.children(recursive=True)
                peak["own"] = max(peak["own"], (me.memory_info().rss - before) / 2**20)
                peak["child"] = max(
                    [peak["child"], *(c.memory_info().rss / 2**20 for c in children)]
                )
            if finished.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        finished.set()
        watcher.join()
