import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from softcomp.core import checks
from softcomp.core.seeding import OwnRandom, stream


def test_streams_depend_on_their_seed_and_key_alone():
    draws = [stream(*key).random() for key in [(0, 1), (0, 2), (1, 1), (0, 1)]]
    assert draws[0] == draws[3]
    assert len(set(draws)) == 3


def test_searches_in_threads_keep_their_own_random_state():
    def search(seed):
        own, draws = OwnRandom(seed), []
        for _ in range(2000):
            with own:
                draws.append(random.random())
        return draws

    before = random.getstate()
    with ThreadPoolExecutor(4) as pool:
        for seed, draws in enumerate(pool.map(search, range(4))):
            alone = random.Random(seed)
            assert draws == [alone.random() for _ in draws]
    assert random.getstate() == before


@pytest.mark.parametrize("value", [True, "1", None, np.nan, np.inf, -1, 0])
@pytest.mark.parametrize("check", [checks.check_count, checks.check_positive])
def test_a_bad_setting_is_named(check, value):
    check("size", np.int64(3))
    with pytest.raises(ValueError, match="size must be"):
        check("size", value)
