"""The method's fuzzy sets: terms, hedges, class memberships and certainty (lessons 40 and 41).

Equations 17 and 21 are the paper's. The other formulas are the standard form of the method, which
we could not check against the printed text.
"""

from functools import cache

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from softcomp.core.checks import check_choice, check_count
from softcomp.fuzzy.compiling import kernel

TERMS = ("low", "medium", "high")
HEDGES = ("", "very", "more or less", "not")
OVERLAP = 0.8
ACTIVE = 0.5  # a neuron counts as active above this

#: For a feature that runs from 0 to 1, in the order of TERMS.
RADII = np.array([0.5 / OVERLAP, 0.5, 0.5 / OVERLAP])
CENTRES = 0.5 + np.array([-0.5, 0.0, 0.5]) * RADII

#: The least certainty that earns each wording. Below the last, nothing is recognised.
GRADES = {"very likely": 0.8, "likely": 0.6, "more or less likely": 0.4, "not unlikely": 0.1}
UNRECOGNISED = "unable to recognize"

_WORDS = {"low": (0.95, 0.6, 0.02), "medium": (0.7, 0.95, 0.7), "high": (0.02, 0.6, 0.95)}
_POWERS: dict[str, dict[str, tuple[float, ...]]] = {
    "very": {"low": (2, 2, 2), "medium": (2, 0.5, 2), "high": (2, 2, 2)},
    "more or less": {"low": (2, 0.5, 0.5), "medium": (0.5, 2, 0.5), "high": (0.5, 0.5, 2)},
}


def pi(x: ArrayLike, centre: ArrayLike, radius: ArrayLike) -> np.ndarray:
    """π = 1 - 2t² up to t = 1/2, then 2(1 - t)² up to 1, then 0, for t = |x - centre| / radius."""
    return _bell(np.asarray(np.abs(np.subtract(x, centre)) / radius))


@register_jitable
def _bell(t: np.ndarray) -> np.ndarray:
    t = np.minimum(t, 1.0)
    return (t <= 0.5) * (1 - 2 * t**2) + (t > 0.5) * 2 * (1 - t) ** 2


def term_memberships(x: ArrayLike, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> np.ndarray:
    """(π_low, π_medium, π_high) for a feature from `low` to `high`: shape (...) -> (..., 3).

    Values are clipped to that range, or an extremely high one would read as not high.
    """
    positions = np.asarray(np.subtract(x, low) / np.subtract(high, low), dtype=float)
    return memberships_at(positions.clip(0, 1))


def memberships_at(positions: np.ndarray) -> np.ndarray:
    """`term_memberships` of positions that lie from 0 to 1."""
    memberships = np.empty((*positions.shape, len(TERMS)))
    _fill_memberships(memberships.reshape(-1), positions.ravel())
    return memberships


@kernel
def _fill_memberships(memberships: np.ndarray, positions: np.ndarray) -> None:
    for i in range(len(positions)):
        x = positions[i]
        for term in range(3):
            memberships[3 * i + term] = _bell(abs(x - CENTRES[term]) / RADII[term])


def word_vector(term: str, hedge: str = "") -> np.ndarray:
    """The three inputs for a word. A hedge raises them to powers; "not" takes each from 1."""
    check_choice("term", term, TERMS)
    check_choice("hedge", hedge, HEDGES)
    vector = np.array(_WORDS[term])
    if hedge == "not":
        return 1 - vector
    return vector ** np.array(_POWERS[hedge][term]) if hedge else vector


def less_than_vector(position: float) -> np.ndarray:
    """√π for the terms centred at or below a position from 0 to 1, and π² for the others."""
    return term_memberships(position) ** np.where(position >= CENTRES, 0.5, 2)


def greater_than_vector(position: float) -> np.ndarray:
    """√π for the terms centred at or above a position from 0 to 1, and π² for the others."""
    return term_memberships(position) ** np.where(position <= CENTRES, 0.5, 2)


def neuron_term(neuron: int) -> tuple[int, str]:
    """u = ⌊(i - 1)/3⌋ + 1 (eq. 17), and the term that i - 3(u - 1) names (eq. 21).

    The input neuron i and its feature u both count from 1.
    """
    check_count("neuron", neuron)
    feature = (neuron - 1) // 3 + 1
    place = neuron - 3 * (feature - 1)
    return feature, "low" if place == 1 else "medium" if place == 2 else "high"


_HEDGED = np.array([[word_vector(term, hedge) for hedge in HEDGES] for term in TERMS])


def nearest_hedges(inputs: np.ndarray) -> np.ndarray:
    """For each term, the position in HEDGES that brings its vector nearest to a feature's inputs.

    Shape (..., 3) -> (..., 3).
    """
    return ((_HEDGED - inputs[..., None, None, :]) ** 2).sum(axis=-1).argmin(axis=-1)


@cache
def hedged_ranges() -> np.ndarray:
    """For each term and hedge, the positions from 0 to 1 that a rule words so.

    There the term's neuron is active, and that hedge is the nearest. A hedge that only words earn
    has the term's whole range.
    """
    grid = np.linspace(-1e-4, 1 + 1e-4, 10_003)  # just past both ends, which leaves them open
    inputs = term_memberships(grid)
    hedges, ranges = nearest_hedges(inputs), np.empty((len(TERMS), len(HEDGES), 2))
    for term, hedge in np.ndindex(ranges.shape[:2]):
        active = inputs[:, term] > ACTIVE
        worded = active & (hedges[:, term] == hedge)
        ranges[term, hedge] = grid[worded if worded.any() else active][[0, -1]]
    return ranges


def class_memberships(
    X: ArrayLike, y: ArrayLike, distance: float = 5.0, exponent: float = 1.0
) -> np.ndarray:
    """μ = 1 / (1 + (z / distance)^exponent): shape (rows, classes), the classes in sorted order.

    z is a row's distance from the class mean, in that class's standard deviations. Where a class
    has no spread, as with a single row, it is taken to be half as wide as the narrowest that has.
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    classes = [X[y == label] for label in np.unique(y)]
    nonzero = np.ma.masked_equal([(rows - rows[0]).std(axis=0) for rows in classes], 0)
    spreads = nonzero.filled(nonzero.min(axis=0).filled(1.0) / 2)
    distances = [
        np.linalg.norm((X - rows.mean(axis=0)) / spread, axis=1)
        for rows, spread in zip(classes, spreads, strict=True)
    ]
    return 1 / (1 + (np.column_stack(distances) / distance) ** exponent)


def intensify(memberships: ArrayLike) -> np.ndarray:
    """2μ² up to μ = 1/2, else 1 - 2(1 - μ)², which pushes memberships away from 1/2."""
    return pi(memberships, centre=1.0, radius=1.0)


def belief(memberships: ArrayLike) -> np.ndarray:
    """bel = the largest membership minus the sum of the others, along the last axis."""
    memberships = np.asarray(memberships)
    return 2 * memberships.max(axis=-1) - memberships.sum(axis=-1)


def grade(certainty: float) -> str:
    """The words for a certainty, from "very likely" down to "unable to recognize"."""
    return next((words for words, least in GRADES.items() if certainty >= least), UNRECOGNISED)
