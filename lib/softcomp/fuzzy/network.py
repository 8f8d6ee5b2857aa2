"""The multilayer perceptron, trained by L-BFGS and backpropagation in torch (lesson 40)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, softmax
from threadpoolctl import ThreadpoolController

from softcomp.core.progress import progress

BLOCK = 2048  # rows of one gradient pass, so that its intermediates stay in the cache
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
        layers = [inputs]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layers.append(expit(layers[-1] @ weights + biases))
        net = layers[-1] @ self.weights[-1] + self.biases[-1]
        return [*layers, softmax(net, axis=1) if self.competitive else expit(net)]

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
        (_by_neuron((x - centre) / spread), _by_neuron(t))
        for x, t in zip(np.split(inputs, cuts), np.split(targets, cuts), strict=True)
    ]
    sizes = [inputs.shape[1], *hidden, targets.shape[1]]
    now, slope, decay = Parameters(sizes), Parameters(sizes), Parameters(sizes)
    for weights, factors in zip(now.weights, decay.weights, strict=True):
        weights[:] = torch.from_numpy(rng.normal(0, weights.shape[1] ** -0.5, weights.shape))
        factors[:] = weight_decay
    now.weights[0] *= 1 if standardise else 3  # raw inputs vary about a third as much
    now.weights[0][:, constant] = 0  # and there they stay, so an input that never varied has no say

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        now.flat[:], slope.flat[:] = point, 2 * decay.flat * point
        penalty = point @ slope.flat / 2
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

    layers = [w.numpy().T.copy() for w in now.weights]
    layers[0] /= spread[:, None]
    centres = [centre, *(np.full(n, offset) for n in hidden)]
    biases = [b.numpy()[:, 0] - c @ w for b, c, w in zip(now.biases, centres, layers, strict=True)]
    return Network(layers, biases, competitive), losses


class Parameters:
    """One flat array for L-BFGS, seen by torch as `weights` (to, from) and `biases` (to, 1)."""

    def __init__(self, sizes: list[int]) -> None:
        shapes = [(m, n) for n, m in pairwise(sizes)] + [(m, 1) for m in sizes[1:]]
        lengths = [m * n for m, n in shapes]
        self.flat = np.zeros(sum(lengths))
        parts = torch.from_numpy(self.flat).split(lengths)
        views = [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]
        self.weights, self.biases = views[: len(sizes) - 1], views[len(sizes) - 1 :]


def backpropagate(
    now: Parameters,
    slope: Parameters,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    competitive: bool,
    offset: float,
) -> float:
    """The error on inputs and targets of shape (neurons, rows). Adds its gradient to `slope`.

    A hidden neuron passes on its activation minus `offset`. Written out, this takes half the time
    of autograd, against which the tests check it.
    """
    layers, net = [inputs], torch.addmm(now.biases[0], now.weights[0], inputs)
    for weights, biases in zip(now.weights[1:], now.biases[1:], strict=True):
        layers.append(net.sigmoid_())
        net = torch.addmm(biases - offset * weights.sum(dim=1, keepdim=True), weights, layers[-1])
    if competitive:
        log_outputs = net.log_softmax(dim=0)
        error = -log_outputs.view(-1).dot(targets.view(-1))
        delta = log_outputs.exp_().sub_(targets)
    else:
        miss = net.sigmoid_() - targets
        error, delta = miss.square().sum(), 2 * miss * net * (1 - net)
    for h, layer in reversed(list(enumerate(layers))):
        total = delta.sum(dim=1, keepdim=True)
        slope.weights[h].addmm_(delta, layer.T)
        slope.biases[h].add_(total)
        if h:
            slope.weights[h].sub_(total, alpha=offset)
            delta = now.weights[h].T.mm(delta).mul_(layer.addcmul_(layer, layer, value=-1))
    return error.item()


def _by_neuron(rows: np.ndarray) -> torch.Tensor:
    """Each neuron's values side by side in memory, where torch's kernels are much faster."""
    return torch.from_numpy(np.array(rows.T, order="C"))
