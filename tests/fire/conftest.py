import pytest

from softcomp import fire


@pytest.fixture
def burns():
    """Six short burns of unequal length."""
    frame = fire.simulate_burns(6, steps=40, random_state=0)
    return frame[frame["time"] < 200 - 15 * frame["burn"]].reset_index(drop=True)


@pytest.fixture
def small():
    """Makes the default forecaster, cut down to train in a blink."""
    quick = {"hidden": 4, "window": 4, "max_steps": 30, "members": 2, "random_state": 0}
    return lambda **settings: fire.SpreadForecaster(**quick | settings)
