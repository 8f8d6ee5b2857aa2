"""Seeds that leave the global random state alone."""

import random
import threading

import numpy as np

from softcomp.core.checks import check_count

RandomState = int | np.random.Generator | np.random.RandomState | None


def root_seed(random_state: RandomState) -> int:
    """One integer from any `random_state`. Fresh entropy for None."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_count("random_state", random_state, minimum=0)
    return int(random_state)


def stream(random_state: RandomState, *key: int) -> np.random.Generator:
    """An independent generator for each key, so that no part depends on what others drew."""
    return np.random.default_rng(np.random.SeedSequence(root_seed(random_state), spawn_key=key))


class OwnRandom:
    """Lends DEAP, which draws from the global `random`, a search's own state: `with own: ...`.

    One lock serves all searches, so keep fitness evaluation outside the block.
    """

    _lock = threading.RLock()

    def __init__(self, random_state: RandomState) -> None:
        self._state = random.Random(root_seed(random_state)).getstate()

    def __enter__(self) -> None:
        self._lock.acquire()
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        self._lock.release()

    def _swap(self) -> None:
        outgoing = random.getstate()
        random.setstate(self._state)
        self._state = outgoing
