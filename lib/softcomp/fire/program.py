"""A fixed list of operations on small matrices, written down once and run for many models.

Each model has one row of memory. On a CPU a call into torch costs more than the arithmetic of
matrices this small, so `kernel` runs the whole list for one model after another. On any
other device torch runs it, one operation for all models at once.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from softcomp.fire import kernel as op

#: What each operation does to `out`, which overlaps neither `a` nor `b`.
_IN_TORCH: dict[int, Callable[[Tensor, Tensor, Tensor], object]] = {
    op.MATMUL: lambda out, a, b: out.copy_(a @ b),
    op.MATMUL_AT: lambda out, a, b: out.copy_(a.mT[:, : out.shape[1]] @ b),
    op.TRANSPOSE: lambda out, a, b: out.copy_(a.mT),
    op.COPY: lambda out, a, b: out.copy_(a),
    op.PRODUCT: lambda out, a, b: torch.mul(a, b, out=out),
    op.ADD_PRODUCT: lambda out, a, b: out.addcmul_(a, b),
    op.SIGMOID: lambda out, a, b: torch.sigmoid(a, out=out),
    op.TANH: lambda out, a, b: torch.tanh(a, out=out),
    op.SIGMOID_SLOPE: lambda out, a, b: out.mul_(a * (1 - a)),
    op.TANH_SLOPE: lambda out, a, b: out.mul_(1 - a * a),
}


class Matrix(NamedTuple):
    """A place in a model's memory."""

    start: int
    rows: int
    columns: int

    def part(self, first: int, count: int) -> "Matrix":
        """`count` of its rows."""
        return Matrix(self.start + first * self.columns, count, self.columns)

    def split(self, count: int) -> list["Matrix"]:
        """Equal runs of its rows."""
        rows = self.rows // count
        return [self.part(k * rows, rows) for k in range(count)]

    def within(self, memory: Tensor) -> Tensor:
        """A view (models, rows, columns)."""
        size = self.rows * self.columns
        return memory.narrow(1, self.start, size).unflatten(1, (self.rows, self.columns))


class Layout:
    """Hands out places in memory. They start as zeros, unless they are filled."""

    def __init__(self) -> None:
        self._size = 0
        self._constants: list[tuple[Matrix, float | np.ndarray]] = []

    def matrix(self, rows: int, columns: int) -> Matrix:
        place = Matrix(self._size, rows, columns)
        self._size += 16 * math.ceil(rows * columns / 16)  # whole cache lines
        return place

    def series(self, steps: int, rows: int, columns: int) -> list[Matrix]:
        return self.matrix(steps * rows, columns).split(steps)

    def fill(self, place: Matrix, value: float | np.ndarray) -> Matrix:
        self._constants.append((place, value))
        return place

    def memory(self, like: Tensor) -> Tensor:
        """A row for each row of `like`, of its type and on its device."""
        row = torch.zeros(self._size, dtype=like.dtype)
        values = row.numpy()
        for (start, rows, columns), value in self._constants:
            values[start : start + rows * columns] = np.ravel(value)
        return row.to(like.device).expand(len(like), -1).contiguous()


class Program:
    """Operations, in the order of the calls `program(code, out, a, b)` that noted them."""

    def __init__(self) -> None:
        self._steps: list[tuple[int, Matrix, Matrix, Matrix]] = []

    def __call__(self, code: int, out: Matrix, a: Matrix, b: Matrix | None = None) -> None:
        self._steps.append((code, out, a, b or a))

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array([(code, *out, *a, *b) for code, out, a, b in self._steps], np.int64)

    def on(self, memory: Tensor) -> Callable[[], None]:
        """The function that runs the program in this memory."""
        if memory.is_cpu and memory.dtype == torch.float32:
            return partial(op.run, self._table, memory.numpy())
        calls = [(code, [m.within(memory) for m in places]) for code, *places in self._steps]

        def run() -> None:
            for code, tensors in calls:
                _IN_TORCH[code](*tensors)

        return run
