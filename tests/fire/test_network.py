"""The hand-differentiated stack against torch.nn.LSTM, and against the equations under autograd."""

import numpy as np
import pytest
import torch
from scipy import stats
from scipy.special import expit
from torch.nn import functional

from softcomp.fire import kernel
from softcomp.fire.network import CELLS, LOSSES, Architecture, Network
from softcomp.fire.program import Layout, Program

HIDDEN, WINDOW, BATCH, MODELS = 5, 7, 3, 2


def problem(cell, loss="squared", window=WINDOW, hidden=HIDDEN, batch=BATCH):
    architecture = Architecture(cell, hidden, window, loss)
    size = sum(rows * columns for rows, columns in architecture.shapes())
    rng = np.random.default_rng(0)
    weights = torch.tensor(rng.normal(0, 0.7, (MODELS, size)))
    inputs, targets = torch.tensor(rng.random((2, window, MODELS, 2, batch)))
    shares = torch.tensor(rng.random((window, MODELS, 1, batch)))
    return architecture, weights, 4 * inputs - 2, targets, shares


def matrices(architecture, vector):
    shapes = architecture.shapes()
    pieces = vector.split([rows * columns for rows, columns in shapes])
    return [piece.view(shape) for piece, shape in zip(pieces, shapes, strict=True)]


def test_the_plain_cell_is_torchs_lstm_in_outputs_and_gradients():
    architecture, weights, inputs, targets, shares = problem("lstm")
    outputs, gradient = Network(architecture, weights, BATCH).gradient(inputs, targets, shares)
    ifgo = torch.arange(4 * HIDDEN).view(4, HIDDEN)[[0, 1, 3, 2]].flatten()
    for m in range(MODELS):
        lstm, read_out = torch.nn.LSTM(2, HIDDEN).double(), torch.nn.Linear(HIDDEN, 2).double()

        def counterparts(vector, lstm=lstm, read_out=read_out):
            (w,) = matrices(architecture, vector)
            return {
                lstm.weight_hh_l0: w[ifgo, :HIDDEN],
                lstm.weight_ih_l0: w[ifgo, HIDDEN:-1],
                lstm.bias_ih_l0: w[ifgo, -1],
                read_out.weight: w[-2:, :HIDDEN],
                read_out.bias: w[-2:, -1],
            }

        lstm.bias_hh_l0.data.zero_()
        for parameter, value in counterparts(weights[m]).items():
            parameter.data.copy_(value)
        expected = read_out(lstm(inputs[:, m].mT)[0]).mT
        ((expected - targets[:, m]) ** 2 * shares[:, m]).sum().backward()
        torch.testing.assert_close(outputs[:, m], expected.detach())
        for parameter, value in counterparts(gradient[m]).items():
            torch.testing.assert_close(value, parameter.grad)


def by_the_equations(cell, blocks, inputs, keep):
    """One model, written as lesson 11 writes it. `inputs` is (window, 2, batch)."""

    def gates(w, names, h, x):
        z = (w[:, :HIDDEN] @ h + w[:, HIDDEN:-1] @ x + w[:, -1:]).split(HIDDEN)
        return [z[k].tanh() if name == "g" else z[k].sigmoid() for k, name in enumerate(names)]

    def affine(w, h):
        return w[:, :HIDDEN] @ h + w[:, -1:]

    h_f = h_u = c_f = c_u = inputs.new_zeros(HIDDEN, BATCH)
    states = []
    for x in inputs:
        if cell == "fnu":
            i, o_f, g = gates(blocks[0], "iog", h_f, x[:1])
            f, o_u = gates(blocks[1], "fo", h_u, x[1:])
            c_f = c_u = f * c_f + i * g
        elif cell in ("csg", "mdg"):
            i, f, o_f, g = gates(blocks[0], "ifog", h_f, x[:1])
            i_u, f_u, o_u, g_u = gates(blocks[1], "ifog", h_u, x[1:])
            f, i = ((f + f_u) / 2, i) if cell == "csg" else (f, (i + f_u) / 2)
            c_f, c_u = f * c_f + i * g, f_u * c_u + i_u * g_u
        else:
            i, f, o_f, g = gates(blocks[0], "ifog", h_f, x)
            c_f, o_u = f * c_f + i * g, 0
        h_f, h_u = o_f * c_f.tanh(), o_u * c_u.tanh()
        states.append((h_f, h_u))
    h_f, h_u = map(torch.stack, zip(*states, strict=True))

    if not cell.startswith("lstm"):
        return torch.cat([affine(blocks[0][-1:], h_f), affine(blocks[1][-1:], h_u)], dim=1)
    x = affine(blocks[0][4 * HIDDEN :], h_f)
    if cell == "lstm":
        return x
    if cell == "lstm_cnn":
        taps = x.split(HIDDEN, dim=1)
        x = [sum(taps[k][t - k] for k in range(3) if k <= t) for t in range(len(x))]
        x = functional.silu(torch.stack(x)).permute(2, 1, 0)
        x = functional.avg_pool1d(functional.pad(x, (1, 0)), 2, stride=1).permute(2, 1, 0)
    else:
        x = functional.silu(x) * keep
    return affine(blocks[2], functional.silu(affine(blocks[1], x)))


@pytest.mark.parametrize("window", [1, WINDOW])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_follows_its_equations(cell, loss, window):
    architecture, weights, inputs, targets, shares = problem(cell, loss, window)
    keep = (torch.arange(MODELS * HIDDEN * BATCH) % 4 > 0).view(MODELS, HIDDEN, BATCH)
    network = Network(architecture, weights, BATCH)
    network.gradient(inputs.flip(0), targets, shares, keep)  # must leave nothing in the buffers
    outputs, gradient = network.gradient(inputs, targets, shares, keep)
    for m in range(MODELS):
        own = weights[m].clone().requires_grad_()
        expected = by_the_equations(cell, matrices(architecture, own), inputs[:, m], keep[m])
        total = (LOSSES[loss][0](expected, targets[:, m], reduction="none") * shares[:, m]).sum()
        torch.testing.assert_close(outputs[:, m], expected.detach())
        torch.testing.assert_close(network.loss(outputs, targets, shares)[m], total.detach())
        torch.testing.assert_close(gradient[m], torch.autograd.grad(total, own)[0])


@pytest.mark.parametrize(
    ("hidden", "batch"), [(1, 1), (3, 7), (5, 8), (10, 16), (13, 21), (14, 32), (30, 50)]
)
@pytest.mark.parametrize("cell", CELLS)
def test_the_compiled_loop_agrees_with_torch_in_double_precision(cell, hidden, batch):
    """The sizes reach every shape of tile, whole and at an edge."""
    architecture, *exact = problem(cell, hidden=hidden, batch=batch)
    single = [tensor.float() for tensor in exact]
    network = Network(architecture, single[0], batch)
    network.gradient(single[1].flip(0), *single[2:])
    expected = Network(architecture, exact[0], batch).gradient(*exact[1:])
    for ours, theirs in zip(network.gradient(*single[1:]), expected, strict=True):
        assert (ours - theirs).abs().max() <= 1e-4 * theirs.abs().max()


@pytest.mark.parametrize(("code", "exact"), [(kernel.TANH, np.tanh), (kernel.SIGMOID, expit)])
def test_the_compiled_activations_are_right_to_single_precision(code, exact):
    x = np.r_[np.linspace(-25, 25, 10_001), -np.inf, np.inf, 1e30, np.nan].astype(np.float32)
    layout, program = Layout(), Program()
    a, out = layout.series(2, len(x), 1)
    layout.fill(a, x)
    program(code, out, a)
    memory = layout.memory(like=torch.empty(1))
    program.on(memory)()
    np.testing.assert_allclose(out.within(memory).ravel(), exact(x.astype(float)), atol=5e-7)


@pytest.mark.parametrize("cell", CELLS)
def test_a_step_makes_no_tensor_on_another_device(cell):
    """The meta device stands in for a GPU: mixing it with the CPU is an error."""
    architecture, *tensors = problem(cell)
    weights, *batch = (tensor.to("meta") for tensor in tensors)
    assert Network(architecture, weights, BATCH).gradient(*batch)[1].shape == weights.shape


@pytest.mark.parametrize(
    ("init", "law"), [("normal", stats.norm()), ("truncated", stats.truncnorm(-2, 2))]
)
def test_the_papers_initialisers_have_their_distributions(init, law):
    weights = Architecture("fnu", 60, 1, "squared").initial_weights(init, np.random.default_rng(0))
    assert stats.kstest(weights[weights != 0], law.cdf).pvalue > 0.01


@pytest.mark.parametrize("cell", CELLS)
def test_a_small_start_forecasts_no_correction(cell):
    architecture, _, inputs, _, _ = problem(cell)
    weights = torch.tensor(architecture.initial_weights("small", np.random.default_rng(0)))
    assert weights.any()
    assert not Network(architecture, weights[None], BATCH).outputs(inputs[:, :1].float()).any()
