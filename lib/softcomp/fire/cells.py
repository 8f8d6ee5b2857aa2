"""The four recurrent cells, wired from three kinds of part, for a stack of models at once.

Matrices are (units, batch). Each part writes its step, and that step's derivative, into a
`Program`. A cell is only a wiring: it has no forward or backward pass of its own.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from softcomp.fire import kernel as op
from softcomp.fire.program import Layout, Matrix, Program


class Gate(NamedTuple):
    """A gate's value at every step, and the loss's gradient at the step being undone."""

    value: Sequence[Matrix]
    grad: Matrix


class Ports(NamedTuple):
    """What a unit is given and what it gives back. The lists have an entry for each step."""

    weights: Matrix
    d_weights: Matrix
    x: Sequence[Matrix]
    y: Sequence[Matrix]
    d_y: Sequence[Matrix]


class Unit:
    """gates(t) = sigmoid(W [h(t-1); x(t); 1]), with tanh for the candidate g. Lesson 11.

    The rows of W below the gates' are the read-out y(t-1) = V h(t-1) + b, which thus needs no
    product of its own. They must not read x(t), which is their target: those weights count as 0.
    """

    def __init__(self, layout: Layout, gates: str, ports: Ports) -> None:
        (_, rows, columns), (_, inputs, batch) = ports.weights, ports.x[0]
        steps, hidden = len(ports.x), columns - inputs - 1
        self._ports, self._hidden, self._gate_rows = ports, hidden, len(gates) * hidden
        self._sigmoid_rows = len(gates.removesuffix("g")) * hidden

        used = np.ones((rows, columns))
        used[self._gate_rows :, hidden:-1] = 0
        self._used = layout.fill(layout.matrix(rows, columns), used)
        self._weights, self._d_weights_now = layout.series(2, rows, columns)
        self._reads = layout.series(steps + 1, columns, batch)
        for reads in self._reads:
            layout.fill(reads.part(columns - 1, 1), 1)
        self._values = layout.series(steps, self._gate_rows, batch)
        # `_last` is the sums' gradient after the last step, where only the read-out counts.
        self._sums, self._d_sums, self._last = layout.series(3, rows, batch)
        self._reads_t = layout.matrix(batch, columns)
        self._no_gradient = layout.matrix(ports.y[0].rows, batch)

        self.h = [reads.part(0, hidden) for reads in self._reads[1:]]
        self.d_h = layout.matrix(hidden, batch)
        self.gates = {
            name: Gate(
                [values.part(k * hidden, hidden) for values in self._values],
                self._d_sums.part(k * hidden, hidden),
            )
            for k, name in enumerate(gates)
        }

    def _read_out(self, sums: Matrix) -> Matrix:
        return sums.part(self._gate_rows, sums.rows - self._gate_rows)

    def forward(self, do: Program, t: int) -> None:
        x, sigmoids = self._ports.x[t], self._sigmoid_rows
        if t == 0:
            do(op.PRODUCT, self._weights, self._ports.weights, self._used)
        do(op.COPY, self._reads[t].part(self._hidden, x.rows), x)
        self._multiply(do, t)
        do(op.SIGMOID, self._values[t].part(0, sigmoids), self._sums.part(0, sigmoids))
        if g := self.gates.get("g"):
            do(op.TANH, g.value[t], self._sums.part(sigmoids, self._hidden))

    def end_forward(self, do: Program) -> None:
        self._multiply(do, len(self.h))

    def _multiply(self, do: Program, t: int) -> None:
        do(op.MATMUL, self._sums, self._weights, self._reads[t])
        if t > 0:
            do(op.COPY, self._ports.y[t - 1], self._read_out(self._sums))

    def begin_backward(self, do: Program) -> None:
        self._undo_product(do, len(self.h), self._last, op.PRODUCT)

    def backward(self, do: Program, t: int) -> None:
        sigmoids = self._sigmoid_rows
        do(op.SIGMOID_SLOPE, self._d_sums.part(0, sigmoids), self._values[t].part(0, sigmoids))
        if g := self.gates.get("g"):
            do(op.TANH_SLOPE, g.grad, g.value[t])
        self._undo_product(do, t, self._d_sums, op.ADD_PRODUCT)

    def _undo_product(self, do: Program, t: int, d_sums: Matrix, gather: int) -> None:
        do(op.COPY, self._read_out(d_sums), self._ports.d_y[t - 1] if t > 0 else self._no_gradient)
        do(op.TRANSPOSE, self._reads_t, self._reads[t])
        do(op.MATMUL, self._d_weights_now, d_sums, self._reads_t)
        do(gather, self._ports.d_weights, self._d_weights_now, self._used)
        if t > 0:
            do(op.MATMUL_AT, self.d_h, self._weights, d_sums)


class Memory:
    """c(t) = f c(t-1) + i g, and h(t) = o tanh c(t) in each unit that reads it. Lesson 11."""

    def __init__(self, layout: Layout, f: Gate, i: Gate, g: Gate, readers: Sequence[Unit]) -> None:
        self._f, self._i, self._g, self._readers = f, i, g, readers
        steps, (_, hidden, batch) = len(f.value), f.grad
        self._c = layout.series(steps + 1, hidden, batch)
        self._tanh_c = layout.series(steps, hidden, batch)
        self._d_c = layout.series(2, hidden, batch)  # this step's and the next one's, in turn

    def forward(self, do: Program, t: int) -> None:
        c = self._c[t + 1]
        do(op.PRODUCT, c, self._f.value[t], self._c[t])
        do(op.ADD_PRODUCT, c, self._i.value[t], self._g.value[t])
        do(op.TANH, self._tanh_c[t], c)
        for unit in self._readers:
            do(op.PRODUCT, unit.h[t], unit.gates["o"].value[t], self._tanh_c[t])

    def backward(self, do: Program, t: int) -> None:
        f, i, g, d_c = self._f, self._i, self._g, self._d_c[t % 2]
        for k, unit in enumerate(self._readers):
            o = unit.gates["o"]
            do(op.PRODUCT, o.grad, unit.d_h, self._tanh_c[t])
            do(op.ADD_PRODUCT if k else op.PRODUCT, d_c, unit.d_h, o.value[t])
        do(op.TANH_SLOPE, d_c, self._tanh_c[t])
        if t + 1 < len(f.value):
            do(op.ADD_PRODUCT, d_c, self._d_c[(t + 1) % 2], f.value[t + 1])
        do(op.PRODUCT, f.grad, d_c, self._c[t])
        do(op.PRODUCT, i.grad, d_c, g.value[t])
        do(op.PRODUCT, g.grad, d_c, i.value[t])


class Mix:
    """gate = (own + lent) / 2, where the lent gate also serves a memory of its own. Lesson 11."""

    def __init__(self, layout: Layout, own: Gate, lent: Gate) -> None:
        self._own, self._lent = own, lent
        shape = own.grad[1:]
        self.gate = Gate(layout.series(len(own.value), *shape), layout.matrix(*shape))
        self._half = layout.fill(layout.matrix(*shape), 0.5)

    def forward(self, do: Program, t: int) -> None:
        do(op.PRODUCT, self.gate.value[t], self._own.value[t], self._half)
        do(op.ADD_PRODUCT, self.gate.value[t], self._lent.value[t], self._half)

    def backward(self, do: Program, t: int) -> None:
        do(op.PRODUCT, self._own.grad, self.gate.grad, self._half)
        do(op.ADD_PRODUCT, self._lent.grad, self.gate.grad, self._half)


Part = Unit | Memory | Mix


def _memory(layout: Layout, unit: Unit, **replaced: Gate) -> Memory:
    gates = unit.gates | replaced
    return Memory(layout, gates["f"], gates["i"], gates["g"], readers=[unit])


def _lstm(layout: Layout, both: Unit) -> list[Part]:
    return [_memory(layout, both)]


def _csg(layout: Layout, fire: Unit, wind: Unit) -> list[Part]:
    mix = Mix(layout, fire.gates["f"], wind.gates["f"])
    return [mix, _memory(layout, fire, f=mix.gate), _memory(layout, wind)]


def _mdg(layout: Layout, fire: Unit, wind: Unit) -> list[Part]:
    mix = Mix(layout, fire.gates["i"], wind.gates["f"])
    return [mix, _memory(layout, fire, i=mix.gate), _memory(layout, wind)]


def _fnu(layout: Layout, fire: Unit, wind: Unit) -> list[Part]:
    return [Memory(layout, wind.gates["f"], fire.gates["i"], fire.gates["g"], readers=[fire, wind])]


class Wiring(NamedTuple):
    """The gates of each unit, and the parts between them. One unit reads both variables."""

    gates: tuple[str, ...]
    connect: Callable[..., list[Part]]


WIRINGS = {
    "lstm": Wiring(("ifog",), _lstm),
    "csg": Wiring(("ifog", "ifog"), _csg),
    "mdg": Wiring(("ifog", "ifog"), _mdg),
    "fnu": Wiring(("iog", "fo"), _fnu),
}
