"""What all forecasters share: chaining steps, aligning them with a frame, and intervals."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from softcomp.core.checks import check_count, check_number
from softcomp.fire.burns import VARIABLES, Burns, Past, origins, pasts
from softcomp.fire.errors import score_forecasts

#: The row that follows each of n pasts, (n, 2).
Stepper = Callable[[Past], np.ndarray]

MAX_STEPS_AHEAD = 10_000
_CALIBRATION_ORIGINS = 2000  # for each held-out part


class Forecaster(BaseEstimator, ABC):
    """A model of the next row of a burn, given the rows up to now."""

    _depth: int  # how many rows it looks back
    _at_once = 2048  # origins, to bound the memory

    @abstractmethod
    def _next(self, past: Past) -> np.ndarray:
        """The `Stepper` of the fitted model."""

    @abstractmethod
    def _held_out(self) -> Iterable[tuple[Stepper, np.ndarray]]:
        """Versions of the model, each with training runs that it was not fitted to."""

    def _remember(self, values: np.ndarray, runs: np.ndarray, step: float) -> None:
        """Keep the training rows, from which intervals are calibrated when they are asked for."""
        self._values, self._runs, self.step_ = values, runs, step
        self._calibrations: dict[tuple[int, int, float], tuple[np.ndarray, np.ndarray]] = {}
        rows = origins(runs, ahead=0)[0]
        self._range = values[rows].min(axis=0), values[rows].max(axis=0)
        # What was never negative is not forecast to be.
        self._floor = np.where(self._range[0] >= 0, 0, -np.inf)

    def predict(
        self, burns: pd.DataFrame, steps: int = 1, level: float | None = None
    ) -> pd.DataFrame:
        """Each row's rate and wind as forecast `steps` rows earlier, under the frame's index.

        Rows with no history that far back are NaN. A `level` such as 0.9 adds the columns
        rate_low, rate_high, wind_low and wind_high.
        """
        data = self._checked(burns, steps, level)
        rows, known, _ = origins(data.runs, ahead=steps)
        columns = self._columns(data.values, rows, known, np.array([steps]), level)
        table = np.full((len(burns), len(columns)), np.nan)
        table[data.order[rows + steps]] = np.column_stack(list(columns.values()))
        return pd.DataFrame(table, index=burns.index, columns=list(columns))

    def forecast(
        self, burns: pd.DataFrame, steps: int = 12, level: float | None = None
    ) -> pd.DataFrame:
        """The `steps` rows beyond the end of each burn, each forecast feeding the next."""
        data = self._checked(burns, steps, level)
        first, stop, _ = data.runs[np.r_[np.diff(data.runs[:, 2]) > 0, True]].T
        columns = self._columns(data.values, stop - 1, stop - first, np.arange(1, steps + 1), level)
        place = {"burn": data.names.repeat(steps), "time": data.times_ahead(steps)}
        return pd.DataFrame(place | columns)

    def score(self, burns: pd.DataFrame, y: Any = None) -> float:
        """Minus the mean absolute error of the rate one step ahead, so that higher is better."""
        return -score_forecasts(burns, self.predict(burns))["rate_mae"]

    def _checked(self, burns: pd.DataFrame, steps: int, level: float | None) -> Burns:
        check_is_fitted(self)
        check_count("steps", steps)
        check_number("steps", steps, 1, MAX_STEPS_AHEAD)
        if level is not None:
            check_number("level", level, 0.01, 0.999)
        return Burns.from_frame(burns, self.step_)

    def _columns(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        known: np.ndarray,
        leads: np.ndarray,
        level: float | None,
    ) -> dict[str, np.ndarray]:
        """Forecasts `leads` steps after each origin, origin by origin, with their intervals."""
        forecast, sd = self._chain(self._next, values, rows, known, leads)
        columns = {name: forecast[..., k].ravel() for k, name in enumerate(VARIABLES)}
        if level is not None:
            request = (leads[0], leads[-1], level)
            if request not in self._calibrations:
                self._calibrations[request] = self._calibrate(leads, level)
            weights, quantiles = self._calibrations[request]
            size = np.sum(_size_terms(forecast, sd) * weights, axis=-1, keepdims=True)
            bounds = np.maximum(forecast[..., None] + size * quantiles, self._floor[:, None])
            for k, name in enumerate(VARIABLES):
                columns[f"{name}_low"], columns[f"{name}_high"] = bounds[:, :, k].reshape(-1, 2).T
        return columns

    def _chain(
        self,
        stepper: Stepper,
        values: np.ndarray,
        rows: np.ndarray,
        known: np.ndarray,
        leads: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Forecasts (origins, leads, 2), and the burn's SD up to each origin (origins, 2)."""
        forecast, sd = np.empty((len(rows), len(leads), 2)), np.empty((len(rows), 2))
        for k, past in enumerate(pasts(values, rows, known, self._depth, self._at_once)):
            part = slice(k * self._at_once, (k + 1) * self._at_once)
            sd[part] = past.sd
            # An unstable model would run away to infinity. It is held to what has been seen, and
            # to the width of that range again with each step.
            low = np.minimum(past.history.min(axis=1), self._range[0])
            high = np.maximum(past.history.max(axis=1), self._range[1])
            for lead in range(1, leads[-1] + 1):
                reach = lead * (high - low)
                row = stepper(past).clip(np.maximum(low - reach, self._floor), high + reach)
                past = past.then(row)
                if lead >= leads[0]:
                    forecast[part, lead - leads[0]] = row
        return forecast, sd

    def _calibrate(self, leads: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Conformal quantiles of error / expected size of error, on held-out training burns.

        Returns the weights of the size's terms (leads, 2, 3) and the quantiles (leads, 2, 2).
        """
        if leads[-1] >= np.max(self._runs[:, 1] - self._runs[:, 0]):
            raise _too_few(0, leads[-1], level)
        errors, terms = [], []
        for stepper, runs in self._held_out():
            rows, known, after = origins(runs, ahead=leads[0])
            thinned = slice(None, None, len(rows) // _CALIBRATION_ORIGINS + 1)
            rows, known, after = rows[thinned], known[thinned], after[thinned, None]
            forecast, sd = self._chain(stepper, self._values, rows, known, leads)
            truth = self._values[rows[:, None] + np.minimum(leads, after)]
            errors.append(np.where((leads <= after)[..., None], truth - forecast, np.nan))
            terms.append(_size_terms(forecast, sd))
        error, term = np.concatenate(errors), np.concatenate(terms)
        weights, quantiles = np.empty((len(leads), 2, 3)), np.empty((len(leads), 2, 2))
        for at in np.ndindex(len(leads), 2):
            seen = ~np.isnan(error[:, *at])
            e, x = error[seen, *at], term[seen, *at]
            rank = int((len(e) + 1) * (1 - level) / 2 + 1e-9)
            if rank < 1:
                raise _too_few(len(e), int(leads[at[0]]), level)
            weights[at] = nnls(x, np.abs(e))[0]
            weights[at][0] += 0.05 * np.abs(e).mean() + 1e-300  # no interval shrinks to nothing
            quantiles[at] = np.sort(e / (x @ weights[at]))[[rank - 1, -rank]]
        return weights, quantiles


def _size_terms(forecast: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """An error's size is taken as a + b |forecast| + c (the burn's SD so far)."""
    return np.stack(np.broadcast_arrays(1.0, np.abs(forecast), sd[:, None]), axis=-1)


def _too_few(count: int, lead: int, level: float) -> ValueError:
    return ValueError(
        f"The training burns give {count} held-out errors {lead} steps ahead: too few for an "
        f"interval at level {level}. Ask for fewer steps or a lower level, or fit on more burns."
    )
