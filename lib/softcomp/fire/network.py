"""A stack of equally shaped networks: a cell, the layers after it, and the loss."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor
from torch.nn import functional

from softcomp.fire.cells import WIRINGS, Wiring
from softcomp.fire.recurrence import Recurrence

CELLS = (*WIRINGS, "lstm_cnn", "lstm_overfit")
INITS = ("normal", "truncated", "small")
#: Each loss, and its derivative by the output y for a target t.
LOSSES: dict[str, tuple[Callable[..., Tensor], Callable[[Tensor, Tensor], Tensor]]] = {
    "squared": (functional.mse_loss, lambda y, t: 2 * (y - t)),
    "cross_entropy": (functional.binary_cross_entropy_with_logits, lambda y, t: y.sigmoid() - t),
    "huber": (functional.huber_loss, lambda y, t: (y - t).clamp_(-1, 1)),
}
DROPOUT = 0.2  # of LSTM-OverFit
KERNEL = 3  # steps that LSTM-CNN's convolution spans


@dataclass(frozen=True)
class Architecture:
    """What networks must share to be stacked."""

    cell: str
    hidden: int
    window: int
    loss: str

    @property
    def wiring(self) -> Wiring:
        return WIRINGS[self.cell.partition("_")[0]]

    def shapes(self) -> list[tuple[int, int]]:
        """Of the weight matrices: the cell's units, then the layers. The last column is a bias."""
        hidden, gates = self.hidden, self.wiring.gates
        # The first layer after the cell is its read-out; a convolution has one for each lag.
        deep = {"lstm_cnn": KERNEL * hidden, "lstm_overfit": hidden}
        variables = 2 // len(gates)  # of two units, the first has the rate and the second the wind
        read_out = deep.get(self.cell, variables)
        units = [(len(names) * hidden + read_out, hidden + variables + 1) for names in gates]
        return [*units, (hidden, hidden + 1), (2, hidden + 1)] if self.cell in deep else units

    def initial_weights(self, init: str, rng: np.random.Generator) -> np.ndarray:
        """One network's weights as a vector. Biases start at zero.

        "normal" is N(0, 1) and "truncated" is N(0, 1) within 2 SD. "small" is uniform within
        1 / sqrt(inputs), with a last layer of zeros. All three transform the same draws.
        """
        blocks = []
        for shape in self.shapes():
            edge = ndtr(-2) if init == "truncated" else 1e-12
            uniform = rng.uniform(edge, 1 - edge, shape)
            block = (
                (2 * uniform - 1) / math.sqrt(shape[1] - 1) if init == "small" else ndtri(uniform)
            )
            block[:, -1] = 0
            blocks.append(block)
        if init == "small":
            units = len(self.wiring.gates)
            for block in blocks[-units:]:
                block[-2 // units :] = 0
        return np.concatenate(blocks, axis=None, dtype=np.float32)


class Network:
    """Networks whose weights are the rows of one tensor, which may be updated in place."""

    def __init__(self, architecture: Architecture, weights: Tensor, batch: int) -> None:
        self._architecture = architecture
        shapes, units = architecture.shapes(), len(architecture.wiring.gates)
        pieces = weights.split([math.prod(shape) for shape in shapes], dim=1)
        blocks = [piece.unflatten(1, shape) for piece, shape in zip(pieces, shapes, strict=True)]
        cell = tuple(shapes[:units])
        own = weights[:, : sum(map(math.prod, cell))]
        self._cell = Recurrence(architecture.wiring, cell, own, architecture.window, batch)
        self._layers = [block.detach().requires_grad_() for block in blocks[units:]]

    @torch.no_grad()
    def outputs(self, inputs: Tensor) -> Tensor:
        """The next rate and wind after each step. Both tensors are (window, models, 2, batch)."""
        read_out = self._cell.forward(inputs)
        return self._head(read_out, keep=None) if self._layers else read_out

    def loss(self, outputs: Tensor, targets: Tensor, shares: Tensor) -> Tensor:
        """Each model's loss: the sum of its errors, each times its share."""
        errors = LOSSES[self._architecture.loss][0](outputs, targets, reduction="none")
        return errors.mul_(shares).transpose(0, 1).flatten(1).sum(1)

    def gradient(
        self, inputs: Tensor, targets: Tensor, shares: Tensor, keep: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The outputs, and the gradient of each model's loss. `keep` is a dropout mask."""
        slope = LOSSES[self._architecture.loss][1]
        outputs = read_out = self._cell.forward(inputs)
        if self._layers:
            with torch.enable_grad():
                outputs = self._head(read_out.requires_grad_(), keep)
        grads = [slope(outputs.detach(), targets).mul_(shares)]
        if self._layers:
            # Of a scalar, since autograd imports sympy to check the shape of a given gradient.
            with torch.enable_grad():
                total = (outputs * grads[0]).sum()
            grads = list(torch.autograd.grad(total, [read_out, *self._layers]))
        blocks = [self._cell.backward(grads[0]), *grads[1:]]
        return outputs.detach(), torch.cat([block.flatten(1) for block in blocks], dim=1)

    def _head(self, read_out: Tensor, keep: Tensor | None) -> Tensor:
        """The layers of LSTM-CNN and LSTM-OverFit, which autograd differentiates."""
        if self._architecture.cell == "lstm_cnn":
            # Convolution and pooling look backwards only, or a forecast would see its target.
            now, *earlier = read_out.chunk(KERNEL, dim=2)
            x = functional.silu(sum((_delayed(tap, k) for k, tap in enumerate(earlier, 1)), now))
            x = (x + _delayed(x, 1)) / 2
        else:
            x = functional.silu(read_out)
            x = x if keep is None else x * keep
        steps, _, _, batch = x.shape
        x = functional.silu(_dense(self._layers[0], x.permute(1, 2, 0, 3).flatten(2)))
        return _dense(self._layers[1], x).unflatten(2, (steps, batch)).permute(2, 0, 1, 3)


def _dense(weights: Tensor, x: Tensor) -> Tensor:
    matrix, bias = weights.split([x.shape[1], 1], dim=2)
    return torch.baddbmm(bias, matrix, x)


def _delayed(x: Tensor, lag: int) -> Tensor:
    return torch.cat([torch.zeros_like(x[:lag]), x[:-lag]])


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads only slow operations this small, and their number would change the rounding."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
