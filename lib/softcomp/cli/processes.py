"""Ending processes for certain."""

from collections.abc import Iterable
from contextlib import suppress

import psutil


def end_all(processes: Iterable[psutil.Process]) -> None:
    """Terminate, then kill what is left. joblib's janitor needs the pause to free shared memory."""
    left = list(processes)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                end(process)
        _, left = psutil.wait_procs(left, timeout=1)
