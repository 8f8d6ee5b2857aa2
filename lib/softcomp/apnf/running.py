"""Closed loops: one in full detail, or thousands reduced to their metrics."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from softcomp.apnf import scoring
from softcomp.apnf.controllers import APNFController, Controller
from softcomp.apnf.engine import bank
from softcomp.apnf.experiment import CONDITIONS, Experiment
from softcomp.apnf.plants import UserDynamics, check_same_dt
from softcomp.core.cluster import shared
from softcomp.core.progress import progress

MAX_COMBINATIONS = 4_000_000
_STEPS_PER_TASK = 4_000_000
_SIGNALS = ("time", "reference", "output", "control", "error")
_LEARNING = (
    *("w1", "w2", "w3", "gain", "D", "sensitivity", "du_dw2", "eta_g"),
    *("feedback_sign", "predicted_dv", "actual_dv"),
)
# pandas takes longer to index these names than the engine takes to run a short loop.
_heading = cache(pd.Index)


def simulate(
    plant: Any, controller: Controller, reference: ArrayLike, **conditions: Any
) -> pd.DataFrame:
    """Run one loop from rest: a row for each step. The controller's own memory is left alone.

    `plant` is a `Plant` or a python-control system, and `conditions` are those of `Experiment`.
    A loop that diverges ends at that step, with `diverged` true and `attrs["diverged_at"]` set.
    """
    experiment = Experiment(plant, controller.dt, reference, **conditions)
    learning = _LEARNING if isinstance(controller, APNFController) else ()
    names = (*_SIGNALS, *learning, "diverged")
    logged = ["predicted_de" if name == "predicted_dv" else name for name in names]
    scorecard, log = experiment.run(controller.packed()[None], logged)
    sound_for = int(scorecard[scoring.FIELDS.index("sound_for"), 0])
    steps = np.arange(min(sound_for + 1, experiment.steps))
    table = log[:, : len(steps)]
    columns = dict(zip(names, table, strict=True))
    columns["time"][:] = steps * float(controller.dt)
    columns["reference"][:] = experiment.scenario.reference[: len(steps)]
    columns["error"][:] = columns["reference"] - columns["output"]
    if learning:
        _finish_learning(columns)
    index = pd.RangeIndex(len(steps), name="step")
    run = pd.DataFrame(table.T, index, _heading(names).view(), copy=False)
    run.isetitem(len(names) - 1, steps == sound_for)
    run.attrs["diverged_at"] = sound_for if sound_for < experiment.steps else None
    return run


@np.errstate(all="ignore")  # the last row of a diverged run may be infinite
def _finish_learning(columns: dict[str, np.ndarray]) -> None:
    """Fill in the columns that follow from the others. `predicted_dv` comes holding de."""
    error, de = columns["error"], columns["predicted_dv"]
    reaction = columns["gain"] * (columns["w1"] + columns["w2"] + columns["w3"]) / columns["D"]
    v = error**2 / 2
    columns["feedback_sign"][:] = -np.sign(reaction * columns["sensitivity"])
    columns["predicted_dv"][:] = de * (de + 2 * error) / 2  # equation 26
    columns["actual_dv"][:-1], columns["actual_dv"][-1] = v[1:] - v[:-1], np.nan


def compare(
    plant: Any, controllers: Mapping[str, Controller], reference: ArrayLike, **conditions: Any
) -> pd.DataFrame:
    """One row of metrics for each named controller. All meet the same noise."""
    if not controllers:
        raise ValueError("controllers is empty: give a dictionary of names and controllers.")
    experiment = Experiment(plant, next(iter(controllers.values())).dt, reference, **conditions)
    for name, controller in controllers.items():
        check_same_dt("plant", experiment.plant.dt, f"controller {name!r}", controller.dt)
    cards = np.hstack([experiment.scorecards(each.packed()[None]) for each in controllers.values()])
    table = scoring.summarise(cards, experiment.plant.dt, experiment.steps)
    return pd.DataFrame(table, index=pd.Index(controllers, name="controller"))


def sweep(
    plant: Any,
    controller: Controller,
    reference: ArrayLike,
    *,
    n_jobs: int | None = -1,
    **arguments: Any,
) -> pd.DataFrame:
    """One row of metrics for each combination of the listed settings, the last varying fastest.

    Any setting of the controller may be given as a list. The other arguments are the conditions
    of `Experiment`, and every run meets the same ones. No run's samples are kept.
    """
    conditions = {name: arguments.pop(name) for name in CONDITIONS if name in arguments}
    experiment = Experiment(plant, controller.dt, reference, **conditions)
    axes = {name: _axis(name, values) for name, values in arguments.items()}
    shape = [len(values) for values in axes.values()]
    total = math.prod(shape)
    if total > MAX_COMBINATIONS:
        raise ValueError(f"{total:,} combinations are more than the limit of {MAX_COMBINATIONS:,}.")
    variants = [_variants(controller, name, values) for name, values in axes.items()]
    picks = np.indices(shape).reshape(len(shape), total)
    size = bank.LANES * min(max(_STEPS_PER_TASK // (bank.LANES * experiment.steps), 1), 256)
    tasks = [picks[:, first : first + size] for first in range(0, total, size)]
    # A Python plant holds the interpreter's lock, and may not be safe to call from two threads.
    alone = len(tasks) == 1 or isinstance(experiment.plant.dynamics, UserDynamics)
    parallel = Parallel(n_jobs=1 if alone else n_jobs, prefer="threads", return_as="generator")
    common, parts = (shared(experiment), controller.packed(), shared(variants)), []
    with progress("Sweeping", total) as bar:
        for part in parallel(delayed(_run_task)(*common, task) for task in tasks):
            parts.append(part)
            bar.update(len(part["iae"]))
    chosen = {
        name: pd.Series(values).take(pick).array
        for (name, values), pick in zip(axes.items(), picks, strict=True)
    }
    scores = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pd.DataFrame(chosen | scores, copy=False)


def _axis(name: str, values: Any) -> list[Any]:
    if name == "dt":
        raise ValueError("dt cannot be swept, because the plant is sampled at one rate.")
    listed = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not listed:
        raise ValueError(f"{name} has no values to sweep.")
    return listed


def _variants(controller: Controller, name: str, values: list[Any]) -> np.ndarray:
    return np.array([controller.replace(**{name: value}).packed() for value in values])


def _run_task(
    experiment: Experiment, base: np.ndarray, variants: list[np.ndarray], picks: np.ndarray
) -> dict[str, np.ndarray]:
    """Combine the settings: each axis replaces the engine's settings that it changes."""
    settings = np.tile(base, (picks.shape[1], 1))
    for options, pick in zip(variants, picks, strict=True):
        changed = (options.view(np.int64) != base.view(np.int64)).any(axis=0)  # NaN equals NaN
        settings[:, changed] = options[:, changed][pick]
    return experiment.metrics(settings)
