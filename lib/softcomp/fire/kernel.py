"""The compiled loop that runs a `Program` on a CPU, in single precision.

numba's cache watches one file only: keep all that `run` calls here.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import ndarray as Array

MATMUL, MATMUL_AT, TRANSPOSE, COPY, PRODUCT, ADD_PRODUCT = range(6)
SIGMOID, TANH, SIGMOID_SLOPE, TANH_SLOPE = range(6, 10)

# An unsigned index spares numba its test for negative ones, and code that allocates nothing
# needs no reference counts (_nrt).
at: Any = np.uint64
_PLAIN: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
inlined = njit(forceinline=True, no_cpython_wrapper=True, **_PLAIN)


def _lambert(depth: int) -> list[tuple[np.float32, ...]]:
    """P and Q of tanh x = x / (1 + x^2 / (3 + x^2 / (5 + ...))) = x P(x^2) / Q(x^2)."""
    top, bottom = np.poly1d([0.0]), np.poly1d([1.0])
    for k in range(2 * depth - 1, 1, -2):
        top, bottom = np.poly1d([1, 0]) * bottom, k * bottom + top
    return [tuple((p.coeffs / bottom(0)).astype(np.float32)) for p in (bottom, bottom + top)]


_P, _Q = _lambert(12)
_ONE, _HALF, _FLAT = np.array([1, 0.5, 8.5], np.float32)


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Within 5e-7. Unlike the C library's, this one runs on whole vectors."""
    x = _FLAT if x > _FLAT else x
    x = -_FLAT if x < -_FLAT else x
    p, q = _P[0], _Q[0]
    for k in range(1, len(_P)):
        p = p * (x * x) + _P[k]
    for k in range(1, len(_Q)):
        q = q * (x * x) + _Q[k]
    return x * p / q


def _multiplier(height: int, width: int) -> Any:
    """out[i, j] = sum over k of a[i down + k along] b[k, j], in tiles that stay in registers.

    At these sizes BLAS spends most of its time on packing, and numba finds no vectors by itself.
    """
    vector = ir.VectorType(ir.FloatType(), width)
    zeros, first_lane = vector(None), ir.VectorType(ir.IntType(32), width)(None)

    def write(context: Any, code: Any, signature: Any, values: Any) -> None:
        own = context.make_array(signature.args[0])(context, code, values[0]).data
        out, a, b, last, columns, depth, down, along = cgutils.unpack_tuple(code, values[1])

        def row_of(matrix: Any, i: Any) -> Any:
            first = code.gep(own, [code.add(matrix, code.mul(i, columns))])
            return code.bitcast(first, vector.as_pointer())

        rows = [last.type(i) for i in range(height)]
        rows = [code.select(code.icmp_signed("<", i, last), i, last) for i in rows]
        totals = [cgutils.alloca_once_value(code, zeros) for _ in rows]
        with cgutils.for_range(code, depth) as k:
            factors = code.load(row_of(b, k.index), align=4)
            column = code.gep(own, [code.add(a, code.mul(k.index, along))])
            for i, total in zip(rows, totals, strict=True):
                weight = code.load(code.gep(column, [code.mul(i, down)]))
                weight = code.insert_element(zeros, weight, last.type(0))
                weights = code.shuffle_vector(weight, zeros, first_lane)
                term = code.fmul(weights, factors, flags=["contract"])
                code.store(code.fadd(code.load(total), term, flags=["contract"]), total)
        for i, total in zip(rows, totals, strict=True):
            code.store(code.load(total), row_of(out, i), align=4)

    tile = intrinsic(lambda _, own, places: (types.none(own, places), write))

    @njit(no_cpython_wrapper=True, **_PLAIN)
    def multiply(own: Array, step: Array, down: int, along: int) -> None:
        out, rows, columns, a, b, depth = step[1], step[2], step[3], step[4], step[7], step[8]
        # A tile at the edge is moved inwards, and works some results out again.
        for i in range(0, rows, height):
            for start in range(0, columns, width):
                j = min(start, columns - width)
                corners = out + i * columns + j, a + i * down, b + j
                tile(own, (*corners, rows - 1 - i, columns, depth, down, along))

    return multiply


_wide, _narrow, _single = _multiplier(4, 16), _multiplier(8, 8), _multiplier(8, 1)


@njit(cache=True, nogil=True, **_PLAIN)
def run(table: Array, memory: Array) -> None:
    """A row of `table` is a code and the start, rows and columns of `out`, `a` and `b`."""
    for model in range(len(memory)):
        for number in range(len(table)):
            own, step = memory[model], table[number]
            code, rows, columns, size = step[0], step[2], step[3], at(step[2] * step[3])
            out, a, b = own[at(step[1]) :], own[at(step[4]) :], own[at(step[7]) :]
            if code <= MATMUL_AT:
                down, along = (step[6], 1) if code == MATMUL else (1, step[6])
                if columns < 8:
                    _single(own, step, down, along)
                elif columns % 16:
                    _narrow(own, step, down, along)
                else:
                    _wide(own, step, down, along)
            elif code == TRANSPOSE:
                for j in range(columns):
                    for i in range(rows):
                        out[at(i * columns + j)] = a[at(j * rows + i)]
            elif code == COPY:
                for i in range(size):
                    out[i] = a[i]
            elif code == PRODUCT:
                for i in range(size):
                    out[i] = a[i] * b[i]
            elif code == ADD_PRODUCT:
                for i in range(size):
                    out[i] += a[i] * b[i]
            elif code == SIGMOID:
                for i in range(size):
                    out[i] = _HALF + _HALF * _tanh(_HALF * a[i])
            elif code == TANH:
                for i in range(size):
                    out[i] = _tanh(a[i])
            elif code == SIGMOID_SLOPE:
                for i in range(size):
                    out[i] *= a[i] * (_ONE - a[i])
            else:
                for i in range(size):
                    out[i] *= _ONE - a[i] * a[i]
