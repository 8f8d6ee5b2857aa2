"""Completing partial evidence from the training rows that fit it best (lesson 42)."""

from collections.abc import Callable

import numpy as np

from softcomp.fuzzy.compiling import kernel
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
        return self._fit_into(donors, evidence, counts), counts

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
        """The cases that fit each row best, padded to `MOST`, and how many they are."""
        low, high = self.schema.ranks(evidence.low), self.schema.ranks(evidence.high)
        nearest = np.zeros((len(low), MOST), dtype=np.int64)
        counts = np.zeros(len(low), dtype=np.int64)
        scratch = np.empty(len(self.rows)), np.empty(min(NEAREST, len(self.rows)))
        _find_nearest(nearest, counts, self._ranks, low, high, evidence.unbounded, *scratch)
        return nearest, counts

    def _fit_into(
        self, values: np.ndarray, evidence: Evidence, counts: np.ndarray | int = 1
    ) -> np.ndarray:
        """Keep each value that fits its cell, and move the others to the nearest that does.

        Each row of the evidence has `counts` rows of `values`.
        """
        exact = np.repeat(evidence.codes == 0, counts, axis=0)
        values = np.where(exact, np.repeat(evidence.low, counts, axis=0), values)
        for j in np.flatnonzero(((evidence.codes > 0) & ~evidence.unbounded).any(axis=0)):
            low, high = (np.repeat(end[:, j], counts) for end in (evidence.low, evidence.high))
            under, over = values[:, j] < low, values[:, j] > high
            rows = np.flatnonzero(np.where(low > high, under & over, under | over))
            low, high, value = low[rows], high[rows], values[rows, j]
            sample = self.schema.features[j].sample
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


@kernel
def _find_nearest(
    nearest: np.ndarray,
    counts: np.ndarray,
    cases: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    unbounded: np.ndarray,
    distance: np.ndarray,
    best: np.ndarray,
) -> None:
    """For each row of bounds, list the cases (features, cases) that miss them by the least."""
    for row in range(len(low)):
        distance[:] = 0.0
        for j in range(len(cases)):
            if unbounded[row, j]:
                continue
            bottom, top = low[row, j], high[row, j]
            if bottom == top:  # the commonest cell, in half the operations
                for case in range(len(distance)):
                    distance[case] += min((cases[j, case] - top) ** 2, 1.0)
                continue
            for case in range(len(distance)):
                under, over = bottom - cases[j, case], cases[j, case] - top
                gap = min(under, over) if bottom > top else max(under, over)
                distance[case] += min(max(gap, 0.0), 1.0) ** 2
        best[:] = np.inf
        last = len(best) - 1
        for gap in distance:  # insertion keeps the smallest, in order
            if gap < best[last]:
                for place in range(last, 0, -1):
                    best[place] = min(best[place], max(best[place - 1], gap))
                best[0] = min(best[0], gap)
        reach, ties = best[last], MOST
        for gap in best:
            ties -= gap < reach
        for case, gap in enumerate(distance):
            if gap < reach or (gap == reach and ties):
                ties -= gap == reach
                nearest[row, counts[row]] = case
                counts[row] += 1
