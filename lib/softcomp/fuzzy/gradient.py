"""The network's error and its gradient, by backpropagation (lesson 40).

Arrays have the shape (neurons, rows). BLAS multiplies them, and compiled loops do the rest in
place, in one pass each.
"""

import math
from itertools import pairwise

import numpy as np

from softcomp.fuzzy.compiling import part, summing_kernel


class Parameters:
    """One flat array for L-BFGS, seen as each layer's `weights` (to, from) and `biases` (to,)."""

    def __init__(self, sizes: list[int]) -> None:
        shapes = [*((m, n) for n, m in pairwise(sizes)), *((m,) for m in sizes[1:])]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.flat = np.zeros(ends[-1])
        pieces = np.split(self.flat, ends[:-1])
        views = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        self.weights, self.biases = views[: len(sizes) - 1], views[len(sizes) - 1 :]


def backpropagate(
    now: Parameters,
    slope: Parameters,
    inputs: np.ndarray,
    targets: np.ndarray,
    competitive: bool,
    offset: float,
) -> float:
    """The error on these rows. Adds its gradient to `slope`.

    A hidden neuron passes on its activation minus `offset`. If `competitive`, each row's targets
    must sum to 1.
    """
    layers, net = [inputs], now.weights[0] @ inputs
    for weights, biases in zip(now.weights[1:], now.biases[:-1], strict=True):
        sigmoid(net, biases, offset)
        layers.append(net)
        net = weights @ net
    if competitive:
        scratch = np.empty((2, net.shape[1]))
        error, delta = _cross_entropy(net, now.biases[-1], targets, slope.biases[-1], scratch), net
    else:
        sigmoid(net, now.biases[-1], 0.0)
        miss = net - targets
        error, delta = np.vdot(miss, miss), 2 * miss
        _through_sigmoid(delta, net, 0.0, slope.biases[-1])
    for h, layer in reversed(list(enumerate(layers))):
        slope.weights[h] += delta @ layer.T
        if h:
            delta = now.weights[h].T @ delta
            _through_sigmoid(delta, layer, offset, slope.biases[h - 1])
    return float(error)


@part
def _exp(x: float) -> tuple[float, float]:
    """exp(x) as a numerator and a denominator, right to 13 digits or more for |x| up to 600.

    exp(k ln 2 + r) = 2^k (even + odd) / (even - odd), by Padé's polynomials in r. The C library's
    exp takes one number at a time, and would be a quarter of all training.
    """
    x = min(max(x, -600.0), 600.0)
    k = np.rint(x * (1 / math.log(2)))
    r = x - k * math.log(2)
    s = r * r
    even, odd = 665280 + s * (75600 + s * (840 + s)), r * (332640 + s * (10080 + s * 42))
    return np.int64((np.int32(k) + 1023) << 52).view(np.float64) * (even + odd), even - odd


@summing_kernel
def sigmoid(net: np.ndarray, biases: np.ndarray, offset: float) -> None:
    """Replace each net input z by 1 / (1 + exp(-z - bias)) - offset."""
    for i in range(len(net)):
        bias = biases[i]
        for j in range(net.shape[1]):
            above, below = _exp(-net[i, j] - bias)
            net[i, j] = below / (below + above) - offset


@summing_kernel
def _through_sigmoid(
    delta: np.ndarray, passed_on: np.ndarray, offset: float, bias_slopes: np.ndarray
) -> None:
    """Multiply each delta by its sigmoid's slope y (1 - y), and add it to its bias's slope."""
    for i in range(len(delta)):
        total = 0.0
        for j in range(delta.shape[1]):
            y = passed_on[i, j] + offset
            delta[i, j] *= y * (1 - y)
            total += delta[i, j]
        bias_slopes[i] += total


@summing_kernel
def _cross_entropy(
    net: np.ndarray,
    biases: np.ndarray,
    targets: np.ndarray,
    bias_slopes: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """-Σ target log softmax(net + bias). Turns `net` into deltas, and adds up the bias slopes."""
    (classes, rows), error, top, total = net.shape, 0.0, scratch[0], scratch[1]
    for j in range(rows):
        top[j], total[j] = -np.inf, 0.0
    for k in range(classes):
        bias = biases[k]
        for j in range(rows):
            net[k, j] += bias
            top[j] = max(top[j], net[k, j])
    for k in range(classes):
        for j in range(rows):
            error += targets[k, j] * (top[j] - net[k, j])
            above, below = _exp(net[k, j] - top[j])
            net[k, j] = above / below
            total[j] += net[k, j]
    for k in range(classes):
        slope = 0.0
        for j in range(rows):
            net[k, j] = net[k, j] / total[j] - targets[k, j]
            slope += net[k, j]
        bias_slopes[k] += slope
    for j in range(rows):
        error += math.log(total[j])
    return error
