"""Two ways to choose the next question, or to stop asking (lesson 42)."""

import numpy as np

from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.model import Model
from softcomp.fuzzy.network import Network


def uninformed_input(network: Network, inputs: np.ndarray, missing: np.ndarray) -> int | None:
    """The paper's way: the missing input neuron to ask about, or None if every output is informed.

    A neuron is uninformed when |Σ informed w y + b| <= |Σ uninformed w y|. From the uninformed
    output with the largest |net input| / Σ uninformed |w|, descend by the largest uninformed |w y|.
    `inputs` and `missing` have one entry for each input neuron.
    """
    activations = [layer[0] for layer in network.activations(inputs[None])]
    uninformed = [missing]
    for y, weights, biases in zip(activations[:-1], network.weights, network.biases, strict=True):
        guessed, net = (y * uninformed[-1]) @ weights, y @ weights + biases
        uninformed.append((np.abs(net - guessed) <= np.abs(guessed)) & uninformed[-1].any())
    outputs = np.flatnonzero(uninformed[-1])
    if not len(outputs):
        return None
    reach = uninformed[-2] @ np.abs(network.weights[-1])
    neuron = outputs[(np.abs(net[outputs]) / reach[outputs]).argmax()]
    for layer in reversed(range(len(network.weights))):
        pull = np.abs(network.weights[layer][:, neuron] * activations[layer])
        neuron = np.where(uninformed[layer], pull, -1).argmax()
    return int(neuron)


def spread_removed(values: np.ndarray, memberships: np.ndarray) -> np.ndarray:
    """For each column of `values`, the most variance in `memberships` that one cut of it explains.

    Shapes: (completions, columns) and (completions, classes) -> (columns,).
    """
    order = np.argsort(values, axis=0, kind="stable")
    below = np.arange(1, len(values))[:, None]
    sums = np.cumsum((memberships - memberships.mean(axis=0))[order], axis=0)[:-1]
    explained = (sums**2).sum(axis=2) / (below * (len(values) - below))
    is_cut = np.diff(np.take_along_axis(values, order, axis=0), axis=0) > 0
    return (explained * is_cut).max(axis=0, initial=0)


def next_feature(model: Model, evidence: Evidence, agreement: float) -> int | None:
    """The feature to ask about for one row, or None if the network has decided.

    With completions, it has decided once a share `agreement` of them get one class. Until then it
    asks for the missing feature that best accounts for their differences.
    """
    askable, owners = evidence.askable[0], model.schema.owners
    if not askable.any():
        return None
    if not model.completes:
        neuron = uninformed_input(model.network, model.inputs(evidence)[0], askable[owners])
        return None if neuron is None else int(owners[neuron])
    completions, _ = model.cases.complete(evidence)
    inputs = model.schema.encode(completions)
    memberships = model.network(inputs)
    if np.mean(memberships.argmax(axis=1) == memberships.mean(axis=0).argmax()) >= agreement:
        return None
    neurons = np.flatnonzero(askable[owners])
    # Rounded, so that cuts which part the same completions tie, whatever the order of the sums.
    return int(owners[neurons[spread_removed(inputs[:, neurons], memberships).round(12).argmax()]])
