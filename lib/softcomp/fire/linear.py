"""Scaling and least-squares autoregression: the baselines, and the base of the default model."""

from dataclasses import dataclass

import numpy as np

from softcomp.fire.burns import Past

#: Knees of asinh(x / knee), as shares of the mean size of x: from a straight line to a logarithm.
KNEES = (1e6, 1.0, 0.1)
#: A young burn's variance is drawn towards the usual one, as if by this many rows.
PRIOR_ROWS = 5


@dataclass(frozen=True)
class Scale:
    """z = (asinh(x / knee) - centre) / spread, for the rate and the wind. Lesson 13.

    Unlike a logarithm, asinh takes zero and negative values. With a far knee it is a straight line.
    """

    knee: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, past: Past, target: np.ndarray, warp: bool) -> "Scale":
        """With `warp`, a variable takes the knee that makes a VAR likeliest, as in Box-Cox."""
        sample = np.concatenate([past.history[past.known == 1, -1], target])
        size = np.abs(sample).mean(axis=0)
        size[size == 0] = 1
        knee = KNEES[0] * size
        if warp:
            costs = [_surprise(past.history[:, -2:], target, share * size) for share in KNEES]
            knee = np.take(KNEES, np.argmin(costs, axis=0)) * size
        warped = np.arcsinh(sample / knee)
        spread = np.where(np.ptp(sample, axis=0) > 0, warped.std(axis=0), np.arcsinh(size / knee))
        return cls(knee, warped.mean(axis=0), spread)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(values / self.knee) - self.centre) / self.spread

    def apply_to_past(self, past: Past) -> Past:
        mean = self.apply(past.mean)
        return Past(
            self.apply(past.history), past.known, mean, self.apply(past.mean + past.sd) - mean
        )

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return self.knee * np.sinh(scaled * self.spread + self.centre)


@dataclass(frozen=True)
class Regressors:
    """What one variable's equation reads: 1, the burn's means so far, then each lag of both.

    `means` lets each burn settle to its own level. `usual_variance`, if given, also measures the
    other variable in the burn's own SDs, so that a livelier fire answers a gust more strongly.
    """

    variable: int
    order: int
    means: bool = False
    usual_variance: np.ndarray | None = None

    def design(self, past: Past) -> np.ndarray:
        lags = past.history[:, : -self.order - 1 : -1]
        if self.usual_variance is not None:
            rows = past.known[:, None]
            variance = (rows * past.sd**2 + PRIOR_ROWS * self.usual_variance) / (rows + PRIOR_ROWS)
            ratio = np.sqrt(variance[:, [self.variable]] / variance)
            lags = (lags - past.mean[:, None]) * ratio[:, None]
        return np.column_stack([np.ones(len(lags)), past.mean, lags.reshape(len(lags), -1)])

    def terms(self, lags: int, cross: bool) -> list[int]:
        """The design's columns that an equation with this many lags uses."""
        columns = range(1 if self.means else 3, 3 + 2 * lags)
        return [0, *(k for k in columns if cross or (k - 1) % 2 == self.variable)]


@dataclass(frozen=True)
class Equation:
    """x(t+1) = b + a_1 . x(t) + ... + a_p . x(t-p+1) for one variable. Lesson 13."""

    regressors: Regressors
    #: Row k serves an origin with k + 1 rows of history, so that no row goes unforecast.
    coefficients: np.ndarray
    aic: float

    @classmethod
    def fit(
        cls, regressors: Regressors, past: Past, target: np.ndarray, cross: bool, select: bool
    ) -> "Equation":
        design, target = regressors.design(past), target[:, regressors.variable]
        coefficients, chosen = np.zeros((regressors.order, design.shape[1])), [0]
        coefficients[:, 0] = target.mean()
        for lags in range(1, min(regressors.order, past.known.max()) + 1):
            x, y = design[past.known >= lags], target[past.known >= lags]
            terms = regressors.terms(lags, cross)
            solution, variance = _least_squares(x[:, terms], y)
            if select:
                gain = len(y) * np.log(_least_squares(x[:, chosen], y)[1] / variance)
                if len(y) < 3 * len(terms) or gain <= 2 * (len(terms) - len(chosen)):
                    continue
            chosen = terms
            coefficients[lags - 1 :, terms] = solution
        residuals = target - _combine(design, coefficients, past.known)
        aic = len(target) * np.log(np.mean(residuals**2) + 1e-18) + 2 * len(chosen)
        return cls(regressors, coefficients, aic)


@dataclass(frozen=True)
class Autoregression:
    """An `Equation` for the rate and one for the wind, on scaled values."""

    equations: tuple[Equation, ...]

    @classmethod
    def fit(
        cls, past: Past, target: np.ndarray, order: int, *, cross: bool, adapt: bool
    ) -> "Autoregression":
        """`cross` lets each variable read the other. `adapt` chooses lags and regressors by AIC."""
        kinds: list[tuple[bool, np.ndarray | None]] = [(False, None)]
        if adapt:
            kinds += [(True, None), (True, np.mean(past.sd**2, axis=0) + 1e-6)]
        candidates = [
            [
                Equation.fit(Regressors(v, order, *kind), past, target, cross, adapt)
                for kind in kinds
            ]
            for v in range(2)
        ]
        return cls(tuple(min(own, key=lambda equation: equation.aic) for own in candidates))

    def next(self, past: Past) -> np.ndarray:
        return np.column_stack(
            [
                _combine(e.regressors.design(past), e.coefficients, past.known)
                for e in self.equations
            ]
        )


def _combine(design: np.ndarray, coefficients: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.sum(design * coefficients[np.minimum(known, len(coefficients)) - 1], axis=1)


def _least_squares(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The solution and its mean squared residual, which is never quite zero."""
    solution = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-13)[0]
    return solution, np.mean((y - x @ solution) ** 2, axis=0) + 1e-18


def _surprise(lags: np.ndarray, target: np.ndarray, knee: np.ndarray) -> np.ndarray:
    """Minus the mean log-likelihood of a Gaussian VAR on asinh(x / knee), up to a constant."""
    unit = np.arcsinh(np.abs(target).mean(axis=0) / knee + 1e-12)
    x = (np.arcsinh(lags / knee) / unit).reshape(len(lags), -1)
    x, y = np.column_stack([np.ones(len(x)), x]), np.arcsinh(target / knee) / unit
    slope = 1 / (unit * np.hypot(target, knee))
    return np.log(_least_squares(x, y)[1]) / 2 - np.log(slope).mean(axis=0)
