"""A cell unrolled over a window, as a function of tensors."""

import math
from functools import lru_cache
from itertools import product

import torch
from torch import Tensor

from softcomp.fire.cells import Ports, Unit, Wiring
from softcomp.fire.program import Layout, Matrix, Program

Shapes = tuple[tuple[int, int], ...]


class Recurrence:
    """A cell unrolled over `steps`, from a zero state.

    A row of `weights` holds one model's matrices: for each unit, one of its shape in `shapes`.
    """

    def __init__(
        self, wiring: Wiring, shapes: Shapes, weights: Tensor, steps: int, batch: int
    ) -> None:
        layout, programs, vectors, signals = _unrolled(wiring, shapes, steps, batch)
        memory = layout.memory(like=weights)
        self._forward, self._backward = (program.on(memory) for program in programs)
        self._weights = weights
        self._copy, self._gradient = (vector.within(memory)[..., 0] for vector in vectors)
        self._x, self._y, self._d_y = (
            signal.within(memory).unflatten(1, (steps, -1)).transpose(0, 1) for signal in signals
        )

    def forward(self, inputs: Tensor) -> Tensor:
        """(steps, models, 2, batch) -> the units' read-outs, (steps, models, outputs, batch)."""
        self._copy.copy_(self._weights)
        self._x.copy_(inputs)
        self._forward()
        return self._y.clone(memory_format=torch.contiguous_format)

    def backward(self, d_outputs: Tensor) -> Tensor:
        """The gradient of the weights, given that of the last `forward`'s result."""
        self._d_y.copy_(d_outputs)
        self._backward()
        return self._gradient


@lru_cache(maxsize=32)
def _unrolled(
    wiring: Wiring, shapes: Shapes, steps: int, batch: int
) -> tuple[Layout, list[Program], list[Matrix], list[Matrix]]:
    """Both passes, and the places of the weights and their gradient, and of x, y and d_y."""
    layout, count = Layout(), len(shapes)
    hidden = shapes[0][1] - 2 // count - 1
    outputs = count * (shapes[0][0] - len(wiring.gates[0]) * hidden)
    vectors = layout.series(2, sum(map(math.prod, shapes)), 1)
    signals = [layout.matrix(steps * rows, batch) for rows in (2, outputs, outputs)]
    units, first = [], 0
    for k, (gates, shape) in enumerate(zip(wiring.gates, shapes, strict=True)):
        weights, d_weights = (Matrix(vector.start + first, *shape) for vector in vectors)
        x, y, d_y = ([now.split(count)[k] for now in signal.split(steps)] for signal in signals)
        units.append(Unit(layout, gates, Ports(weights, d_weights, x, y, d_y)))
        first += math.prod(shape)

    forward, backward, parts = Program(), Program(), [*units, *wiring.connect(layout, *units)]
    for t, part in product(range(steps), parts):
        part.forward(forward, t)
    for unit in units:
        unit.end_forward(forward)
        unit.begin_backward(backward)
    for t, part in product(reversed(range(steps)), reversed(parts)):
        part.backward(backward, t)
    return layout, [forward, backward], vectors, signals
