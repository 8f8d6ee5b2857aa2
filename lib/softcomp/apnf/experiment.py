"""A plant with all that happens to it, and the running of banks of controllers against it."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import typeof
from numpy.typing import ArrayLike

from softcomp.apnf import scoring
from softcomp.apnf.engine import bank, loop
from softcomp.apnf.plants import Plant, UserDynamics, check_same_dt
from softcomp.core.checks import check_choice, check_number, check_positive
from softcomp.core.seeding import RandomState, stream

#: A loop has diverged when its error is this many times the largest setpoint (or 1, if larger).
DIVERGENCE = 1e6
CONDITIONS = ("disturbance", "plant_gain", "noise", "random_state", "bound")


def _signal(name: str, values: ArrayLike, steps: int, *, gaps: bool = False) -> np.ndarray:
    signal = np.ascontiguousarray(values, dtype=float).view()
    if signal.shape not in ((1,), (steps,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the reference's {steps} samples, "
            f"not of shape {signal.shape}."
        )
    if not gaps and not (math.isfinite(signal.min()) and math.isfinite(signal.max())):
        raise ValueError(f"{name} is not finite at step {np.isfinite(signal).argmin()}.")
    signal.flags.writeable = False  # one array type, so one compilation
    return signal


class Experiment:
    """A plant and all that happens to it, ready to be run with any controllers.

    reference: the setpoint at each sample.
    disturbance: added to the plant's input. plant_gain: multiplies it. One number, or one a sample.
    noise: the standard deviation of the sensor's noise, drawn from `random_state`; or the noise
        itself at each sample, where NaN is a lost measurement.
    bound: the error beyond which a loop has diverged.
    """

    def __init__(
        self,
        plant: Any,
        dt: float,
        reference: ArrayLike,
        *,
        disturbance: ArrayLike = 0.0,
        plant_gain: ArrayLike = 1.0,
        noise: Any = 0.0,
        random_state: RandomState = 0,
        bound: float | None = None,
        **unknown: Any,
    ) -> None:
        for name in unknown:
            check_choice("A condition", name, CONDITIONS)
        self.plant = plant if isinstance(plant, Plant) else Plant.from_control(plant, dt)
        check_same_dt("plant", self.plant.dt, "controller", dt)
        if np.ndim(reference) != 1 or np.size(reference) == 0:
            raise ValueError("reference must hold one setpoint for each sample, like np.ones(200).")
        self.steps = steps = np.size(reference)
        if np.ndim(noise) == 0:
            check_number("noise", noise, low=0)
            noise = stream(random_state).normal(0, noise, steps) if noise else 0.0
        self.scenario = loop.Scenario(
            _signal("reference", reference, steps),
            _signal("plant_gain", plant_gain, steps),
            _signal("disturbance", disturbance, steps),
            _signal("noise", noise, steps, gaps=True),
            float(self.plant.rest[0]),
        )
        setpoints, origin = self.scenario.reference, float(self.plant.rest[1])
        if bound is None:
            bound = DIVERGENCE * max(setpoints.max(), -setpoints.min(), abs(origin), 1)
        check_positive("bound", bound)
        self.scorecard = scoring.blank_scorecard(setpoints, origin, bound)

    def run(
        self, settings: np.ndarray, logged: Sequence[str] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run up to LANES controllers of one law: their scorecards, and the first one's log.

        The log has a row for each `logged` name. The caller fills those that the bank lacks.
        """
        (memory, rows), n = bank.new_bank(settings), len(settings)
        rows[scoring.ROWS] = self.scorecard[:, None]
        rows[bank.ROW["output"]] = self.plant.rest[1]
        loop.start(memory, n)
        places = np.array([bank.ROW.get(name, 0) * bank.LANES for name in logged], dtype=np.int64)
        log = np.empty((len(logged), self.steps))
        if isinstance(self.plant.dynamics, UserDynamics):
            self._run_in_python(memory, n, self.plant.dynamics, places, log)
        else:
            loop.run(memory, n, self.plant.dynamics, self.scenario, places, log)
        return rows[scoring.ROWS, :n].copy(), log

    def _run_in_python(
        self, memory: np.ndarray, n: int, plant: UserDynamics, places: np.ndarray, log: np.ndarray
    ) -> None:
        output, drive, sound = (memory[name][0] for name in ("output", "drive", "sound"))
        states = [copy.deepcopy(plant.state) for _ in range(n)]
        sample = loop.sample.compile(tuple(map(typeof, (memory, n, 0, self.scenario))))
        numbers = memory.view(float)
        for k in range(self.steps):
            sample(memory, n, k, self.scenario)
            log[:, k] = numbers[places]
            for j, control in enumerate(drive[:n].tolist()):
                if sound[j]:
                    try:
                        states[j] = plant.update(states[j], control, k * self.plant.dt)
                        output[j] = plant.output(states[j])
                    except OverflowError:
                        output[j] = math.inf

    def scorecards(self, settings: np.ndarray) -> np.ndarray:
        """Run any number of controllers of one law, a bank at a time."""
        starts = range(0, len(settings), bank.LANES)
        return np.hstack([self.run(settings[first : first + bank.LANES])[0] for first in starts])

    def metrics(self, settings: np.ndarray) -> dict[str, np.ndarray]:
        """The metrics of any number of controllers of one law."""
        return scoring.summarise(self.scorecards(settings), self.plant.dt, self.steps)
