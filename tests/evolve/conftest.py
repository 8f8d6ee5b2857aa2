import numpy as np
import pandas as pd
import pytest

from softcomp import evolve


@pytest.fixture
def table():
    """120 rows of eight columns, of which `a` and `b` decide the label."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 8)), columns=list("abcdefgh"))
    y = np.where(X["a"] + X["b"] + 0.3 * rng.normal(size=120) > 0, "stress", "calm")
    return X, y


@pytest.fixture(params=["Evolutionary", "Forward", "Backward", "Random"])
def make(request):
    """Builds each kind of selector in turn, small and seeded."""
    kind = getattr(evolve, f"{request.param}Selector")
    small = {"n_subsets": 30} if request.param == "Random" else {}
    return lambda **more: kind(**({"n_trees": 15, "random_state": 0, "n_jobs": 1} | small | more))
