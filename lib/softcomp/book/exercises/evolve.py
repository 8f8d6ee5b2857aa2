"""Checkers for the exercises of lessons 30 to 32."""

import numpy as np

from softcomp.book.checker import Exercise
from softcomp.evolve import stability, wheel_shares


def _tournament(n: int, size: int) -> np.ndarray:
    return np.diff((np.arange(n + 1) / n) ** size)


def _stability(masks: np.ndarray, ddof: int = 1, by_chance: bool = True) -> float:
    scale = masks.mean() * (1 - masks.mean()) if by_chance else 0.25
    return 1 - masks.var(axis=0, ddof=ddof).mean() / scale


def _standardised(values: np.ndarray, person: np.ndarray, scale: bool = True) -> np.ndarray:
    same = person[:, None] == person
    centred = values - same @ values / same.sum(axis=1)
    return centred / np.sqrt(same @ centred**2 / same.sum(axis=1)) if scale else centred


def _sample_standardised(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    rows = (person[:, None] == person).sum(axis=1)
    return _standardised(values, person) * np.sqrt((rows - 1) / rows)


EXERCISES = {
    "expected_copies": Exercise(
        reference=lambda fitness, places: places * wheel_shares(fitness, "roulette"),
        cases=[
            (np.array([0.75, 0.8]), 2),
            (np.array([0.1, 0.4, 0.2, 0.8]), 3),
            (np.linspace(0.5, 0.9, 15), 5),
        ],
        mistakes={
            "these are the chances in one spin. How many spins are there?": (
                lambda fitness, places: fitness / fitness.sum()
            ),
            "fitness over mean fitness is right only if the pool is as large as `places`.": (
                lambda fitness, places: fitness / fitness.mean()
            ),
        },
    ),
    "tournament_shares": Exercise(
        reference=_tournament,
        cases=[(4, 2), (15, 4), (5, 1)],
        mistakes={
            "that is the chance that the winner has at most this rank. Subtract its neighbour's.": (
                lambda n, size: np.cumsum(_tournament(n, size))
            ),
            "the order is reversed: the worst member comes first.": (
                lambda n, size: _tournament(n, size)[::-1]
            ),
        },
    ),
    "stability": Exercise(
        reference=stability,
        cases=[
            (np.array([[1, 1, 0, 0, 0], [1, 0, 1, 0, 0]]),),
            (np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0]]),),
            (np.array([[1, 0, 1, 1], [0, 1, 1, 1], [1, 1, 0, 1], [1, 0, 1, 1]]),),
        ],
        mistakes={
            "the variance must be the sample variance: NumPy needs ddof=1.": (
                lambda masks: _stability(masks, ddof=0)
            ),
            "p is the share of all bits that are set, which need not be a half.": (
                lambda masks: _stability(masks, by_chance=False)
            ),
        },
    ),
    "standardise": Exercise(
        reference=_standardised,
        cases=[
            (np.array([60.0, 70, 80, 90, 110]), np.array([1, 1, 1, 2, 2])),
            (np.array([2.0, 9, 4, 5, 9, 1]), np.array(["b", "a", "b", "a", "b", "a"])),
        ],
        mistakes={
            "the mean and the deviation are everyone's. Use each person's own.": (
                lambda values, person: (values - values.mean()) / values.std()
            ),
            "each person is centred, but not yet scaled.": (
                lambda values, person: _standardised(values, person, scale=False)
            ),
            "pandas divides by n - 1. Pass ddof=0.": _sample_standardised,
        },
    ),
}
