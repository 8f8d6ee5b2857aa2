"""Intervals, and the rules that turn a measurement into a verdict."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "inconclusive"
NOT_TESTABLE = "not testable"
VERDICTS = (REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTABLE)


class Interval(NamedTuple):
    """A mean and its confidence limits. `f"{interval:.2f}"` gives "0.12 (0.05 to 0.19)"."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return "{} ({} to {})".format(*(format(value, spec or ".3g") for value in self))


def interval(values: ArrayLike, confidence: float = 0.95) -> Interval:
    """mean ± t s / sqrt(n), for independent values. One value alone has no limits."""
    sample = np.asarray(values, dtype=float).ravel()
    if sample.size == 0 or not np.isfinite(sample).all():
        raise ValueError("An interval needs at least one value, and all of them finite.")
    half = math.inf
    if sample.size > 1:
        error = sample.std(ddof=1) / math.sqrt(sample.size)
        half = float(stats.t.ppf((1 + confidence) / 2, sample.size - 1) * error)
    mean = float(sample.mean())
    return Interval(mean, mean - half, mean + half)


def above(measured: Interval, threshold: float = 0) -> str:
    """The verdict on "it is above the threshold": inconclusive while the interval spans it."""
    if measured.low > threshold:
        return REPRODUCED
    return NOT_REPRODUCED if measured.high <= threshold else INCONCLUSIVE


def below(measured: Interval, threshold: float = 0) -> str:
    """The verdict on "it is below the threshold"."""
    return above(Interval(-measured.mean, -measured.high, -measured.low), -threshold)


def holds(truth: bool | np.bool_) -> str:
    """The verdict on a statement that involves no chance."""
    return REPRODUCED if truth else NOT_REPRODUCED


def all_of(verdicts: Iterable[str]) -> str:
    """The verdict on several statements at once, which is that of the weakest."""
    return min(verdicts, key=(NOT_REPRODUCED, NOT_TESTABLE, INCONCLUSIVE, REPRODUCED).index)
