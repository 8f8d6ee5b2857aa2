"""Backtracking from an output to the inputs along the heaviest paths (lesson 41)."""

from dataclasses import dataclass

import numpy as np

from softcomp.fuzzy.terms import ACTIVE


@dataclass(frozen=True)
class Trace:
    """The heaviest path from each input neuron to each row's class.

    `wet` (rows, inputs) is the sum of the weights along it, and -inf where the neuron is not kept.
    `successors[h]` (rows, neurons of layer h) is the next neuron on the path.
    """

    wet: np.ndarray
    successors: list[np.ndarray]
    outputs: np.ndarray

    def path(self, row: int, neuron: int) -> tuple[int, ...]:
        """A neuron of each layer, from this input to the output, all counted from 0."""
        path = [neuron]
        for successors in self.successors:
            path.append(int(successors[row, path[-1]]))
        return (*path, int(self.outputs[row]))


def backtrack(
    weights: list[np.ndarray], outputs: np.ndarray, activations: list[np.ndarray] | None = None
) -> Trace:
    """wet_i = max over kept k of (wet_k + w_ki), from the weights into each row's output neuron.

    A neuron is kept if its wet is positive and, below the last hidden layer, its activation exceeds
    0.5. Without `activations` every neuron is kept, so the paths depend on the weights alone.
    A weight of exactly 0 is no link.
    """
    # Until activations tell the rows apart, each class is worked out once: row i is `which[i]`.
    wet, which = weights[-1].T, outputs
    if activations is not None:
        wet = np.where(wet > 0, wet, -np.inf)
    successors: list[np.ndarray] = []
    for layer in reversed(range(len(weights) - 1)):
        through = wet[:, None, :] + np.where(weights[layer], weights[layer], -np.inf)
        heaviest = through.argmax(axis=2)
        wet = np.take_along_axis(through, heaviest[..., None], axis=2)[..., 0]
        successors.insert(0, heaviest[which])
        if activations is not None:
            wet, which = wet[which], np.arange(len(outputs))
            wet = np.where((activations[layer] > ACTIVE) & (wet > 0), wet, -np.inf)
    return Trace(wet[which], successors, outputs)


def select_inputs(activation: np.ndarray, wet: np.ndarray) -> np.ndarray:
    """Take inputs by falling activation × wet, until Σ wet taken > 2 Σ wet left (eq. 19-20).

    Only inputs with a positive wet are candidates. Returns the neurons taken, counted from 0 and
    padded with -1, in the shape of the arguments: (inputs,) or (rows, inputs).
    """
    wet = np.maximum(wet, 0.0)
    order = np.argsort(-activation * wet, axis=-1, kind="stable")
    ranked = np.take_along_axis(wet, order, axis=-1)
    taken = np.cumsum(ranked, axis=-1) - ranked
    left = ranked.sum(axis=-1, keepdims=True) - taken
    return np.where((taken <= 2 * left) & (ranked > 0), order, -1)
