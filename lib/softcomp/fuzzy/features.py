"""What the training rows say about one feature: its terms, its levels or its categories."""

import math
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from softcomp.fuzzy import terms
from softcomp.fuzzy.phrases import LEVELS, RUN_NAMES, TOP, Phrase

SAMPLE_SIZE = 1025  # order statistics kept of each feature
ABOUT = 0.05  # "about x" reaches this share of the training values on either side of x


def within(
    low: np.ndarray, high: np.ndarray, start: float | np.ndarray, stop: float | np.ndarray
) -> np.ndarray:
    """Whether every value that a cell allows, from `low` to `high`, has start <= value < stop."""
    return (start <= low) & (low <= high) & ((high < stop) | (stop == math.inf))


@dataclass(frozen=True)
class Clause:
    """`feature` is `term`, which holds where low <= value < high, in the feature's own units.

    A category, or a feature that was only ever described in words, has no units to show.
    """

    feature: str
    term: str
    low: float
    high: float
    column: int = field(repr=False)
    has_units: bool = field(default=True, repr=False)

    def holds(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Whether the clause is true of cells that lie from `low` to `high`."""
        return within(low, high, self.low, self.high)

    def __str__(self) -> str:
        if not self.has_units:
            return f"{self.feature} is {self.term}"
        low, high = f"{self.low:.12g}", f"{self.high:.12g}"
        if self.low == -math.inf:
            return f"{self.feature} is {self.term} (under {high})"
        span = f"{low} or more" if self.high == math.inf else f"{low} to under {high}"
        return f"{self.feature} is {self.term} ({span})"


class Numeric:
    """A feature that takes numbers, words and sets, and feeds three input neurons.

    The terms lie on a scale from 0 to 1 that is `rank_share` rank and otherwise range. Some share
    of rank stops one outlier from squeezing all other values into a point.
    """

    neurons = terms.TERMS

    def __init__(
        self, name: str, values: np.ndarray, rank_share: float, has_units: bool = True
    ) -> None:
        self.name, self.has_units = name, has_units
        self.sample = _order_statistics(values)
        self.knots, counts = np.unique(self.sample, return_counts=True)
        self.ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        by_rank, by_range = _stretch(self.ranks), _stretch(self.knots)
        self.positions = rank_share * by_rank + (1 - rank_share) * by_range
        levels = _share_levels(counts)
        self.occupied = np.unique(levels)
        #: Level k runs from edges[k] to under edges[k + 1].
        self.edges = [self._edge(int(i)) for i in np.searchsorted(levels, range(TOP + 2))]

    def _edge(self, above: int) -> float:
        if 0 < above < len(self.knots):
            return _round_between(float(self.knots[above - 1]), float(self.knots[above]))
        return math.inf if above else -math.inf

    def position(self, values: ArrayLike) -> np.ndarray:
        """Where values lie on the scale of the terms."""
        return np.interp(np.asarray(values), self.knots, self.positions)

    def rank(self, values: ArrayLike) -> np.ndarray:
        """The share of the training values that lie below each value."""
        return np.interp(np.asarray(values), self.knots, self.ranks)

    def bounds(self, phrase: Phrase) -> tuple[float, float]:
        """The least and greatest value that fit a phrase. If low > high, the set wraps round."""
        if phrase.kind == "about":
            reach = self.rank(phrase.low) + np.array([-ABOUT, ABOUT])
            low, high = np.interp(reach, self.ranks, self.knots)
            return min(low, phrase.low), max(high, phrase.high)
        if phrase.kind != "word":
            return phrase.low, phrase.high
        first, last = phrase.levels
        if first <= last and self.edges[first] == self.edges[last + 1]:
            # No training value is there, as with "very high" for a feature of two values.
            first = last = self.occupied[np.abs(self.occupied - (first + last) / 2).argmin()]
        low, high = self.edges[first], self.edges[last + 1]
        if first > last and (low == high or (low, high) == (math.inf, -math.inf)):
            return -math.inf, math.inf
        return low, high if high == math.inf else math.nextafter(high, -math.inf)

    def vector(self, phrase: Phrase) -> np.ndarray:
        """The paper's three inputs for a word or a set. One that excludes nothing gives 0.5."""
        if phrase.vector:
            return np.array(phrase.vector)
        if phrase.kind == "about":
            return np.sqrt(terms.term_memberships(self.position(phrase.low)))
        sides = zip(
            self.bounds(phrase), (terms.greater_than_vector, terms.less_than_vector), strict=True
        )
        vectors = [side(float(self.position(x))) for x, side in sides if math.isfinite(x)]
        return np.prod(vectors, axis=0) ** (1 / len(vectors)) if vectors else np.full(3, 0.5)

    def jitter(self, values: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
        """Each value moved to a training value that is about `step` away in rank."""
        moved = self.rank(values) + rng.normal(0, step, len(values))
        reflected = np.abs(1 - np.abs(1 - moved))
        return self.sample[np.rint(reflected * (len(self.sample) - 1)).astype(int)]

    def level_clauses(self, column: int) -> list[Clause]:
        """A clause for each run of levels that leaves some training value out."""
        clauses = []
        for first, last in combinations_with_replacement(self.occupied.tolist(), 2):
            low, high = self.edges[first], self.edges[last + 1]
            run = first if low > -math.inf else 0, last if high < math.inf else TOP
            if run != (0, TOP):
                clauses.append(Clause(self.name, RUN_NAMES[run], low, high, column, self.has_units))
        return clauses

    def neuron_clauses(self, column: int) -> list[Clause]:
        """A clause for each input neuron with each hedge, in the order of `terms.HEDGES`."""
        ranges = np.interp(terms.hedged_ranges(), self.positions, self.knots, -math.inf, math.inf)
        digits = 3 - math.floor(math.log10(np.ptp(self.knots) or 1))
        clauses = []
        for neuron, hedged in enumerate(ranges.tolist(), start=1):
            _, term = terms.neuron_term(neuron)
            for hedge, ends in zip(terms.HEDGES, hedged, strict=True):
                words, (low, high) = f"{hedge} {term}".strip(), (round(x, digits) for x in ends)
                clauses.append(Clause(self.name, words, low, high, column, self.has_units))
        return clauses


class Categorical:
    """A feature that takes one of several names, with an input neuron for each.

    Its values are the positions of those names in `neurons`.
    """

    def __init__(self, name: str, categories: tuple[str, ...], values: np.ndarray) -> None:
        self.name, self.neurons = name, categories
        self.sample = _order_statistics(values)

    @property
    def knots(self) -> np.ndarray:
        return np.arange(len(self.neurons), dtype=float)

    @property
    def ranks(self) -> np.ndarray:
        """The values themselves: distances are capped at 1, so all categories are equally far."""
        return self.knots

    def bounds(self, phrase: Phrase) -> tuple[float, float]:
        """A blank fits every category."""
        return phrase.low, phrase.high

    def jitter(self, values: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
        """With probability `step`, another training row's category."""
        redrawn = rng.random(len(values)) < step
        return np.where(redrawn, rng.choice(self.sample, len(values)), values)

    def level_clauses(self, column: int) -> list[Clause]:
        """A clause for each category."""
        return [
            Clause(self.name, category, i, i + 1, column, has_units=False)
            for i, category in enumerate(self.neurons)
        ]

    def neuron_clauses(self, column: int) -> list[Clause]:
        """A clause for each input neuron with each hedge, which makes no difference here."""
        return [clause for clause in self.level_clauses(column) for _ in terms.HEDGES]


Feature = Numeric | Categorical


def _order_statistics(values: np.ndarray) -> np.ndarray:
    picks = np.linspace(0, len(values) - 1, min(len(values), SAMPLE_SIZE)).round().astype(int)
    return np.sort(values)[picks]


def _stretch(rising: np.ndarray) -> np.ndarray:
    """Rising values scaled to run from 0 to 1. A constant lies in the middle."""
    return (rising - rising[0]) / np.ptp(rising) if len(rising) > 1 else np.array([0.5])


def _share_levels(counts: np.ndarray) -> np.ndarray:
    """The level of each distinct value, so that the levels hold about equally many rows.

    A value that many rows share counts for one level at most, which leaves the others to the rest.
    """
    weights = np.ones(len(counts))
    if len(counts) > len(LEVELS):
        heaviest = np.sort(counts)[::-1][: len(LEVELS)]
        rest = counts.sum() - np.cumsum(heaviest) + heaviest
        weights = np.minimum(counts, (rest / np.arange(len(LEVELS), 0, -1)).min())
    return ((np.cumsum(weights) - weights / 2) * len(LEVELS) / weights.sum()).astype(int)


def _round_between(below: float, above: float) -> float:
    """The number with the fewest digits that exceeds `below` and does not exceed `above`."""
    candidates = (
        float(f"{x:.{digits}g}") for digits in range(1, 13) for x in ((below + above) / 2, above)
    )
    return next((x for x in candidates if below < x <= above), above)
