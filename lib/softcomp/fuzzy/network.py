"""The multilayer perceptron, and its training by L-BFGS (lesson 40)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from softcomp.core.progress import progress
from softcomp.fuzzy.gradient import Parameters, backpropagate, sigmoid

BLOCK = 2000  # rows of a gradient pass. It fits the cache, where a power of two would collide
LEAST_SPREAD = 0.1  # standardising may not blow up an input that is nearly constant
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Network:
    """y = sigmoid(x W + b), layer by layer, with a softmax at the output if `competitive`.

    `weights[h][i, k]` leads from neuron i of layer h to neuron k of the next. Layer 0 is the input.
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    competitive: bool

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Every layer's activations, from the inputs to the outputs, each (rows, neurons)."""
        layers = [inputs.T]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            net = weights.T @ layers[-1]
            if self.competitive and len(layers) == len(self.weights):
                net = softmax(net + biases[:, None], axis=0)
            else:
                sigmoid(net, biases, 0.0)
            layers.append(net)
        return [layer.T for layer in layers]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.activations(inputs)[-1]


def train(
    inputs: np.ndarray,
    targets: np.ndarray,
    hidden: tuple[int, ...],
    *,
    competitive: bool,
    standardise: bool,
    weight_decay: float,
    max_iter: int,
    rng: np.random.Generator,
) -> tuple[Network, list[float]]:
    """Minimise Σ error + weight_decay Σ W². Returns the network and each iteration's loss.

    The error is the cross-entropy of a softmax if `competitive`, and else the squared error of
    sigmoids. To `standardise` is to train on standardised inputs and centred hidden activations,
    and fold that change of variables into the weights at the end.
    """
    constant = np.ptp(inputs, axis=0) == 0
    centre = np.where(constant, inputs[0], inputs.mean(axis=0) if standardise else 0.0)
    spread = np.maximum(inputs.std(axis=0), LEAST_SPREAD) if standardise else np.ones_like(centre)
    offset = 0.5 if standardise else 0.0
    if competitive:
        targets = targets / targets.sum(axis=1, keepdims=True)
    cuts = range(BLOCK, len(inputs), BLOCK)
    blocks = [
        (np.ascontiguousarray(((x - centre) / spread).T), np.ascontiguousarray(t.T))
        for x, t in zip(np.split(inputs, cuts), np.split(targets, cuts), strict=True)
    ]
    sizes = [inputs.shape[1], *hidden, targets.shape[1]]
    now, slope, decay = Parameters(sizes), Parameters(sizes), Parameters(sizes)
    for weights, factors in zip(now.weights, decay.weights, strict=True):
        weights[:] = rng.normal(0, weights.shape[1] ** -0.5, weights.shape)
        factors[:] = weight_decay
    now.weights[0] *= 1 if standardise else 3  # raw inputs vary about a third as much
    now.weights[0][:, constant] = 0  # and there they stay, so an input that never varied has no say

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        now.flat[:], slope.flat[:] = point, 2 * decay.flat * point
        penalty = float(point @ slope.flat) / 2
        error = sum(backpropagate(now, slope, *block, competitive, offset) for block in blocks)
        return error + penalty, slope.flat.copy()

    losses = []
    # One thread is the fastest at these sizes, and makes the result the same on any core count.
    with _THREADS.limit(limits=1), progress("Training", max_iter) as bar:

        def record(intermediate_result: dict) -> None:
            losses.append(float(intermediate_result["fun"]))
            bar.update()

        options = {"maxiter": max_iter, "ftol": 1e-7}
        now.flat[:] = minimize(
            objective,
            now.flat.copy(),
            jac=True,
            method="L-BFGS-B",
            callback=record,
            options=options,
        ).x

    layers = [w.T.copy() for w in now.weights]
    layers[0] /= spread[:, None]
    centres = [centre, *(np.full(n, offset) for n in hidden)]
    biases = [b - c @ w for b, c, w in zip(now.biases, centres, layers, strict=True)]
    return Network(layers, biases, competitive), losses
