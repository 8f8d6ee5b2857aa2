from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softcomp.fuzzy import backtrack, select_inputs


def wet_by_enumeration(weights, activations, path):
    """The sum of weights along a path, or -inf if backtracking would drop a neuron on it."""
    wet = 0.0
    for layer in reversed(range(len(weights))):
        wet += weights[layer][path[layer], path[layer + 1]]
        idle = layer < len(weights) - 1 and activations[layer][0, path[layer]] <= 0.5
        if wet <= 0 or idle:
            return -np.inf
    return wet


@given(st.integers(0, 10_000), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_backtracking_finds_the_heaviest_of_all_paths(seed, hidden):
    rng, sizes = np.random.default_rng(seed), [6, *hidden, 2]
    weights = [rng.normal(0.3, 1, shape) for shape in pairwise(sizes)]
    activations = [rng.uniform(0.3, 1, (1, size)) for size in sizes]
    trace = backtrack(weights, np.array([1]), activations)
    for neuron in range(6):
        paths = [(neuron, *middle, 1) for middle in product(*map(range, hidden))]
        wets = [wet_by_enumeration(weights, activations, path) for path in paths]
        assert trace.wet[0, neuron] == pytest.approx(max(wets))
        if max(wets) > 0:
            assert trace.path(0, neuron) == paths[np.argmax(wets)]


@pytest.mark.parametrize("sizes", [[6, 4, 3], [6, 5, 4, 3]])
@pytest.mark.parametrize("active", [True, False])
def test_a_row_is_backtracked_alike_alone_and_in_a_table(sizes, active):
    rng = np.random.default_rng(0)
    weights = [rng.normal(0.3, 1, shape) for shape in pairwise(sizes)]
    outputs, layers = rng.integers(3, size=8), [rng.uniform(0.3, 1, (8, size)) for size in sizes]
    together = backtrack(weights, outputs, layers if active else None)
    for row in range(8):
        alone = backtrack(weights, outputs[[row]], [y[[row]] for y in layers] if active else None)
        assert together.wet[row].tolist() == alone.wet[0].tolist()
        assert [together.path(row, i) for i in range(6)] == [alone.path(0, i) for i in range(6)]


@pytest.mark.parametrize(
    ("activation", "wet", "taken"),
    [
        ([0.6, 1.0, 0.9], [4, 3, 1], [1, 0]),  # activation changes the order
        ([1, 1, 1], [7, 2, 1], [0]),
        ([1, 1, 1], [6, 2, 1], [0, 1]),  # exactly twice is not enough
        ([1, 1, 1], [-np.inf, 2, -np.inf], [1]),
        ([1, 1], [-np.inf, -np.inf], []),
    ],
)
def test_clause_selection(activation, wet, taken):
    chosen = select_inputs(np.array(activation), np.array(wet))
    assert chosen[chosen >= 0].tolist() == taken
