"""Two ways to choose the next question, or to stop asking (lesson 42)."""

import numpy as np
from scipy.special import ndtr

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


def chance_of_staying(memberships: np.ndarray) -> float:
    """How likely the leading class is to win, from its completions' memberships (rows, classes).

    A few dozen completions cannot show a rare upset, so the share that it wins is capped by the
    share that a normal curve, fitted to its lead in log membership, puts above zero.
    """
    logs, leader = np.log(memberships.clip(min=1e-300)), memberships.mean(axis=0).argmax()
    lead = logs[:, leader] - np.delete(logs, leader, axis=1).max(axis=1)
    return float(min(np.mean(lead > 0), ndtr(lead.mean() / (lead.std() + 1e-12))))


def decisive_input(
    inputs: np.ndarray, memberships: np.ndarray, missing: np.ndarray, agreement: float
) -> int | None:
    """The default way: the missing input neuron that best accounts for completions' differences.

    None once they agree. `inputs` and `memberships` have a row for each completion.
    """
    if not missing.any() or chance_of_staying(memberships) >= agreement:
        return None
    # Rounded, so that cuts which part the same completions tie, whatever the order of the sums.
    gains = spread_removed(inputs[:, missing], memberships).round(12)
    return int(np.flatnonzero(missing)[gains.argmax()])


def deliberate(
    model: Model, evidence: Evidence, agreement: float
) -> list[tuple[np.ndarray, int | None]]:
    """Each row's memberships, and the feature to ask about, or None if the network has decided."""
    owners = model.schema.owners
    askable = evidence.askable[:, owners]
    if model.completes:
        values, counts = model.cases.complete(evidence)
        inputs, ends = model.schema.encode(values), np.cumsum(counts)[:-1]
        outputs = np.split(model.network(inputs), ends)
        rows = zip(np.split(inputs, ends), outputs, askable, strict=True)
        neurons = [decisive_input(*row, agreement) for row in rows]
        memberships = np.array([completions.mean(axis=0) for completions in outputs])
    else:
        inputs = model.inputs(evidence)
        neurons = [
            uninformed_input(model.network, *row) for row in zip(inputs, askable, strict=True)
        ]
        memberships = model.network(inputs)
    columns = (None if neuron is None else int(owners[neuron]) for neuron in neurons)
    return list(zip(memberships, columns, strict=True))
