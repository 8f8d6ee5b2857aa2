"""Interpolating every column of a table in one call, each along its own curve."""

import numpy as np

from softcomp.fuzzy.compiling import kernel

BLOCK = 512  # rows whose columns are walked together, and stay in the cache meanwhile


class Scales:
    """`np.interp(values[:, j], *curves[j])` for each column j, in a fraction of the time.

    A loop over `np.interp` would be most of the cost of a prediction, be it of one row or many.
    """

    def __init__(self, curves: list[tuple[np.ndarray, np.ndarray]]) -> None:
        self._starts = np.cumsum([0, *(len(knots) for knots, _ in curves)])
        self._knots, self._heights = np.hstack([np.empty((2, 0)), *map(np.array, curves)])
        rises, runs = (np.diff(part, append=0) for part in (self._heights, self._knots))
        runs[self._starts[1:] - 1] = np.inf  # a curve is flat from its last knot on
        with np.errstate(over="ignore"):
            self._slopes = np.nan_to_num(rises / runs)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Shape (rows, columns) -> (rows, columns)."""
        result = np.array(values, dtype=float, order="C")
        scratch = np.empty(BLOCK), *np.empty((2, BLOCK), dtype=np.uint64)
        _interpolate(result, self._starts, self._knots, self._heights, self._slopes, *scratch)
        return result


@kernel
def _interpolate(
    values: np.ndarray,
    starts: np.ndarray,
    knots: np.ndarray,
    heights: np.ndarray,
    slopes: np.ndarray,
    xs: np.ndarray,  # a block's values in one column, without repeats
    below: np.ndarray,  # the last knot at or below each of those
    runs: np.ndarray,  # which of them each row holds
) -> None:
    for top in range(0, len(values), BLOCK):
        block = values[top : top + BLOCK]
        for j in range(values.shape[1]):
            first, last = starts[j], starts[j + 1] - 1
            count, previous = 0, np.nan
            for row in range(len(block)):  # a run of one value, as in completions, is sought once
                x = min(max(block[row, j], knots[first]), knots[last])
                count += x != previous
                xs[count - 1], below[count - 1], runs[row], previous = x, first, count - 1, x
            width = np.uint64(last + 1 - first)
            while width > 1:  # the bisections go in step, so that none waits on its last result
                half = width >> np.uint64(1)
                for i in range(count):
                    below[i] += half * np.uint64(knots[below[i] + half] <= xs[i])
                width -= half
            for i in range(count):
                xs[i] = slopes[below[i]] * (xs[i] - knots[below[i]]) + heights[below[i]]
            for row in range(len(block)):
                block[row, j] = xs[runs[row]]
