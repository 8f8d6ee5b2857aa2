import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from softcomp.fuzzy.network import Parameters, backpropagate


@pytest.mark.parametrize("competitive", [True, False])
@pytest.mark.parametrize("sizes", [[4, 5, 3], [4, 6, 2, 5, 3]])
def test_backpropagation_against_autograd(sizes, competitive):
    rng, now, slope = np.random.default_rng(0), Parameters(sizes), Parameters(sizes)
    now.flat[:] = rng.normal(size=len(now.flat))
    inputs = torch.tensor(rng.normal(size=(4, 9)))
    targets = torch.tensor(rng.normal(size=(3, 9))).softmax(dim=0)
    error = backpropagate(now, slope, inputs, targets, competitive, offset=0.5)

    weights, biases = ([p.clone().requires_grad_() for p in ps] for ps in (now.weights, now.biases))
    net = weights[0] @ inputs + biases[0]
    for weight, bias in zip(weights[1:], biases[1:], strict=True):
        net = weight @ (net.sigmoid() - 0.5) + bias
    if competitive:
        expected = torch.nn.functional.cross_entropy(net.T, targets.T, reduction="sum")
    else:
        expected = torch.nn.functional.mse_loss(net.sigmoid(), targets, reduction="sum")
    gradients = torch.autograd.grad(expected, weights + biases)
    assert error == pytest.approx(expected.item())
    assert_allclose(slope.flat, np.concatenate([g.numpy().ravel() for g in gradients]))
