"""Completing partial evidence from the training rows that fit it best (lesson 42)."""

from collections.abc import Callable

import numpy as np
from numba import njit

from softcomp.fuzzy.evidence import Evidence, Schema

MAX_CASES = 2048  # training rows that a fitted model remembers
NEAREST = 25  # completions of a row ...
MOST = 100  # ... or up to this many, where more rows fit it equally well
JITTER = 0.4  # a probe's move, over the mean distance between neighbours
CHUNK = 2**18  # input activations held at once


class Cases:
    """Remembered training rows, from which a blank, a word or a set takes its likely values."""

    def __init__(
        self, schema: Schema, evidence: Evidence, labels: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.schema = schema
        evidence = evidence[_stratified_order(labels, rng)[:MAX_CASES]]
        drawn = np.column_stack([rng.choice(f.sample, len(evidence)) for f in schema.features])
        self._remember(self._fit_into(drawn, evidence))
        # The cases' own gaps begin as random draws. Each pass tries a neighbour's measured values.
        partial = np.flatnonzero(evidence.codes.any(axis=1))
        for _ in range(4 if len(partial) else 0):
            nearest, counts = self._nearest(evidence[partial])
            donors = nearest[np.arange(len(partial)), rng.integers(counts)]
            offered = np.where(evidence.codes[donors] == 0, self.rows[donors], self.rows[partial])
            self.rows[partial] = self._fit_into(offered, evidence[partial])
            self._remember(self.rows)

    def _remember(self, rows: np.ndarray) -> None:
        self.rows = rows
        self._ranks = np.ascontiguousarray(self.schema.ranks(rows).T)

    def complete(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """All the rows' completions one after another, and how many each row has."""
        nearest, counts = self._nearest(evidence)
        donors = self.rows[nearest[np.arange(MOST) < counts[:, None]]]
        return self._fit_into(donors, evidence[np.repeat(range(len(counts)), counts)]), counts

    def average(
        self, function: Callable[[np.ndarray], np.ndarray], evidence: Evidence
    ) -> np.ndarray:
        """The mean over each row's completions of `function`, which takes rows of exact values."""
        partial = np.count_nonzero(evidence.codes, axis=1) > 0
        step = max(1, CHUNK // len(self.schema.owners))
        means = np.empty(0)
        for group, size in ((~partial, step), (partial, max(1, step // NEAREST))):
            members = np.flatnonzero(group)
            for rows in (members[i : i + size] for i in range(0, len(members), size)):
                if partial[rows[0]]:
                    values, counts = self.complete(evidence[rows])
                    sums = np.add.reduceat(function(values), np.cumsum(counts) - counts)
                    result = sums / counts[:, None]
                else:
                    result = function(evidence.low[rows])
                if not means.size:
                    means = np.empty((len(evidence), result.shape[1]))
                means[rows] = result
        return means

    def probes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows like the training rows: the cases in turn, each with its values jittered.

        The jitter follows the distance between neighbours, so it fills the gaps of a sparse table
        and does not blur the classes of a dense one.
        """
        nearest, _ = self._nearest(Evidence.of(self.rows[:256]))
        nearest = nearest[:, : min(NEAREST, len(self.rows))]
        gaps = (np.minimum(np.abs(r[nearest] - r[: len(nearest), None]), 1) for r in self._ranks)
        steps = [JITTER * gap.mean() for gap in gaps]
        rows = self.rows[np.arange(count) % len(self.rows)]
        features = enumerate(self.schema.features)
        return np.column_stack(
            [feature.jitter(rows[:, j], steps[j], rng) for j, feature in features]
        )

    def _nearest(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.schema.ranks(evidence.low), self.schema.ranks(evidence.high)
        return _nearest_cases(self._ranks, low, high)

    def _fit_into(self, values: np.ndarray, evidence: Evidence) -> np.ndarray:
        """Keep each value that fits its cell, and move the others to the nearest that does."""
        values = np.where(evidence.codes == 0, evidence.low, values)
        under, over = values < evidence.low, values > evidence.high
        misfit = np.where(evidence.low > evidence.high, under & over, under | over)
        for j in np.flatnonzero(misfit.any(axis=0)):
            rows, sample = np.flatnonzero(misfit[:, j]), self.schema.features[j].sample
            low, high, value = evidence.low[rows, j], evidence.high[rows, j], values[rows, j]
            first = sample[np.searchsorted(sample, low).clip(max=len(sample) - 1)]
            last = sample[(np.searchsorted(sample, high, side="right") - 1).clip(min=0)]
            moved = np.where(np.abs(value - low) < np.abs(value - high), first, last)
            values[rows, j] = np.where(low <= high, moved.clip(low, high), moved)
        return values


def _stratified_order(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A shuffle whose every opening stretch has all the classes, in about their true shares."""
    places = np.empty(len(labels))
    for label, size in enumerate(np.bincount(labels)):
        places[labels == label] = rng.permutation(size) / size
    return np.argsort(places, kind="stable")


@njit(cache=True, nogil=True)
def _nearest_cases(
    cases: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of bounds, the cases (features, cases) that miss them by the least."""
    nearest = np.zeros((len(low), MOST), dtype=np.int64)
    counts = np.zeros(len(low), dtype=np.int64)
    distance = np.empty(cases.shape[1])
    best = np.empty(min(NEAREST, len(distance)))
    for row in range(len(low)):
        distance[:] = 0.0
        for j in range(len(cases)):
            bottom, top, values = low[row, j], high[row, j], cases[j]
            wraps = bottom > top
            for case in range(len(distance)):
                under, over = bottom - values[case], values[case] - top
                gap = min(max(min(under, over) if wraps else max(under, over), 0.0), 1.0)
                distance[case] += gap * gap
        best[:] = np.inf
        for gap in distance:  # insertion keeps the smallest, in order
            place = len(best) - 1
            if gap < best[place]:
                while place and gap < best[place - 1]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = gap
        ties = MOST - (best < best[-1]).sum()
        for case, gap in enumerate(distance):
            if gap < best[-1] or (gap == best[-1] and ties):
                ties -= gap == best[-1]
                nearest[row, counts[row]] = case
                counts[row] += 1
    return nearest, counts
