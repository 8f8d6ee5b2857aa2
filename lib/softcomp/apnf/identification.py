"""A first-order model with dead time from a step test, and the SIMC rule that tunes on it."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from softcomp.apnf.controllers import PID
from softcomp.apnf.plants import Plant
from softcomp.core.checks import check_number, check_positive

MIN_ROWS = 8
_COARSE_ROWS = 400  # the rows that the search for a starting point looks at
_LONGEST = 1000  # time constants beyond this many records look like an integrator's


def simc(
    gain: float,
    time_constant: float,
    delay: float,
    *,
    dt: float,
    closed_loop_time: float | None = None,
    **settings: Any,
) -> PID:
    """Kc = tau / (k (tc + theta)), Ti = min(tau, 4 (tc + theta)): Skogestad's PI (lesson 22).

    The model is k exp(-theta s) / (tau s + 1). tc, the closed-loop time, is theta by default.
    A sampled loop cannot react within a sample, so theta counts as dt at least.
    """
    check_number("gain", gain)
    check_positive("time_constant", time_constant)
    check_number("delay", delay, low=0)
    check_positive("dt", dt)
    if gain == 0:
        raise ValueError("The plant's gain is 0, so no controller can move its output.")
    theta = max(delay, dt)
    closed_loop_time = theta if closed_loop_time is None else closed_loop_time
    check_positive("closed_loop_time", closed_loop_time)
    kp = time_constant / (gain * (closed_loop_time + theta))
    return PID(kp, kp / min(time_constant, 4 * (closed_loop_time + theta)), dt=dt, **settings)


@dataclass(frozen=True)
class StepFit:
    """gain exp(-delay s) / (time_constant s + 1), about the (input, output) at `rest`."""

    gain: float
    time_constant: float
    delay: float
    rest: tuple[float, float]
    rmse: float

    def plant(self, dt: float) -> Plant:
        """The model, sampled every `dt`, in the units of the test."""
        lag = [self.time_constant, 1]
        return Plant.from_transfer_function([self.gain], lag, dt, self.delay, rest=self.rest)

    def simc(self, dt: float, **settings: Any) -> PID:
        """The SIMC PI controller for the model, starting from its input at rest."""
        settings = {"bias": self.rest[0]} | settings
        return simc(self.gain, self.time_constant, self.delay, dt=dt, **settings)

    def predict(
        self, time: ArrayLike, control: ArrayLike, start: float | None = None
    ) -> np.ndarray:
        """The output for any held input, from rest. `start` replaces the output at rest."""
        times, inputs = _columns(time=time, control=control)
        response = _response(times, inputs - self.rest[0], times, self.time_constant, self.delay)
        return (self.rest[1] if start is None else start) + self.gain * response


def fit_step(
    time: ArrayLike,
    control: ArrayLike,
    output: ArrayLike,
    input_before: float | None = None,
    output_before: float | None = None,
) -> StepFit:
    """Least squares on a test that begins at rest (lesson 23). Times need not be evenly spaced.

    The input may step any number of times. Missing outputs are passed over. `input_before` is the
    input ahead of the first row: by default that of the first row, or 0 if that fits better.
    `output_before` is the output at rest, which is fitted unless it is given.
    """
    times, inputs, outputs = _columns(time=time, control=control, output=output)
    known = np.isfinite(outputs)
    if known.sum() < MIN_ROWS:
        raise ValueError(f"A step test needs {MIN_ROWS} outputs or more, not {known.sum()}.")
    if np.ptp(outputs[known]) == 0:
        raise ValueError("The output never changes, so there is no response to fit.")
    for name, value in (("input_before", input_before), ("output_before", output_before)):
        if value is not None:
            check_number(name, value)
    levels = sorted({inputs[0], 0.0}) if input_before is None else [input_before]
    fits = [
        _fit(times, inputs, float(level), times[known], outputs[known], output_before)
        for level in levels
        if (inputs[:-1] != level).any()
    ]
    if not fits:
        raise ValueError("The input never changes. If it stepped earlier, give input_before.")
    return min(fits, key=lambda fit: fit.rmse)


def _columns(**columns: ArrayLike) -> list[np.ndarray]:
    arrays = {name: np.array(values, dtype=float) for name, values in columns.items()}
    for name, array in arrays.items():
        if array.ndim != 1 or array.shape != arrays["time"].shape:
            raise ValueError(f"{name} must be a column as long as time, not {array.shape}.")
        if name != "output" and not np.isfinite(array).all():
            raise ValueError(f"{name} is missing or infinite at row {np.isfinite(array).argmin()}.")
    backwards = np.diff(arrays["time"]) < 0
    if backwards.any():
        raise ValueError(f"time runs backwards at row {backwards.argmax() + 1}.")
    return list(arrays.values())


def _fit(
    times: np.ndarray,
    inputs: np.ndarray,
    level: float,
    at: np.ndarray,
    outputs: np.ndarray,
    rest: float | None,
) -> StepFit:
    """Search the time constant and the delay. The gain and the baseline follow linearly."""
    from scipy.optimize import least_squares  # a quarter of the chapter's import time

    drive = inputs - level
    changes = np.flatnonzero(np.diff(drive, prepend=0))
    times, drive = times[changes], drive[changes]
    span, spread = at[-1] - times[0], outputs.std()
    if span <= 0:
        raise ValueError("No output was measured after the input changed.")

    def project(shape: np.ndarray, stride: int = 1) -> tuple[np.ndarray, float, float]:
        unit = _response(times, drive, at[::stride], span * np.exp(shape[0]), span * shape[1])
        # The line of the output on the unit response passes through this pivot.
        x0, y0 = (unit.mean(), outputs[::stride].mean()) if rest is None else (0.0, rest)
        x, y = unit - x0, outputs[::stride] - y0
        gain = x @ y / (x @ x) if x.any() else 0.0
        return (y - gain * x) / spread, gain, y0 - gain * x0

    stride = max(len(at) // _COARSE_ROWS, 1)
    grid = np.array([*product(np.linspace(-6, 1, 6), np.geomspace(0.001, 0.8, 10))])
    first = min(grid, key=lambda shape: np.square(project(shape, stride)[0]).sum())
    limits = [np.log(1e-7), 0], [np.log(_LONGEST), 1]
    best = least_squares(lambda shape: project(shape)[0], first, bounds=limits, x_scale=[1, 0.1]).x
    residuals, gain, baseline = project(best)
    return StepFit(
        gain=float(gain),
        time_constant=float(span * np.exp(best[0])),
        delay=float(span * best[1]),
        rest=(level, float(baseline)),
        rmse=float(spread * np.sqrt(np.mean(residuals**2))),
    )


@njit(cache=True)
def _response(
    times: np.ndarray, drive: np.ndarray, at: np.ndarray, time_constant: float, delay: float
) -> np.ndarray:
    """The exact output, at the times `at`, of a unit lag whose input is drive[i] from times[i]."""
    response, state, i = np.zeros(len(at)), 0.0, 0
    for row in range(len(at)):
        now = at[row] - delay
        while i + 1 < len(times) and times[i + 1] <= now:
            state -= (drive[i] - state) * np.expm1((times[i] - times[i + 1]) / time_constant)
            i += 1
        if now > times[i]:
            response[row] = state - (drive[i] - state) * np.expm1((times[i] - now) / time_constant)
    return response
