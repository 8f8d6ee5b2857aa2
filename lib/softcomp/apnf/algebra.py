"""The catastrophe function and the Lyapunov argument, as plain functions of arrays."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from softcomp.apnf.engine.laws import case_signs, signed_sum
from softcomp.core.checks import check_number

#: D counts as zero below this share of its terms, where rounding alone would set its sign.
SINGULAR = 1e-12


def _triples(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if array.shape[-1:] != (3,) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be three finite numbers, or rows of three, not {values!r}.")
    return array


def signs(weights: ArrayLike, c: float = -0.5) -> np.ndarray:
    """s of D = s . W, which the signs of w2 and w3 choose (equation 39, lesson 20). (..., 3)."""
    check_number("c", c)
    w = _triples("weights", weights)
    s = np.ones(w.shape)
    s[..., 1], s[..., 2] = case_signs(w[..., 1], w[..., 2], c)
    return s


def denominator(weights: ArrayLike, c: float = -0.5) -> np.ndarray:
    """D = s . W, whose zero is the catastrophe (equation 39, lesson 20). (..., 3) -> (...)."""
    check_number("c", c)
    w = _triples("weights", weights)
    return signed_sum(w[..., 0], w[..., 1], w[..., 2], c)


def catastrophe(weights: ArrayLike, c: float = -0.5) -> np.ndarray:
    """v = W / D (equation 39, lesson 20). (..., 3) -> (..., 3)."""
    d, w = denominator(weights, c), np.asarray(weights, dtype=float)
    singular = np.abs(d) <= SINGULAR * np.abs(w).sum(axis=-1)
    if singular.any():
        raise ValueError(
            f"The weights {w[singular][0].tolist()} give D = 0 with c = {c:g}, "
            "where v = W / D is undefined."
        )
    return w / d[..., None]


def catastrophe_jacobian(weights: ArrayLike, c: float = -0.5) -> np.ndarray:
    """J[i, j] = dv_i/dw_j = delta_ij / D - w_i s_j / D^2 (equations 40-41, lesson 20).

    (..., 3) -> (..., 3, 3).
    """
    v, s, d = catastrophe(weights, c), signs(weights, c), denominator(weights, c)
    return (np.eye(3) - v[..., :, None] * s[..., None, :]) / d[..., None, None]


def control_gradient(weights: ArrayLike, inputs: ArrayLike, c: float = -0.5) -> np.ndarray:
    """dq/dw_j = sum_i x_i dv_i/dw_j for q = v . x (equations 35-38, lesson 20). (..., 3)."""
    return (_triples("inputs", inputs)[..., :, None] * catastrophe_jacobian(weights, c)).sum(-2)


def delta_v(error: ArrayLike, eta_g: ArrayLike) -> np.ndarray:
    """dV = e^2 eta G (eta G - 2) / 2, the predicted change of V (equation 27, lesson 21)."""
    eta_g = np.asarray(eta_g, dtype=float)
    return np.square(error) * eta_g * (eta_g - 2) / 2


def rate_bound(du_dw2: ArrayLike, sensitivity: ArrayLike) -> np.ndarray:
    """eta < 2 / G at each sample, with G = |du/dW|^2 (dy/du)^2 (equation 28, lesson 21)."""
    with np.errstate(divide="ignore", over="ignore"):
        return 2 / (np.asarray(du_dw2, dtype=float) * np.square(sensitivity))


def theorem_bound(du_dw2: ArrayLike, sensitivity: ArrayLike) -> float:
    """eta < 2 / (A B), with A = sup |du/dW|^2, B = sup (dy/du)^2 (equation 30, lesson 21)."""
    # Not through asarray, so that a column's missing values are skipped.
    return float(rate_bound(np.max(cast(np.ndarray, du_dw2)), np.max(np.abs(sensitivity))))


def lag_limit(pole: ArrayLike) -> np.ndarray:
    """eta G < 1 - a, exact for y(k+1) = a y(k) + b u(k-1) with 0 <= a < 1 (lesson 21)."""
    return 1 - np.asarray(pole, dtype=float)


def delay_limit(delay: ArrayLike) -> np.ndarray:
    """eta G < 2 sin(pi / (4 d + 2)), exact for y(k+1) = b u(k-d) (lesson 21)."""
    return 2 * np.sin(np.pi / (4 * np.asarray(delay, dtype=float) + 2))
