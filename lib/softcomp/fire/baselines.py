"""The forecasts that a network has to beat: persistence, AR and VAR."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from softcomp.core.checks import check_choice, check_count
from softcomp.core.seeding import stream
from softcomp.fire.base import Forecaster, Stepper
from softcomp.fire.burns import Burns, Past, examples, holdouts
from softcomp.fire.linear import Autoregression, Scale


class Persistence(Forecaster):
    """x(t+1) = x(t): the next row is the present one. Lesson 13."""

    _depth = 1

    def fit(self, burns: pd.DataFrame, y: Any = None) -> Self:
        """Learn the time step, and keep the burns for calibrating intervals."""
        data = Burns.from_frame(burns)
        self._remember(data.values, data.runs, data.step)
        return self

    def _next(self, past: Past) -> np.ndarray:
        return past.history[:, -1]

    def _held_out(self) -> Iterator[tuple[Stepper, np.ndarray]]:
        yield self._next, self._runs


class VAR(Forecaster):
    """x(t+1) = b + A_1 x(t) + ... + A_p x(t-p+1) for x = (rate, wind), by least squares. Lesson 13.

    `order` is p. A row with a shorter history is forecast by the highest order that fits it.
    `warp` fits on a logarithm-like scale wherever the training burns are likelier so.
    `adapt` keeps only the lags that lower AIC, and may add each burn's own mean and SD so far.
    """

    _cross = True

    def __init__(self, order: int = 3, *, warp: bool = False, adapt: bool = False) -> None:
        self.order = order
        self.warp = warp
        self.adapt = adapt

    def fit(self, burns: pd.DataFrame, y: Any = None) -> Self:
        """Fit to all burns together."""
        check_count("order", self.order)
        check_choice("warp", self.warp, (False, True))
        check_choice("adapt", self.adapt, (False, True))
        data = Burns.from_frame(burns)
        data.check_trainable()
        lengths = data.runs[:, 1] - data.runs[:, 0]
        usable = np.maximum(lengths - self.order, 0).sum()
        if usable <= (1 + self._cross) * self.order:
            name = data.names[data.runs[lengths.argmax(), 2]]
            raise ValueError(
                f"The burns are too short for order {self.order}: only {usable} rows have that "
                f"much history. The longest stretch, in burn {name}, has {lengths.max()} rows."
            )
        self._remember(data.values, data.runs, data.step)
        self._depth = self.order
        self._stepper = self._fitted(data.runs)
        return self

    def _fitted(self, runs: np.ndarray) -> Stepper:
        past, target = examples(self._values, runs, self._depth)
        scale = Scale.fit(past, target, self.warp)
        scaled = scale.apply_to_past(past), scale.apply(target)
        model = Autoregression.fit(*scaled, self._depth, cross=self._cross, adapt=self.adapt)
        return partial(_unscaled_next, scale, model)

    def _next(self, past: Past) -> np.ndarray:
        return self._stepper(past)

    def _held_out(self) -> Iterator[tuple[Stepper, np.ndarray]]:
        for kept, held in holdouts(self._runs, stream(0)):
            yield self._fitted(kept), held


class AR(VAR):
    """A VAR in which the rate and the wind each read only their own past. Lesson 13."""

    _cross = False


def _unscaled_next(scale: Scale, model: Autoregression, past: Past) -> np.ndarray:
    return scale.undo(model.next(scale.apply_to_past(past)))
