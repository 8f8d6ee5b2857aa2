"""The four recurrent cells, wired from three kinds of part, for a stack of models at once.

Tensors are (models, units, batch). These models are so small that autograd's bookkeeping and
temporaries cost more than the arithmetic, so each part owns its buffers and states its own
derivative. A cell is only a wiring: it has no forward or backward pass of its own.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

_sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
_tanh_backward = torch.ops.aten.tanh_backward.grad_input


class Gate(NamedTuple):
    """A gate's value at every step, and the loss's gradient at the step being undone."""

    value: Sequence[Tensor]
    grad: Tensor


def _stretch(sigmoid: Tensor, minus_one: Tensor) -> None:
    """tanh x = 2 sigmoid(2x) - 1, which takes a third of the time of torch's tanh on a CPU."""
    torch.add(minus_one, sigmoid, alpha=2, out=sigmoid)


class Unit:
    """gates(t) = sigmoid(W [h(t-1); x(t); 1]), with tanh for the candidate g. Lesson 11.

    The rows of W below the gates' are the read-out y(t-1) = V h(t-1) + b, which thus needs no
    product of its own. They must not read x(t), which is their target: those weights count as 0.
    """

    def __init__(self, weights: Tensor, gates: str, hidden: int, steps: int, batch: int) -> None:
        models, rows, columns = weights.shape
        gate_rows = len(gates) * hidden
        reads = weights.new_ones(steps + 1, models, columns, batch)
        reads[0, :, :hidden] = 0
        values = weights.new_empty(steps + 1, models, rows, batch)
        self._inputs, self._outputs = reads[:-1, :, hidden:-1], values[1:, :, gate_rows:]
        self.d_h = weights.new_empty(models, hidden, batch)
        self._d_values = weights.new_empty(models, rows, batch)
        self._d_weights = weights.new_empty(weights.shape)
        self._d_outputs = weights.new_zeros(steps + 1, models, rows - gate_rows, batch)

        self._used = weights.new_ones(rows, columns)
        self._used[gate_rows:, hidden:-1] = 0
        self._factors = self._used.clone()
        self._factors[len(gates.removesuffix("g")) * hidden : gate_rows] = 2  # for _stretch
        self._weights, self._scaled = weights, weights.new_empty(weights.shape)
        self._minus_one = weights.new_full((), -1)

        # Making a view costs as much as using it, so all are made here, once.
        def gate(first: int, stop: int) -> Gate:
            span = slice(first * hidden, stop * hidden)
            return Gate(values[:-1, :, span].unbind(), self._d_values[:, span])

        self.gates = {name: gate(k, k + 1) for k, name in enumerate(gates)}
        self._all, self._sigmoids = gate(0, len(gates)), gate(0, len(gates.removesuffix("g")))
        self.h, self._values = reads[1:, :, :hidden].unbind(), values.unbind()
        self._reads, self._reads_t = reads.unbind(), reads.mT.unbind()
        self._d_y, self._d_y_now = self._d_outputs.unbind(), self._d_values[:, gate_rows:]
        self._recurrent_t = weights[:, :, :hidden].mT

    def begin_forward(self, inputs: Tensor) -> None:
        self._inputs.copy_(inputs)
        torch.mul(self._weights, self._factors, out=self._scaled)

    def forward(self, t: int) -> None:
        torch.bmm(self._scaled, self._reads[t], out=self._values[t])
        self._all.value[t].sigmoid_()
        if g := self.gates.get("g"):
            _stretch(g.value[t], self._minus_one)

    def end_forward(self) -> Tensor:
        torch.bmm(self._scaled, self._reads[-1], out=self._values[-1])
        return self._outputs

    def begin_backward(self, d_outputs: Tensor) -> None:
        self._d_outputs[1:] = d_outputs
        self._d_values.zero_()  # after the last step only the read-out counts
        self._undo_product(-1, keep_sum=False)

    def backward(self, t: int) -> None:
        sigmoids = self._sigmoids
        _sigmoid_backward(sigmoids.grad, sigmoids.value[t], grad_input=sigmoids.grad)
        if g := self.gates.get("g"):
            _tanh_backward(g.grad, g.value[t], grad_input=g.grad)
        self._undo_product(t, keep_sum=True)

    def _undo_product(self, t: int, keep_sum: bool) -> None:
        self._d_y_now.copy_(self._d_y[t])
        self._d_weights.baddbmm_(self._d_values, self._reads_t[t], beta=int(keep_sum))
        if t != 0:
            torch.bmm(self._recurrent_t, self._d_values, out=self.d_h)

    def end_backward(self) -> Tensor:
        return self._d_weights.mul_(self._used)


class Memory:
    """c(t) = f c(t-1) + i g, and h(t) = o tanh c(t) in each unit that reads it. Lesson 11."""

    def __init__(self, f: Gate, i: Gate, g: Gate, readers: Sequence[Unit]) -> None:
        self._f, self._i, self._g = f, i, g
        self._readers = [(unit.h, unit.d_h, unit.gates["o"]) for unit in readers]
        steps, shape = len(f.value), f.grad.shape
        self._c = f.grad.new_zeros(steps + 1, *shape).unbind()
        self._tanh_c = f.grad.new_empty(steps, *shape).unbind()
        self._d_c, self._d_tanh_c = f.grad.new_empty(2, *shape)
        self._minus_one = f.grad.new_full((), -1)

    def forward(self, t: int) -> None:
        c = torch.mul(self._f.value[t], self._c[t], out=self._c[t + 1])
        c.addcmul_(self._i.value[t], self._g.value[t])
        _stretch(torch.add(c, c, out=self._tanh_c[t]).sigmoid_(), self._minus_one)
        for h, _, o in self._readers:
            torch.mul(o.value[t], self._tanh_c[t], out=h[t])

    def backward(self, t: int) -> None:
        f, i, g, d_c, d_tanh_c = self._f, self._i, self._g, self._d_c, self._d_tanh_c
        for k, (_, d_h, o) in enumerate(self._readers):
            torch.mul(d_h, self._tanh_c[t], out=o.grad)
            if k == 0:
                torch.mul(d_h, o.value[t], out=d_tanh_c)
            else:
                d_tanh_c.addcmul_(d_h, o.value[t])
        if t == len(f.value) - 1:
            _tanh_backward(d_tanh_c, self._tanh_c[t], grad_input=d_c)
        else:
            _tanh_backward(d_tanh_c, self._tanh_c[t], grad_input=d_tanh_c)
            torch.addcmul(d_tanh_c, d_c, f.value[t + 1], out=d_c)
        torch.mul(d_c, self._c[t], out=f.grad)
        torch.mul(d_c, g.value[t], out=i.grad)
        torch.mul(d_c, i.value[t], out=g.grad)


class Mix:
    """gate = (own + lent) / 2, where the lent gate also serves a memory of its own. Lesson 11."""

    def __init__(self, own: Gate, lent: Gate) -> None:
        self._own, self._lent = own, lent
        self.gate = Gate(own.grad.new_empty(len(own.value), *own.grad.shape).unbind(), own.grad)
        self._half = own.grad.new_full((), 0.5)

    def forward(self, t: int) -> None:
        torch.add(self._own.value[t], self._lent.value[t], out=self.gate.value[t]).mul_(self._half)

    def backward(self, t: int) -> None:
        self._lent.grad.add_(self._own.grad.mul_(self._half))


Part = Unit | Memory | Mix


def _memory(unit: Unit, **replaced: Gate) -> Memory:
    gates = unit.gates | replaced
    return Memory(gates["f"], gates["i"], gates["g"], readers=[unit])


def _lstm(both: Unit) -> list[Part]:
    return [_memory(both)]


def _csg(fire: Unit, wind: Unit) -> list[Part]:
    mix = Mix(fire.gates["f"], wind.gates["f"])
    return [mix, _memory(fire, f=mix.gate), _memory(wind)]


def _mdg(fire: Unit, wind: Unit) -> list[Part]:
    mix = Mix(fire.gates["i"], wind.gates["f"])
    return [mix, _memory(fire, i=mix.gate), _memory(wind)]


def _fnu(fire: Unit, wind: Unit) -> list[Part]:
    return [Memory(wind.gates["f"], fire.gates["i"], fire.gates["g"], readers=[fire, wind])]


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


class Recurrence:
    """A cell unrolled over `steps`, from a zero state. `weights` has one tensor for each unit."""

    def __init__(self, wiring: Wiring, weights: Sequence[Tensor], steps: int, batch: int) -> None:
        hidden = weights[0].shape[2] - 2 // len(weights) - 1
        pairs = zip(weights, wiring.gates, strict=True)
        self._units = [Unit(block, gates, hidden, steps, batch) for block, gates in pairs]
        self._parts = [*self._units, *wiring.connect(*self._units)]
        self._steps = steps

    def forward(self, inputs: Tensor) -> Tensor:
        """(steps, models, 2, batch) -> the units' read-outs, (steps, models, outputs, batch)."""
        with torch.inference_mode():
            for unit, read in zip(self._units, inputs.chunk(len(self._units), 2), strict=True):
                unit.begin_forward(read)
            for t in range(self._steps):
                for part in self._parts:
                    part.forward(t)
            outputs = [unit.end_forward() for unit in self._units]
        return torch.cat(outputs, dim=2)

    @torch.inference_mode()
    def backward(self, d_outputs: Tensor) -> list[Tensor]:
        """The gradient of each unit's weights, given that of the last `forward`'s result."""
        for unit, grad in zip(self._units, d_outputs.chunk(len(self._units), 2), strict=True):
            unit.begin_backward(grad)
        for t in reversed(range(self._steps)):
            for part in reversed(self._parts):
                part.backward(t)
        return [unit.end_backward() for unit in self._units]
