import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from softcomp.fuzzy.gradient import Parameters, backpropagate, sigmoid
from softcomp.fuzzy.network import Network


@pytest.mark.parametrize("competitive", [True, False])
@pytest.mark.parametrize("sizes", [[4, 5, 3], [4, 6, 2, 5, 3]])
@pytest.mark.parametrize("scale", [1, 300])
def test_backpropagation_against_autograd(sizes, competitive, scale):
    rng, now, slope = np.random.default_rng(0), Parameters(sizes), Parameters(sizes)
    now.flat[:] = rng.normal(size=len(now.flat))
    now.weights[-1] *= scale
    inputs = torch.tensor(rng.normal(size=(4, 37)))
    targets = torch.tensor(rng.normal(size=(3, 37))).softmax(dim=0)
    error = backpropagate(now, slope, inputs.numpy(), targets.numpy(), competitive, offset=0.5)

    weights, biases = (
        [torch.tensor(p.reshape(len(p), -1), requires_grad=True) for p in parameters]
        for parameters in (now.weights, now.biases)
    )
    net = weights[0] @ inputs + biases[0]
    for weight, bias in zip(weights[1:], biases[1:], strict=True):
        net = weight @ (net.sigmoid() - 0.5) + bias
    if competitive:
        expected = torch.nn.functional.cross_entropy(net.T, targets.T, reduction="sum")
    else:
        expected = torch.nn.functional.mse_loss(net.sigmoid(), targets, reduction="sum")
    gradients = torch.autograd.grad(expected, weights + biases)
    assert error == pytest.approx(expected.item(), rel=1e-12)
    assert_allclose(slope.flat, np.concatenate([g.numpy().ravel() for g in gradients]), atol=1e-10)


def test_the_sigmoid_against_scipys():
    z = np.r_[np.linspace(-590, 590, 100_001), -1e300, 1e300][None]
    ours = z.copy()
    sigmoid(ours, np.array([0.25]), 0.0)
    assert_allclose(ours, expit(z + 0.25), rtol=1e-13, atol=1e-260)


@pytest.mark.parametrize("competitive", [True, False])
def test_the_layers_against_the_formula(competitive):
    rng = np.random.default_rng(0)
    x, v, w, a, b = (rng.normal(size=shape) for shape in [(9, 4), (4, 5), (5, 3), 5, 3])
    _, hidden, outputs = Network([v, w], [a, b], competitive).activations(x)
    assert_allclose(hidden, expit(x @ v + a), rtol=1e-13)
    net = hidden @ w + b
    assert_allclose(outputs, softmax(net, axis=1) if competitive else expit(net), rtol=1e-13)
